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

func TestAChangeAgainstHistoryNeedsAllSamples(t *testing.T) {
	r := Rule{Family: 20}
	for head, want := range map[float64]Change{1.1: Slower, 0.9: Faster} {
		for n := range MaxSamples {
			assert.False(t, r.JudgeHistory(repeat(1, 20), repeat(head, n)).Done)
		}
		f := r.JudgeHistory(repeat(1, 20), repeat(head, MaxSamples))
		assert.Equal(t, want, f.Change)
		assert.True(t, f.Done)
		assert.InDelta(t, head, f.Ratio, 1e-12)
	}
}

func TestAnUnchangedTimeIsTheSameAfterTwoSamples(t *testing.T) {
	r := Rule{Family: 20}
	assert.False(t, r.JudgeHistory(repeat(1, 20), repeat(1, 1)).Done)
	assert.Equal(t, Finding{Change: Same, Done: true, Ratio: 1, Low: 1, High: 1, Detectable: 0.03}, r.JudgeHistory(repeat(1, 20), repeat(1, 2)))
}

func TestOneSuspiciousSampleFailsNothing(t *testing.T) {
	assert.Equal(t, Same, Rule{}.JudgeHistory(repeat(1, 20), []float64{2, 1, 1, 1, 1, 1}).Change)
}

func TestAShortHistoryEndsAtOnce(t *testing.T) {
	// 6 times can be interleaved with 4, 8 and 27 in 210, 3,003 and 1,107,568 ways.
	for family, fewest := range map[int]int{1: 4, 20: 8, 10_000: 27} {
		r := Rule{Family: family}
		assert.Equal(t, fewest, r.FewestHistory())
		assert.Equal(t, Slower, r.JudgeHistory(repeat(1, fewest), repeat(2, MaxSamples)).Change)
		for _, history := range [][]float64{nil, repeat(1, fewest-1), repeat(math.NaN(), 50)} {
			f := r.JudgeHistory(history, []float64{2})
			assert.Equal(t, Inconclusive, f.Change)
			assert.True(t, f.Done)
			assert.True(t, math.IsInf(f.Detectable, 1))
		}
	}
}

func TestTwoSpikesInTheHistoryHideNoSlowdown(t *testing.T) {
	history := repeat(1, 50)
	history[35], history[44] = 3, 5
	f := Rule{Family: 20}.JudgeHistory(history, repeat(1.1, MaxSamples))
	assert.Equal(t, Slower, f.Change)
	assert.InDelta(t, 1.1, f.Ratio, 1e-12)
}

func TestAReturnToARecentStateIsNotBlamedOnTheHead(t *testing.T) {
	history := repeat(1, 50)
	history[43], history[44] = 2, 2
	assert.Equal(t, Inconclusive, Rule{Family: 20}.JudgeHistory(history, repeat(2, MaxSamples)).Change)
}

func TestAStepBeforeTheForkIsNotBlamedOnTheHead(t *testing.T) {
	for _, level := range []float64{0.5, 2} {
		for age := 1; age < 50; age++ {
			history := slices.Concat(repeat(1, 50-age), repeat(level, age))
			f := Rule{Family: 20}.JudgeHistory(history, repeat(level, MaxSamples))
			assert.Contains(t, []Change{Same, Inconclusive}, f.Change, "a step to %v, %d times ago", level, age)
			if age >= settledTimes {
				assert.Equal(t, Same, f.Change)
				assert.Equal(t, Slower, Rule{Family: 20}.JudgeHistory(history, repeat(1.1*level, MaxSamples)).Change)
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
			if history[i] = noisy(rng, noise); i >= stepAt {
				history[i] *= step
			}
		}
		for i := range samples {
			samples[i] = ratio * noisy(rng, noise)
		}
		untouched := slices.Concat(history, samples)
		final := r.JudgeHistory(history, samples)
		for n := 1; n <= MaxSamples; n++ {
			f := r.JudgeHistory(history, samples[:n])
			requireConsistent(t, r, f)
			if f.Done || n == MaxSamples {
				require.True(t, f.Done)
				require.Equal(t, final.Change, f.Change)
			}
		}
		require.Equal(t, untouched, slices.Concat(history, samples))
		seen[final.Change]++
	}
	assert.Len(t, seen, 4)
}
