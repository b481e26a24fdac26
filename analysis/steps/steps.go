// Package steps finds lasting changes of level in a series of measurements. It is pure and deterministic.
//
// Timing noise has long tails, several modes and bad spells, and each series has its own. So the noise is learnt from
// the series (noise.go), every point is scored against every plausible level under it (fit.go), and the series is cut
// where a change of level explains it better by more than a penalty (cuts.go).
package steps

import (
	"math"
	"slices"
)

const (
	// LeastChange is the smallest step that is reported, as a share of the lower level.
	LeastChange = 0.02
	// LongestSpike is the most points that a change can last and still be no step, if it is then undone.
	LongestSpike = 10
	// FewestPoints is how many points a step needs before it, and after it.
	FewestPoints = 5
)

// A long series is taken a window at a time, which bounds memory and lets its noise change over the years.
const (
	windowPoints = 600
	// A step this near to a window's end is left to the next window, which sees more of what follows.
	windowMargin = 100
)

// Penalties are in units of log-likelihood. They and the constants of the noise were chosen on draws of benchmarks/steps.
const (
	basePenalty      = 3
	firstStepPenalty = 4
)

// Step is a lasting change of level. Its indexes are into the series as given.
type Step struct {
	// Index is the likeliest first point after the step.
	Index int
	// Earliest and Latest bound where that point may be.
	Earliest, Latest int
	// Before and After are the typical values on either side.
	Before, After float64
}

// Find returns the steps in values, in order. NaN and infinities are gaps.
func Find(values []float64) []Step {
	var present []float64
	var indexes []int
	for i, value := range values {
		if !math.IsNaN(value) && !math.IsInf(value, 0) {
			present, indexes = append(present, value), append(indexes, i)
		}
	}
	var found []Step
	for start := 0; ; {
		end := min(len(present), start+windowPoints)
		isLast, next := end == len(present), end-2*windowMargin
		for _, step := range findInWindow(present[start:end]) {
			if !isLast && start+step.Index >= end-windowMargin {
				break
			}
			next = max(next, start+step.Index)
			step.Index, step.Earliest, step.Latest = indexes[start+step.Index], indexes[start+step.Earliest], indexes[start+step.Latest]
			found = append(found, step)
		}
		if isLast {
			return found
		}
		start = next
	}
}

func findInWindow(values []float64) []Step {
	if len(values) < 2*FewestPoints {
		return nil
	}
	f := newFit(values)
	// A longer series offers chance more places.
	penalty := basePenalty + math.Log(float64(len(values)))
	cuts := f.prune(f.bestCuts(penalty), penalty)

	var found []Step
	var strongest float64
	for k := 1; k+1 < len(cuts); k++ {
		start, cut, end := cuts[k-1], cuts[k], cuts[k+1]
		before, after := f.typical(values, start, cut), f.typical(values, cut, end)
		if before == after || math.Abs(after-before) < LeastChange*min(math.Abs(before), math.Abs(after)) {
			continue
		}
		strongest = max(strongest, f.evidence(start, cut, end))
		step := f.locate(start, cut, end)
		step.Before, step.After, cuts[k] = before, after, step.Index
		found = append(found, step)
	}
	// Most series never change, so the first step of one has more to prove than further ones.
	if strongest < penalty+firstStepPenalty {
		return nil
	}
	return found
}

// median sorts values, and returns one of them: the mean of two could overflow.
func median[T int | float64](values []T) T {
	slices.Sort(values)
	return values[len(values)/2]
}
