package abtest

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestUnpairedWithoutHistory(t *testing.T) {
	for head, want := range map[float64]Change{1: Inconclusive, 1.15: Inconclusive, 1.2: Slower, 0.5: Faster} {
		f := Rule{}.Unpaired([]float64{1}, []float64{head}, []float64{1, head})
		require.Equal(t, want, f.Change, head)
		require.InDelta(t, head, f.Ratio, 1e-9)
		require.True(t, math.IsInf(f.High, 1), "nothing bounds it")
	}
	f := Rule{}.Unpaired([]float64{1, 3}, []float64{2, 4})
	require.Equal(t, Inconclusive, f.Change, "the sides overlap")
}

func TestUnpairedErrorRates(t *testing.T) {
	const family, suites = 50, 400
	random := rand.New(rand.NewPCG(1, 2))
	rates := func(length int, noise, slowdown float64) map[Change]float64 {
		found := map[Change]float64{}
		for range family * suites {
			history := make([]float64, length)
			for i := range history {
				history[i] = math.Exp(noise * random.NormFloat64())
			}
			history[length-1] *= slowdown
			f := Rule{Family: family}.Unpaired(history[length-2:length-1], history[length-1:], history)
			found[f.Change] += 1.0 / (family * suites)
		}
		return found
	}
	for _, length := range []int{6, 12, 30} {
		require.Less(t, family*rates(length, 0.05, 1)[Slower], 2*falseAlarmBudget, "false alarms in a suite, with %d results", length)
	}
	require.Greater(t, rates(30, 0.005, 1)[Same], 0.9)
	require.Greater(t, rates(30, 0.005, 1.1)[Slower], 0.99)
}
