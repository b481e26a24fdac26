package steps_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kernelfarm/kernelfarm/analysis/steps"
	"github.com/kernelfarm/kernelfarm/internal/testenv/noise"
)

func TestErrorRatesOnMadeNoise(t *testing.T) {
	const series, points, within = 100, 200, 5
	for name, kind := range noise.Kinds {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rng := rand.New(rand.NewPCG(8, 8))
			find := func(stepAt int) []steps.Step {
				next, values := kind(rng, 0.02), make([]float64, points)
				for i := range values {
					if values[i] = next(); i >= stepAt {
						values[i] *= 1.1
					}
				}
				return steps.Find(values)
			}
			flagged, found, largeFalse := 0, 0, 0
			isLarge := func(step steps.Step) bool { return math.Abs(math.Log(step.After/step.Before)) > 0.05 }
			for range series {
				falseSteps := find(points)
				if len(falseSteps) > 0 {
					flagged++
				}
				stepAt := 20 + rng.IntN(points-40)
				for _, step := range find(stepAt) {
					if max(step.Index-stepAt, stepAt-step.Index) <= within {
						found++
					} else {
						falseSteps = append(falseSteps, step)
					}
				}
				if slices.ContainsFunc(falseSteps, isLarge) {
					largeFalse++
				}
			}
			mostFlagged := series / 50
			if name == "drift" {
				// Its level really does move by the 2% that count as a step, so only the size of what is found can be held tightly.
				mostFlagged = series / 4
			}
			assert.LessOrEqual(t, flagged, mostFlagged, "series without a step that are flagged")
			assert.GreaterOrEqual(t, found, series*95/100, "steps of 10% that are found")
			assert.LessOrEqual(t, largeFalse, series/50, "pairs of series with a step of over 5% where there is none")
		})
	}
}
