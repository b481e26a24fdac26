package dispatch

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kernelfarm/kernelfarm/internal/testenv/seeded"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
)

// timesOne is a product whose result is the weights [n, 1] themselves.
func timesOne(weights Matrix) Product {
	return Product{M: 1, A: []float32{1}, C: make([]float32, weights.n), Weights: weights}
}

func TestTheCacheIsKeyedByHandleNotAddress(t *testing.T) {
	cache, memory := NewCache(newMachine(t).gpu, 100), []float32{2}
	first := timesOne(NewMatrix(memory, 1, 1))
	require.NoError(t, cache.Multiply(first))
	memory[0] = 3
	second := timesOne(NewMatrix(memory, 1, 1))
	require.NoError(t, cache.Multiply(first, second))
	require.Equal(t, []float32{2, 3}, []float32{first.C[0], second.C[0]})
	require.Equal(t, Counts{Hits: 1, Misses: 2, Submissions: 2}, cache.Counts())
}

func TestTheLeastRecentlyUsedWeightsAreEvicted(t *testing.T) {
	cache := NewCache(newMachine(t).gpu, 8)
	one := func() Product { return timesOne(NewMatrix([]float32{1}, 1, 1)) }
	a, b, c := one(), one(), one()
	for _, product := range []Product{a, b, a, c, a, b} {
		require.NoError(t, cache.Multiply(product))
	}
	require.Equal(t, Counts{Hits: 2, Misses: 4, Evictions: 2, Submissions: 6}, cache.Counts())
}

func TestAnySubmissionThatFitsIsRightAndStaysWithinTheLimit(t *testing.T) {
	gpu := newMachine(t).gpu
	seeded.Check(t, func(t *rapid.T) {
		const limit = 4 * 15
		cache, matrices := NewCache(gpu, limit), make([]Matrix, 8)
		for i := range matrices {
			values := rapid.SliceOfN(rapid.Float32Range(1, 2), 1, 5).Draw(t, "weights")
			matrices[i] = NewMatrix(values, len(values), 1)
		}
		for _, batch := range rapid.SliceOf(rapid.SliceOfN(rapid.SampledFrom(matrices), 1, 3)).Draw(t, "submissions") {
			var products []Product
			for _, matrix := range batch {
				products = append(products, timesOne(matrix))
			}
			require.NoError(t, cache.Multiply(products...))
			for _, p := range products {
				require.Equal(t, p.Weights.values, p.C)
			}
			require.LessOrEqual(t, cache.held, int64(limit))
		}
		require.NoError(t, cache.Clear())
		require.Zero(t, gpu.resident)
	})
}

func TestARefusedSubmissionLosesNoWeights(t *testing.T) {
	gpu := newMachine(t).gpu
	cache, kept := NewCache(gpu, 12), timesOne(NewMatrix([]float32{1}, 1, 1))
	require.NoError(t, cache.Multiply(kept))
	require.EqualError(t, cache.Multiply(timesOne(NewMatrix(make([]float32, 4), 4, 1))),
		"one submission needs 16 bytes of weights, and the cache holds 12")
	require.EqualError(t, cache.Multiply(kept, timesOne(NewMatrix(make([]float32, 2), 1, 2))),
		"product 1 is 1×1×2, but has 1 activations, 2 weights and 1 results")
	gpu.uploadError = errors.New("out of memory")
	require.ErrorIs(t, cache.Multiply(timesOne(NewMatrix([]float32{1}, 1, 1))), gpu.uploadError)
	require.NoError(t, cache.Multiply(kept))
}

func TestOnlyTheColdUsePaysForTheUpload(t *testing.T) {
	const call = 80e-6 + 2*2*20*50*1e-9/4
	for use, want := range map[string]struct{ seconds, hits, misses float64 }{
		"cold": {1e-3 + call, 0, 1}, "warm": {call, 1, 0}, "hot": {call, 1, 0},
	} {
		m := newMachine(t)
		result := requireOK(t, m.run(t, backend.CUDA, "dispatch-cache", backend.Tuned, fmt.Sprintf(`{"m":2,"n":20,"k":50,"use":%q}`, use)))
		require.InEpsilon(t, want.seconds, *result.Seconds, 1e-6, use)
		require.Equal(t, map[string]float64{"cache_hits": want.hits, "cache_misses": want.misses, "submissions": 1}, result.Metrics, use)
		require.Equal(t, use == "hot", m.gpu.uploads == 1, "only hot weights are uploaded just once")
	}
}

func TestBatchingALayerSavesThreeCalls(t *testing.T) {
	const work = 2 * 2 * 10 * (2*20 + 2*5) * 1e-9 / 4
	for batched, calls := range map[bool]float64{false: 4, true: 1} {
		params := fmt.Sprintf(`{"m":2,"hidden":10,"q_width":20,"kv_width":5,"batched":%t}`, batched)
		result := requireOK(t, newMachine(t).run(t, backend.CUDA, "dispatch-layer", backend.Tuned, params))
		require.InEpsilon(t, calls*80e-6+work, *result.Seconds, 1e-6)
		require.Equal(t, map[string]float64{"cache_hits": 4, "cache_misses": 0, "submissions": calls}, result.Metrics)
	}
}

func TestOnlyTheCPURoutesAndTheCacheHasOneVariant(t *testing.T) {
	m := newMachine(t)
	require.Equal(t, job.Unsupported, m.run(t, backend.CUDA, "matmul", backend.Auto, `{"m":1,"n":1,"k":1}`).Status)
	require.Equal(t, "the weight cache has no scalar variant", m.run(t, backend.CPU, "dispatch-cache", backend.Scalar, `{"m":1,"n":1,"k":1,"use":"hot"}`).Reason)
}
