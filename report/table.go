// Package report writes a run's results and comparisons: as tables for a terminal, and as Markdown, JUnit XML, Go's
// benchmark format and Slack messages. It only formats, and does no input or output of its own. Names and reasons come from
// users' programs, so each writer escapes them for its medium.
package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Table is rows of text under a header.
type Table struct {
	Header []string
	Rows   [][]string
}

// Add appends a row.
func (t *Table) Add(cells ...string) { t.Rows = append(t.Rows, cells) }

// DropEmptyColumns removes the columns that no row fills.
func (t *Table) DropEmptyColumns() {
	for column := len(t.Header) - 1; column >= 0; column-- {
		if slices.ContainsFunc(t.Rows, func(row []string) bool { return row[column] != "" }) {
			continue
		}
		t.Header = slices.Delete(t.Header, column, column+1)
		for i, row := range t.Rows {
			t.Rows[i] = slices.Delete(row, column, column+1)
		}
	}
}

// String aligns the columns: numbers to the right, text to the left.
func (t *Table) String() string {
	widths, isText := make([]int, len(t.Header)), make([]bool, len(t.Header))
	lines := make([][]string, 0, len(t.Rows)+1)
	for i, row := range append([][]string{t.Header}, t.Rows...) {
		cells := make([]string, len(row))
		for column, cell := range row {
			cells[column] = Printable(cell)
			widths[column] = max(widths[column], utf8.RuneCountInString(cells[column]))
			isText[column] = isText[column] || i > 0 && cell != "" && !isQuantity(cell)
		}
		lines = append(lines, cells)
	}
	var text strings.Builder
	for _, cells := range lines {
		var line strings.Builder
		for column, cell := range cells {
			padding := strings.Repeat(" ", widths[column]-utf8.RuneCountInString(cell))
			if isText[column] {
				line.WriteString(cell + padding + "  ")
			} else {
				line.WriteString(padding + cell + "  ")
			}
		}
		text.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
	return text.String()
}

func isQuantity(cell string) bool {
	number, _, _ := strings.Cut(strings.TrimRight(cell, "%×"), " ")
	_, err := strconv.ParseFloat(number, 64)
	return err == nil
}

// Printable spells out control characters, so that users' text cannot steer a terminal.
func Printable(text string) string {
	if !strings.ContainsFunc(text, unicode.IsControl) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// figure gives three significant digits, without an exponent.
func figure(x float64) string {
	if x <= 0 {
		return "0"
	}
	return strconv.FormatFloat(x, 'f', max(0, 2-int(math.Floor(math.Log10(x)))), 64)
}

func duration(seconds float64) string {
	for _, unit := range []string{"s", "ms", "µs"} {
		if seconds >= 1 {
			return figure(seconds) + " " + unit
		}
		seconds *= 1e3
	}
	return figure(seconds) + " ns"
}

func percent(share float64) string  { return fmt.Sprintf("%.1f%%", 100*share) }
func scientific(x float64) string   { return fmt.Sprintf("%.1e", x) }
func wholeNumber(x float64) string  { return fmt.Sprintf("%.0f", x) }
func times(ratio float64) string    { return fmt.Sprintf("%.2f×", ratio) }
func millions(count float64) string { return figure(count / 1e6) }

// optional formats a figure that may not apply.
func optional(x *float64, format func(float64) string) string {
	if x == nil {
		return ""
	}
	return format(*x)
}
