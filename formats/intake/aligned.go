package intake

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/kernelfarm/kernelfarm/job/notation"
)

// piece is some text of a line, from one character position to another.
type piece struct {
	text       string
	start, end int
}

// pieces splits a line where it has at least gap spaces.
func pieces(line string, gap int) (all []piece) {
	separator := "  "[:gap]
	for position := 0; ; {
		rest := strings.TrimLeft(line, " ")
		if rest == "" {
			return all
		}
		position += len(line) - len(rest)
		text, _, _ := strings.Cut(rest, separator)
		line = rest[len(text):]
		text = strings.TrimRight(text, " ")
		width := utf8.RuneCountInString(text)
		all, position = append(all, piece{text, position, position + width}), position+width
	}
}

// words splits a line at every space, but keeps a unit with its number or its header.
func words(line string) (all []piece) {
	for _, word := range pieces(line, 1) {
		if last := len(all) - 1; last >= 0 && word.start == all[last].end+1 &&
			(word.text[0] == '(' || word.text[0] == '[' || isDigit(all[last].text[0]) && notation.IsKnown(word.text)) {
			all[last].text, all[last].end = all[last].text+" "+word.text, word.end
			continue
		}
		all = append(all, word)
	}
	return all
}

func texts(all []piece) []string {
	cells := make([]string, len(all))
	for i, p := range all {
		cells[i] = p.text
	}
	return cells
}

// aligner cuts lines into the columns of a header.
type aligner struct {
	columns []piece
	// ruled says that a rule gave each column's exact extent.
	ruled bool
	// spaced says that the header has wider gaps than a sentence has.
	spaced bool
}

// newAligner accepts a header only if a row below lines up with it, since any sentence is words with spaces between.
func newAligner(header string, below cursor) (a aligner, ok bool) {
	if rule := below.peek(); strings.Trim(rule, " -=") == "" {
		a = aligner{columns: pieces(rule, 1), ruled: true, spaced: true}
		if cells := a.cut(header); len(cells) > 1 {
			for i := range a.columns {
				a.columns[i].text = cells[i]
			}
			return a, true
		}
	}
	for _, columns := range [][]piece{pieces(header, 2), words(header)} {
		a = aligner{columns: columns, spaced: len(pieces(header, 2)) > 1}
		for ahead := below; len(columns) > 1 && ahead.number < below.number+5 && ahead.rest != ""; {
			if line := ahead.next(); hasNumber(line) && a.cells(line, false) != nil {
				return a, true
			}
		}
	}
	return a, false
}

func alignedHeader(line string, below cursor, isHeader func([]string) bool) *Table {
	if !strings.Contains(strings.TrimSpace(line), " ") || isRemark(line) || strings.Count(line, ", ")+strings.Count(line, "; ") > 0 && !strings.Contains(line, "  ") {
		return nil
	}
	// A log's lines can line up too, but they have values in them.
	if hasNumber(line) || strings.Contains(line, ": ") || strings.Contains(line, " = ") {
		return nil
	}
	if a, ok := newAligner(line, below); ok && isHeader(texts(a.columns)) {
		return &Table{Header: texts(a.columns), Delimiter: ' '}
	}
	return nil
}

// cut splits a line at the columns of the rule. It returns nil if text crosses a gap between them.
func (a aligner) cut(line string) []string {
	characters, cells := []rune(line), make([]string, len(a.columns))
	for i, start := 0, 0; i < len(cells) && start < len(characters); i++ {
		end := len(characters)
		if i < len(cells)-1 && a.columns[i+1].start <= end {
			end = a.columns[i+1].start - 1
			if characters[end] != ' ' {
				return nil
			}
		}
		cells[i], start = strings.TrimSpace(string(characters[start:end])), end
	}
	return cells
}

// count splits a line that has exactly one piece for each column. pandas puts a row's number first, under no header.
func (a aligner) count(all []piece) []string {
	if len(all) > 0 && all[0].end <= a.columns[0].start && strings.Trim(all[0].text, "0123456789.") == "" && len(all) > len(a.columns) {
		all = all[1:]
	}
	if len(all) != len(a.columns) {
		return nil
	}
	return texts(all)
}

// place splits a line with blank cells, if each piece lies under exactly one header.
func (a aligner) place(all []piece) []string {
	cells := make([]string, len(a.columns))
	for _, p := range all {
		under := func(c piece) bool { return p.start < c.end && c.start < p.end }
		i := slices.IndexFunc(a.columns, under)
		if i < 0 || cells[i] != "" || slices.ContainsFunc(a.columns[i+1:], under) {
			return nil
		}
		cells[i] = p.text
	}
	return cells
}

// cells tries the surest ways first. It is nil for a line that is no row.
func (a aligner) cells(line string, afterGap bool) (cells []string) {
	if wide := pieces(line, 2); len(wide) > 1 {
		if a.ruled {
			cells = a.cut(line)
		}
		if cells == nil {
			cells = a.count(wide)
		}
		if cells == nil && !afterGap {
			cells = a.place(wide)
		}
		if cells == nil {
			cells = a.count(words(line))
		}
		return cells
	}
	// A sentence such as "Done in 3 s" may have as many words as there are columns.
	cells = a.count(words(line))
	if !hasNumber(line) || a.spaced && cells != nil && slices.ContainsFunc(cells[1:], func(cell string) bool { return !isDigit(cell[0]) }) {
		return nil
	}
	return cells
}

// takeAligned ends where, after a blank or a log line, a line in columns is not a row of this table.
func (t *Table) takeAligned(lines *cursor) {
	a, _ := newAligner(lines.last, *lines)
	if slices.Contains(t.Header, "...") || t.Header[len(t.Header)-1] == `\` {
		t.rows = append(t.rows, row{line: t.Line, err: errors.New("pandas has left out or wrapped columns; print the table with to_string()")})
	}
	end, kept, gap := *lines, len(t.rows), false
	for lines.rest != "" {
		line := lines.next()
		if isRule(line) {
			gap = gap || strings.TrimSpace(line) == ""
			continue
		}
		r := row{line: lines.number, cells: a.cells(line, gap)}
		spaced := len(pieces(line, 2)) > 1
		if slices.Equal(r.cells, t.Header) && !gap {
			continue
		}
		if gap && (spaced || r.cells != nil) && (r.cells == nil || !hasNumber(line)) || gap && r.cells == nil && isTitle(line) {
			break
		}
		if r.cells == nil && !spaced {
			r.remark, gap = strings.TrimSpace(line), true
			t.rows = append(t.rows, r)
			continue
		}
		if r.cells == nil {
			r.err = fmt.Errorf("the row does not line up with the header's %d columns", len(t.Header))
		}
		t.rows = append(t.rows, r)
		end, kept, gap = *lines, len(t.rows), false
	}
	// A line straight after the last row may be a row that went wrong, so the user hears of it.
	if kept < len(t.rows) && t.rows[kept].line == end.number+1 && !isTitle(t.rows[kept].remark) {
		kept++
	}
	*lines, t.rows = end, t.rows[:kept]
}

func isTitle(line string) bool {
	line = strings.TrimSpace(line)
	return strings.HasSuffix(line, ":") || strings.HasPrefix(line, "#")
}
