// Package explain says what changed between the two sides of a comparison, apart from its figures: the facts that
// compilers and devices give, and the functions and counters of a profile. It only computes, and judges nothing.
package explain

import (
	"maps"
	"math"
	"slices"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/internal/stats"
	"github.com/kernelfarm/kernelfarm/job"
)

// Facts gathers a kernel's facts from the rounds of a comparison.
type Facts struct {
	base, head map[string][]float64
	// A compiler that tunes may give other code in each round.
	codes  map[string]bool
	rounds int
}

// Add takes a round. One in which a side failed says nothing.
func (f *Facts) Add(round job.Result) {
	if round.Base == nil || round.Status != job.OK || round.Base.Status != job.OK {
		return
	}
	if f.rounds++; f.rounds == 1 {
		f.base, f.head, f.codes = map[string][]float64{}, map[string][]float64{}, map[string]bool{}
	}
	f.codes[round.Conditions.Code], f.codes[round.Base.Conditions.Code] = true, true
	for name, head := range round.Conditions.Facts {
		if base, both := round.Base.Conditions.Facts[name]; both {
			f.base[name], f.head[name] = append(f.base[name], base), append(f.head[name], head)
		}
	}
}

// Explain adds what the rounds showed to each comparison that rests on them.
func (f *Facts) Explain(comparisons []api.Comparison) {
	found := api.Explanation{SameCode: len(f.codes) == 1 && !f.codes[""]}
	for _, name := range job.SortFacts(maps.Keys(f.head)) {
		base, head := f.base[name], f.head[name]
		moved := api.Moved{Name: name, Base: stats.Median(base), Head: stats.Median(head)}
		if measured := name == job.FactWatts || name == job.FactJoules; moved.Base != moved.Head && (!measured || beyondNoise(base, head, moved)) {
			found.Facts = append(found.Facts, moved)
		}
	}
	if !found.SameCode && found.Facts == nil {
		return
	}
	for i, c := range comparisons {
		if c.Rounds > 0 {
			comparisons[i].Explanation = worded(found)
		}
	}
}

// beyondNoise wants every round of one side above every round of the other, which chance gives once in 126 with five.
func beyondNoise(base, head []float64, medians api.Moved) bool {
	const fewestRounds, smallestChange = 5, 0.05
	apart := slices.Min(head) > slices.Max(base) || slices.Max(head) < slices.Min(base)
	return len(base) >= fewestRounds && apart && math.Abs(medians.Head-medians.Base) > smallestChange*medians.Base
}
