package formats

import (
	"fmt"
	"slices"

	"github.com/kernelfarm/kernelfarm/job"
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

// collector gathers what a parser reads. It enforces all that the doc of Measurement guarantees, so no parser has to.
type collector struct {
	measurements []Measurement
	notes        []string
	origins      map[Origin]*Origin
	noOrigin     *Origin
	index        nameIndex
	// duplicates counts, by position, the later measurements that had the same name and were numbered.
	duplicates map[int]int
	// repeats holds the later repetitions of the measurement at a position.
	repeats map[int]*repetitions
	// lastUndirected is the last unit that had no direction. It saves formatting the same note for every row.
	lastUndirected string
	// keyed maps each name and key that repeatOf has seen to the position of its measurement.
	keyed map[repeatKey]int
	// harnesses has the latest run for each commit and machine that a harness has named.
	harnesses map[Origin]harnessRun
}

type repeatKey struct {
	origin        *Origin
	identity, key string
}

func newCollector() *collector {
	c := &collector{origins: map[Origin]*Origin{}, index: newNameIndex(), duplicates: map[int]int{}, repeats: map[int]*repetitions{}}
	c.keyed, c.harnesses = map[repeatKey]int{}, map[Origin]harnessRun{}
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
	o = Origin{Commit: cleanLabel(o.Commit), Branch: cleanLabel(o.Branch), Machine: cleanLabel(o.Machine), Date: o.Date.UTC(), Harness: o.Harness}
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
	if err := c.sanitize(&m); err != nil {
		return err
	}
	c.number(&m)
	return c.insert(m)
}

func (c *collector) number(m *Measurement) {
	positions := c.index.of(m.Origin, c.measurements)
	first, taken := positions[m.identity()]
	for name := m.Name; taken; _, taken = positions[m.identity()] {
		c.duplicates[first]++
		m.Name = fmt.Sprintf("%s #%d", name, c.duplicates[first]+1)
	}
}

// repeatOf records m as a repetition of the measurement with that name and key. The same name under a new key is another
// benchmark, and is numbered.
func (c *collector) repeatOf(m Measurement, key string) error {
	if err := c.sanitize(&m); err != nil {
		return err
	}
	id, name := repeatKey{m.Origin, m.identity(), key}, m.Name
	if position, seen := c.keyed[id]; seen {
		return c.pool(position, m)
	}
	c.keyed[id] = len(c.measurements)
	c.number(&m)
	if m.Name != name {
		c.notef("%.200q is the name of different benchmarks, so the later ones are numbered", name)
	}
	return c.insert(m)
}

// repeat records m as one more repetition of the measurement of that name.
func (c *collector) repeat(m Measurement) error {
	if err := c.sanitize(&m); err != nil {
		return err
	}
	position, seen := c.index.of(m.Origin, c.measurements)[m.identity()]
	if !seen {
		return c.insert(m)
	}
	return c.pool(position, m)
}

func (c *collector) pool(position int, m Measurement) error {
	first := &c.measurements[position]
	if severity(m.Status) > severity(first.Status) {
		m.Name = first.Name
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
	c.push(m)
	return nil
}

func (c *collector) push(m Measurement) {
	c.index.of(m.Origin, c.measurements)[m.identity()] = len(c.measurements)
	c.measurements = append(c.measurements, m)
}

func (c *collector) report(formatName string) Report {
	for position, pool := range c.repeats {
		pool.summarize(&c.measurements[position])
		if pool.overflowed {
			c.noteOverflow()
		}
	}
	for i := range c.measurements {
		m := &c.measurements[i]
		for j := range m.Metrics {
			if metric := &m.Metrics[j]; metric.counter {
				metric.Side, metric.counter = m.Seconds != nil, false
			}
		}
	}
	return Report{Format: formatName, Measurements: c.measurements, Notes: c.notes}
}
