package formats

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/kernelfarm/kernelfarm/job"
)

var catch2Console = format{
	name: "catch2-console",
	detect: func(in *source) bool {
		return anyLine(in.text, func(line string) bool {
			return isCatch2Banner(line) || isCatch2Totals(line) || isCatch2TableHeader(line)
		})
	},
	parse: func(in *source, out *collector) error {
		reader := newCatch2ConsoleReader(out)
		if err := eachLine(in.text, reader.line); err != nil {
			return err
		}
		return reader.endWithoutTotals()
	},
}

func isCatch2Banner(line string) bool {
	return strings.HasSuffix(line, " host application.") && strings.Contains(line, " is a Catch")
}

func isCatch2Totals(line string) bool {
	return strings.HasPrefix(line, "test cases: ") || strings.HasPrefix(line, "All tests passed (") && strings.Contains(line, " test case")
}

// isRule matches a line of one character, drawn across the console.
func isRule(line, character string) bool {
	return len(line) >= 40 && strings.Trim(line, character) == ""
}

// catch2ConsoleReader reads the runs of one or more test programs. The console names only
// the cases that fail, skip, warn or benchmark; the others appear in the totals alone.
type catch2ConsoleReader struct {
	out     *collector
	cases   []*catch2Case
	byName  map[string]*catch2Case
	current *catch2Case
	// path is the current case and its sections.
	path string
	// between holds the lines since the last rule of dashes, and heading those between the last two.
	between, heading []string
	width            int
	table            *catch2Table
	// quote gathers the paragraph that explains the current case's first failure or skip.
	quote    []string
	bannered bool
}

func (r *catch2ConsoleReader) line(line string) error {
	if r.table != nil {
		if !r.table.endsAt(line) {
			return r.table.line(line)
		}
		r.closeTable()
	}
	if r.quote != nil {
		if line != "" && len(r.quote) < maxQuoteLines {
			r.quote = append(r.quote, strings.TrimSpace(line))
			return nil
		}
		r.closeQuote()
	}
	switch {
	case isRule(line, "-"):
		r.heading, r.between, r.width = r.between, nil, len(line)
	case isRule(line, "."):
		return r.startSection()
	case isCatch2Banner(line):
		err := r.endWithoutTotals()
		r.bannered = true
		return err
	case isCatch2Totals(line):
		return r.totals(line)
	case isCatch2TableHeader(line):
		r.table = newCatch2Table(r.path, line)
	case strings.HasSuffix(line, ": FAILED:") && !r.current.failed():
		r.current.status, r.quote = job.Incorrect, []string{strings.TrimSuffix(line, " FAILED:")}
	case strings.HasSuffix(line, ": SKIPPED:") && r.current.status == "":
		r.current.status, r.quote = job.Unsupported, []string{strings.TrimSuffix(line, ": SKIPPED:") + ": skipped"}
	case len(r.between) < maxCatch2Depth && line != "":
		r.between = append(r.between, line)
	}
	return nil
}

const maxQuoteLines = 12

func (r *catch2ConsoleReader) closeQuote() {
	r.current.reason, r.quote = strings.Join(r.quote, " "), nil
	if strings.Contains(r.current.reason, "due to a fatal error condition") {
		r.current.status = job.Crashed
	}
}

func (r *catch2ConsoleReader) closeTable() {
	r.current.benchmarks = append(r.current.benchmarks, r.table.close()...)
	r.table = nil
}

// startSection reads the heading: the case, then each section indented by two, any of which may wrap.
func (r *catch2ConsoleReader) startSection() error {
	var parts []string
	for i, line := range r.heading {
		text := strings.TrimLeft(line, " ")
		if len(parts) == 0 || len(line)-len(text) == 2 {
			parts = append(parts, text)
		} else {
			parts[len(parts)-1] = unwrapCatch2(parts[len(parts)-1], text, len(r.heading[i-1]) >= r.width)
		}
	}
	r.heading = nil
	if len(parts) == 0 {
		return nil
	}
	r.path, r.current = joinName(parts...), r.byName[parts[0]]
	if r.current == nil {
		r.current = &catch2Case{name: parts[0]}
		r.cases, r.byName[parts[0]] = append(r.cases, r.current), r.current
	}
	return checkNameLength(r.path)
}

var (
	catch2Count     = regexp.MustCompile(`\| *(\d+) (passed|failed as expected|failed|skipped)`)
	catch2AllPassed = regexp.MustCompile(`in (\d+) test cases?\)`)
)

// catch2TotalsName is the measurement that holds a run's totals.
const catch2TotalsName = "test cases"

func (r *catch2ConsoleReader) totals(line string) error {
	counts := map[string]float64{}
	for _, match := range catch2Count.FindAllStringSubmatch(line, -1) {
		counts[match[2]], _ = strconv.ParseFloat(match[1], 64)
	}
	if match := catch2AllPassed.FindStringSubmatch(line); match != nil {
		counts["passed"], _ = strconv.ParseFloat(match[1], 64)
	}
	if len(counts) == 0 {
		return fmt.Errorf("the totals %.60q are cut short", line)
	}
	totals := untimed(catch2TotalsName, job.OK, "")
	switch expected := counts["failed as expected"]; {
	case counts["failed"] > 0:
		totals.Status, totals.Reason = job.Incorrect, strings.Join(strings.Fields(line), " ")
		if expected > 0 {
			r.out.notef("%g of the failed test cases were expected to fail; only Catch2's XML says which", expected)
		}
	case expected > 0:
		r.excuseFailures()
	case counts["passed"] == 0:
		totals.Status, totals.Reason = job.Unsupported, "every test case was skipped"
	}
	totals.addMetric("passed", counts["passed"], "", Higher).Side = true
	for _, label := range []string{"failed", "skipped", "failed as expected"} {
		totals.addMetric(label, counts[label], "", Lower).Side = true
	}
	return r.endRun(totals)
}

func (r *catch2ConsoleReader) excuseFailures() {
	for _, c := range r.cases {
		if c.failed() {
			c.status, c.reason = job.OK, ""
		}
	}
}

// endWithoutTotals ends a run that was killed or cut off. A table pasted by itself is no such run.
func (r *catch2ConsoleReader) endWithoutTotals() error {
	if r.table != nil {
		r.closeTable()
	}
	if r.quote != nil {
		r.closeQuote()
	}
	if !r.bannered {
		return r.endRun()
	}
	const reason = "the output ends before Catch2's totals"
	r.current.status, r.current.reason = cmp.Or(r.current.status, job.Lost), cmp.Or(r.current.reason, reason)
	return r.endRun(untimed(catch2TotalsName, job.Lost, reason))
}

func (r *catch2ConsoleReader) endRun(closing ...Measurement) error {
	for _, c := range append(r.cases, &catch2Case{benchmarks: closing}) {
		if err := c.addTo(r.out); err != nil {
			return err
		}
	}
	*r = *newCatch2ConsoleReader(r.out)
	return nil
}

func newCatch2ConsoleReader(out *collector) *catch2ConsoleReader {
	// The case without a name takes a table that comes before any heading.
	unnamed := &catch2Case{}
	return &catch2ConsoleReader{out: out, cases: []*catch2Case{unnamed}, byName: map[string]*catch2Case{}, current: unnamed}
}
