package intake

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// Table is delimited text under a header.
type Table struct {
	Header    []string
	Delimiter rune
	body      string
	// headerLine is the line on which the header ends.
	headerLine int
}

// A header is looked for in this many lines, none longer than this.
const (
	maxLinesAboveHeader = 1000
	maxHeaderBytes      = 4 << 20
)

// FindTable returns the table under the first line that, split at commas, semicolons, tabs or bars,
// is a header. Titles and log lines above it are skipped. It is nil if there is none.
func FindTable(text string, isHeader func(cells []string) bool) *Table {
	for number := 1; text != "" && number <= maxLinesAboveHeader; number++ {
		var line string
		line, text, _ = strings.Cut(text, "\n")
		if len(line) > maxHeaderBytes {
			continue
		}
		var best *Table
		for _, delimiter := range ",;\t|" {
			if !strings.ContainsRune(line, delimiter) {
				continue
			}
			cells, err := newReader(line, delimiter).Read()
			if err == nil && isHeader(trim(cells)) && (best == nil || len(cells) > len(best.Header)) {
				best = &Table{Header: cells, Delimiter: delimiter, body: text, headerLine: number}
			}
		}
		if best != nil {
			return best
		}
	}
	return nil
}

func newReader(text string, delimiter rune) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = delimiter, -1, delimiter != '\t'
	return reader
}

func trim(cells []string) []string {
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	return cells
}

// Each calls row with as many cells as the header has, which it may not keep. It passes over blank rows,
// rules, code fences and repeated headers, and hands remark each comment or log line.
func (t *Table) Each(row func(cells []string) error, remark func(line int, text string)) error {
	reader := newReader(t.body, t.Delimiter)
	reader.ReuseRecord = true
	var padded []string
	// Filling out short rows under a very wide header must not cost more than a multiple of the text.
	spareCells := 1_000_000 + 10*len(t.body)
	for {
		start := reader.InputOffset()
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		raw := strings.TrimLeft(t.body[start:reader.InputOffset()], "\n")
		malformed, isMalformed := errors.AsType[*csv.ParseError](err)
		var line int
		if isMalformed {
			line = t.headerLine + malformed.StartLine
		} else {
			line, _ = reader.FieldPos(0)
			line += t.headerLine
		}
		switch {
		case strings.Trim(raw, " \t\n\"-+:`"+string(t.Delimiter)) == "":
			continue
		case strings.HasPrefix(raw, "# "), !strings.ContainsRune(raw, t.Delimiter) && strings.HasSuffix(raw, "\n"):
			remark(line, strings.TrimSpace(raw))
			continue
		case isMalformed:
			err = malformed.Err
		case slices.Equal(trim(cells), t.Header):
			continue
		case spareCells < 0:
			err = fmt.Errorf("most rows are far shorter than the header's %d cells", len(t.Header))
		default:
			spareCells -= len(t.Header)
			if err = t.checkLength(cells, strings.HasSuffix(raw, "\n")); err == nil {
				padded = append(append(padded[:0], cells...), make([]string, max(0, len(t.Header)-len(cells)))...)
				err = row(padded[:len(t.Header)])
			}
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", line, err)
		}
	}
}

// checkLength lets a whole line leave out its trailing blanks.
func (t *Table) checkLength(cells []string, whole bool) error {
	switch {
	case len(cells) < len(t.Header) && !whole:
		return fmt.Errorf("the last row is cut short: it has %d cells, and the header %d", len(cells), len(t.Header))
	case len(cells) > len(t.Header) && strings.Join(cells[len(t.Header):], "") != "":
		return fmt.Errorf("the row has %d cells, and the header %d; quote any cell that holds %q", len(cells), len(t.Header), t.Delimiter)
	default:
		return nil
	}
}
