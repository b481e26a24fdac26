package abtest

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kernelfarm/kernelfarm/internal/testenv/noise"
)

// judged measures one result in the gate's order of turns.
func judged(r Rule, next noise.Source, job int64, ratio float64) Change {
	pairs := make([]Pair, DefaultMaxRounds)
	for i := range pairs {
		first, second := next(), next()
		if HeadFirst(1, job, i+1) {
			first, second = second, first
		}
		pairs[i] = Pair{first, ratio * second}
	}
	return r.Judge(pairs).Change
}

func TestErrorRatesOnMadeNoise(t *testing.T) {
	const runs, family = 200, 10
	for name, kind := range noise.Kinds {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rng := rand.New(rand.NewPCG(7, 7))
			failedRuns, caught, missed := 0, 0, 0
			for run := range int64(runs) {
				// With 10% of noise the minimum effect shields little, so the test and its correction for the family must hold.
				for job := range int64(family) {
					if judged(Rule{Family: family}, kind(rng, 0.1), run*family+job, 1) == Slower {
						failedRuns++
						break
					}
				}
				switch judged(Rule{Family: family}, kind(rng, 0.02), run, 1.1) {
				case Slower:
					caught++
				case Same, Faster:
					missed++
				}
			}
			// At the budget of 1%, more than 6 of 200 has a chance below 1 in 200.
			assert.LessOrEqual(t, failedRuns, 6, "runs of identical code that fail")
			assert.GreaterOrEqual(t, caught, runs*97/100, "slowdowns of 10% that are caught")
			assert.Zero(t, missed, "slowdowns of 10% that are cleared")
		})
	}
}
