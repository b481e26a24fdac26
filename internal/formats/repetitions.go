package formats

import (
	"fmt"
	"slices"

	"github.com/kernelfarm/kernelfarm/internal/stats"
)

// repetitions pools the figures of successful runs of one benchmark.
type repetitions struct {
	seconds, flops, bytes []float64
	metrics               []Metric
	// values holds the values of each of metrics.
	values [][]float64
}

func (r *repetitions) add(m Measurement) error {
	if len(m.Samples) > 0 {
		r.seconds = append(r.seconds, m.Samples...)
	} else {
		r.seconds = appendStated(r.seconds, m.Seconds)
	}
	r.flops, r.bytes = appendStated(r.flops, m.FLOPsPerSecond), appendStated(r.bytes, m.BytesPerSecond)
	for _, metric := range m.Metrics {
		i := slices.IndexFunc(r.metrics, func(known Metric) bool { return known.Name == metric.Name })
		switch {
		case i < 0 && len(r.metrics) == maxMetrics:
			return tooManyMetrics(m.Name)
		case i < 0:
			r.metrics, r.values = append(r.metrics, metric), append(r.values, []float64{metric.Value})
		case r.metrics[i].Unit != metric.Unit:
			return fmt.Errorf("%q is given both in %q and in %q; give each its own name", m.Name, r.metrics[i].Unit, metric.Unit)
		default:
			r.values[i] = append(r.values[i], metric.Value)
		}
	}
	return nil
}

func (r *repetitions) summarize(m *Measurement) {
	m.Samples, m.Seconds = r.seconds, median(r.seconds)
	m.FLOPsPerSecond, m.BytesPerSecond = median(r.flops), median(r.bytes)
	for i, values := range r.values {
		// Halving keeps the gap between two huge values of opposite sign finite.
		for j := range values {
			values[j] /= 2
		}
		r.metrics[i].Value = 2 * stats.Median(values)
	}
	m.Metrics = r.metrics
}

func appendStated(values []float64, value *float64) []float64 {
	if value == nil {
		return values
	}
	return append(values, *value)
}

func median(values []float64) *float64 {
	if len(values) == 0 {
		return nil
	}
	return new(stats.Median(values))
}
