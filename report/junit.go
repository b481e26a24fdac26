package report

import (
	"cmp"
	"encoding/xml"
	"strconv"
	"strings"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
}

type junitReport struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name       string           `xml:"name,attr"`
	Class      string           `xml:"classname,attr"`
	Time       string           `xml:"time,attr"`
	Properties *junitProperties `xml:"properties"`
	Failure    *junitProblem    `xml:"failure"`
	Error      *junitProblem    `xml:"error"`
	Skipped    *junitProblem    `xml:"skipped"`
	Output     string           `xml:"system-out,omitempty"`
}

type junitProperties struct {
	List []junitProperty `xml:"property"`
}

type junitProperty struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

// junitProblem has its message twice, since some readers show only the attribute and others only the text.
type junitProblem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit is a test suite for each machine and back end. It has a failure or an error exactly if the run did not pass.
func JUnit(d Document) string {
	report := junitReport{Name: Printable(d.Run.Suite)}
	for _, group := range byDevice(d.entries()) {
		suite := junitSuite{Name: Printable(d.Run.Suite + "." + group[0].machine + "." + group[0].Backend)}
		for _, e := range group {
			suite.Cases = append(suite.Cases, junitCaseOf(e, suite.Name, d.Strict))
		}
		report.add(suite)
	}
	if !d.Passed() && report.Failures+report.Errors == 0 {
		// The run failed without a failed result, as when no machine matched. A reader would take an empty report for a pass.
		problem := problemOf(strings.Join(append([]string{d.Headline()}, d.Notes...), "; "))
		report.add(junitSuite{Name: report.Name, Cases: []junitCase{{Name: "verdict", Class: report.Name, Time: "0", Error: problem}}})
	}
	encoded, _ := xml.MarshalIndent(report, "", "  ") // These types always encode.
	// Written as an entity, the character reads the same, and GitHub cannot take a name in its log for a workflow command.
	return xml.Header + strings.ReplaceAll(string(encoded), "##[", "##&#91;") + "\n"
}

func (r *junitReport) add(suite junitSuite) {
	for _, c := range suite.Cases {
		suite.count(c)
		r.count(c)
	}
	r.Suites = append(r.Suites, suite)
}

func (n *junitCounts) count(c junitCase) {
	n.Tests++
	switch {
	case c.Failure != nil:
		n.Failures++
	case c.Error != nil:
		n.Errors++
	case c.Skipped != nil:
		n.Skipped++
	}
}

func junitCaseOf(e entry, class string, strict bool) junitCase {
	c := junitCase{
		Name: Printable(e.Name + " " + e.Variant + " " + e.DType), Class: class,
		Time: cmp.Or(optional(e.result.Seconds, exact), "0"), Properties: propertiesOf(e), Output: oneLine(e.comparison),
	}
	c.Output = Printable(c.Output)
	if e.further {
		c.Name, c.Time = c.Name+" "+Printable(e.comparison.Figure), "0"
	}
	message := e.outcome()
	if reason := cmp.Or(e.reason(), strings.TrimPrefix(strings.TrimPrefix(c.Output, message), ": ")); reason != "" {
		message += ": " + reason
	}
	switch severity := e.severity(); {
	case severity == wrong, severity == regressed, severity == undecided && strict:
		c.Failure = problemOf(message)
	case severity == missing:
		c.Error = problemOf(message)
	case severity != fine:
		c.Skipped = problemOf(message)
	}
	return c
}

func problemOf(message string) *junitProblem {
	return &junitProblem{Printable(message), Printable(message)}
}

func propertiesOf(e entry) *junitProperties {
	var properties junitProperties
	r, c := e.result, e.comparison
	for _, property := range []junitProperty{
		{"status", string(r.Status)}, {"tflops", optional(r.TFLOPs, exact)}, {"gbps", optional(r.GBps, exact)}, {"max_error", optional(r.MaxError, exact)},
		{"change", string(c.Change)}, {"ratio", optional(c.Ratio, exact)}, {"ratio_low", optional(c.Low, exact)}, {"ratio_high", optional(c.High, exact)},
		{"base_seconds", optional(c.BaseSeconds, exact)}, {"detectable", optional(c.Detectable, exact)}, {"cycles", optional(r.Cycles, exact)},
		{"figure", Printable(c.Figure)}, {"unit", Printable(c.Unit)}, {"base_value", optional(c.BaseValue, exact)}, {"head_value", optional(c.HeadValue, exact)},
	} {
		if property.Value != "" {
			properties.List = append(properties.List, property)
		}
	}
	return &properties
}

// exact has no exponent, which JUnit's schema does not allow in a time.
func exact(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }
