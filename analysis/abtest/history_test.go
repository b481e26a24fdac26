package abtest

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func repeat(t float64, n int) []float64 { return slices.Repeat([]float64{t}, n) }

func screened(history, samples []float64) Finding {
	f, _ := Rule{Family: 20}.Screen(history, samples)
	return f
}

func TestAChangeIsSuspectedAtTheFirstLook(t *testing.T) {
	for _, head := range []float64{1.1, 0.9} {
		assert.False(t, screened(repeat(1, 20), repeat(head, 1)).Done)
		f := screened(repeat(1, 20), repeat(head, 2))
		assert.Equal(t, Inconclusive, f.Change)
		assert.True(t, f.Done)
	}
}

func TestAnUnchangedTimeIsTheSameAfterTwoSamples(t *testing.T) {
	assert.False(t, screened(repeat(1, 20), repeat(1, 1)).Done)
	assert.Equal(t, Finding{Change: Same, Done: true, Ratio: 1, Low: 1, High: 1, Detectable: 0.03}, screened(repeat(1, 20), repeat(1, 2)))
}

func TestAShortHistoryEndsAtOnce(t *testing.T) {
	assert.Equal(t, Same, screened(repeat(1, fewestHistory), repeat(1, MaxSamples)).Change)
	for _, history := range [][]float64{nil, repeat(1, fewestHistory-1)} {
		f := screened(history, []float64{1})
		assert.Equal(t, Inconclusive, f.Change)
		assert.True(t, f.Done)
	}
}

func TestOnlyTheLevelAtTheForkClearsAHead(t *testing.T) {
	for _, level := range []float64{0.5, 2} {
		for age := 1; age < MaxHistory; age++ {
			history := slices.Concat(repeat(1, 30), repeat(level, age))
			assert.Equal(t, Inconclusive, screened(history, repeat(1, MaxSamples)).Change, "undoing a step to %v, %d times ago", level, age)
			if f, used := (Rule{}).Screen(history, repeat(level, MaxSamples)); age >= fewestHistory {
				assert.Equal(t, Same, f.Change)
				assert.Equal(t, age, used, "times from before the step are left out")
			}
		}
	}
}

func TestRankSumChancesOfTwoAmongThree(t *testing.T) {
	assert.InDeltaSlice(t, []float64{0.1, 0.1, 0.2, 0.2, 0.2, 0.1, 0.1}, rankSumChances(3, 2), 1e-15)
}

func TestHistoryFindingsAreConsistentAndFinal(t *testing.T) {
	rng, seen := rand.New(rand.NewPCG(8, 8)), map[Change]int{}
	for range 2000 {
		r, noise, step := randomRule(rng), 0.02*rng.Float64(), math.Exp(0.05*rng.NormFloat64())
		history, samples := make([]float64, rng.IntN(60)), make([]float64, MaxSamples+1)
		stepAt, ratio := rng.IntN(100), math.Exp(0.1*rng.NormFloat64())
		for i := range history {
			history[i] = noisy(rng, noise)
			if i >= stepAt {
				history[i] *= step
			}
		}
		for i := range samples {
			samples[i] = ratio * noisy(rng, noise)
		}
		untouched := slices.Concat(history, samples)
		final, _ := r.Screen(history, samples)
		for n := 1; n <= MaxSamples; n++ {
			f, _ := r.Screen(history, samples[:n])
			requireConsistent(t, r, f)
			if f.Done || n == MaxSamples {
				require.True(t, f.Done)
				require.Equal(t, final.Change, f.Change)
			}
		}
		require.Equal(t, untouched, slices.Concat(history, samples))
		seen[final.Change]++
	}
	assert.Equal(t, 2000, seen[Same]+seen[Inconclusive])
	assert.Len(t, seen, 2)
}
