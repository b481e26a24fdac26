package formats

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/kernelfarm/kernelfarm/internal/formats/notation"
	"github.com/kernelfarm/kernelfarm/internal/job"
)

// The parsers build measurements with these; the collector vets what they build.

func timed(name string, seconds float64, samples []float64) Measurement {
	return Measurement{Name: name, Status: job.OK, Seconds: &seconds, Samples: samples}
}

func untimed(name string, status job.Status, reason string) Measurement {
	return Measurement{Name: name, Status: status, Reason: reason}
}

// setValue records the main figure, which is the time if unit is a time's.
func (m *Measurement) setValue(value float64, unit string, better Direction) {
	parsed := notation.ParseUnit(unit)
	if parsed.Kind == notation.Time {
		m.Seconds = new(parsed.Convert(value))
		return
	}
	m.setRate(parsed, value)
	m.addMetric("value", value, unit, better)
}

// addFigure records a further figure, as a rate of bytes or operations if it is the first such.
func (m *Measurement) addFigure(name string, value float64, unit string, better Direction) {
	if !m.setRate(notation.ParseUnit(unit), value) {
		m.addMetric(name, value, unit, better)
	}
}

func (m *Measurement) setRate(unit notation.Unit, value float64) bool {
	switch {
	case unit.Kind == notation.ByteRate && m.BytesPerSecond == nil:
		m.BytesPerSecond = new(unit.Convert(value))
	case unit.Kind == notation.FLOPRate && m.FLOPsPerSecond == nil:
		m.FLOPsPerSecond = new(unit.Convert(value))
	default:
		return false
	}
	return true
}

func (m *Measurement) addMetric(name string, value float64, unit string, better Direction) {
	parsed := notation.ParseUnit(unit)
	switch parsed.Kind {
	case notation.Time, notation.Cost:
		better = cmp.Or(better, Lower)
	case notation.ByteRate, notation.FLOPRate, notation.Rate:
		better = cmp.Or(better, Higher)
	case notation.Other:
	}
	m.Metrics = append(m.Metrics, Metric{Name: name, Value: parsed.Convert(value), Unit: parsed.Name, Better: better})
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
		if part = strings.TrimSpace(part); part == "" {
			continue
		}
		if name.Len() > 0 {
			name.WriteByte('/')
		}
		name.WriteString(part)
	}
	return name.String()
}
