package abtest

import "math"

const (
	// firstLook is the earliest round at which noisy times are tested.
	firstLook = 10
	// lookGrowth spaces the looks. Closer ones would stop sooner, but each would get less of the budgets.
	lookGrowth = 1.33
	// constantShare of each budget is spent on times that never vary.
	constantShare = 0.1
	// lastLookShare of the remaining false-alarm budget is kept for the last look, which decides the hardest cases.
	lastLookShare = 0.5
)

// look is a round after which the pairs are tested, with the one-sided error
// rates that it may spend. Those of all looks add up to the budgets.
type look struct {
	rounds      int
	alarm, miss float64
}

// FewestRounds is the fewest rounds at which anything can be decided. Times
// that never vary are decided then; noisy ones take longer.
func (r Rule) FewestRounds() int {
	// Equal code gives one time throughout to the base and another to the head
	// with a chance of at most 1/4 a round: a coarse clock with two readings.
	return int(math.Ceil(-math.Log2(constantShare*r.withDefaults().alarmLevel()) / 2))
}

// FewestMaxRounds is the lowest MaxRounds under which noisy times can be called slower or faster.
func (r Rule) FewestMaxRounds() int {
	return int(math.Ceil(-math.Log2((1 - constantShare) * r.withDefaults().alarmLevel())))
}

// NextLook is the first round after the given one at which Judge can be done, and at most MaxRounds.
func (r Rule) NextLook(round int) int {
	r = r.withDefaults()
	if fewest := r.FewestRounds(); round < fewest {
		return min(fewest, r.MaxRounds)
	}
	for _, l := range r.looks() {
		if l.rounds > round {
			return l.rounds
		}
	}
	return r.MaxRounds
}

// looks depends on the rule alone, never on the times: that keeps the error rates true whenever a result stops.
func (r Rule) looks() []look {
	var looks []look
	// A look just before the last would spend its share for little.
	latest := float64(r.MaxRounds) / math.Sqrt(lookGrowth)
	for n := roundUpToEven(float64(max(firstLook, r.FewestRounds()))); float64(n) < latest; {
		looks = append(looks, look{rounds: n})
		n = roundUpToEven(float64(n-1) * lookGrowth)
	}
	looks = append(looks, look{rounds: r.MaxRounds})
	for i := range looks {
		looks[i].miss = (1 - constantShare) * missBudget / float64(len(looks))
	}
	shareAlarms(looks, (1-constantShare)*r.alarmLevel())
	return looks
}

// shareAlarms gives nothing to a look that could not use its share: no p-value of n pairs is below 2^-n.
func shareAlarms(looks []look, budget float64) {
	last := &looks[len(looks)-1]
	last.alarm = budget
	for early := looks[:len(looks)-1]; len(early) > 0; early = early[1:] {
		if share := (1 - lastLookShare) * budget / float64(len(early)); math.Ldexp(1, -early[0].rounds) <= share {
			for i := range early {
				early[i].alarm = share
			}
			last.alarm = lastLookShare * budget
			return
		}
	}
}

// roundUpToEven puts a look at the end of a block, where both orders have run equally often.
func roundUpToEven(rounds float64) int { return 2 * int(math.Ceil(rounds/2)) }
