package intake

import (
	"fmt"
	"strings"
)

// Table is rows under a header, from delimited text, Markdown or aligned columns.
type Table struct {
	Header []string
	// Delimiter is a space for aligned columns.
	Delimiter rune
	// Line is the header's.
	Line int
	// Above and Below are the text between this table and its neighbours.
	Above, Below string
	// A table has either a body of delimited text, or rows.
	body string
	rows []row
}

// row is one line of a table: its cells, an error, or other text.
type row struct {
	line   int
	cells  []string
	err    error
	remark string
}

// Add appends a row, for a table that is built from text of some other shape.
func (t *Table) Add(line int, cells ...string) {
	t.rows = append(t.rows, row{line: line, cells: cells})
}

// Each calls read with as many cells as the header has, which it may neither keep nor change. It passes over
// blank rows, rules, code fences and repeated headers, and hands remark each comment or log line.
func (t *Table) Each(read func(line int, cells []string) error, remark func(line int, text string)) error {
	if t.body != "" {
		return t.eachDelimited(read, remark)
	}
	for _, r := range t.rows {
		switch {
		case r.remark != "":
			remark(r.line, r.remark)
		case r.err == nil:
			r.err = read(r.line, r.cells)
		}
		if r.err != nil {
			return fmt.Errorf("line %d: %w", r.line, r.err)
		}
	}
	return nil
}

const (
	// Past this many lines of other text, a line that has a number in it is tried as a header only in Markdown.
	maxLinesTried  = 1000
	maxHeaderBytes = 4 << 20
)

// FindTables returns the tables whose headers isHeader accepts. Titles and log lines around them are skipped.
func FindTables(text string, isHeader func(cells []string) bool) (tables []*Table) {
	lines := &cursor{rest: text}
	for above, tried := text, 0; lines.rest != ""; tried++ {
		var t *Table
		if line := lines.peek(); tried < maxLinesTried || lines.overRule() || !hasNumber(line) && !strings.Contains(line, `": `) {
			t = lines.header(isHeader)
		}
		before := above[:len(above)-len(lines.rest)]
		lines.next()
		if t == nil {
			continue
		}
		t.Line, t.Above = lines.number, before
		switch t.Delimiter {
		case ' ':
			t.takeAligned(lines)
		case markdown:
			t.Delimiter = '|'
			t.takeMarkdown(lines, isHeader)
		default:
			t.takeDelimited(lines, isHeader)
		}
		if len(tables) > 0 {
			tables[len(tables)-1].Below = t.Above
		}
		tables, above, t.Below = append(tables, t), lines.rest, lines.rest
	}
	return tables
}

// cursor walks over lines. Copy it to look ahead.
type cursor struct {
	rest string
	// number is that of the line last taken.
	number int
	// last is that line.
	last string
}

func (c *cursor) peek() string {
	line, _, _ := strings.Cut(c.rest, "\n")
	return line
}

func (c *cursor) next() string {
	c.last, c.rest, _ = strings.Cut(c.rest, "\n")
	c.number++
	return c.last
}

func (c cursor) overRule() bool {
	return strings.HasPrefix(c.next(), "|") && isBarRule(c.peek())
}

// header reads the next line as a header, without taking it.
func (c cursor) header(isHeader func([]string) bool) *Table {
	line := c.next()
	if len(line) > maxHeaderBytes || isRule(line) {
		return nil
	}
	if isMarkdown(line, c.peek()) {
		if cells := markdownCells(line); isHeader(cells) {
			return &Table{Header: cells, Delimiter: markdown}
		}
		return nil
	}
	if t := delimitedHeader(line, isHeader); t != nil {
		return t
	}
	return alignedHeader(line, c, isHeader)
}

// isRule is also true of a blank line and a code fence.
func isRule(line string) bool {
	return strings.Trim(line, " \t-=+:|`─━═┼├┤┌┐└┘┬┴╭╮╰╯┏┓┡┩┳╇╞╡╪") == ""
}

// hasNumber reports whether a word or a cell starts with a digit.
func hasNumber(line string) bool {
	for i := range len(line) {
		if isDigit(line[i]) && (i == 0 || strings.IndexByte(" \t,;|\"", line[i-1]) >= 0) {
			return true
		}
	}
	return false
}
