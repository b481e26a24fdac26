package formats

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/kernelfarm/kernelfarm/internal/job"
	"github.com/kernelfarm/kernelfarm/internal/stats"
)

const (
	// Names are shortened to fit a database index, and refused where they cannot be names at all.
	shortNameBytes = 1000
	maxNameBytes   = 4096
	maxMetrics     = 100
	maxLabelBytes  = 200
	maxNotes       = 20
)

var errTooMany = fmt.Errorf("the input has more than the limit of %d results; split it", MaxMeasurements)

// collector keeps the promises that Measurement makes, whatever a parser hands it.
type collector struct {
	measurements []Measurement
	notes        []string
	origins      map[Origin]*Origin
	noOrigin     *Origin
	index        nameIndex
	// namesakes counts the later measurements that asked for the name at a position.
	namesakes map[int]int
	// repeats holds the later repetitions of the measurement at a position.
	repeats map[int]*repetitions
}

func newCollector() *collector {
	c := &collector{origins: map[Origin]*Origin{}, index: newNameIndex(), namesakes: map[int]int{}, repeats: map[int]*repetitions{}}
	c.noOrigin = c.origin(Origin{})
	return c
}

func (c *collector) notef(format string, args ...any) {
	if len(c.notes) == maxNotes {
		return
	}
	if note := job.CleanReason(fmt.Sprintf(format, args...)); !slices.Contains(c.notes, note) {
		c.notes = append(c.notes, note)
	}
}

// origin returns the one shared copy of o.
func (c *collector) origin(o Origin) *Origin {
	o = Origin{Commit: cleanLabel(o.Commit), Branch: cleanLabel(o.Branch), Machine: cleanLabel(o.Machine), Date: o.Date.UTC()}
	shared, seen := c.origins[o]
	if !seen {
		shared = new(o)
		c.origins[o] = shared
	}
	return shared
}

// reserve makes room for count more measurements.
func (c *collector) reserve(count int) { c.measurements = slices.Grow(c.measurements, count) }

// add records m as a measurement of its own. If its name is taken, it is numbered.
func (c *collector) add(m Measurement) error {
	if err := c.vet(&m); err != nil {
		return err
	}
	positions := c.index.of(m.Origin, c.measurements)
	first, taken := positions[m.Name]
	for name := m.Name; taken; _, taken = positions[m.Name] {
		c.namesakes[first]++
		m.Name = fmt.Sprintf("%s #%d", name, c.namesakes[first]+1)
	}
	return c.insert(m)
}

// repeat records m as one more repetition of the measurement of that name.
func (c *collector) repeat(m Measurement) error {
	if err := c.vet(&m); err != nil {
		return err
	}
	position, seen := c.index.of(m.Origin, c.measurements)[m.Name]
	if !seen {
		return c.insert(m)
	}
	first := &c.measurements[position]
	if severity(m.Status) > severity(first.Status) {
		*first = m
		delete(c.repeats, position)
		return nil
	}
	if m.Status != job.OK || first.Status != job.OK {
		return nil
	}
	pool := c.repeats[position]
	if pool == nil {
		pool = &repetitions{}
		c.repeats[position] = pool
		if err := pool.add(*first); err != nil {
			return err
		}
	}
	return pool.add(m)
}

// severity ranks statuses so that one failed repetition fails them all, and one skipped repetition loses nothing.
func severity(status job.Status) int {
	switch status {
	case job.Unsupported:
		return 0
	case job.OK:
		return 1
	case job.Lost, job.Cancelled:
		return 2
	default:
		return 3
	}
}

func (c *collector) insert(m Measurement) error {
	if len(c.measurements) == MaxMeasurements {
		return errTooMany
	}
	c.index.of(m.Origin, c.measurements)[m.Name] = len(c.measurements)
	c.measurements = append(c.measurements, m)
	return nil
}

func (c *collector) vet(m *Measurement) error {
	// An accent has two spellings, and macOS prefers the rarer.
	m.Name = norm.NFC.String(strings.TrimSpace(m.Name))
	if err := checkNameLength(m.Name); err != nil {
		return err
	}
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
	if m.Status == job.OK {
		vetTimes(m)
	}
	if m.Status != job.OK {
		m.Seconds, m.Samples, m.FLOPsPerSecond, m.BytesPerSecond = nil, nil, nil, nil
		m.Reason = cmp.Or(m.Reason, "the harness gives no reason")
	}
	m.Reason = job.CleanReason(m.Reason)
	m.FLOPsPerSecond, m.BytesPerSecond = vetRate(m.FLOPsPerSecond), vetRate(m.BytesPerSecond)
	c.vetMetrics(m)
	return nil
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

func vetTimes(m *Measurement) {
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
}

func vetRate(rate *float64) *float64 {
	if rate == nil || *rate < 0 {
		return nil
	}
	return job.Finite(*rate)
}

func (c *collector) vetMetrics(m *Measurement) {
	kept := m.Metrics[:0]
	for _, metric := range m.Metrics {
		metric.Name, metric.Unit = cleanLabel(metric.Name), cleanLabel(metric.Unit)
		switch {
		case job.Finite(metric.Value) == nil:
			c.notef("%s: %s is %g, and was left out", m.Name, metric.Name, metric.Value)
		case !slices.ContainsFunc(kept, func(k Metric) bool { return k.Name == metric.Name }):
			kept = append(kept, metric)
		}
	}
	if len(kept) == 0 && len(m.Metrics) > 0 && m.Status == job.OK && m.Seconds == nil {
		m.Status, m.Reason = job.Crashed, "the harness gave no finite value"
		m.FLOPsPerSecond, m.BytesPerSecond = nil, nil
	}
	if m.Metrics = kept; len(kept) == 0 {
		m.Metrics = nil
	}
}

func cleanLabel(text string) string { return job.CleanText(strings.TrimSpace(text), maxLabelBytes) }

func (c *collector) report(formatName string) Report {
	for position, pool := range c.repeats {
		pool.summarize(&c.measurements[position])
	}
	return Report{Format: formatName, Measurements: c.measurements, Notes: c.notes}
}
