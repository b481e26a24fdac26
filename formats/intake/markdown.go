package intake

import (
	"fmt"
	"slices"
	"strings"
)

// markdown stands in for the delimiter until a table's rows are taken, to tell it from text delimited by bars.
const markdown = '│'

var bars = strings.NewReplacer("│", "|", "┃", "|", `\|`, "\x00")

func plainBars(line string) string { return bars.Replace(strings.TrimSpace(line)) }

func isMarkdown(line, next string) bool {
	line = strings.TrimSpace(line)
	return strings.HasPrefix(line, "|") || strings.HasPrefix(line, "│") || strings.HasPrefix(line, "┃") ||
		strings.Contains(line, "|") && isBarRule(next)
}

func isBarRule(line string) bool {
	return strings.ContainsAny(line, "-=") && strings.ContainsAny(line, "|+") && isRule(line)
}

func markdownCells(line string) []string {
	cells := strings.Split(strings.TrimSuffix(strings.TrimPrefix(plainBars(line), "|"), "|"), "|")
	for i, cell := range cells {
		cell = strings.TrimSpace(strings.ReplaceAll(cell, "\x00", "|"))
		for _, emphasis := range []string{"**", "`"} {
			if inner, found := strings.CutPrefix(cell, emphasis); found && strings.HasSuffix(inner, emphasis) {
				cell = strings.TrimSuffix(inner, emphasis)
			}
		}
		cells[i] = cell
	}
	return cells
}

// takeMarkdown reads on past log lines, which programs print between the rows, up to the next table of any kind.
func (t *Table) takeMarkdown(lines *cursor, isHeader func([]string) bool) {
	header := plainBars(lines.last)
	opened, closed := strings.HasPrefix(header, "|"), strings.HasSuffix(header, "|")
	end, kept, gap := *lines, 0, false
	for lines.rest != "" {
		if gap && lines.header(isHeader) != nil {
			break
		}
		afterRule := isBarRule(lines.last)
		raw := lines.next()
		line := plainBars(raw)
		if isRule(line) || !strings.Contains(line, "|") || opened && line[0] != '|' {
			gap = gap || !isBarRule(line)
			if !isRule(line) {
				t.rows = append(t.rows, row{line: lines.number, remark: line})
			}
			continue
		}
		r := row{line: lines.number, cells: markdownCells(raw)}
		if isBarRule(lines.peek()) && (gap || !afterRule && !hasNumber(line)) {
			break
		}
		switch {
		case slices.Equal(r.cells, t.Header):
			continue
		case closed && !strings.HasSuffix(line, "|") && (len(r.cells) < len(t.Header) || lines.rest == ""):
			r.err = fmt.Errorf("the row %.40q is cut short", line)
		case len(r.cells) == 1 && !hasNumber(line):
			r.remark = line
		case len(r.cells) != len(t.Header):
			r.err = fmt.Errorf("the row has %d cells, and the header %d", len(r.cells), len(t.Header))
		}
		t.rows = append(t.rows, r)
		end, kept, gap = *lines, len(t.rows), false
	}
	*lines, t.rows = end, t.rows[:kept]
}
