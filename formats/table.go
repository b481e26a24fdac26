package formats

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelfarm/kernelfarm/formats/intake"
	"github.com/kernelfarm/kernelfarm/job/notation"
)

// plainTable is any table in CSV, Markdown or aligned text that no tool's preset claims.
var plainTable = format{
	name:    "csv",
	generic: true,
	detect:  func(in *source) bool { return in.plainTables() != nil },
	parse: func(in *source, out *collector) error {
		if in.plainTables() == nil {
			return errors.New("no line is a header: it needs a name or a shape and a figure, or a date or commit and a column for each benchmark; " +
				"--columns says what other headers hold")
		}
		return tool{}.readTables(in.plainTables(), in, out)
	},
}

// findPlainTables tries the surest kind of header first, since a title such as "Commit,abc" can pass for a looser one.
func findPlainTables(in *source) []*intake.Table {
	for _, fits := range []func(*layout) bool{(*layout).isResults, (*layout).isHistory, (*layout).isUnitless} {
		tables := intake.FindTables(in.text, func(header []string) bool {
			return len(header) > 1 && fits(arrange(tool{}.columnsOf(header, in), false))
		})
		if tables != nil {
			return tables
		}
	}
	return nil
}

func (l *layout) any(is func(column) bool) bool { return slices.ContainsFunc(l.columns, is) }

// isData reports whether what looked like a header is a row of data.
func (l *layout) isData() bool {
	return l.any(func(c column) bool {
		number, _ := splitFigure(c.header)
		return c.role != roleParameter && isNumber(number)
	})
}

func (l *layout) isDated() bool { return l.has(roleDate) || l.has(roleCommit) }

// isResults fits a table with one row a result, or one row a shape.
func (l *layout) isResults() bool {
	if l.has(roleName) {
		return l.hasFigures()
	}
	named := l.any(func(c column) bool { return c.role == roleUnknown || c.role >= roleQualifier && c.role <= roleDType })
	return named && !l.isDated() && !l.isData() && l.any(func(c column) bool { return c.isFigure() && !c.side })
}

// isUnitless fits a table whose headers do not say which columns are figures.
func (l *layout) isUnitless() bool {
	return !l.isData() && (l.has(roleName) || l.any(func(c column) bool { return slices.Contains(shapeWords, c.key) || c.key == "n_ctx" }))
}

func (t tool) readTables(tables []*intake.Table, in *source, out *collector) error {
	for _, header := range slices.Sorted(maps.Keys(in.Columns)) {
		matches := func(text string) bool { key, found := in.Columns.find(text); return found && key == header }
		if !slices.ContainsFunc(tables, func(table *intake.Table) bool { return slices.ContainsFunc(table.Header, matches) }) {
			return fmt.Errorf("columns: no header is %.80q; line %d has %.300q", header, tables[0].Line, strings.Join(tables[0].Header, ", "))
		}
	}
	section, title := 0, ""
	for i, table := range tables {
		// Text between two tables may say how they differ, so their rows are not repeats of each other.
		if i > 0 && strings.TrimSpace(table.Above) != "" {
			section++
		}
		r := tableReader{tool: t, table: table, in: in, out: out, keyed: len(tables) > 1, section: section, previousTitle: title}
		if err := r.read(); err != nil {
			return err
		}
		section, title = r.section, r.title
	}
	return nil
}

type tableReader struct {
	*layout
	tool  tool
	table *intake.Table
	in    *source
	out   *collector
	// keyed says that rows of one name are repeats only within a section, and where their roleApart cells agree.
	keyed         bool
	summaries     bool
	section       int
	previousTitle string
}

