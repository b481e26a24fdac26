package formats

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/kernelfarm/kernelfarm/internal/formats/notation"
	"github.com/kernelfarm/kernelfarm/internal/job"
)

// layout reads rows by their columns' roles.
type layout struct {
	columns []column
	// only has the column of each role that a table has at most one of.
	only    map[role]int
	numbers notation.Numbers
	dates   notation.Dates
	// lastCells and lastOrigin save reading the same origin row after row.
	lastCells  [4]string
	lastOrigin *Origin
}

func newLayout(header []string) *layout {
	l := &layout{only: map[role]int{}}
	for i, text := range header {
		c := newColumn(text)
		l.columns = append(l.columns, c)
		if keys := roleKeys[c.role]; keys != nil && c.role != roleQualifier {
			if rival, taken := l.only[c.role]; !taken || slices.Index(keys, c.key) < slices.Index(keys, l.columns[rival].key) {
				l.only[c.role] = i
			}
		}
	}
	return l
}

func (l *layout) has(r role) bool {
	_, found := l.only[r]
	return found
}

func (l *layout) hasFigures() bool {
	return l.has(roleValue) || l.has(roleStatus) ||
		slices.ContainsFunc(l.columns, func(c column) bool { return c.role == roleRate || c.role == roleMetric })
}

// uses is false for an unknown column, and for one that lost to another of its role.
func (l *layout) uses(i int) bool {
	chosen, contested := l.only[l.columns[i].role]
	return l.columns[i].role != roleUnknown && (!contested || chosen == i)
}

func (l *layout) cell(cells []string, r role) string {
	if i, found := l.only[r]; found && !isBlank(cells[i]) {
		return cells[i]
	}
	return ""
}

// isBlank knows the ways of writing "not run".
func isBlank(cell string) bool {
	switch cell {
	case "", "-", "–", "—", "NA", "N/A", "n/a", "#N/A", "null", "NULL", "None", `\N`:
		return true
	default:
		return false
	}
}

func (l *layout) origin(cells []string, out *collector) (*Origin, error) {
	texts := [4]string{l.cell(cells, roleCommit), l.cell(cells, roleBranch), l.cell(cells, roleMachine), l.cell(cells, roleDate)}
	if l.lastOrigin != nil && texts == l.lastCells {
		return l.lastOrigin, nil
	}
	origin, err := readOrigin(Origin{Commit: texts[0], Branch: texts[1], Machine: texts[2]}, texts[3], l.dates)
	l.lastCells, l.lastOrigin = texts, out.origin(origin)
	return l.lastOrigin, err
}

func readOrigin(origin Origin, date string, dates notation.Dates) (Origin, error) {
	var err error
	if date != "" {
		origin.Date, err = dates.Parse(date)
	}
	return origin, err
}

// quantity reads a cell, whose own unit outranks its column's.
func (l *layout) quantity(cell string, c column) (value float64, unit string, err error) {
	text, unit := notation.SplitQuantity(cell)
	if value, err = l.numbers.Parse(text); err != nil {
		return 0, "", fmt.Errorf("%.80s: %w", cmp.Or(c.label, "value"), err)
	}
	if unit != "" && unit != "%" && notation.ParseUnit(unit).Kind == notation.Other && !isWord(unit) {
		return 0, "", fmt.Errorf("%.80s: %.40q is not a number with a unit", cmp.Or(c.label, "value"), cell)
	}
	return value, cmp.Or(unit, c.unit), nil
}

func isWord(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) })
}

func (l *layout) name(cells []string) string {
	var name string
	if i, found := l.only[roleName]; found {
		name = cells[i]
	}
	for i, c := range l.columns {
		switch {
		case cells[i] == "":
		case c.role == roleQualifier:
			name = joinName(name, cells[i])
		case c.role == roleParameter:
			name = joinName(name, c.label+"="+cells[i])
		}
	}
	return name
}

// readResult reads a row that is one result. It passes over a row with no figure and no status.
func (l *layout) readResult(cells []string, in *source, out *collector) error {
	var err error
	m := untimed(l.name(cells), job.OK, l.cell(cells, roleReason))
	if m.Status, err = parseStatus(l.cell(cells, roleStatus)); err != nil {
		return err
	}
	if m.Origin, err = l.origin(cells, out); err != nil {
		return err
	}
	found := l.cell(cells, roleStatus) != ""
	for i := range l.columns {
		if m.Status != job.OK || !l.isFigure(i) || isBlank(cells[i]) {
			continue
		}
		if err := l.readFigure(&m, cells, i, in); err != nil {
			return err
		}
		found = true
	}
	if !found {
		return nil
	}
	return out.repeat(m)
}

func (l *layout) isFigure(i int) bool {
	r := l.columns[i].role
	return r == roleRate || r == roleMetric || r == roleValue && l.uses(i)
}

func (l *layout) readFigure(m *Measurement, cells []string, i int, in *source) error {
	c := l.columns[i]
	value, unit, err := l.quantity(cells[i], c)
	if err != nil {
		return err
	}
	if c.role != roleValue {
		m.addFigure(c.label, value, unit, "")
		return nil
	}
	if unit = cmp.Or(unit, l.cell(cells, roleUnit), in.Unit); unit == "" {
		return missingUnit(m.Name)
	}
	better, err := parseDirection(l.cell(cells, roleBetter), in.Better)
	m.setValue(value, unit, better)
	return err
}

// observe learns the table's way with numbers and dates from one row.
func (l *layout) observe(cells []string) {
	for i, cell := range cells {
		if cell != "" && l.isFigure(i) {
			text, _ := notation.SplitQuantity(cell)
			l.numbers.Observe(text)
			c, digits := &l.columns[i], strings.ContainsFunc(text, unicode.IsDigit)
			c.numeric, c.worded = c.numeric || digits, c.worded || !digits && !isBlank(cell)
		}
	}
	l.dates.Observe(l.cell(cells, roleDate))
}
