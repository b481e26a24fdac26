package abtest

import (
	"math"
	"slices"
)

const (
	// BlindEffect is the least change that Unpaired names where nothing shows a series' noise.
	BlindEffect = 0.2
	// fewestNeighbours is the fewest differences between neighbours whose upper quartile is not the step under test.
	fewestNeighbours = 5
)

// Unpaired weighs times that were stored on different occasions, one process each. histories are their series' times in
// order, which show how far runs differ by themselves. If they are too short, nothing bounds the ratio. All times must be
// positive, and each side needs one. A difference is between the occasions, and need not be the code's.
func (r Rule) Unpaired(base, head []float64, histories ...[]float64) Finding {
	r = r.withDefaults()
	before, after := logs(tail(base, MaxHistory)), logs(tail(head, MaxHistory))
	ranked := rankSumInterval(before, after, missBudget)
	sigma, freedom := runToRun(histories)
	if freedom == 0 {
		f := r.conclude(noEvidence(ranked.shift), true)
		all, least := differences(before, after), math.Log1p(max(BlindEffect, r.MinEffect))*(1-1e-9)
		switch {
		case ranked.shift >= least && all[0] > 0:
			f.Change = Slower
		case ranked.shift <= -least && all[len(all)-1] < 0:
			f.Change = Faster
		}
		return f
	}
	// Repeats on one day share that day's drift, so they are not taken to narrow the interval.
	reach := func(level float64) float64 { return studentQuantile(level, freedom) * sigma * math.Sqrt2 }
	e := evidence{shift: ranked.shift, low: ranked.shift - reach(missBudget), high: ranked.shift + reach(missBudget), resolution: reach(r.alarmLevel())}
	if !math.IsInf(ranked.low, 0) {
		e.low, e.high = min(e.low, ranked.low), max(e.high, ranked.high)
	}
	e.above, e.below = e.shift > e.resolution && e.low > 0, e.shift < -e.resolution && e.high < 0
	return r.conclude(e, true)
}

// runToRun is the standard deviation of a log time, from the upper quartile of the differences between neighbours, which
// steps and spikes barely move. Its degrees of freedom are 0 if there are too few.
func runToRun(histories [][]float64) (sigma, freedom float64) {
	var sizes []float64
	for _, history := range histories {
		for i := 1; i < len(history); i++ {
			sizes = append(sizes, math.Abs(math.Log(history[i]/history[i-1])))
		}
	}
	if len(sizes) < fewestNeighbours {
		return 0, 0
	}
	slices.Sort(sizes)
	// That quartile of a normal difference is 1.15 of its deviation, and about 40% as efficient as a sum of squares.
	const quartile, efficiency = 1.15, 0.4
	return sizes[3*len(sizes)/4] / quartile / math.Sqrt2, efficiency * float64(len(sizes))
}

// studentQuantile approximates the t that is passed with the given chance, by the Cornish-Fisher expansion.
func studentQuantile(chance, freedom float64) float64 {
	z := math.Sqrt2 * math.Erfcinv(2*chance)
	return z * (1 + (z*z+1)/(4*freedom) + (5*z*z*z*z+16*z*z+3)/(96*freedom*freedom))
}