func (r *tableReader) read() error {
	columns := r.tool.columnsOf(r.table.Header, r.in)
	if r.tool.adapt != nil {
		r.tool.adapt(columns, r.in)
	}
	read := r.readResults
	if plain := arrange(slices.Clone(columns), false); r.tool.name == "" && !plain.has(roleName) && plain.isDated() {
		r.layout, read = plain, r.readRuns
		if err := r.makeHistory(); err != nil {
			return fmt.Errorf("line %d: %w", r.table.Line, err)
		}
	} else if err := r.arrangeResults(columns); err != nil {
		return fmt.Errorf("line %d: %w", r.table.Line, err)
	}
	r.summaries = r.tool.summaries != nil && r.tool.summaries(r.table.Header)
	r.keyed = r.keyed || r.any(column.keepsApart)
	if err := r.survey(); err != nil {
		return err
	}
	return read()
}

func (r *tableReader) arrangeResults(columns []column) error {
	if r.tool.name == "" {
		if err := r.learnFromCells(columns); err != nil {
			return err
		}
	}
	r.layout = arrange(columns, r.tool.name == "")
	r.layout.tool, r.title = r.tool, r.tool.titleOf(r.table, r.layout, r.previousTitle)
	r.useSpareColumns()
	if r.tool.name == "" {
		r.sortParameters()
	}
	if last := r.results[len(r.results)-1]; len(r.results) > 1 && last.variant == "" {
		r.out.notef("the column %.80q is of no one implementation, so it is a result without a variant", r.columns[last.columns[0]].header)
	}
	return nil
}

// survey reads the table once for its decimal mark, its order of dates and its size.
func (r *tableReader) survey() error {
	results := 0
	err := r.table.Each(func(_ int, cells []string) error {
		r.observe(cells)
		for _, result := range r.results {
			if len(result.columns) == 0 || cells[result.columns[0]] != "" {
				results++
			}
		}
		if results > MaxMeasurements {
			return errTooMany
		}
		return nil
	}, func(int, string) {})
	if r.tool.name != "" && r.table.Delimiter != ';' && !r.numbers.Comma {
		r.numbers.Point = true
	}
	r.numbers, r.dates = r.in.numbers(r.numbers, r.table.Delimiter), r.in.dates(r.dates)
	if err == nil {
		r.out.reserve(results)
	}
	return err
}

func (r *tableReader) each(read func(line int, cells []string) error) error {
	var tidied []string
	return r.table.Each(func(line int, cells []string) error {
		if tidied == nil && r.takeUnits(cells) {
			tidied = []string{}
			return nil
		}
		tidied = append(tidied[:0], cells...)
		for i, cell := range cells {
			if r.columns[i].role == roleParameter {
				tidied[i] = r.tidyParameter(cell, r.columns[i])
			}
		}
		return read(line, tidied)
	}, func(line int, text string) {
		if r.tool.name == "" {
			r.out.notef("line %d is not a row, and was left out: %.60q", line, text)
			if tidied != nil {
				r.startSection()
			}
		}
	})
}

// startSection is for text among the rows, which may say how those below differ from those above.
func (r *tableReader) startSection() { r.section, r.keyed = r.section+1, true }

// isHeading reports whether a row has nothing but its first cell. In CSV of two columns such a row is no heading, but a
// benchmark that was not run.
func (r *tableReader) isHeading(cells []string) bool {
	return r.tool.name == "" && (len(cells) > 2 || r.table.Delimiter == '|') && !r.columns[0].isFigure() &&
		!slices.ContainsFunc(cells[1:], func(cell string) bool { return cell != "" })
}

var (
	groupedNumber = regexp.MustCompile(`^[1-9]\d{0,2}([,. ']\d{3})+$`)
	countWords    = strings.Fields("size batch seq len length ctx rows cols elements tokens bytes")
)

