package abtest

import (
	"cmp"
	"math"
	"slices"
)

// swapTest is a paired permutation test. All times of both sides are ranked
// together, and a pair scores its head's rank minus its base's. Were the sides
// alike, swapping them within a pair would change only that score's sign.
// Unlike ranks of differences, this lets an outlier spoil one time, not two.
type swapTest struct {
	base, head []timed // sorted by time
	scores     []int
	signs      signFlips
}

// timed is a log time and the pair that it belongs to.
type timed struct {
	time float64
	pair int
}

// direction is the side of a shift on which a test looks for the truth.
type direction int

const (
	up   direction = 1
	down direction = -1
)

func newSwapTest(base, head []float64) *swapTest {
	return &swapTest{base: byTime(base), head: byTime(head), scores: make([]int, len(base))}
}

func byTime(times []float64) []timed {
	sorted := make([]timed, len(times))
	for i, t := range times {
		sorted[i] = timed{t, i}
	}
	slices.SortFunc(sorted, func(a, b timed) int { return cmp.Compare(a.time, b.time) })
	return sorted
}

// beyond reports whether, at the given error rate, the true shift lies in direction d from shift.
func (t *swapTest) beyond(shift float64, d direction, level float64) bool {
	clear(t.scores)
	n := len(t.base)
	for b, h := 0, 0; b < n || h < n; {
		lowest := math.Inf(1)
		if b < n {
			lowest = t.base[b].time
		}
		if h < n {
			lowest = min(lowest, t.head[h].time-shift)
		}
		firstB, firstH := b, h
		for b < n && t.base[b].time == lowest {
			b++
		}
		for h < n && t.head[h].time-shift == lowest {
			h++
		}
		// Ties share their middle rank. Rounding it down keeps the scores whole and the test exact.
		rank := (firstB + firstH + b + h - 1) / 2 * int(d)
		for _, tied := range t.base[firstB:b] {
			t.scores[tied.pair] -= rank
		}
		for _, tied := range t.head[firstH:h] {
			t.scores[tied.pair] += rank
		}
	}
	return t.signs.significant(t.scores, level)
}

// mayDecide is false only if weigh would leave the result undecided.
func (t *swapTest) mayDecide(l look, margin float64) bool {
	return t.beyond(0, up, l.alarm) || t.beyond(0, down, l.alarm) ||
		t.beyond(-margin, up, l.miss) && t.beyond(margin, down, l.miss)
}

func (t *swapTest) weigh(l look, margin float64) evidence {
	shift := middle(differences(times(t.base), times(t.head)))
	e := evidence{
		shift: shift,
		low:   t.bound(shift, up, l.miss, -margin),
		high:  t.bound(shift, down, l.miss, margin),
		above: t.beyond(0, up, l.alarm),
		below: t.beyond(0, down, l.alarm),
	}
	d := up
	if e.below {
		d = down
	}
	e.resolution = math.Abs(shift - t.bound(shift, d, l.alarm, 0))
	return e
}

func times(sorted []timed) []float64 {
	all := make([]float64, len(sorted))
	for i, t := range sorted {
		all[i] = t.time
	}
	return all
}

// bound finds the shift nearest to the estimate that the truth lies beyond,
// erring on the wide side. It tries pivot first, so that the bound falls on the
// side of pivot that a test of pivot itself gives.
func (t *swapTest) bound(estimate float64, d direction, level, pivot float64) float64 {
	const (
		finest    = 1e-7
		precision = 0.02 // of the distance from the estimate
	)
	n := len(t.base)
	if math.Ldexp(1, -n) > level {
		return math.Inf(-int(d))
	}
	// Past the most extreme difference all scores have one sign, which has the chance 2^-n.
	excluded, kept := t.head[0].time-t.base[n-1].time-finest, estimate
	if d == down {
		excluded = t.head[n-1].time - t.base[0].time + finest
	}
	try := func(shift float64) {
		if t.beyond(shift, d, level) {
			excluded = shift
		} else {
			kept = shift
		}
	}
	if min(excluded, kept) < pivot && pivot < max(excluded, kept) {
		try(pivot)
	}
	for math.Abs(kept-excluded) > max(finest, precision*math.Abs(estimate-kept)) {
		try((excluded + kept) / 2)
	}
	return excluded
}
