package formats

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/notation"
)

func (l *layout) cell(cells []string, r role) string {
	if i, found := l.only[r]; found && !isBlank(cells[i]) {
		return cells[i]
	}
	return ""
}

// isBlank reports whether a cell is one of the ways to write "not run".
func isBlank(cell string) bool {
	switch cell {
	case "", "-", "--", "–", "—", "NA", "N/A", "n/a", "#N/A", "null", "NULL", "None", `\N`:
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
	l.lastCells = texts
	if l.tool.name != "" {
		l.lastOrigin = out.harnessOrigin(texts[0], texts[1], texts[2], texts[3])
		return l.lastOrigin, nil
	}
	origin, err := readOrigin(Origin{Commit: texts[0], Branch: texts[1], Machine: texts[2]}, texts[3], l.dates)
	l.lastOrigin = out.origin(origin)
	return l.lastOrigin, err
}

func (l *layout) name(cells []string) string {
	name := l.title
	if i, found := l.only[roleName]; found {
		name = joinName(name, cells[i])
	}
	for _, i := range l.naming {
		switch c := &l.columns[i]; {
		case cells[i] == "", c.role != roleQualifier && c.role != roleParameter && !c.names(cells[i]):
		case c.role == roleQualifier, c.label == "":
			name = joinName(name, cells[i])
		case name == "":
			name = c.label + "=" + cells[i]
		default:
			name += cmp.Or(l.tool.separator, "/") + c.label + "=" + cells[i]
		}
	}
	return name
}

// readShared reads all of a row but its figures, and reports whether it states a verdict.
func (l *layout) readShared(cells []string, out *collector) (m Measurement, stated bool, err error) {
	m = untimed(l.name(cells), job.OK, l.cell(cells, roleReason))
	m.Variant, m.DType = l.cell(cells, roleVariant), l.cell(cells, roleDType)
	if stated, err = l.readStatus(&m, cells); err != nil {
		return m, false, err
	}
	if m.Origin, err = l.origin(cells, out); err != nil {
		return m, false, err
	}
	if text := l.cell(cells, roleMaxError); text != "" {
		m.MaxError = new(float64)
		*m.MaxError, _, err = l.quantity(text, l.columns[l.only[roleMaxError]])
	}
	return m, stated, err
}

// readRow hands record each of a row's results. It passes over one that has no figure and no status.
func (l *layout) readRow(cells []string, in *source, out *collector, record func(Measurement) error) error {
	shared, stated, err := l.readShared(cells, out)
	if err != nil {
		return err
	}
	for _, result := range l.results {
		m := shared
		m.Variant = joinName(m.Variant, result.variant)
		if m.Status == job.OK {
			if err := l.readFigures(&m, cells, result.columns, in); err != nil {
				return err
			}
		}
		if m.Status != job.OK || m.hasFigure() || (stated || m.MaxError != nil) && len(l.results) == 1 {
			if err := record(m); err != nil {
				return err
			}
		}
	}
	return nil
}

var truths = map[string]bool{"true": true, "yes": true, "y": true, "1": true, "false": false, "no": false, "n": false, "0": false}

// readStatus gives m the worst verdict among the row's, and reports whether it states any.
func (l *layout) readStatus(m *Measurement, cells []string) (stated bool, err error) {
	for i, c := range l.columns {
		if c.role != roleStatus && c.role != rolePassed && c.role != roleFailed || isBlank(cells[i]) {
			continue
		}
		status, err := l.verdict(c, cells[i])
		if err != nil {
			return false, err
		}
		stated = stated || c.role != roleFailed
		if status != job.OK && m.Status == job.OK {
			m.Status = status
			if m.Reason == "" && c.key != "status" {
				m.Reason = fmt.Sprintf("%s is %s", c.header, cells[i])
			}
		}
	}
	return stated, nil
}

func (l *layout) verdict(c column, cell string) (job.Status, error) {
	truth, isTruth := truths[strings.ToLower(cell)]
	status, err := parseStatus(cell)
	switch {
	case l.tool.status != nil:
		return l.tool.status(columnKey(cell)), nil
	case c.role == roleFailed:
		// A column called error may hold a spread or a numerical error.
		number, _ := splitFigure(strings.TrimLeft(cell, "± "))
		if isNumber(number) && (c.key == "error" || strings.Trim(number, "0.") == "") || isTruth && !truth || status == job.OK {
			return job.OK, nil
		}
		if slices.Contains(wrongKeys, c.key) {
			return job.Incorrect, nil
		}
		return job.Crashed, nil
	case c.role == rolePassed && isTruth && !truth:
		return job.Incorrect, nil
	case c.role == rolePassed && (isTruth || isNumber(cell)):
		return job.OK, nil
	case err != nil && c.role == rolePassed:
		return "", fmt.Errorf("%.80s: %w; if the column is no verdict, give --columns %[1]s=parameter", c.header, err)
	default:
		return status, err
	}
}

func isNumber(text string) bool {
	_, err := notation.PointNumber(text)
	return err == nil
}

func (l *layout) readFigures(m *Measurement, cells []string, columns []int, in *source) error {
	if start, end := l.cell(cells, roleStart), l.cell(cells, roleEnd); start != "" && end != "" && (!l.has(roleMetricName) || l.lastStamps != [2]string{start, end}) {
		l.lastStamps = [2]string{start, end}
		// A float64 cannot hold every digit of a time stamp.
		from, fromErr := strconv.ParseInt(start, 10, 64)
		to, toErr := strconv.ParseInt(end, 10, 64)
		if fromErr != nil || toErr != nil {
			return fmt.Errorf("the time stamps %.40q and %.40q must be whole nanoseconds, with all their digits", start, end)
		}
		m.setValue(float64(to-from), "ns", "")
	}
	for _, i := range columns {
		if isBlank(cells[i]) {
			continue
		}
		if err := l.readFigure(m, cells, i, in); err != nil {
			return err
		}
	}
	if m.Status != job.OK {
		m.Metrics = nil
	}
	return nil
}

func (l *layout) readFigure(m *Measurement, cells []string, i int, in *source) error {
	c := l.columns[i]
	if name := l.cell(cells, roleMetricName); name != "" && c.role == roleValue {
		c.unit = l.cell(cells, roleUnit)
		if !l.tool.isTime(name) {
			c.role, c.label, c.counter = roleMetric, name, true
		}
	}
	value, unit, err := l.quantity(cells[i], c)
	if err != nil {
		// People and programs write FAILED or OOM where the figure would be.
		status, isStatus := statusWords[strings.ToLower(cells[i])]
		if isStatus && status != job.OK {
			m.Status, m.Reason = status, cmp.Or(m.Reason, fmt.Sprintf("%s is %s", c.header, cells[i]))
		}
		if isStatus || c.side || c.counter {
			return nil
		}
		return err
	}
	if unit == "" && (c.role == roleValue || c.statistic || c.hasWord(timeWords)) && !c.counter {
		unit = cmp.Or(l.cell(cells, roleUnit), in.Unit, l.tool.unit)
	}
	if err := checkUnit(unit, c); err != nil {
		return err
	}
	switch {
	case c.side:
		m.addSide(c.label, value, unit)
	case c.counter:
		m.addMetric(c.label, value, unit, in.Better).counter = true
	case c.role == roleValue && unit == "":
		return missingUnit(m.Name)
	case c.role == roleValue:
		m.setValue(value, unit, in.Better)
		return m.stateDirection(l.cell(cells, roleBetter))
	case unit == "" && c.hasWord(timeWords):
		m.addMetric(c.label, value, unit, Lower)
	case c.subject != "" && notation.ParseUnit(unit).Kind == notation.Cycles:
		m.addMetric(c.label, value, unit, in.Better)
	default:
		m.addFigure(c.label, value, unit, in.Better)
	}
	return nil
}

// checkUnit refuses a unit that looks misspelt, which would otherwise be stored as a unit of its own and never judged.
func checkUnit(unit string, c column) error {
	if unit == "" || c.side || c.counter {
		return nil
	}
	// Bytes over a misspelt "second" would read as a cost for each item, and be judged in the wrong direction.
	if notation.ParseUnit(unit).Kind == notation.Cost && c.hasWord([]string{"bandwidth", "bw"}) {
		return fmt.Errorf("%.80s: %.40q is not a unit of bandwidth", c.header, unit)
	}
	if notation.IsKnown(unit) {
		return nil
	}
	timed := c.hasWord(timeWords) && notation.ParseUnit(unit).Kind == notation.Other
	if like := notation.Resembles(unit); like != "" && (timed || len(unit) > 4 || strings.HasPrefix(unit, like) && unit[len(unit)-1] == 's') {
		return fmt.Errorf("%.80s: the unit %.40q is not known; is it %s?", cmp.Or(c.header, "value"), unit, like)
	}
	if timed {
		return fmt.Errorf("%.80s: %.40q is not a unit of time", c.header, unit)
	}
	return nil
}

// splitFigure divides "12.5 ms ± 0.3 ms" or "12.5 ± 0.3 ms" into its number and its unit.
func splitFigure(cell string) (number, unit string) {
	figure, spread, found := strings.Cut(cell, "±")
	if !found {
		figure, spread, found = strings.Cut(cell, "+/-")
	}
	number, unit = notation.SplitQuantity(figure)
	if found && unit == "" {
		_, unit = notation.SplitQuantity(spread)
		if unit == "%" {
			unit = ""
		}
	}
	return number, unit
}

// magnitudes are the letters that shorten a number, as in 39.7G. Google Benchmark writes all of them.
var magnitudes = map[string]float64{
	"k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "P": 1e15, "m": 1e-3, "u": 1e-6, "n": 1e-9, "p": 1e-12,
	"Ki": 1 << 10, "Mi": 1 << 20, "Gi": 1 << 30, "Ti": 1 << 40,
}

// quantity reads a cell, whose own unit outranks its column's.
func (l *layout) quantity(cell string, c column) (value float64, unit string, err error) {
	text, unit := splitFigure(cell)
	if value, err = l.numbers.Parse(text); err != nil {
		return 0, "", fmt.Errorf("%.80s: %w", cmp.Or(c.label, "value"), err)
	}
	if scale := magnitudes[unit]; scale > 1 && c.kind() == notation.Rate {
		return value * scale, c.unit, nil
	}
	if unit != "" && unit != "%" && notation.ParseUnit(unit).Kind == notation.Other && !isWord(unit) {
		return 0, "", fmt.Errorf("%.80s: %.40q is not a number with a unit", cmp.Or(c.label, "value"), cell)
	}
	if unit != "" && c.kind() != notation.Other && !c.side && notation.ParseUnit(unit).Kind == notation.Other {
		return 0, "", fmt.Errorf("%.80s: the unit of %.40q is not known, and the column is in %s", c.header, cell, c.unit)
	}
	return value, cmp.Or(unit, c.unit), nil
}

func isWord(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) })
}
