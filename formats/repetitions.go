package formats

import (
	"fmt"
	"slices"

	"github.com/kernelfarm/kernelfarm/internal/stats"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/notation"
)

// repetitions pools the figures of successful runs of one benchmark.
type repetitions struct {
	seconds, cycles, flops, bytes, errors []float64
	metrics                               []Metric
	// values holds the values of each of metrics.
	values [][]float64
	// overflowed says that side figures past the limit were left out.
	overflowed bool
}

func (r *repetitions) add(m Measurement) error {
	if len(m.Samples) > 0 {
		r.seconds = append(r.seconds, m.Samples...)
	} else {
		r.seconds = appendStated(r.seconds, m.Seconds)
	}
	r.flops, r.bytes = appendStated(r.flops, m.FLOPsPerSecond), appendStated(r.bytes, m.BytesPerSecond)
	r.cycles, r.errors = appendStated(r.cycles, m.Cycles), appendStated(r.errors, m.MaxError)
	for _, metric := range m.Metrics {
		i, value, ok := r.find(metric)
		if !ok && metric.counter {
			// Nsight Compute gives some names to two metrics.
			metric.Name += " (" + metric.Unit + ")"
			i, value, ok = r.find(metric)
		}
		switch {
		case i < 0 && len(r.metrics) == maxMetrics && (metric.Side || metric.counter):
			r.overflowed = true
		case i < 0 && len(r.metrics) == maxMetrics:
			return tooManyMetrics(m.Name)
		case i < 0:
			r.metrics, r.values = append(r.metrics, metric), append(r.values, []float64{metric.Value})
		case !ok:
			return fmt.Errorf("%q is given both in %q and in %q; give each its own name", m.Name, r.metrics[i].Unit, metric.Unit)
		default:
			r.values[i] = append(r.values[i], value)
		}
	}
	return nil
}

// find returns the position of the metric with the same name, or -1, and metric's value converted to that one's unit if it
// can be.
func (r *repetitions) find(metric Metric) (position int, value float64, ok bool) {
	position = slices.IndexFunc(r.metrics, func(known Metric) bool { return known.Name == metric.Name })
	if position < 0 {
		return position, metric.Value, true
	}
	value, ok = notation.Convert(metric.Value, metric.Unit, r.metrics[position].Unit)
	return position, value, ok && job.Finite(value) != nil
}

func (r *repetitions) summarize(m *Measurement) {
	m.Seconds, m.Cycles = median(r.seconds), median(r.cycles)
	if len(r.seconds) > 1 {
		m.Samples = r.seconds
	}
	if len(r.errors) > 0 {
		m.MaxError = new(slices.Max(r.errors))
	}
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
