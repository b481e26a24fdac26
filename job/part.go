package job

import (
	"cmp"

	"github.com/kernelfarm/kernelfarm/internal/stats"
)

// Part is one of the results that a command printed.
type Part struct {
	Name string `json:"name"`
	// Variant and DType replace the job's, if the row has its own.
	Variant string    `json:"variant,omitempty"`
	DType   string    `json:"dtype,omitempty"`
	Status  Status    `json:"status"`
	Reason  string    `json:"reason,omitempty"`
	Seconds float64   `json:"seconds,omitempty"`
	Samples []float64 `json:"samples,omitempty"`
	Cycles  float64   `json:"cycles,omitempty"`
	// ClockMHz gives cycles a time, if the row has none.
	ClockMHz float64            `json:"clock_mhz,omitempty"`
	Work     Work               `json:"work,omitzero" required:"false"`
	Stated   Rates              `json:"stated_rates,omitzero" required:"false"`
	MaxError *float64           `json:"max_error,omitempty"`
	Metrics  map[string]float64 `json:"metrics,omitempty"`
	Units    map[string]Unit    `json:"metric_units,omitempty"`
}

// Expand returns what a job's result is stored and shown as: one result for each part, or else itself.
func (r Result) Expand(spec Spec) []Result {
	if len(r.Parts) == 0 {
		return []Result{r}
	}
	results := make([]Result, len(r.Parts))
	for i, part := range r.Parts {
		results[i] = part.result(spec, r)
	}
	results[0].Profile = r.Profile
	spec.Thresholds.requireFigures(results)
	return results
}

// IDIn is what a part of the given job is filed under.
func (p *Part) IDIn(job ID) ID {
	return ID{CleanReason(p.Name), CleanReason(cmp.Or(p.Variant, job.Variant)), CleanReason(cmp.Or(p.DType, job.DType)), job.Backend}
}

func (p *Part) result(spec Spec, whole Result) Result {
	r := Result{
		Machine: whole.Machine, Status: p.Status, Reason: p.Reason, Work: p.Work, Stated: p.Stated, MaxError: p.MaxError,
		Metrics: p.Metrics, Units: p.Units, Conditions: whole.Conditions,
	}
	switch {
	case p.Seconds != 0:
		r.Timing = Timing{Seconds: new(p.Seconds), Timer: TimerHarness, Samples: p.Samples}
	case p.Cycles != 0 && p.ClockMHz > 0:
		r.Timing = Timing{Seconds: new(p.Cycles / (p.ClockMHz * 1e6)), Timer: TimerCycles}
		r.Conditions.ClockMHz = p.ClockMHz
	}
	if p.Cycles != 0 {
		r.Cycles = new(p.Cycles)
	}
	if len(p.Samples) > 1 {
		r.Spread = Finite(stats.Summarize(p.Samples).Spread)
	}
	if p.Status != OK && p.Reason == "" {
		r.Reason = "the harness gave no reason"
	}
	spec.ID = p.IDIn(spec.ID)
	r.Sanitize(spec)
	return r
}
