package formats

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/formats/intake"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/notation"
)

// cellsSeen is what the first rows of a column hold.
type cellsSeen struct {
	numbers, fractions, words, verdicts bool
	// unit is the first that a cell states.
	unit string
}

const rowsSampled = 200

var errEnough = errors.New("enough rows")

func sampleCells(table *intake.Table) []cellsSeen {
	seen, rows := make([]cellsSeen, len(table.Header)), 0
	// A fault in a row is reported when the row is read.
	_ = table.Each(func(_ int, cells []string) error {
		for i, cell := range cells {
			number, unit := splitFigure(cell)
			switch s := &seen[i]; {
			case isBlank(cell):
			case isNumber(number) && (unit == "" || notation.IsKnown(unit) || notation.Resembles(unit) != "" || unit == "x"):
				mark := strings.LastIndexAny(number, ".,")
				s.numbers, s.fractions = true, s.fractions || mark >= 0 && strings.Trim(number[mark+1:], "0") != "" && (number[mark] == '.' || len(number)-mark != 4)
				if s.unit == "" {
					s.unit = unit
				}
			case statusWords[strings.ToLower(cell)] != "":
				s.verdicts = s.verdicts || slices.Contains([]job.Status{job.OK, job.Incorrect, job.Crashed}, statusWords[strings.ToLower(cell)])
			default:
				s.words = true
			}
		}
		rows++
		if rows == rowsSampled {
			return errEnough
		}
		return nil
	}, func(int, string) {})
	return seen
}

// learnFromCells looks at the cells where a plain table's headers do not say enough. If they do not help either, its error
// names the column that the user must describe.
func (r *tableReader) learnFromCells(columns []column) error {
	seen := sampleCells(r.table)
	judged := func(c column) bool { return c.isFigure() && !c.side }
	figures := len(slices.DeleteFunc(slices.Clone(columns), func(c column) bool { return !judged(c) }))
	headers := map[string]bool{}
	for i := range columns {
		c, s := &columns[i], seen[i]
		if headers[c.header] && judged(*c) {
			return fmt.Errorf("two columns are called %.80q", c.header)
		}
		headers[c.header] = true
		if _, named := r.in.Columns.find(c.header); named {
			continue
		}
		c.mayName = c.role == roleIgnored
		_, bracketed := cutBrackets(c.header)
		switch like := notation.Resembles(bracketed); {
		case c.role == roleUnknown && s.numbers && (like != "" && (s.fractions || len(bracketed) > 4) || c.unit == "" && bracketed != "" && c.hasWord(timeWords)):
			return unknownUnit(c.header, bracketed, like)
		case c.role == roleUnknown && s.fractions && c.unit == "" && misspeltEnd(*c) != "":
			return unknownUnit(c.header, c.key[strings.LastIndexByte(c.key, '_')+1:], misspeltEnd(*c))
		case (c.role == roleUnknown || c.unit == "" && judged(*c) && c.hasWord(rateWords)) && s.unit != "" && !s.words:
			if unit := newColumn(c.header + " (" + s.unit + ")"); unit.isFigure() {
				unit.header, unit.unit = c.header, s.unit
				*c = unit
			}
		case (c.key == "result" || c.role == roleUnknown) && s.verdicts && !s.numbers && !s.words:
			c.role = rolePassed
		case c.isFigure() && c.unit == "" && s.words && !s.numbers && (figures > 1 || c.side),
			c.role == roleBetter && c.key == "direction" && !r.holdsDirections(i):
			// Such as a runtime called cuda, or a direction called forward.
			c.role = roleUnknown
		}
	}
	if l := arrange(slices.Clone(columns), false); !l.any(judged) {
		if err := r.findUnitless(columns, seen, l.hasFigures()); err != nil {
			return err
		}
	}
	for i, c := range arrange(slices.Clone(columns), false).columns {
		if c.role == roleUnknown && seen[i].fractions && !seen[i].words {
			r.out.notef("the column %.80q is part of each name; if it is a figure, give --columns '%[1]s=metric' or its unit", c.header)
		}
	}
	return nil
}

func misspeltEnd(c column) string {
	last := c.key[strings.LastIndexByte(c.key, '_')+1:]
	if len(last) > 4 || c.hasWord(timeWords) {
		return notation.Resembles(last)
	}
	return ""
}

func unknownUnit(header, unit, like string) error {
	hint := ""
	if like != "" {
		hint = "is it " + like + "? "
	}
	return fmt.Errorf("the column %.80q has the unit %.40q, which is not known; %s--columns '%[1]s=UNIT' says what it holds", header, unit, hint)
}

func (r *tableReader) holdsDirections(column int) (found bool) {
	_ = r.table.Each(func(_ int, cells []string) error {
		if isBlank(cells[column]) {
			return nil
		}
		_, err := parseDirection(cells[column], "")
		found = err == nil
		return errEnough
	}, func(int, string) {})
	return found
}

// findUnitless finds the figures of a table such as Triton's "M, N, K, cuBLAS, Triton": the numbers after the shape.
func (r *tableReader) findUnitless(columns []column, seen []cellsSeen, hasVerdicts bool) error {
	first := len(columns)
	for i := len(columns) - 1; i > 0; i-- {
		c := columns[i]
		if c.role == roleUnknown && (seen[i].words || c.hasWord(shapeWords) && !seen[i].fractions) {
			break
		}
		if c.role == roleUnknown && seen[i].numbers && (seen[i].fractions || !hasVerdicts) {
			first = i
		}
	}
	var headers []string
	for i := first; i < len(columns); i++ {
		if c := &columns[i]; c.role == roleUnknown {
			label, unit := cutBrackets(c.header)
			if !notation.IsKnown(unit) && unit != "" {
				label, unit = c.header, ""
			}
			if unit == "" {
				headers, unit = append(headers, c.header), r.in.Unit
			}
			c.role, c.label, c.subject, c.unit = roleMetric, label, label, unit
			if unit == "" {
				c.subject = namedMetric
			}
		}
	}
	switch {
	case first == len(columns) && !hasVerdicts && promoteSides(columns):
		return nil
	case first == len(columns) && !hasVerdicts:
		return fmt.Errorf("none of the columns %.200q is a figure; --columns 'HEADER=UNIT' says which is", strings.Join(r.table.Header, ", "))
	case headers == nil:
		return nil
	case r.in.Unit == "" && r.in.Better == "":
		return fmt.Errorf("the columns %.200q have no unit; give it with --unit, or for each with --columns '%s=UNIT'", strings.Join(headers, ", "), headers[0])
	}
	r.out.notef("the columns %.200q were read as figures", strings.Join(headers, ", "))
	return nil
}

// promoteSides makes a figure such as accuracy the result, in a table that has no other.
func promoteSides(columns []column) (promoted bool) {
	for i := range columns {
		if c := &columns[i]; c.side && !slices.Contains(sideKeys, c.key) {
			c.side, c.subject, promoted = false, namedMetric, true
		}
	}
	return promoted
}
