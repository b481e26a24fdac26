package formats

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelfarm/kernelfarm/formats/intake"
	"github.com/kernelfarm/kernelfarm/job/notation"
)

// llamaBench is any of llama-bench's outputs but SQL. Its time is that of one whole repetition.
var llamaBench = format{
	name: "llama-bench",
	detect: func(in *source) bool {
		return slices.ContainsFunc(in.json(), isLlamaJSON) || llamaTables.detect(in)
	},
	parse: parseLlamaBench,
}

// llamaRow maps a field's name, as JSON and CSV have it, to its text.
type llamaRow map[string]scalar

func isLlamaJSON(j intake.JSON) bool { return j.Has("n_prompt", "n_gen", "avg_ns") }

// llamaTables does not fit the summaries that people write beside the tool's own tables.
var llamaTables = tool{name: "llama-bench", signatures: [][]string{{"avg_ns", "n_prompt"}, {"t/s", "model", "test"}}}

// llamaBuild is the line under a Markdown table.
var llamaBuild = regexp.MustCompile(`(?m)^[ \t]*build: (\w+)`)

func parseLlamaBench(in *source, out *collector) error {
	reader := llamaReader{out: out, numbers: notation.Numbers{Point: true}, firsts: map[repeatKey]llamaRow{}}
	if slices.ContainsFunc(in.json(), isLlamaJSON) {
		return eachJSON(in, isLlamaJSON, func(rows oneOrMany[llamaRow]) error {
			for _, row := range rows {
				if err := reader.read(row, ""); err != nil {
					return err
				}
			}
			return nil
		})
	}
	for _, table := range llamaTables.tables(in) {
		// Only whole numbers are read from CSV, so a mark that could be either groups thousands.
		reader.numbers = notation.Numbers{Point: table.Delimiter != ';', Comma: table.Delimiter == ';'}
		build := llamaBuild.FindStringSubmatch(table.Below)
		err := table.Each(func(_ int, cells []string) error {
			row := llamaRow{}
			for i, name := range table.Header {
				row[columnKey(name)] = scalar(cells[i])
			}
			if build != nil {
				row["build_commit"] = cmp.Or(row["build_commit"], scalar(build[1]))
			}
			if row["avg_ns"] != "" {
				return reader.read(row, "")
			}
			// Markdown does not name the hardware, so two tables may be of two GPUs.
			return reader.read(row, strconv.Itoa(table.Line))
		}, func(int, string) {})
		if err != nil {
			return err
		}
	}
	return nil
}

type llamaReader struct {
	out     *collector
	numbers notation.Numbers
	// firsts has the first row of each name in a run.
	firsts map[repeatKey]llamaRow
}

func (r llamaReader) read(row llamaRow, table string) error {
	m, err := row.test(r.numbers)
	if err != nil {
		return err
	}
	m.Origin = r.out.harnessOrigin(string(row["build_commit"]), "", "", string(row["test_time"]))
	id := repeatKey{origin: m.Origin, identity: m.Name}
	if first, seen := r.firsts[id]; seen {
		m.Name += row.differences(first)
	} else {
		r.firsts[id] = row
	}
	return r.out.repeatOf(m, table)
}

// llamaLabel matches pp512, tg 128, pp512+tg128 and tg128 @ d4096.
var llamaLabel = regexp.MustCompile(`^(?:pp ?(\d+))?\+?(?:tg ?(\d+))?(?: *@ *d(\d+))?$`)

func (row llamaRow) test(numbers notation.Numbers) (Measurement, error) {
	if label := string(row["test"]); label != "" {
		match := llamaLabel.FindStringSubmatch(label)
		if match == nil {
			return Measurement{}, fmt.Errorf("the test %.40q is not one such as pp512 or tg128", label)
		}
		row["n_prompt"], row["n_gen"], row["n_depth"] = scalar(match[1]), scalar(match[2]), scalar(match[3])
	}
	var prompt, generated, depth float64
	for field, count := range map[string]*float64{"n_prompt": &prompt, "n_gen": &generated, "n_depth": &depth} {
		var err error
		if *count, err = numbers.Parse(string(cmp.Or(row[field], "0"))); err != nil {
			return Measurement{}, fmt.Errorf("%s: %w", field, err)
		}
	}
	m, err := row.timing(prompt+generated, numbers)
	m.Name = joinName(string(cmp.Or(row["model_type"], row["model"])), llamaTestName(prompt, generated, depth)) + row.settings()
	return m, err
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
	m.addRate("tokens_per_second", tokens / *cmp.Or(median(m.Samples), m.Seconds), "tokens/s")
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
