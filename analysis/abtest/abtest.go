// Package abtest is the statistical test behind the gate: it decides whether a head is faster than its base, slower, or the
// same. Rule.Judge takes the paired times so far and may stop early, and Rule.Screen compares fresh times with stored ones.
// It keeps no state and never reorders its arguments. docs/measurements/statistics.md gives the method and its measured
// error rates.
package abtest

import "math"

// Change is what happened to one result between base and head.
type Change string

// The changes. Same means shown to differ by less than the minimum effect.
const (
	Faster       Change = "faster"
	Slower       Change = "slower"
	Same         Change = "same"
	Inconclusive Change = "inconclusive"
)

// What a Rule uses in place of a field that is not positive.
const (
	DefaultMinEffect = 0.03
	DefaultMaxRounds = 60
)

// RoundLimit caps MaxRounds, because the cost of an estimate grows with the square of the rounds.
const RoundLimit = 1000

const (
	// falseAlarmBudget bounds the chance that any result of identical code is
	// called slower. Faster has a budget of the same size.
	falseAlarmBudget = 0.01
	// missBudget bounds the chance that one end of one interval is wrong, and so
	// that a real change is called the same. A family does not share it: more
	// results make it no likelier that a given slowdown is missed.
	missBudget = 0.025
)

// Rule is the standard of evidence for one result.
type Rule struct {
	// MinEffect is the smallest relative change that matters.
	MinEffect float64
	// Family is the number of results that share the run's error budget.
	Family int
	// MaxRounds ends a comparison. It must not change while one is under way.
	MaxRounds int
	// InTurns says that both times of a pair come from the same moments, so that only their ratio matters.
	InTurns bool
}

// Finding is what the times so far say about one result.
type Finding struct {
	Change Change
	// Done says that no more rounds are wanted.
	Done bool
	// Ratio is head over base, or 1 if there are no times. Low and High are its
	// 95% interval, 0 and +Inf while unbounded. The interval is stretched to
	// hold 1 until a difference stands the correction for the family.
	Ratio, Low, High float64
	// Detectable is the smallest relative change that could have been seen:
	// at least the minimum effect, and +Inf if none could.
	Detectable float64
}

func (r Rule) withDefaults() Rule {
	if !usable(r.MinEffect) {
		r.MinEffect = DefaultMinEffect
	}
	if r.MaxRounds <= 0 {
		r.MaxRounds = DefaultMaxRounds
	}
	r.MaxRounds, r.Family = min(r.MaxRounds, RoundLimit), max(r.Family, 1)
	return r
}

// alarmLevel is one result's share of the false-alarm budget.
func (r Rule) alarmLevel() float64 { return falseAlarmBudget / float64(r.Family) }

// margin is the minimum effect as a log ratio. It is very slightly less, so that rounding cannot hide a change of exactly
// the minimum.
func (r Rule) margin() float64 { return math.Log1p(r.MinEffect) * (1 - 1e-9) }

// usable reports whether x has a logarithm.
func usable(x float64) bool { return x > 0 && !math.IsInf(x, 1) }
