package formats

import (
	"time"

	"github.com/kernelfarm/kernelfarm/job"
)

// Report is what one file says. It has at least one measurement.
type Report struct {
	Format       string
	Measurements []Measurement
	// Notes tell the user what was assumed or left out.
	Notes []string
	// Unmatched has the positions in Options.Patterns of those that read figures, are not optional, and match no line.
	Unmatched []int
}

// Measurement is one benchmark or test. Its figures are finite and its texts are valid UTF-8 without NUL.
type Measurement struct {
	// Name, Variant and DType together are unique among the measurements of one Origin. The last two may be empty.
	Name    string     `json:"name"`
	Variant string     `json:"variant,omitempty"`
	DType   string     `json:"dtype,omitempty"`
	Status  job.Status `json:"status"`
	Reason  string     `json:"reason,omitempty"`
	// Seconds is the time of one iteration: the median of Samples, or else the harness's own estimate.
	// It is nil unless Status is OK, and for a test or a figure that is not a time. It is never 0.
	Seconds        *float64  `json:"seconds"`
	Samples        []float64 `json:"samples,omitempty"`
	Cycles         *float64  `json:"cycles,omitempty"`
	MaxError       *float64  `json:"max_error,omitempty"`
	FLOPsPerSecond *float64  `json:"-"`
	BytesPerSecond *float64  `json:"-"`
	Metrics        []Metric  `json:"metrics,omitempty"`
	// Groups has what a pattern and its section matched, if Options.Wanted asks for any.
	Groups map[string]string `json:"-"`
	// Origin is never nil, and is shared by the measurements of one run.
	*Origin
}

// Origin is where and when a run took place, as far as the file says.
type Origin struct {
	Commit  string    `json:"commit,omitempty"`
	Branch  string    `json:"branch,omitempty"`
	Machine string    `json:"machine,omitempty"`
	Date    time.Time `json:"date,omitzero"`
	// Harness marks what a harness recorded about its own run, which the user's flags override.
	// Otherwise the origin is from a history's rows, and overrides the flags.
	Harness bool `json:"-"`
}

// Metric is a figure other than the time of an iteration. Times are in s and rates of bytes and
// operations in B/s and FLOP/s. Any other unit is as written, so compare values only within a unit.
type Metric struct {
	// Name is unique within its measurement.
	Name   string    `json:"name"`
	Value  float64   `json:"value"`
	Unit   string    `json:"unit,omitempty"`
	Better Direction `json:"better,omitempty"`
	// Side marks a metric that is stored but never judged.
	Side bool `json:"side,omitempty"`
	// counter marks a profiler's figure. The collector makes it a side figure if the measurement has a time.
	counter bool
}

// Direction says which way a metric improves. It is empty where neither the file, the unit nor the user tells.
type Direction = job.Direction

// The two directions.
const (
	Lower  = job.Lower
	Higher = job.Higher
)

// SecondsAt is Seconds, or else the time of the cycles at a clock rate, if that is not 0.
func (m Measurement) SecondsAt(clockMHz float64) *float64 {
	if m.Seconds != nil || clockMHz == 0 {
		return m.Seconds
	}
	return divided(m.Cycles, clockMHz*1e6)
}

// TFLOPs is the stated rate of arithmetic in TFLOP/s, or nil.
func (m Measurement) TFLOPs() *float64 { return divided(m.FLOPsPerSecond, 1e12) }

// GBps is the stated rate of bytes in GB/s, or nil.
func (m Measurement) GBps() *float64 { return divided(m.BytesPerSecond, 1e9) }

func divided(x *float64, by float64) *float64 {
	if x == nil {
		return nil
	}
	return new(*x / by)
}

// Tally counts the measurements by what they mean for a verdict.
func (r Report) Tally() job.Tally {
	var tally job.Tally
	for i := range r.Measurements {
		tally.Count(r.Measurements[i].Status, "")
	}
	return tally
}

// Refile moves each measurement to the origin that place gives for its own.
// Results that only their origins told apart stay apart: the later ones are numbered.
func (r *Report) Refile(place func(Origin) Origin) {
	c := newCollector()
	c.measurements = r.Measurements[:0]
	moved := map[*Origin]*Origin{}
	for _, m := range r.Measurements {
		if moved[m.Origin] == nil {
			moved[m.Origin] = c.origin(place(*m.Origin))
		}
		m.Origin = moved[m.Origin]
		c.number(&m)
		c.push(m)
	}
}
