package search

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

func number(config Config, name string) float64 {
	value, _ := strconv.ParseFloat(config[name], 64)
	return value
}

// bowl costs 1 where every value is 3.
func bowl(config Config) float64 {
	cost := 1.0
	for _, name := range slices.Sorted(maps.Keys(config)) {
		cost += math.Pow(math.Log((number(config, name)+1)/4), 2)
	}
	return cost
}

func tilingSpace(t testing.TB) *Space {
	sides := []string{"16", "32", "48", "64", "96", "128", "192", "256"}
	return mustSpace(t, []Parameter{
		{"rows", sides}, {"columns", sides}, {"depth", []string{"64", "8", "32", "16"}}, {"warps", []string{"1", "2", "4", "8", "16"}},
		{"layout", []string{"plain", "padded", "swizzled"}}, {"prefetch", []string{"false", "true"}}, {"idle", []string{"0", "1", "2", "3"}},
	}, Where{})
}

// tiling is an imagined matrix product that likes so many elements a warp. It fails, at no cost, past a limit of memory.
func tiling(perWarp float64) func(Config) float64 {
	return func(c Config) float64 {
		rows, columns, depth := number(c, "rows"), number(c, "columns"), number(c, "depth")
		if (rows+columns)*depth > 8192 {
			return 0
		}
		cost := (1 + 40/rows + 40/columns) * (1 + 4/depth) * (1 + 0.1*math.Pow(math.Log2(rows*columns/number(c, "warps")/perWarp), 2))
		cost *= 1 + 0.2*oneIf(isIrregular(rows)) + 0.2*oneIf(isIrregular(columns))
		cost *= map[string]float64{"plain": 1.3, "padded": 1, "swizzled": 1.1}[c["layout"]]
		return cost * (1 - 0.1*oneIf(c["prefetch"] == "true" && depth >= 32))
	}
}

// run searches, and requires that every try is allowed and new.
func run(t testing.TB, space *Space, options Options, budget int, cost func(Config) float64) (trials []Trial) {
	search, seen := New(space, options), map[string]bool{}
	for len(trials) < budget {
		config, ok := search.Next(trials, nil)
		if !ok {
			break
		}
		require.True(t, space.Contains(config) || maps.Equal(config, options.First), config)
		require.False(t, seen[fmt.Sprint(config)], config)
		seen[fmt.Sprint(config)] = true
		c := cost(config)
		trials = append(trials, Trial{Config: config, Cost: c, Failed: c == 0})
	}
	return trials
}

func everyTrial(space *Space, cost func(Config) float64) (trials []Trial) {
	for p := range space.all {
		trials = append(trials, Trial{Config: space.config(p), Cost: cost(space.config(p))})
	}
	return trials
}

func TestABillionPointsAreSearched(t *testing.T) {
	space := mustSpace(t, grid(9, 10), Where{Holds: func(c []int) bool { return c[0]*c[1] < 50 }})
	trials := run(t, space, Options{}, 100, bowl)
	require.Less(t, trials[Best(trials)].Cost, 1.15)
}

func TestFailuresTeachAndNeverWin(t *testing.T) {
	// Two thirds of the space fail.
	trials := run(t, mustSpace(t, grid(4, 12), Where{}), Options{}, 50, func(c Config) float64 { return bowl(c) * oneIf(number(c, "p2") <= 4) })
	failures := slices.DeleteFunc(slices.Clone(trials[10:]), Trial.succeeded)
	require.Less(t, len(failures), 8)

	broken := []Trial{{Cost: 1, Failed: true}, {Cost: math.NaN()}, {Cost: -1}, {}, {Cost: math.Inf(1)}}
	require.Equal(t, -1, Best(broken))
	require.Equal(t, 6, Best(append(broken, Trial{Cost: 3}, Trial{Cost: 2})))
}

func TestTheFirstTryCanBeGiven(t *testing.T) {
	space := mustSpace(t, grid(2, 3), Where{})
	for first, tries := range map[string]int{"2": 9, "64": 10} {
		options := Options{First: Config{"p0": first, "p1": "3"}}
		trials := run(t, space, options, 20, bowl)
		require.Equal(t, options.First, trials[0].Config)
		require.Len(t, trials, tries)
		second, _ := New(space, options).Next(nil, []Config{options.First})
		require.NotEqual(t, options.First, second)
	}
}

func TestARebuiltSearchChoosesTheSame(t *testing.T) {
	space := tilingSpace(t)
	for _, priors := range [][][]Trial{nil, {run(t, space, Options{}, 20, tiling(512))}} {
		options := Options{Seed: 3, Priors: priors}
		trials := run(t, space, options, 45, tiling(2048))
		// This one has seen other trials, and must not remember them.
		used := New(space, options)
		for _, n := range []int{44, 2, 7, 30, 31} {
			used.Next(run(t, space, Options{Seed: 4}, 8, bowl), nil)
			for _, search := range []*Search{used, New(tilingSpace(t), options)} {
				config, _ := search.Next(trials[:n], nil)
				require.Equal(t, trials[n].Config, config, n)
			}
		}
		options.Seed++
		require.NotEqual(t, trials, run(t, space, options, 45, tiling(2048)))
	}
}

func manyTrials(space *Space, n int) (trials []Trial) {
	all := everyTrial(space, tiling(2048))
	for _, i := range rand.New(rand.NewPCG(1, 1)).Perm(len(all))[:n] {
		trials = append(trials, all[i])
	}
	return trials
}

func TestThousandsOfTrialsStillGuideIt(t *testing.T) {
	space := tilingSpace(t)
	trials := manyTrials(space, 3000)
	search, before := New(space, Options{}), trials[Best(trials)].Cost
	for range 5 {
		config, _ := search.Next(trials, nil)
		trials = append(trials, Trial{Config: config, Cost: tiling(2048)(config)})
	}
	latest := trials[3000:]
	require.Less(t, latest[Best(latest)].Cost, 1.1*before)
}

func TestImportanceRanksWhatMatters(t *testing.T) {
	cost := func(c Config) float64 { return (1 + number(c, "p2")) * (10 + number(c, "p0")) * oneIf(c["p2"] != "6") }
	trials := run(t, mustSpace(t, grid(4, 6), Where{}), Options{}, 40, cost)
	effects := Importance(trials)
	require.Equal(t, []string{"p2", "p0"}, []string{effects[0].Name, effects[1].Name})
	require.Less(t, effects[2].Share, 0.02)
	require.InDelta(t, 1, effects[0].Share+effects[1].Share+effects[2].Share+effects[3].Share, 1e-9)

	require.Equal(t, []Effect{{"a", 1, []ValueEffect{{"8", 2, 0, 2}, {"16", 1, 1, 0}}}},
		Importance([]Trial{{Config: Config{"a": "16"}, Failed: true}, {Config: Config{"a": "8"}, Cost: 3}, {Config: Config{"a": "8"}, Cost: 2}}))
	require.Empty(t, Importance(nil))
	require.Zero(t, Importance(trials[:1])[0].Share)
}

// BenchmarkChoice times the dearest kind of choice, which fits the model anew.
func BenchmarkChoice(b *testing.B) {
	space := tilingSpace(b)
	for _, n := range []int{25, 100, 3000} {
		trials := manyTrials(space, n)
		b.Run(fmt.Sprint(n, "-trials"), func(b *testing.B) {
			for b.Loop() {
				New(space, Options{}).Next(trials, nil)
			}
		})
	}
}
