package formats

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/kernelfarm/kernelfarm/internal/formats/intake"
	"github.com/kernelfarm/kernelfarm/internal/formats/notation"
	"github.com/kernelfarm/kernelfarm/internal/job"
)

// jsonLines is our own format: one object a result, a line each or in an array.
var jsonLines = format{
	name:    "jsonl",
	generic: true,
	detect: func(in *source) bool {
		return slices.ContainsFunc(in.json(), func(j intake.JSON) bool { return isResultLine(j) && j.Has("name") && hasResultFigure(j) })
	},
	parse: func(in *source, out *collector) error {
		return eachJSON(in, isResultLine, func(rows oneOrMany[resultLine]) error {
			for _, row := range rows {
				m, err := row.measurement(in, out)
				if err != nil {
					return err
				}
				if err := out.repeat(m); err != nil {
					return err
				}
			}
			return nil
		})
	},
}

func hasResultFigure(j intake.JSON) bool {
	return j.HasAny("seconds", "value", "samples", "status", "metrics", "tflops", "gbps")
}

// isResultLine passes over structured log lines, but not over a result that lacks its name or its figure.
func isResultLine(j intake.JSON) bool {
	if j.HasAny("level", "msg", "message") {
		return j.Has("name") && j.HasAny("seconds", "value", "samples")
	}
	return j.HasAny("name", "seconds", "value", "samples")
}

type resultLine struct {
	Name    scalar `json:"name"`
	Variant string `json:"variant"`
	DType   string `json:"dtype"`
	Backend string `json:"backend"`
	Status  string `json:"status"`
	Reason  string `json:"reason"`

	Seconds *number                 `json:"seconds"`
	Samples []number                `json:"samples"`
	Value   *number                 `json:"value"`
	Unit    string                  `json:"unit"`
	Better  string                  `json:"better"`
	TFLOPs  *number                 `json:"tflops"`
	GBps    *number                 `json:"gbps"`
	Metrics map[string]resultMetric `json:"metrics"`

	Commit  scalar `json:"commit"`
	Branch  scalar `json:"branch"`
	Machine scalar `json:"machine"`
	Date    scalar `json:"date"`
}

// resultMetric is an object, or just its value.
type resultMetric struct {
	Value  *number `json:"value"`
	Unit   string  `json:"unit"`
	Better string  `json:"better"`
}

func (m *resultMetric) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return json.Unmarshal(data, &m.Value)
	}
	type plain resultMetric
	return json.Unmarshal(data, (*plain)(m))
}

func (row resultLine) measurement(in *source, out *collector) (Measurement, error) {
	if row.Name == "" {
		return Measurement{}, errors.New("a result has no name")
	}
	status, err := parseStatus(row.Status)
	if err != nil {
		return Measurement{}, err
	}
	origin, err := readOrigin(Origin{Commit: string(row.Commit), Branch: string(row.Branch), Machine: string(row.Machine)},
		string(row.Date), in.dates(notation.Dates{}))
	if err != nil {
		return Measurement{}, err
	}
	m := untimed(joinName(string(row.Name), row.Variant, row.DType, row.Backend), status, row.Reason)
	if m.Origin = out.origin(origin); status != job.OK {
		return m, nil
	}
	if err := errors.Join(row.readValue(&m, in), row.readMetrics(&m)); err != nil {
		return m, err
	}
	if row.Status == "" && m.Seconds == nil && m.Samples == nil && m.Metrics == nil && row.TFLOPs == nil && row.GBps == nil {
		return m, fmt.Errorf("%.80q has none of seconds, samples, value, tflops, gbps, metrics and status", m.Name)
	}
	return m, nil
}

func (row resultLine) readValue(m *Measurement, in *source) error {
	better, err := parseDirection(row.Better, in.Better)
	if err != nil {
		return err
	}
	unit := cmp.Or(row.Unit, in.Unit)
	if row.Value != nil {
		if unit == "" {
			return missingUnit(m.Name)
		}
		m.setValue(float64(*row.Value), unit, better)
	}
	if row.Seconds != nil {
		m.Seconds, unit = (*float64)(row.Seconds), "s"
	}
	if len(row.Samples) > 0 {
		parsed, err := timeUnit(cmp.Or(unit, "s"))
		if err != nil {
			return fmt.Errorf("the samples of %.80q: %w", m.Name, err)
		}
		m.Samples = converted(row.Samples, parsed)
	}
	return nil
}

func (row resultLine) readMetrics(m *Measurement) error {
	if row.TFLOPs != nil {
		m.addFigure("tflops", float64(*row.TFLOPs), "TFLOP/s", Higher)
	}
	if row.GBps != nil {
		m.addFigure("gbps", float64(*row.GBps), "GB/s", Higher)
	}
	for _, name := range slices.Sorted(maps.Keys(row.Metrics)) {
		metric := row.Metrics[name]
		better, err := parseDirection(metric.Better, "")
		if err != nil {
			return err
		}
		if metric.Value != nil {
			m.addMetric(name, float64(*metric.Value), metric.Unit, better)
		}
	}
	return nil
}
