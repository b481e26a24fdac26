package steps_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/analysis/steps"
)

func flat(count int, value float64) []float64 { return slices.Repeat([]float64{value}, count) }

func noisy(seed uint64, sigma float64, stretches ...[]float64) []float64 {
	random, values := rand.New(rand.NewPCG(seed, 0)), slices.Concat(stretches...)
	for i := range values {
		values[i] *= 1 + sigma*random.NormFloat64()
	}
	return values
}

func indexes(values []float64) (found []int) {
	for _, step := range steps.Find(values) {
		found = append(found, step.Index)
	}
	return found
}

func TestPlainSeries(t *testing.T) {
	for name, c := range map[string]struct {
		values []float64
		want   []int
	}{
		"empty":                        {nil, nil},
		"one point":                    {flat(1, 3), nil},
		"too short":                    {slices.Concat(flat(4, 1), flat(5, 2)), nil},
		"just long enough":             {slices.Concat(flat(5, 1), flat(5, 2)), []int{5}},
		"constant":                     {flat(100, 7), nil},
		"only zeros":                   {flat(100, 0), nil},
		"only gaps":                    {flat(100, math.NaN()), nil},
		"gaps keep their indexes":      {slices.Concat(flat(20, 1), flat(3, math.NaN()), flat(1, math.Inf(1)), flat(20, 2)), []int{24}},
		"from zero":                    {slices.Concat(flat(20, 0), flat(20, 5)), []int{20}},
		"a stray zero":                 {slices.Concat(flat(10, 5), flat(1, 0), flat(19, 5), flat(30, 5.5)), []int{30}},
		"negative":                     {slices.Concat(flat(20, -10), flat(20, -12)), []int{20}},
		"across zero":                  {slices.Concat(flat(20, -1), flat(20, 1)), []int{20}},
		"huge":                         {slices.Concat(flat(20, -math.MaxFloat64), flat(20, math.MaxFloat64)), []int{20}},
		"tiny":                         {slices.Concat(flat(20, 5e-324), flat(20, 1e-323)), []int{20}},
		"tiny, zero and huge":          {slices.Concat(flat(20, 5e-324), flat(20, 0), flat(20, 1e308)), []int{20, 40}},
		"below the least change":       {slices.Concat(flat(50, 100), flat(50, 101.9)), nil},
		"above the least change":       {slices.Concat(flat(50, 100), flat(50, 102.1)), []int{50}},
		"too new to tell from a spike": {slices.Concat(flat(20, 1), flat(4, 2)), nil},
		"a regression and its fix":     {slices.Concat(flat(50, 1), flat(15, 2), flat(50, 1)), []int{50, 65}},
		"a spike before a step":        {slices.Concat(flat(50, 1), flat(4, 1.5), flat(50, 0.7)), []int{54}},
	} {
		require.Equal(t, c.want, indexes(c.values), name)
	}
}

func TestAStepHasItsLevelsAndRange(t *testing.T) {
	values := noisy(1, 0.01, flat(80, 10), flat(80, 12))
	given := slices.Clone(values)
	found := steps.Find(values)
	require.Equal(t, given, values)
	require.Len(t, found, 1)
	require.Equal(t, [3]int{80, 80, 80}, [3]int{found[0].Earliest, found[0].Index, found[0].Latest})
	require.InEpsilon(t, 10, found[0].Before, 0.005)
	require.InEpsilon(t, 12, found[0].After, 0.005)
}

func TestTheRangeOfAFaintStepHoldsIt(t *testing.T) {
	var found, held int
	for seed := range uint64(200) {
		if faint := steps.Find(noisy(seed, 0.03, flat(100, 10), flat(100, 10.4))); len(faint) == 1 {
			found++
			if faint[0].Earliest <= 100 && 100 <= faint[0].Latest {
				held++
			}
		}
	}
	require.Greater(t, found, 180)
	require.GreaterOrEqual(t, float64(held)/float64(found), 0.95)
}

func TestASpikeIsNoStep(t *testing.T) {
	for length := 1; length <= steps.LongestSpike; length++ {
		for _, height := range []float64{0.5, 1.1, 1000} {
			for _, sigma := range []float64{0, 0.01} {
				require.Empty(t, indexes(noisy(uint64(length), sigma, flat(60, 1), flat(length, height), flat(30, 1))), "%d points at %v", length, height)
			}
		}
	}
}

func TestHoppingBetweenTwoModesIsNoStep(t *testing.T) {
	for seed := range uint64(30) {
		random, values := rand.New(rand.NewPCG(seed, 1)), noisy(seed, 0.002, flat(200, 1))
		for i := range values {
			values[i] *= 1 + float64(random.IntN(2))/2
		}
		require.Empty(t, indexes(values), seed)
	}
}

func TestALongSeriesHasEachStepOnce(t *testing.T) {
	var stretches [][]float64
	var want []int
	// The lengths put steps at every distance from the ends of the windows.
	for length, total := 380, 0; length < 720; length += 10 {
		stretches, total = append(stretches, flat(length, 1+float64(len(want)%2)/2)), total+length
		want = append(want, total)
	}
	require.Equal(t, want[:len(want)-1], indexes(noisy(2, 0.005, stretches...)))
}

func TestAnyValuesGiveOrderedSteps(t *testing.T) {
	odd := []float64{0, 1, -1, 1.1, 5e-324, 1e300, -math.MaxFloat64, math.NaN()}
	var total int
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 2))
		var values []float64
		for range random.IntN(30) {
			values = append(values, flat(1+random.IntN(16), odd[random.IntN(len(odd))])...)
		}
		last := 0
		for _, step := range steps.Find(values) {
			require.True(t, last < step.Earliest && step.Earliest <= step.Index && step.Index <= step.Latest && step.Latest < len(values), seed)
			require.NotEqual(t, step.Before, step.After)
			last, total = step.Index, total+1
		}
	}
	require.Positive(t, total)
}
