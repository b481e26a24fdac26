package search

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
)

// meanScore is the true share of the optimum that the winners of a few searches have.
func meanScore(optimum float64, cost func(Config) float64, search func(seed uint64) []Trial) (mean float64) {
	const seeds = 5
	for seed := range uint64(seeds) {
		trials := search(seed)
		mean += optimum / cost(trials[Best(trials)].Config) / seeds
	}
	return mean
}

func TestQuality(t *testing.T) {
	testenv.Slow(t)
	// The space has two hills. The broad one reaches 0.912, and the optimum is four changes away, on the edge of failure.
	const nearHill = 0.9
	space, cost := tilingSpace(t), tiling(2048)
	all := everyTrial(space, cost)
	optimum := all[Best(all)].Cost
	score := func(budget int, measure func(Config) float64, priors ...[]Trial) float64 {
		return meanScore(optimum, cost, func(seed uint64) []Trial { return run(t, space, Options{Seed: seed, Priors: priors}, budget, measure) })
	}
	related := run(t, space, Options{Seed: 9}, 60, tiling(4096))
	opposite := run(t, space, Options{Seed: 9}, 60, func(c Config) float64 { return 1 / max(cost(c), 1) })

	t.Run("cold, beside random search", func(t *testing.T) {
		require.Greater(t, score(50, cost), nearHill)
		require.Less(t, meanScore(optimum, cost, func(seed uint64) (trials []Trial) {
			for _, i := range rand.New(rand.NewPCG(seed, 0)).Perm(len(all))[:50] {
				trials = append(trials, all[i])
			}
			return trials
		}), 0.85)
	})
	t.Run("the far hill", func(t *testing.T) {
		require.Greater(t, score(140, cost), 0.98)
	})
	t.Run("noisy", func(t *testing.T) {
		random := rand.New(rand.NewPCG(1, 1))
		require.Greater(t, score(50, func(c Config) float64 { return cost(c) * math.Exp(0.04*random.NormFloat64()) }), nearHill)
	})
	t.Run("warm", func(t *testing.T) {
		require.Greater(t, score(12, cost, related), score(12, cost)+0.05)
		// The other task stopped on a lesser hill, which must not hold this one.
		require.Greater(t, score(50, cost, related), nearHill)
	})
	t.Run("a prior that misleads", func(t *testing.T) {
		require.Greater(t, score(60, cost, opposite), nearHill)
	})
	t.Run("one good prior among bad ones", func(t *testing.T) {
		require.Greater(t, score(20, cost, opposite, opposite, nil, opposite, opposite, opposite, related), nearHill)
	})
	t.Run("a prior from another space", func(t *testing.T) {
		var older []Trial
		for _, trial := range related {
			config := maps.Clone(trial.Config)
			delete(config, "idle")
			config["retired"], config["depth"] = "yes", fmt.Sprint(number(config, "depth")+1)
			older = append(older, Trial{Config: config, Cost: 1000 * trial.Cost})
		}
		require.Greater(t, score(15, cost, older), nearHill)
	})
	t.Run("four machines", func(t *testing.T) {
		recording, err := NewRecording(all)
		require.NoError(t, err)
		require.Greater(t, meanScore(optimum, cost, func(seed uint64) []Trial {
			tried := recording.Replay(Options{Seed: seed}, 60, 4)
			require.Len(t, slices.Compact(slices.Sorted(slices.Values(tried))), 60)
			return recording.Rows(tried)
		}), nearHill)
	})
}
