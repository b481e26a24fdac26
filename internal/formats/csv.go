package formats

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/kernelfarm/kernelfarm/internal/formats/intake"
	"github.com/kernelfarm/kernelfarm/internal/job"
)

// csvHistory has one row a result, or one row a run and one column a benchmark.
var csvHistory = format{
	name:    "csv",
	generic: true,
	detect:  func(in *source) bool { return intake.FindTable(in.text, isHistoryHeader) != nil },
	parse:   parseCSV,
}

func isHistoryHeader(header []string) bool {
	l := newLayout(header)
	if l.has(roleName) {
		return l.hasFigures()
	}
	// A line such as "Date,2024-01-31" above the table is no header.
	isBenchmark := func(c column) bool { return c.role < roleUnit && strings.ContainsFunc(c.label, unicode.IsLetter) }
	return (l.has(roleDate) || l.has(roleCommit)) && slices.ContainsFunc(l.columns, isBenchmark)
}

func eachRow(table *intake.Table, out *collector, read func(cells []string) error) error {
	return table.Each(read, func(line int, text string) { out.notef("line %d is not a row, and was left out: %.60q", line, text) })
}

func parseCSV(in *source, out *collector) error {
	// A table with names is preferred, since a title such as "Commit,abc" can pass for the other kind.
	table := intake.FindTable(in.text, func(header []string) bool { return isHistoryHeader(header) && newLayout(header).has(roleName) })
	if table = cmp.Or(table, intake.FindTable(in.text, isHistoryHeader)); table == nil {
		return errors.New("no line is a header: it needs a name column and a value, or a date or commit and a column for each benchmark")
	}
	l := newLayout(table.Header)
	wide := !l.has(roleName)
	if wide {
		if err := l.makeWide(table.Header); err != nil {
			return err
		}
	}
	results, err := l.survey(table, in)
	if err != nil {
		return err
	}
	out.reserve(results)
	if wide {
		return readRuns(table, l, in, out)
	}
	return readResults(table, l, in, out)
}

// survey reads the table once for its decimal mark, its order of dates and its size.
func (l *layout) survey(table *intake.Table, in *source) (results int, err error) {
	counted := roleMetric
	if l.has(roleName) {
		counted = roleName
	}
	err = table.Each(func(cells []string) error {
		l.observe(cells)
		for i, cell := range cells {
			if cell != "" && l.columns[i].role == counted {
				results++
			}
		}
		if results > MaxMeasurements {
			return errTooMany
		}
		return nil
	}, func(int, string) {})
	l.numbers, l.dates = in.numbers(l.numbers, table.Delimiter), in.dates(l.dates)
	return results, err
}

func readResults(table *intake.Table, l *layout, in *source, out *collector) error {
	var ignored []string
	for i, header := range table.Header {
		if !l.uses(i) && header != "" {
			ignored = append(ignored, header)
		}
	}
	if len(ignored) > 0 {
		out.notef("these columns were left out: %s", strings.Join(ignored, ", "))
	}
	err := eachRow(table, out, func(cells []string) error { return l.readResult(cells, in, out) })
	if len(ignored) > 0 && len(out.repeats) > 0 {
		out.notef("rows that repeat a name within a run were taken as its samples; if a column that was left out tells them apart, call it variant")
	}
	return err
}

// makeWide takes every column that does not describe the run for a benchmark.
func (l *layout) makeWide(header []string) error {
	if i, found := l.only[roleValue]; found && l.columns[i].key == "value" {
		return errors.New("the table has a value column, but none for the name")
	}
	delete(l.only, roleValue)
	seen := map[string]bool{}
	for i := range l.columns {
		c := &l.columns[i]
		switch {
		case c.role >= roleCommit, c.role == roleUnit, header[i] == "":
			continue
		case seen[header[i]]:
			return fmt.Errorf("two columns are called %.80q", header[i])
		}
		seen[header[i]] = true
		c.role = roleMetric
		c.label, _ = cutUnit(header[i])
	}
	return nil
}

func readRuns(table *intake.Table, l *layout, in *source, out *collector) error {
	// The layout that starts with unix_ms is in nanoseconds by convention; no other has a default.
	assumed := ""
	if date, found := l.only[roleDate]; found && l.columns[date].key == "unix_ms" {
		assumed = "ns"
	}
	for i, c := range l.columns {
		if c.worded && !c.numeric {
			l.columns[i].role = roleUnknown
			out.notef("the column %.80q has no numbers, and was left out", c.label)
		}
	}
	noted := false
	return eachRow(table, out, func(cells []string) error {
		origin, err := l.origin(cells, out)
		if err != nil {
			return err
		}
		if origin == out.noOrigin {
			return errors.New("the row has neither a date nor a commit")
		}
		for i, c := range l.columns {
			if c.role != roleMetric || isBlank(cells[i]) {
				continue
			}
			value, unit, err := l.quantity(cells[i], c)
			if err != nil {
				return err
			}
			if unit = cmp.Or(unit, l.cell(cells, roleUnit), in.Unit); unit == "" {
				if unit = assumed; unit == "" {
					return missingUnit(c.label)
				}
				if !noted {
					out.notef("the file states no unit, and was read in %s; --unit gives another", unit)
					noted = true
				}
			}
			m := Measurement{Name: c.label, Status: job.OK, Origin: origin}
			m.setValue(value, unit, in.Better)
			if err := out.repeat(m); err != nil {
				return err
			}
		}
		return nil
	})
}
