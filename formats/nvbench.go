package formats

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/kernelfarm/kernelfarm/formats/intake"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/notation"
)

var nvbench = jsonFormat("nvbench", func(j intake.JSON) bool { return j.Has("benchmarks", "states") }, readNvbench).or(nvbenchTables.format())

type nvbenchDocument struct {
	Benchmarks []struct {
		Name   string                    `json:"name"`
		States nvbenchList[nvbenchState] `json:"states"`
	} `json:"benchmarks"`
}

type nvbenchState struct {
	Name        string                      `json:"name"`
	Description string                      `json:"description"`
	Skipped     bool                        `json:"is_skipped"`
	SkipReason  string                      `json:"skip_reason"`
	Summaries   nvbenchList[nvbenchSummary] `json:"summaries"`
}

// nvbenchSummary has its value in Data (schema 1), Values (the earliest) or Value (between the two).
type nvbenchSummary struct {
	Tag    string         `json:"tag"`
	Name   string         `json:"name"`
	Data   []nvbenchDatum `json:"data"`
	Values []nvbenchDatum `json:"values"`
	Value  nvbenchDatum   `json:"value"`
}

type nvbenchDatum struct {
	Name  string `json:"name"`
	Value scalar `json:"value"`
}

// nvbenchList reads an array, or the object keyed by name that one schema has in its place.
type nvbenchList[T any] struct {
	items []T
	// keys are empty for an array.
	keys []string
}

func (list *nvbenchList[T]) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		err := json.Unmarshal(data, &list.items)
		list.keys = make([]string, len(list.items))
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	if _, err := decoder.Token(); err != nil {
		return err
	}
	for decoder.More() {
		key, err := decoder.Token()
		if err != nil {
			return err
		}
		var item T
		if err := decoder.Decode(&item); err != nil {
			return err
		}
		list.items, list.keys = append(list.items, item), append(list.keys, fmt.Sprint(key))
	}
	return nil
}

func readNvbench(document nvbenchDocument, _ *source, out *collector) error {
	for _, b := range document.Benchmarks {
		for i, state := range b.States.items {
			name := b.Name + " " + cmp.Or(b.States.keys[i], state.Name, state.Description)
			m, err := state.measurement(name)
			if err != nil {
				return fmt.Errorf("%.80q: %w", name, err)
			}
			if err := out.add(m); err != nil {
				return err
			}
		}
	}
	return nil
}

// nvbenchFigures gives each figure's tag and its name before there were tags. The first time present is the result.
var nvbenchFigures = []struct{ metric, unit, tag, oldName string }{
	{"gpu_time", "s", "nv/cold/time/gpu/mean", "Average GPU Time (Cold)"},
	{"batch_gpu_time", "s", "nv/batch/time/gpu/mean", "Average GPU Time (Batch)"},
	{"cpu_time", "s", "nv/cold/time/cpu/mean", "Average CPU Time (Cold)"},
	{"cpu_only_time", "s", "nv/cpu_only/time/cpu/mean", ""},
	{"bandwidth", "B/s", "nv/cold/bw/global/bytes_per_second", "Average Global Memory Throughput"},
	{"throughput", "elements/s", "nv/cold/bw/item_rate", "Element Throughput"},
}

func (s nvbenchState) measurement(name string) (Measurement, error) {
	if s.Skipped {
		return nvbenchSkip(name, s.SkipReason), nil
	}
	values := s.values()
	m := untimed(name, job.OK, "")
	for _, figure := range nvbenchFigures {
		text := cmp.Or(values[figure.tag], values[figure.oldName])
		if text == "" {
			continue
		}
		value, err := notation.PointNumber(string(text))
		switch {
		case err != nil:
			return m, fmt.Errorf("%s: %w", figure.tag, err)
		case figure.unit == "s" && m.Seconds == nil:
			m.Seconds = &value
		case figure.metric == "batch_gpu_time":
			m.addMetric(figure.metric, value, figure.unit, "")
		case figure.unit == "s":
			m.addSide(figure.metric, value, figure.unit)
		default:
			m.addRate(figure.metric, value, figure.unit)
		}
	}
	if m.Seconds == nil {
		return untimed(name, job.Lost, "nvbench recorded no time"), nil
	}
	return m, nil
}

func (s nvbenchState) values() map[string]scalar {
	values := map[string]scalar{}
	for i, summary := range s.Summaries.items {
		value := summary.Value.Value
		for _, datum := range append(summary.Data, summary.Values...) {
			if datum.Name == "value" {
				value = datum.Value
			}
		}
		values[cmp.Or(summary.Tag, s.Summaries.keys[i], summary.Name, "unnamed")] = value
	}
	return values
}
