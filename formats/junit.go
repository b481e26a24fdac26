package formats

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/notation"
)

// junit gives verdicts. A test's duration includes its set-up and its checks, so it is only a side figure.
var junit = format{
	name:   "junit",
	detect: func(in *source) bool { return junitStart(in.text) >= 0 },
	parse:  parseJUnit,
}

var junitRoot = regexp.MustCompile(`(?m)(?:^|\?>|-->)[ \t]*(<testsuites?[\s>/])`)

func junitStart(text string) int {
	if !strings.Contains(text, "<testsuite") {
		return -1
	}
	if at := junitRoot.FindStringSubmatchIndex(text); at != nil {
		return at[2]
	}
	return -1
}

// junitSuite is also the element that holds the suites.
type junitSuite struct {
	Name      string       `xml:"name,attr"`
	Timestamp string       `xml:"timestamp,attr"`
	Hostname  string       `xml:"hostname,attr"`
	Failures  string       `xml:"failures,attr"`
	Errors    string       `xml:"errors,attr"`
	Suites    []junitSuite `xml:"testsuite"`
	Cases     []junitCase  `xml:"testcase"`
}

type junitCase struct {
	Name     string         `xml:"name,attr"`
	Class    string         `xml:"classname,attr"`
	Time     string         `xml:"time,attr"`
	Status   string         `xml:"status,attr"`
	Result   string         `xml:"result,attr"`
	Failures []junitMessage `xml:"failure"`
	Errors   []junitMessage `xml:"error"`
	Skips    []junitMessage `xml:"skipped"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func (m junitMessage) String() string { return strings.TrimSpace(cmp.Or(m.Message, m.Text)) }

func parseJUnit(in *source, out *collector) error {
	for rest := in.text; ; {
		start := junitStart(rest)
		if start < 0 {
			return nil
		}
		above := strings.Count(in.text[:len(in.text)-len(rest)+start], "\n")
		decoder := xml.NewDecoder(strings.NewReader(rest[start:]))
		var root junitSuite
		if err := decoder.Decode(&root); err != nil {
			if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
				return fmt.Errorf("line %d: bad XML: %s", above+syntax.Line, strings.Replace(syntax.Msg, io.ErrUnexpectedEOF.Error(), "it is cut short", 1))
			}
			return err
		}
		if _, err := root.read(junitSuite{}, out); err != nil {
			return err
		}
		rest = rest[start+int(decoder.InputOffset()):]
	}
}

func (s junitSuite) read(parent junitSuite, out *collector) (failed bool, err error) {
	s.Timestamp, s.Hostname = cmp.Or(s.Timestamp, parent.Timestamp), cmp.Or(s.Hostname, parent.Hostname)
	var all []Measurement
	for _, c := range s.Cases {
		m := c.measurement()
		m.Name, failed = cmp.Or(m.Name, s.Name), failed || severity(m.Status) > severity(job.OK)
		all = append(all, m)
	}
	for _, inner := range s.Suites {
		innerFailed, err := inner.read(s, out)
		if err != nil {
			return false, err
		}
		failed = failed || innerFailed
	}
	if !failed && strings.Trim(s.Failures+s.Errors, "0") != "" {
		failed, all = true, append(all, untimed(cmp.Or(s.Name, "test suites"), job.Crashed, "the suite counts a failure that none of its tests has"))
	}
	for _, m := range all {
		m.Origin = out.harnessOrigin("", "", s.Hostname, s.Timestamp)
		// pytest lists a test again if its teardown fails too.
		if err := out.repeatOf(m, s.Name); err != nil {
			return false, err
		}
	}
	return failed, nil
}

// ctestFaults are what ctest calls skips in its XML, and failures everywhere else.
var ctestFaults = regexp.MustCompile(`^(Unable to find executable|Required Files Missing|Fixture dependency failed)`)

func (c junitCase) measurement() Measurement {
	m := untimed(c.Name, job.OK, "")
	if c.Class != "" && c.Class != c.Name {
		m.Name = c.Class + "." + c.Name
	}
	switch {
	case len(c.Failures) > 0 && c.Failures[0].Message == "Timeout":
		m.Status, m.Reason = job.Timeout, "the test ran out of time"
	case len(c.Failures) > 0:
		m.Status, m.Reason = job.Incorrect, c.Failures[0].String()
	case len(c.Errors) > 0:
		m.Status, m.Reason = job.Crashed, c.Errors[0].String()
	case len(c.Skips) > 0 && ctestFaults.MatchString(c.Skips[0].Message):
		m.Status, m.Reason = job.Crashed, c.Skips[0].String()
	case len(c.Skips) > 0:
		m.Status, m.Reason = job.Unsupported, c.Skips[0].String()
	case c.Result == "skipped", c.Status == "skipped":
		m.Status, m.Reason = job.Unsupported, "the test was skipped"
	case c.Status == "notrun", c.Status == "disabled":
		m.Status, m.Reason = job.Unsupported, "the test is disabled"
	case c.Status == "fail", c.Status == "failed":
		m.Status = job.Incorrect
	default:
		if seconds, err := notation.PointNumber(c.Time); err == nil {
			m.addSide("duration", seconds, "s")
		}
	}
	return m
}
