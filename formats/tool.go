package formats

import (
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/formats/intake"
	"github.com/kernelfarm/kernelfarm/job"
)

// tool is a preset over the table reader. The zero value reads a plain table.
type tool struct {
	name string
	// signatures are sets of headers. A table with all of one set is the tool's.
	signatures [][]string
	// columns says what headers hold where their words do not, and others does so for every header not listed.
	// An empty entry leaves a header to its own words.
	columns Columns
	others  string
	// unit is for figures that state none.
	unit string
	// separator stands before each parameter in a name, in place of a slash.
	separator string
	// times are the metrics that are the time, in a table that has one row a metric.
	times []string

	// The rest is optional.

	// printed makes tables of console output that is not laid out as one.
	printed func(*source) []*intake.Table
	// choose picks among the tables found.
	choose func([]*intake.Table, *collector) []*intake.Table
	adapt  func([]column, *source)
	// title starts the name of each row of a table.
	title func(table *intake.Table, previous string) string
	// logged gives the failures that are in the log and in no table.
	logged func(text string) []Measurement
	// summaries says that no row of a table repeats another, even under the same name.
	summaries func(header []string) bool
	// status reads the tool's verdicts, spelled as columnKey does.
	status func(word string) job.Status
}

func (t tool) format() format {
	return format{name: t.name, detect: t.detect, parse: t.parse}
}

func (t tool) detect(in *source) bool { return t.tables(in) != nil }

func (t tool) parse(in *source, out *collector) error {
	tables := t.tables(in)
	if tables == nil {
		return ErrNoResults
	}
	if t.choose != nil {
		tables = t.choose(tables, out)
	}
	if err := t.readTables(tables, in, out); err != nil || t.logged == nil {
		return err
	}
	for _, m := range t.logged(in.text) {
		if len(out.measurements) > 0 {
			m.Origin = out.measurements[0].Origin
		}
		if err := out.repeat(m); err != nil {
			return err
		}
	}
	return nil
}

func (t tool) tables(in *source) []*intake.Table {
	tables, known := in.toolTables[t.name]
	if known {
		return tables
	}
	// Looking for a header costs far more than looking for its first word.
	if slices.ContainsFunc(t.signatures, func(headers []string) bool { return in.mentions(headers[0]) }) {
		tables = intake.FindTables(in.text, t.fits)
	}
	if tables == nil && t.printed != nil {
		tables = t.printed(in)
	}
	in.toolTables[t.name] = tables
	return tables
}

func (t tool) fits(header []string) bool {
	return slices.ContainsFunc(t.signatures, func(signature []string) bool { return hasHeaders(header, signature...) })
}

// hasHeaders matches in any spelling, with or without a unit.
func hasHeaders(header []string, wanted ...string) bool {
	return !slices.ContainsFunc(wanted, func(want string) bool {
		want = squeezed(want)
		return !slices.ContainsFunc(header, func(text string) bool {
			rest, found := strings.CutPrefix(squeezed(text), want)
			return found && (rest == "" || rest[0] == '(')
		})
	})
}

// columnsOf goes by the user, then the preset, then the header's own words.
func (t tool) columnsOf(header []string, in *source) []column {
	columns := make([]column, len(header))
	for i, text := range header {
		named, isNamed := in.Columns.find(text)
		switch preset, isPreset := t.columns.find(text); {
		case isNamed:
			columns[i] = namedColumn(text, in.Columns[named])
		case isPreset && t.columns[preset] == "":
			columns[i] = newColumn(preset)
		case isPreset:
			columns[i] = namedColumn(text, t.columns[preset])
		case t.others != "" && text != "":
			columns[i] = namedColumn(text, t.others)
		default:
			columns[i] = newColumn(text)
		}
	}
	return columns
}

func (t tool) isTime(metric string) bool {
	return slices.ContainsFunc(t.times, func(name string) bool { return strings.EqualFold(name, metric) })
}

// titleOf names the rows of a plain table without names after the line above it, which is how Triton prints its report's name.
func (t tool) titleOf(table *intake.Table, l *layout, previous string) string {
	if t.title != nil {
		return t.title(table, previous)
	}
	above := strings.TrimRight(table.Above, " \t\n")
	line := strings.TrimSpace(above[strings.LastIndexByte(above, '\n')+1:])
	if title, found := strings.CutSuffix(line, ":"); found && !l.has(roleName) && table.Delimiter == ' ' {
		return title
	}
	return ""
}

// holding returns c with the same meaning for each of headers, a list with commas.
func (named Columns) holding(holds, headers string) Columns {
	for header := range strings.SplitSeq(headers, ",") {
		named[strings.TrimSpace(header)] = holds
	}
	return named
}
