package formats

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/kernelfarm/kernelfarm/internal/stats"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/notation"
)

// sanitize makes m meet all that the doc of Measurement guarantees, or returns why it cannot.
func (c *collector) sanitize(m *Measurement) error {
	// An accent has two spellings, and macOS prefers the rarer.
	m.Name = norm.NFC.String(strings.TrimSpace(m.Name))
	if err := checkNameLength(m.Name); err != nil {
		return err
	}
	c.dropSpareMetrics(m)
	switch {
	case m.Name == "":
		return errors.New("a result has no name")
	case len(m.Metrics) > maxMetrics:
		return tooManyMetrics(m.Name)
	case len(m.Name) > shortNameBytes:
		digest := sha256.Sum256([]byte(m.Name))
		m.Name = fmt.Sprintf("%s%x", job.CleanText(m.Name, shortNameBytes-16), digest[:4])
	}
	m.Name, m.Origin = job.CleanText(m.Name, maxNameBytes), cmp.Or(m.Origin, c.noOrigin)
	m.Variant, m.DType = cleanLabel(m.Variant), cleanLabel(m.DType)
	if m.MaxError != nil && job.Finite(*m.MaxError) == nil {
		if m.Status == job.OK {
			m.Status, m.Reason = job.Incorrect, fmt.Sprintf("its largest error is %g", *m.MaxError)
		}
		m.MaxError = nil
	}
	hadFigure := m.hasFigure()
	if m.Status == job.OK {
		sanitizeTimes(m)
	}
	m.FLOPsPerSecond, m.BytesPerSecond = sanitizeRate(m.FLOPsPerSecond), sanitizeRate(m.BytesPerSecond)
	zero := c.sanitizeMetrics(m)
	switch {
	case m.Status != job.OK, !hadFigure, m.hasFigure():
	case zero:
		m.Status, m.Reason = job.Lost, zeroTime
	default:
		m.Status, m.Reason = job.Crashed, "the harness gave no finite value"
	}
	if m.Status != job.OK {
		m.Seconds, m.Samples, m.Cycles, m.FLOPsPerSecond, m.BytesPerSecond = nil, nil, nil, nil, nil
		m.Reason = cmp.Or(m.Reason, "the harness gives no reason")
	}
	m.Reason = job.CleanReason(m.Reason)
	return nil
}

// dropSpareMetrics keeps a profiler's hundreds of counters from refusing the time beside them.
func (c *collector) dropSpareMetrics(m *Measurement) {
	for i := len(m.Metrics) - 1; i >= 0 && len(m.Metrics) > maxMetrics; i-- {
		if m.Metrics[i].Side || m.Metrics[i].counter {
			m.Metrics = slices.Delete(m.Metrics, i, i+1)
			c.noteOverflow()
		}
	}
}

func (c *collector) noteOverflow() {
	c.notef("side figures and counters past the limit of %d metrics for one result were left out", maxMetrics)
}

func checkNameLength(name string) error {
	if len(name) > maxNameBytes {
		return fmt.Errorf("the name %.40q… is longer than the limit of %d bytes", name, maxNameBytes)
	}
	return nil
}

func tooManyMetrics(name string) error {
	return fmt.Errorf("%.80q has more than the limit of %d metrics", name, maxMetrics)
}

const zeroTime = "the harness gave a time of 0, which is no measurement: it was rounded away, or the code was optimised away"

func sanitizeTimes(m *Measurement) {
	impossible := func(seconds float64) bool {
		if seconds >= 0 && job.Finite(seconds) != nil {
			return false
		}
		m.Status, m.Reason = job.Crashed, fmt.Sprintf("the harness gave the impossible time %g s", seconds)
		return true
	}
	switch {
	case len(m.Samples) > 0:
		if !slices.ContainsFunc(m.Samples, impossible) {
			m.Seconds = new(stats.Median(m.Samples))
		}
	case m.Seconds != nil:
		impossible(*m.Seconds)
	}
	switch {
	case m.Status != job.OK:
	case m.Seconds != nil && *m.Seconds == 0:
		m.Status, m.Reason = job.Lost, zeroTime
	case m.Cycles == nil:
	case *m.Cycles == 0:
		m.Status, m.Reason = job.Lost, "the harness gave 0 cycles, which is no measurement"
	case *m.Cycles < 0 || job.Finite(*m.Cycles) == nil:
		m.Status, m.Reason = job.Crashed, fmt.Sprintf("the harness gave the impossible count of %g cycles", *m.Cycles)
	}
}

func sanitizeRate(rate *float64) *float64 {
	if rate == nil || *rate < 0 {
		return nil
	}
	return job.Finite(*rate)
}

// sanitizeMetrics reports whether it left out a time of zero.
func (c *collector) sanitizeMetrics(m *Measurement) (zero bool) {
	kept := m.Metrics[:0]
	for _, metric := range m.Metrics {
		metric.Name, metric.Unit = cleanLabel(metric.Name), cleanLabel(metric.Unit)
		switch {
		case job.Finite(metric.Value) == nil:
			c.notef("%s: %s is %g, and was left out", m.Name, metric.Name, metric.Value)
		case metric.Value == 0 && !metric.Side && !metric.counter && notation.IsTimed(metric.Unit):
			zero = true
			c.notef("%s: %s is a time of 0, and was left out", m.Name, metric.Name)
		case !slices.ContainsFunc(kept, func(k Metric) bool { return k.Name == metric.Name }):
			kept = append(kept, metric)
			if metric.Better == "" && metric.Unit != "" && !metric.Side && !metric.counter && metric.Unit != c.lastUndirected {
				c.lastUndirected = metric.Unit
				c.notef("the unit %.40q has no known direction, so figures in it are not judged; --better gives one", metric.Unit)
			}
		}
	}
	m.Metrics = kept
	if len(kept) == 0 {
		m.Metrics = nil
	}
	return zero
}

func cleanLabel(text string) string { return job.CleanText(strings.TrimSpace(text), maxLabelBytes) }
