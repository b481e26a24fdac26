package abtest

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

// stopsAt gives the finding and the round at which it is final.
func stopsAt(r Rule, pairs []Pair) (Finding, int) {
	for n := r.NextLook(0); ; n = r.NextLook(n) {
		if f := r.Judge(pairs[:n]); f.Done {
			return f, n
		}
	}
}

func TestOnlyHopelessResultsAreGivenUp(t *testing.T) {
	const trials = 100
	r, rng := Rule{Family: 20}, rand.New(rand.NewPCG(8, 8))
	looks := r.withDefaults().looks()
	last := looks[len(looks)-1]
	// The slowdown is one that the last look finds about half the time.
	for ratio, mostRounds := range map[float64]int{1: 45 * trials, 1.1: 60 * trials} {
		spent, lost := 0, 0
		for range trials {
			pairs := noisyPairs(rng, DefaultMaxRounds, ratio, 0.14)
			f, rounds := stopsAt(r, pairs)
			spent += rounds
			if f.Change == Inconclusive && r.withDefaults().weigh(newSwapTest(logTimes(pairs)), last, last).Change != Inconclusive {
				lost++
			}
		}
		require.Less(t, spent, mostRounds, "ratio %v", ratio)
		require.LessOrEqual(t, lost, 1, "ratio %v", ratio)
	}
}

func TestInTurnsTheMachinesSpeedDoesNotMatter(t *testing.T) {
	rng := rand.New(rand.NewPCG(9, 9))
	for _, ratio := range []float64{1, 1.05} {
		steady, moving := make([]Pair, DefaultMaxRounds), make([]Pair, DefaultMaxRounds)
		for i := range steady {
			steady[i] = Pair{1, ratio * math.Exp(0.02*rng.NormFloat64())}
			speed := math.Ldexp(1, rng.IntN(4))
			moving[i] = Pair{speed, speed * steady[i].Head}
		}
		want, rounds := stopsAt(Rule{InTurns: true}, steady)
		require.Equal(t, map[float64]Change{1: Same, 1.05: Slower}[ratio], want.Change)
		got, gotRounds := stopsAt(Rule{InTurns: true}, moving)
		require.Equal(t, want, got)
		require.Equal(t, rounds, gotRounds)
	}
}
