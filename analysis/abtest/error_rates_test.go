package abtest

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
)

func TestLooksSpendExactlyTheBudgets(t *testing.T) {
	for _, family := range []int{1, 20, 10_000} {
		for rounds := 1; rounds <= 200; rounds++ {
			r := Rule{Family: family, MaxRounds: rounds}
			alarm, miss, previous := 0.0, 0.0, 0
			for _, l := range r.looks() {
				assert.Greater(t, l.rounds, previous)
				alarm, miss, previous = alarm+l.alarm, miss+l.miss, l.rounds
			}
			assert.Equal(t, rounds, previous)
			assert.InEpsilon(t, 0.009/float64(family), alarm, 1e-12)
			assert.InEpsilon(t, 0.0225, miss, 1e-12)
			assert.LessOrEqual(t, math.Pow(0.25, float64(r.FewestRounds())), 0.001/float64(family))
		}
	}
}

func TestSignFlipsAgreeWithCountingThemAll(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 4))
	for range 200 {
		scores, sum := make([]int, 10), 0
		for i := range scores {
			scores[i] = rng.IntN(20) - 4
			sum += scores[i]
		}
		asHigh := 0
		for flips := range 1 << len(scores) {
			flipped := 0
			for i, score := range scores {
				flipped += score * (1 - 2*(flips>>i&1))
			}
			if flipped >= sum {
				asHigh++
			}
		}
		var s signFlips
		assert.Equal(t, sum > 0, s.significant(scores, float64(asHigh)/1024), "%v", scores)
		assert.False(t, s.significant(scores, (float64(asHigh)-0.5)/1024), "%v", scores)
	}
}

func TestOfAllSwapsOnlyTheLevelIsSignificant(t *testing.T) {
	// Ties, drift and an outlier.
	pairs := []Pair{{1, 2}, {2, 3}, {1, 3}, {4, 90}, {5, 7}, {5, 6}, {8, 7}, {9, 12}, {10, 11}, {9, 14}, {13, 16}, {15, 15}}
	significant := 0
	for swaps := range 1 << len(pairs) {
		swapped := make([]Pair, len(pairs))
		for i, p := range pairs {
			swapped[i] = p
			if swaps>>i&1 == 1 {
				swapped[i] = Pair{p.Head, p.Base}
			}
		}
		if newSwapTest(logTimes(swapped)).beyond(0, up, 0.05) {
			significant++
		}
	}
	share := float64(significant) / 4096
	assert.LessOrEqual(t, share, 0.05)
	assert.Greater(t, share, 0.03)
}

func TestIdenticalCodeIsRarelySlower(t *testing.T) {
	testenv.Slow(t)
	const trials = 1000
	// So small a minimum effect leaves only the test to hold false alarms back.
	r := Rule{MinEffect: 1e-6, Family: 1}
	for name, process := range map[string]func(rng *rand.Rand, index int) float64{
		"outliers":         func(rng *rand.Rand, _ int) float64 { return noisy(rng, 0.05) },
		"coarse clock":     func(rng *rand.Rand, _ int) float64 { return float64(1 + rng.IntN(2)) },
		"warming up":       func(rng *rand.Rand, i int) float64 { return noisy(rng, 0.01) * (1 + 0.01*float64(i)) },
		"second is slower": func(rng *rand.Rand, i int) float64 { return noisy(rng, 0.02) * (1 + 0.05*float64(i%2)) },
	} {
		rng, alarms := rand.New(rand.NewPCG(5, 5)), 0
		for job := range int64(trials) {
			pairs := make([]Pair, DefaultMaxRounds)
			for i := range pairs {
				pairs[i] = Pair{process(rng, 2*i), process(rng, 2*i+1)}
				if HeadFirst(1, job, i+1) {
					pairs[i] = Pair{pairs[i].Head, pairs[i].Base}
				}
			}
			if r.Judge(pairs).Change == Slower {
				alarms++
			}
		}
		assert.LessOrEqual(t, alarms, trials/100, name)
	}
}

func TestTheIntervalHoldsTheTruthWhereverAResultStops(t *testing.T) {
	const trials = 500
	for _, ratio := range []float64{1, 1.031, 1.1} {
		rng, missed, same := rand.New(rand.NewPCG(6, 6)), 0, 0
		for range trials {
			f := Rule{Family: 20}.Judge(noisyPairs(rng, 60, ratio, 0.02))
			if ratio < f.Low || ratio > f.High {
				missed++
			}
			if f.Change == Same {
				same++
			}
		}
		assert.LessOrEqual(t, missed, trials/20, "ratio %v", ratio)
		if ratio > 1 {
			assert.LessOrEqual(t, same, trials/40, "ratio %v", ratio)
		}
	}
}

func TestMoreRoundsThanTheExactCountAllows(t *testing.T) {
	r := Rule{Family: 20, MaxRounds: 400}
	for ratio, want := range map[float64]Change{1: Same, 1.05: Slower} {
		pairs := noisyPairs(rand.New(rand.NewPCG(7, 7)), 400, ratio, 0.09)
		assert.False(t, r.Judge(pairs[:mostExactScores]).Done, "ratio %v", ratio)
		assert.Equal(t, want, r.Judge(pairs).Change)
	}
}
