package formats

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelfarm/kernelfarm/internal/formats/intake"
	"github.com/kernelfarm/kernelfarm/internal/formats/notation"
)

// llamaBench is any of llama-bench's outputs but SQL. Its time is that of one whole repetition.
var llamaBench = format{
	name: "llama-bench",
	detect: func(in *source) bool {
		return slices.ContainsFunc(in.json(), isLlamaJSON) || llamaCSV(in) != nil || anyLine(in.text, isLlamaMarkdownHeader)
	},
	parse: parseLlamaBench,
}

// llamaRow maps a field's name, as JSON and CSV have it, to its text.
type llamaRow map[string]scalar

func isLlamaJSON(j intake.JSON) bool { return j.Has("n_prompt", "n_gen", "avg_ns") }

func llamaCSV(in *source) *intake.Table {
	return intake.FindTable(in.text, func(header []string) bool {
		return slices.ContainsFunc(header, func(name string) bool { return columnKey(name) == "avg_ns" }) &&
			slices.ContainsFunc(header, func(name string) bool { return columnKey(name) == "n_prompt" })
	})
}

func parseLlamaBench(in *source, out *collector) error {
	var tests []llamaTest
	numbers := notation.Numbers{Point: true}
	read := func(row llamaRow) error {
		test, err := row.test(numbers)
		tests = append(tests, test)
		return err
	}
	var err error
	if slices.ContainsFunc(in.json(), isLlamaJSON) {
		err = eachJSON(in, isLlamaJSON, func(rows oneOrMany[llamaRow]) error {
			for _, row := range rows {
				if err := read(row); err != nil {
					return err
				}
			}
			return nil
		})
	} else if table := llamaCSV(in); table != nil {
		// Only whole numbers are read from it, so a mark that could be either groups thousands.
		numbers = notation.Numbers{Point: table.Delimiter != ';', Comma: table.Delimiter == ';'}
		err = eachRow(table, out, func(cells []string) error { return read(newLlamaRow(table.Header, cells)) })
	} else {
		err = eachLlamaMarkdownRow(in.text, read)
	}
	if err != nil {
		return err
	}
	for _, m := range namedLlamaTests(tests) {
		if err := out.repeat(m); err != nil {
			return err
		}
	}
	return nil
}

func newLlamaRow(header, cells []string) llamaRow {
	row := llamaRow{}
	for i, name := range header {
		row[columnKey(name)] = scalar(cells[i])
	}
	return row
}

func markdownCells(line string) []string {
	cells := strings.Split(strings.Trim(strings.TrimSpace(line), "|"), "|")
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	return cells
}

// isLlamaMarkdownHeader is false for the summary tables that people write beside the tool's.
func isLlamaMarkdownHeader(line string) bool {
	if !strings.HasPrefix(line, "|") || !strings.Contains(line, "t/s") {
		return false
	}
	cells := markdownCells(line)
	return slices.Contains(cells, "model") && slices.Contains(cells, "test") && slices.Contains(cells, "t/s")
}

// eachLlamaMarkdownRow reads on past log lines, which llama.cpp prints between the rows of a table.
func eachLlamaMarkdownRow(text string, read func(llamaRow) error) error {
	var header []string
	var ruled bool
	return eachLine(text, func(line string) error {
		line = strings.TrimSpace(line)
		isRow := strings.HasPrefix(line, "|")
		switch {
		case isLlamaMarkdownHeader(line):
			header, ruled = markdownCells(line), false
		case isRow && strings.Trim(line, "|-: ") == "":
			// A second rule begins someone else's table.
			if ruled {
				header = nil
			}
			ruled = true
		case strings.HasPrefix(line, "build: "):
			header = nil
		case isRow && header != nil:
			cells := markdownCells(line)
			if !strings.HasSuffix(line, "|") {
				return fmt.Errorf("the row %.40q is cut short", line)
			}
			if !slices.ContainsFunc(cells, isLlamaLabel) {
				return nil
			}
			if len(cells) != len(header) {
				return fmt.Errorf("the row has %d cells, and its header %d", len(cells), len(header))
			}
			return read(newLlamaRow(header, cells))
		}
		return nil
	})
}

// llamaLabel matches pp512, tg 128, pp512+tg128 and tg128 @ d4096.
var llamaLabel = regexp.MustCompile(`^(?:pp ?(\d+))?\+?(?:tg ?(\d+))?(?: *@ *d(\d+))?$`)

func isLlamaLabel(cell string) bool { return cell != "" && llamaLabel.MatchString(cell) }

type llamaTest struct {
	Measurement
	// settings has a value, or "", for each of llamaSettings.
	settings []string
}

func (row llamaRow) test(numbers notation.Numbers) (llamaTest, error) {
	if match := llamaLabel.FindStringSubmatch(string(row["test"])); match != nil && match[0] != "" {
		row["n_prompt"], row["n_gen"], row["n_depth"] = scalar(match[1]), scalar(match[2]), scalar(match[3])
	}
	var prompt, generated, depth float64
	for field, count := range map[string]*float64{"n_prompt": &prompt, "n_gen": &generated, "n_depth": &depth} {
		var err error
		if *count, err = numbers.Parse(string(cmp.Or(row[field], "0"))); err != nil {
			return llamaTest{}, fmt.Errorf("%s: %w", field, err)
		}
	}
	m, err := row.timing(prompt+generated, numbers)
	m.Name = joinName(string(cmp.Or(row["model_type"], row["model"])), llamaTestName(prompt, generated, depth))
	return llamaTest{m, row.settings()}, err
}

func (row llamaRow) timing(tokens float64, numbers notation.Numbers) (Measurement, error) {
	var m Measurement
	if mean, _, _ := strings.Cut(strings.Replace(string(row["t/s"]), "±", " ", 1), " "); mean != "" {
		rate, err := numbers.Parse(mean)
		if err != nil {
			return m, fmt.Errorf("t/s: %w", err)
		}
		m = timed("", tokens/rate, nil)
	} else {
		mean, err := numbers.Parse(string(row["avg_ns"]))
		if err != nil {
			return m, fmt.Errorf("avg_ns: %w", err)
		}
		var samples []number
		if err := json.Unmarshal([]byte(cmp.Or(row["samples_ns"], "[]")), &samples); err != nil {
			return m, fmt.Errorf("samples_ns: %w", err)
		}
		m = timed("", notation.Nanoseconds.Convert(mean), converted(samples, notation.Nanoseconds))
	}
	m.addMetric("tokens_per_second", tokens / *cmp.Or(median(m.Samples), m.Seconds), "tokens/s", Higher)
	return m, nil
}

func llamaTestName(prompt, generated, depth float64) string {
	var name string
	add := func(label string, count float64) {
		if count > 0 {
			name += label + strconv.FormatFloat(count, 'f', -1, 64)
		}
	}
	add("pp", prompt)
	add("+tg", generated)
	add(" @ d", depth)
	return strings.TrimPrefix(name, "+")
}
