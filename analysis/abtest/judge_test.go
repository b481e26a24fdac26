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

// jittered is pairs that all favour one side, and never repeat.
func jittered(n int, ratio float64) []Pair {
	pairs := make([]Pair, n)
	for i := range pairs {
		base := 1 + 1e-4*float64(i)
		pairs[i] = Pair{base, ratio * base}
	}
	return pairs
}

func TestClearNoisyResultsStopAtTheFirstLookThatCanShowThem(t *testing.T) {
	// Of 0.00045, the six looks from round 12 would get 0.0000375 each, which is below 2^-12.
	// The five from round 16 get 0.000045, which is above 2^-16.
	f, n := untilDone(t, Rule{Family: 20}, jittered(60, 1.1))
	assert.Equal(t, Slower, f.Change)
	assert.Equal(t, 16, n)
	assert.InDelta(t, 1.1, f.Ratio, 1e-9)

	f, n = untilDone(t, Rule{Family: 20}, jittered(60, 1.01))
	assert.Equal(t, Same, f.Change)
	assert.Equal(t, 10, n)

	for family, rounds := range map[int]int{1: 12, 10_000: 26} {
		f, n = untilDone(t, Rule{Family: family}, jittered(60, 1.1))
		assert.Equal(t, Slower, f.Change)
		assert.Equal(t, rounds, n)
	}
}

func TestFewestMaxRoundsIsJustEnough(t *testing.T) {
	for _, family := range []int{1, 2, 20, 500, 10_000, 1_000_000} {
		fewest := Rule{Family: family}.FewestMaxRounds()
		f, _ := untilDone(t, Rule{Family: family, MaxRounds: fewest - 1}, jittered(100, 2))
		assert.Equal(t, Inconclusive, f.Change, "family %d", family)
		assert.True(t, math.IsInf(f.Detectable, 1))
		for rounds := fewest; rounds <= 70; rounds++ {
			assert.Equal(t, Slower, Rule{Family: family, MaxRounds: rounds}.Judge(jittered(rounds, 2)).Change, "family %d in %d rounds", family, rounds)
		}
	}
}

func TestTheMinimumEffectSeparatesSameFromSlower(t *testing.T) {
	assert.Equal(t, Slower, Rule{MinEffect: 0.01}.Judge(jittered(60, 1.02)).Change)
	assert.Equal(t, Same, Rule{MinEffect: 0.10}.Judge(jittered(60, 1.08)).Change)
}

func TestTooMuchNoiseIsInconclusiveAndSaysWhatItCouldSee(t *testing.T) {
	r, pairs := Rule{Family: 20}, noisyPairs(rand.New(rand.NewPCG(2, 2)), 60, 1, 0.2)
	f, n := untilDone(t, r, pairs)
	require.Equal(t, Inconclusive, f.Change)
	assert.Less(t, n, 60, "the last rounds could not have decided it")

	withRatio := func(ratio float64) Change {
		scaled := slices.Clone(pairs)
		for i := range scaled {
			scaled[i].Head *= ratio / f.Ratio
		}
		return r.Judge(scaled).Change
	}
	assert.Equal(t, Slower, withRatio(1+1.05*f.Detectable))
	assert.Equal(t, Inconclusive, withRatio(1+0.5*f.Detectable))
}

func TestAFewOddTimesAmongTiesAreTheSame(t *testing.T) {
	pairs := slices.Repeat([]Pair{{1, 1}}, 60)
	pairs[2].Head = 1.5
	f, n := untilDone(t, Rule{Family: 20}, pairs)
	assert.Equal(t, Same, f.Change)
	assert.LessOrEqual(t, n, 12)
	assert.Equal(t, 1.0, f.Ratio)
}

func TestBeforeTheFirstLookTheIntervalIsUnbounded(t *testing.T) {
	inf := math.Inf(1)
	assert.Equal(t, Finding{Change: Inconclusive, Ratio: 1, High: inf, Detectable: inf}, Rule{}.Judge(nil))
	assert.Equal(t, Finding{Change: Inconclusive, Ratio: 2, High: inf, Detectable: inf}, Rule{}.Judge([]Pair{{1, 2}}))
}

func TestUnusableTimesCountForNothing(t *testing.T) {
	for _, bad := range []float64{0, -1, math.NaN(), math.Inf(1)} {
		f, n := untilDone(t, Rule{}, slices.Repeat([]Pair{{1, bad}}, 60))
		assert.Equal(t, Finding{Change: Inconclusive, Done: true, Ratio: 1, High: math.Inf(1), Detectable: math.Inf(1)}, f)
		assert.Equal(t, 60, n)

		pairs := jittered(60, 1.1)
		pairs[0].Base = bad
		assert.Equal(t, Slower, Rule{}.Judge(pairs).Change)
	}
}

func TestRoundsEndAtTheLimit(t *testing.T) {
	assert.Equal(t, RoundLimit, Rule{MaxRounds: math.MaxInt}.NextLook(RoundLimit-1))
}

func requireConsistent(t *testing.T, r Rule, f Finding) {
	t.Helper()
	const rounding = 1e-9
	top := 1 + r.MinEffect
	holds := map[Change]bool{
		Slower: f.Low > 1 && f.Ratio >= top-rounding,
		Faster: f.High < 1 && f.Ratio <= 1/top+rounding,
		Same:   f.Low >= 1/top && f.High <= top,
	}
	for change, follows := range holds {
		require.Equal(t, follows, f.Change == change, "%+v: %+v", r, f)
	}
	require.True(t, f.Low <= f.Ratio && f.Ratio <= f.High && f.Detectable >= r.MinEffect, "%+v: %+v", r, f)
	require.True(t, f.Done || f.Change == Inconclusive, "%+v", f)
}

func randomRule(rng *rand.Rand) Rule {
	return Rule{MinEffect: 0.005 + 0.05*rng.Float64(), Family: 1 << rng.IntN(14), MaxRounds: 1 + rng.IntN(60)}
}

func TestFindingsAreConsistentAndFinal(t *testing.T) {
	rng, seen := rand.New(rand.NewPCG(3, 3)), map[Change]int{}
	for range 300 {
		r := randomRule(rng)
		pairs := noisyPairs(rng, r.MaxRounds+2, math.Exp(0.05*rng.NormFloat64()), 0.03*rng.Float64())
		if rng.IntN(3) == 0 {
			for i, p := range pairs {
				pairs[i] = Pair{math.Round(30 * p.Base), math.Round(30 * p.Head)}
			}
		}
		untouched := slices.Clone(pairs)
		final, rounds := untilDone(t, r, pairs)
		requireConsistent(t, r, final)
		requireConsistent(t, r, r.Judge(pairs[:rng.IntN(rounds)]))
		require.Equal(t, rounds, r.NextLook(rounds-1))
		require.True(t, final.Change == Inconclusive || rounds >= r.FewestRounds(), "%+v after %d rounds", r, rounds)
		require.Equal(t, final, r.Judge(pairs))
		require.Equal(t, untouched, pairs)
		seen[final.Change]++
	}
	assert.Len(t, seen, 4)
}

func BenchmarkJudge(b *testing.B) {
	for _, c := range []struct {
		name   string
		rounds int
		noise  float64
	}{{"16 rounds", 16, 0.02}, {"60 rounds undecided", 60, 0.1}} {
		pairs := noisyPairs(rand.New(rand.NewPCG(1, 1)), c.rounds, 1, c.noise)
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				Rule{Family: 20}.Judge(pairs)
			}
		})
	}
}
