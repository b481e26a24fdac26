package formats

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// isHistory fits a table with one row a run and one column a benchmark. A line such as "Date,2024-01-31" is no header.
func (l *layout) isHistory() bool {
	return l.isDated() && l.any(func(c column) bool { return c.role < roleUnit && strings.ContainsFunc(c.label, unicode.IsLetter) })
}

// makeHistory takes every column that describes neither the run nor the problem for a benchmark.
func (r *tableReader) makeHistory() error {
	if i, found := r.only[roleValue]; found && r.columns[i].key == "value" {
		return errors.New("the table has a value column, but none for the name")
	}
	worded, headers := r.wordedColumns(), map[string]bool{}
	r.results = nil
	for i := range r.columns {
		c := &r.columns[i]
		_, named := r.in.Columns.find(c.header)
		switch {
		case c.role > roleMetric && c.role != roleApart || c.role >= roleQualifier && c.role <= roleDType || named && c.side:
		case c.role == roleUnknown && slices.Contains(shapeWords, c.key):
			c.role, c.label = roleParameter, c.header
		case worded[i], c.role == roleApart:
			c.role = roleApart
			r.out.notef("the column %.80q has no numbers, and was left out", c.label)
		case headers[c.header]:
			return fmt.Errorf("two columns are called %.80q", c.header)
		default:
			headers[c.header] = true
			label, bracketed := cutUnit(c.header)
			// A benchmark may be called launch/run.
			if bracketed == "" && strings.Contains(label, "/") && !c.kind().IsRate() && !named {
				c.unit = ""
			}
			*c = column{header: c.header, label: label, unit: c.unit, role: roleValue}
			r.results = append(r.results, figureColumns{columns: []int{i}})
		}
	}
	r.sortParameters()
	return nil
}

// wordedColumns finds the columns with text and no number. It reads every row, since a benchmark may have been added after
// years.
func (r *tableReader) wordedColumns() []bool {
	worded, numeric := make([]bool, len(r.columns)), make([]bool, len(r.columns))
	// A fault in a row is reported when the row is read.
	_ = r.table.Each(func(_ int, cells []string) error {
		open := false
		for i, cell := range cells {
			if numeric[i] || r.columns[i].role > roleMetric {
				continue
			}
			first, _ := utf8.DecodeRuneInString(strings.TrimLeft(cell, "+-.,"))
			numeric[i], open = unicode.IsDigit(first), true
			worded[i] = !numeric[i] && (worded[i] || !isBlank(cell) && statusWords[strings.ToLower(cell)] == "")
		}
		if !open {
			return errEnough
		}
		return nil
	}, func(int, string) {})
	return worded
}

func (r *tableReader) readRuns() error {
	// The layout that starts with unix_ms is in nanoseconds by convention; no other has a default.
	if date, found := r.only[roleDate]; found && r.columns[date].key == "unix_ms" && r.in.Unit == "" && !r.has(roleUnit) {
		r.layout.tool.unit = "ns"
		if r.any(func(c column) bool { return c.role == roleValue && c.unit == "" }) {
			r.out.notef("the file states no unit, and was read in ns; --unit gives another")
		}
	}
	return r.each(func(line int, cells []string) error {
		shared, _, err := r.readShared(cells, r.out)
		if err != nil {
			return err
		}
		if shared.Origin == r.out.noOrigin {
			return errors.New("the row has neither a date nor a commit")
		}
		record := r.record(line, cells)
		for _, result := range r.results {
			i, m := result.columns[0], shared
			if isBlank(cells[i]) {
				continue
			}
			m.Name = r.columns[i].label
			if shared.Name != "" {
				m.Name += "/" + shared.Name
			}
			if err := r.readFigure(&m, cells, i, r.in); err != nil {
				return err
			}
			if err := record(m); err != nil {
				return err
			}
		}
		return nil
	})
}
