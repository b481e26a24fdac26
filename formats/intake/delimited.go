package intake

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// delimitedHeader splits line at commas, semicolons, tabs or bars, whichever gives the widest header.
func delimitedHeader(line string, isHeader func([]string) bool) (best *Table) {
	for _, delimiter := range ",;\t|" {
		if !strings.ContainsRune(line, delimiter) {
			continue
		}
		cells, err := newReader(line, delimiter).Read()
		if err == nil && isHeader(trim(cells)) && (best == nil || len(cells) > len(best.Header)) {
			best = &Table{Header: cells, Delimiter: delimiter}
		}
	}
	return best
}

// takeDelimited takes the lines up to a code fence, or the next header that follows a blank or a log line.
func (t *Table) takeDelimited(lines *cursor, isHeader func([]string) bool) {
	start, end, gap := lines.rest, *lines, false
	for lines.rest != "" {
		if strings.HasPrefix(lines.rest, "```") || gap && lines.header(isHeader) != nil {
			*lines = end
			break
		}
		line := lines.next()
		gap = !strings.ContainsRune(line, t.Delimiter) || isRemark(line) || strings.Trim(line, " "+string(t.Delimiter)) == ""
		if !gap {
			end = *lines
		}
	}
	t.body = start[:len(start)-len(lines.rest)]
}

// isRemark reports whether a line is a comment, or a message from one of NVIDIA's tools.
func isRemark(line string) bool {
	return strings.HasPrefix(line, "# ") || strings.HasPrefix(line, "==")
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

// eachDelimited reads the text anew on each pass, so that a long history is never held as cells.
func (t *Table) eachDelimited(row func(line int, cells []string) error, remark func(line int, text string)) error {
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
			line = t.Line + malformed.StartLine
		} else {
			line, _ = reader.FieldPos(0)
			line += t.Line
		}
		switch {
		case strings.Trim(raw, " \t\n\"-+:`"+string(t.Delimiter)) == "":
			continue
		case isRemark(raw), !strings.ContainsRune(raw, t.Delimiter) && strings.HasSuffix(raw, "\n"):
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
				err = row(line, padded[:len(t.Header)])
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
