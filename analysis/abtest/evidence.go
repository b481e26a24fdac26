package abtest

import (
	"math"
	"slices"
)

// evidence is the outcome of a test, in log ratios of head over base.
type evidence struct {
	shift     float64
	low, high float64
	// above and below say that the head differs from the base after the correction for the family.
	above, below bool
	// resolution is how far from zero a shift had to be for that.
	resolution float64
}

// noEvidence is an estimate with nothing to bound it.
func noEvidence(shift float64) evidence {
	return evidence{shift: shift, low: math.Inf(-1), high: math.Inf(1), resolution: math.Inf(1)}
}

// conclude reads the change off the interval that it reports, so that the two cannot disagree.
func (r Rule) conclude(e evidence, last bool) Finding {
	const justAboveZero = 1e-15
	low, high := min(e.low, 0), max(e.high, 0)
	if e.above {
		low = max(e.low, justAboveZero)
	}
	if e.below {
		high = min(e.high, -justAboveZero)
	}
	shift := min(max(e.shift, low), high)
	f := Finding{
		Change: Inconclusive, Done: true,
		Ratio: math.Exp(shift), Low: math.Exp(low), High: math.Exp(high),
		Detectable: max(r.MinEffect, math.Expm1(e.resolution)),
	}
	switch margin := r.margin(); {
	case low > 0 && shift >= margin:
		f.Change = Slower
	case high < 0 && shift <= -margin:
		f.Change = Faster
	case low >= -margin && high <= margin:
		f.Change, f.Detectable = Same, r.MinEffect
	default:
		f.Done = last
	}
	return f
}

// differences is every head minus every base, sorted. Their median is the Hodges-Lehmann estimate of the shift.
func differences(base, head []float64) []float64 {
	all := make([]float64, 0, len(base)*len(head))
	for _, b := range base {
		for _, h := range head {
			all = append(all, h-b)
		}
	}
	slices.Sort(all)
	return all
}

// middle is the median of sorted values, or 0 of none.
func middle(sorted []float64) float64 {
	if len(sorted) == 0 {
		return 0
	}
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
