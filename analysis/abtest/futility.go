package abtest

import "math"

const (
	// earliestFutility is the share of the rounds before which the noise is too little known to give up.
	earliestFutility = 1.0 / 3
	// A result is given up if the last look has less than these chances to find a change, or to find it the same.
	hopeOfChange, hopeOfSame = 0.002, 0.01
)

// mayGiveUp reports whether l is late enough to ask futile.
func (r Rule) mayGiveUp(l look) bool {
	return float64(l.rounds) >= earliestFutility*float64(r.MaxRounds)
}

// futile reports whether the rounds that are left are all but sure to decide nothing. It takes the estimate to be normal,
// and allows for any true change that fits the rounds so far. Giving up is no finding, so it can raise no false alarm.
func (r Rule) futile(e evidence, l, last look) bool {
	done := float64(l.rounds) / float64(last.rounds)
	// Outliers on one side widen that end alone, and may be outvoted later.
	now := min(e.shift-e.low, e.high-e.shift) / deviations(l.miss)
	if !usable(now) {
		return false
	}
	// These are the error of the last estimate, and how far that may still move from this one.
	final, drift := now*math.Sqrt(done), now*math.Sqrt(1-done)
	beyond := func(shift float64) float64 { return math.Erfc((shift-math.Abs(e.shift))/drift/math.Sqrt2) / 2 }
	room := max(0, r.margin()-deviations(last.miss)*final)
	return beyond(max(r.margin(), deviations(last.alarm)*final)) < hopeOfChange && beyond(-room)-beyond(room) < hopeOfSame
}

// deviations is how far out a normal tail with that chance begins.
func deviations(chance float64) float64 { return math.Sqrt2 * math.Erfcinv(2*chance) }
