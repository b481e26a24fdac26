package gate

import (
	"math"
	"slices"

	"github.com/kernelfarm/kernelfarm/api"
)

// SelfTest is the gate's error rates over some comparisons of identical code.
type SelfTest struct {
	RunIDs []int64 `json:"run_ids"`
	// FalseAlarms counts the runs in which anything was called slower.
	FalseAlarms Rate `json:"false_alarms"`
	// Planted counts the results that were called slower once the slowdown was planted in them.
	Planted Rate `json:"caught"`
	// Undecided counts the results that were left inconclusive.
	Undecided Rate    `json:"inconclusive"`
	Slowdown  float64 `json:"planted_ratio"`
}

// Add counts one trial.
func (s *SelfTest) Add(runID int64, comparisons []api.Comparison) {
	s.RunIDs, s.Slowdown = append(s.RunIDs, runID), api.SelfTestSlowdown
	s.FalseAlarms.add(slices.ContainsFunc(comparisons, func(c api.Comparison) bool { return c.Change == api.Slower }))
	for _, c := range comparisons {
		s.Planted.add(c.Planted == api.Slower)
		s.Undecided.add(c.Change == api.Inconclusive)
	}
}

// Rate is a share of some tries, with Wilson's 95% interval.
type Rate struct {
	Count int     `json:"count"`
	Of    int     `json:"of"`
	Rate  float64 `json:"rate"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

func (r *Rate) add(happened bool) {
	r.Of++
	if happened {
		r.Count++
	}
	const z = 1.96
	k, n := float64(r.Count), float64(r.Of)
	centre, reach := k+z*z/2, z*math.Sqrt(k*(n-k)/n+z*z/4)
	r.Rate, r.Low, r.High = k/n, max(0, (centre-reach)/(n+z*z)), min(1, (centre+reach)/(n+z*z))
}