// tidyParameter makes 2048.0, 2048.000000 and 2,048 all 2048, and nvbench's "2^8 = 256" 2^8.
func (r *tableReader) tidyParameter(cell string, c column) string {
	if power, _, found := strings.Cut(cell, " = "); found && strings.HasPrefix(power, "2^") {
		return power
	}
	// Under any other header, 64,128 may be two numbers.
	if len(cell) > 4 && strings.ContainsAny(cell, ",. '") && groupedNumber.MatchString(cell) && (len(c.key) == 1 || c.hasWord(countWords)) {
		if value, err := r.numbers.Parse(cell); err == nil {
			return strconv.FormatFloat(value, 'f', -1, 64)
		}
	}
	if mark := strings.IndexAny(cell, ".,"); mark > 0 && strings.Trim(cell[mark+1:], "0") == "" && strings.Trim(cell[:mark], "-0123456789") == "" {
		// Three zeros may be thousands.
		if len(cell)-mark != len(".000") || cell[mark] == '.' && !r.numbers.Comma {
			return cell[:mark]
		}
	}
	return cell
}

func (r *tableReader) record(line int, cells []string) func(Measurement) error {
	switch {
	case r.summaries:
		return func(m Measurement) error { return r.out.repeatOf(m, strconv.Itoa(line)) }
	case !r.keyed:
		return r.out.repeat
	}
	key := strconv.Itoa(r.section)
	for i, c := range r.columns {
		if c.keepsApart() {
			key += "\x00" + cells[i]
		}
	}
	return func(m Measurement) error { return r.out.repeatOf(m, key) }
}

func (r *tableReader) readResults() error {
	rows := 0
	return r.each(func(line int, cells []string) error {
		rows++
		switch label, sure := r.summaryLabel(cells); {
		case sure && rows > 1:
			r.out.notef("line %d, %.40q, sums up other rows, and was left out", line, label)
			return nil
		case label != "" && r.tool.name == "":
			r.out.notef("line %d, %.40q, was read as a benchmark; remove it if it sums up other rows", line, label)
		case rows > 1 && r.isHeading(cells):
			r.startSection()
		}
		return r.readRow(cells, r.in, r.out, r.record(line, cells))
	})
}

// takeUnits reads a row of units under the header, as Nsight Compute's raw page has.
func (r *tableReader) takeUnits(cells []string) bool {
	if r.cell(cells, roleName)+r.cell(cells, roleCommit) != "" || slices.ContainsFunc(cells, isNumber) || !slices.ContainsFunc(cells, notation.IsKnown) {
		return false
	}
	for i, cell := range cells {
		if !isBlank(cell) {
			r.columns[i].unit = cell
		}
	}
	return true
}

var (
	totalLabel = regexp.MustCompile(`(?i)^((grand |sub-?)?totals?|overall|geo(metric)? ?mean)( *\(.*\))?:?$`)
	// These are also the names of kernels.
	statisticLabel = regexp.MustCompile(`(?i)^(sum|mean|average|avg|median|all):?$`)
	// Kernels are seldom spelled like these.
	doubtfulLabel = regexp.MustCompile(`^((?i:total .*|average|avg)|Sum|Mean|Median|All):?$`)
)

// summaryLabel is the label of a row such as Total, unless the user has named the column or the row is part of a history.
func (r *tableReader) summaryLabel(cells []string) (label string, sure bool) {
	first, parameters, filled := -1, 0, 0
	for i, c := range r.columns {
		if c.role >= roleName && c.role <= roleDType || c.role == roleIgnored {
			if first < 0 && cells[i] != "" && (c.role != roleIgnored || !isNumber(cells[i])) {
				first = i
			} else if c.role != roleIgnored {
				parameters++
				filled += min(len(cells[i]), 1)
			}
		}
	}
	if first < 0 || len(cells[first]) > 40 || r.columns[first].key == "=name" || r.cell(cells, roleCommit)+r.cell(cells, roleDate) != "" {
		return "", false
	}
	label = cells[first]
	switch {
	case strings.IndexByte("tgosma", label[0]|0x20) < 0:
	case totalLabel.MatchString(label), parameters > 0 && filled == 0 && statisticLabel.MatchString(label):
		return label, true
	case doubtfulLabel.MatchString(label):
		return label, false
	}
	return "", false
}
