package abtest

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// noisy is a time near 1 with the given relative noise. One in ten is an outlier of up to three times that.
func noisy(rng *rand.Rand, noise float64) float64 {
	t := math.Exp(noise * rng.NormFloat64())
	if rng.IntN(10) == 0 {
		t *= 1 + 2*rng.Float64()
	}
	return t
}

func noisyPairs(rng *rand.Rand, n int, ratio, noise float64) []Pair {
	pairs := make([]Pair, n)
	for i := range pairs {
		pairs[i] = Pair{noisy(rng, noise), ratio * noisy(rng, noise)}
	}
	return pairs
}

// untilDone adds rounds one by one, as the farm does.
func untilDone(t *testing.T, r Rule, pairs []Pair) (Finding, int) {
	t.Helper()
	for n := 1; n <= len(pairs); n++ {
		if f := r.Judge(pairs[:n]); f.Done {
			return f, n
		}
	}
	require.FailNow(t, "never done")
	return Finding{}, 0
}

func TestConstantTimesAreDecidedInTheFewestRounds(t *testing.T) {
	for family, rounds := range map[int]int{1: 5, 20: 8, 10_000: 12} {
		r := Rule{Family: family}
		assert.Equal(t, rounds, r.FewestRounds())
		for head, want := range map[float64]Change{100: Same, 102: Same, 98: Same, 103: Slower, 200: Slower, 97: Faster} {
			f, n := untilDone(t, r, slices.Repeat([]Pair{{100, head}}, 60))
			assert.Equal(t, want, f.Change, "head %v", head)
			assert.Equal(t, rounds, n)
			assert.InDelta(t, head/100, f.Ratio, 1e-12)
			assert.Equal(t, []float64{f.Ratio, f.Ratio, DefaultMinEffect}, []float64{f.Low, f.High, f.Detectable})
		}
	}
}

func TestChangesAreFoundThroughOutliers(t *testing.T) {
	for _, family := range []int{1, 20, 10_000} {
		for ratio, want := range map[float64]Change{1: Same, 1.1: Slower, 0.9: Faster} {
			f, _ := untilDone(t, Rule{Family: family}, noisyPairs(rand.New(rand.NewPCG(1, 1)), 60, ratio, 0.01))
			assert.Equal(t, want, f.Change, "family %d, ratio %v", family, ratio)
			assert.InDelta(t, ratio, f.Ratio, 0.02)
		}
	}
}
