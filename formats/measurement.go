package formats

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/notation"
)

// The parsers build measurements with these, and the collector sanitises them.

func timed(name string, seconds float64, samples []float64) Measurement {
	return Measurement{Name: name, Status: job.OK, Seconds: &seconds, Samples: samples}
}

func untimed(name string, status job.Status, reason string) Measurement {
	return Measurement{Name: name, Status: status, Reason: reason}
}

// In the functions below, a figure's direction comes from its unit. The parameter "otherwise" applies only where the unit has
// none.

// setValue records the main figure. Unless it is a time, it is also the metric called value.
func (m *Measurement) setValue(value float64, unit string, otherwise Direction) {
	parsed := notation.ParseUnit(unit)
	if parsed.Kind == notation.Time {
		m.Seconds = new(parsed.Convert(value))
		return
	}
	placed := m.place(parsed, value)
	m.addMetric("value", value, unit, otherwise).Side = placed
}

// addFigure records a further figure, in its own field if it is the first of its kind.
func (m *Measurement) addFigure(name string, value float64, unit string, otherwise Direction) {
	if !m.place(notation.ParseUnit(unit), value) {
		m.addMetric(name, value, unit, otherwise)
	}
}

// addRate records a rate that the harness works out from the time.
func (m *Measurement) addRate(name string, value float64, unit string) {
	if !m.place(notation.ParseUnit(unit), value) {
		m.addMetric(name, value, unit, Higher).Side = m.Seconds != nil
	}
}

// addSide records a figure that is stored but never judged.
func (m *Measurement) addSide(name string, value float64, unit string) {
	m.addMetric(name, value, unit, "").Side = true
}

// addCounter records a figure that has only a name, such as peak_mb or stddev, to tell what it is. Its value stays as written.
func (m *Measurement) addCounter(name string, value float64, otherwise Direction) {
	metric := Metric{Name: name, Value: value, Better: otherwise}
	if c := newColumn(name); c.isFigure() {
		metric.Unit, metric.Better = c.unit, cmp.Or(directionOf(c.kind()), otherwise)
		metric.Side = m.hasFigure() && (c.side || c.statistic && c.subject == "" && c.kind() != notation.Size)
	} else if memoryKey.MatchString(c.key) {
		metric.Better = Lower
	}
	m.Metrics = append(m.Metrics, metric)
}

// memoryKey names memory in use, of which less is better in any unit.
var memoryKey = regexp.MustCompile(`^((peak|max)_)?((gpu|device)_)?(mem|memory|rss|vram)(_(peak|used|usage|allocated))?$`)

func (m *Measurement) place(unit notation.Unit, value float64) bool {
	switch {
	case unit.Kind == notation.ByteRate && m.BytesPerSecond == nil:
		m.BytesPerSecond = new(unit.Convert(value))
	case unit.Kind == notation.FLOPRate && m.FLOPsPerSecond == nil:
		m.FLOPsPerSecond = new(unit.Convert(value))
	case unit.Kind == notation.Cycles && m.Cycles == nil:
		m.Cycles = new(unit.Convert(value))
	default:
		return false
	}
	return true
}

// addMetric returns the new metric, which is valid until the next is added.
func (m *Measurement) addMetric(name string, value float64, unit string, otherwise Direction) *Metric {
	parsed := notation.ParseUnit(unit)
	m.Metrics = append(m.Metrics, Metric{Name: name, Value: parsed.Convert(value), Unit: parsed.Name, Better: cmp.Or(directionOf(parsed.Kind), otherwise)})
	return &m.Metrics[len(m.Metrics)-1]
}

// stateDirection gives the metric called value the direction that its own row states, which outranks its unit.
func (m *Measurement) stateDirection(word string) error {
	better, err := parseDirection(word, "")
	for i := range m.Metrics {
		if metric := &m.Metrics[i]; metric.Name == "value" {
			metric.Better = cmp.Or(better, metric.Better)
		}
	}
	return err
}

func directionOf(kind notation.Kind) Direction {
	switch {
	case kind == notation.Other:
		return ""
	case kind.IsRate(), kind == notation.Yield:
		return Higher
	default:
		return Lower
	}
}

// hasFigure reports whether m has a number that is not a side figure.
func (m *Measurement) hasFigure() bool {
	return cmp.Or(m.Seconds, m.Cycles, m.FLOPsPerSecond, m.BytesPerSecond) != nil || len(m.Samples) > 0 ||
		slices.ContainsFunc(m.Metrics, func(metric Metric) bool { return !metric.Side })
}

// identity is what is unique within a run.
func (m *Measurement) identity() string {
	if m.Variant == "" && m.DType == "" {
		return m.Name
	}
	return m.Name + "\x00" + m.Variant + "\x00" + m.DType
}

// timeUnit is for a field that can only be a time.
func timeUnit(unit string) (notation.Unit, error) {
	parsed := notation.ParseUnit(unit)
	if parsed.Kind != notation.Time {
		return parsed, fmt.Errorf("%.40q is not a unit of time", unit)
	}
	return parsed, nil
}

var statusWords = map[string]job.Status{
	"": job.OK, "ok": job.OK, "pass": job.OK, "passed": job.OK, "success": job.OK,
	"incorrect": job.Incorrect, "fail": job.Incorrect, "failed": job.Incorrect, "failure": job.Incorrect, "wrong": job.Incorrect,
	"crashed": job.Crashed, "crash": job.Crashed, "error": job.Crashed,
	"unsupported": job.Unsupported, "skip": job.Unsupported, "skipped": job.Unsupported,
	"timeout": job.Timeout, "lost": job.Lost, "cancelled": job.Cancelled,
	"correct": job.OK, "mismatch": job.Incorrect, "oom": job.Crashed, "out of memory": job.Crashed, "not supported": job.Unsupported,
	"✓": job.OK, "✔": job.OK, "✅": job.OK, "✗": job.Incorrect, "✘": job.Incorrect, "❌": job.Incorrect,
}

func parseStatus(word string) (job.Status, error) {
	status, known := statusWords[strings.ToLower(strings.TrimSpace(word))]
	if !known {
		return "", fmt.Errorf("the status %.40q is none of ok, incorrect, crashed, timeout, unsupported, lost and cancelled", word)
	}
	return status, nil
}

func parseDirection(word string, otherwise Direction) (Direction, error) {
	direction := Direction(strings.ToLower(strings.TrimSpace(word)))
	if direction != "" && direction != Lower && direction != Higher {
		return "", fmt.Errorf("better is %.40q, and must be lower or higher", word)
	}
	return cmp.Or(direction, otherwise), nil
}

// joinName joins the parts that are not empty.
func joinName(parts ...string) string {
	var name strings.Builder
	for _, part := range parts {
		part = strings.TrimSpace(part)
		if part == "" {
			continue
		}
		if name.Len() > 0 {
			name.WriteByte('/')
		}
		name.WriteString(part)
	}
	return name.String()
}
