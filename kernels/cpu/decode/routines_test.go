package decode

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kernelfarm/kernelfarm/internal/testenv/seeded"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/cputest"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/isa"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// withAssembly checks a property of each set of assembly routines that this CPU can run.
func withAssembly(t *testing.T, property func(t *rapid.T, r *routines)) {
	for _, path := range isa.Available() {
		for _, r := range paths[path] {
			if r != portable && r.path == path {
				t.Run(strings.TrimSpace(string(path)+" "+r.dot), func(t *testing.T) { seeded.Check(t, func(t *rapid.T) { property(t, r) }) })
			}
		}
	}
}

func TestProductsMatchTheirTwins(t *testing.T) {
	withAssembly(t, func(t *rapid.T, r *routines) {
		dtype := rapid.SampledFrom([]tensor.DType{tensor.Q40, tensor.Q4K}).Draw(t, "dtype")
		count, inputs := rapid.IntRange(1, 5).Draw(t, "count"), dtype.BlockLen()*rapid.IntRange(1, 26).Draw(t, "blocks")
		// The smaller deviation gives subnormal scales.
		deviation := rapid.SampledFrom([]float64{1, 2e-4}).Draw(t, "deviation")
		var set tensor.Set
		weights, quantized := set.Input("weights", dtype, deviation, 2, count, inputs), set.Input("x", tensor.Q80, 1, inputs)
		y := set.Output("y", tensor.F32, 2, count)
		cputest.Allocate(t, &set)
		typical := deviation * math.Sqrt(float64(inputs))
		blocks := tensor.As[tensor.BlockQ80](quantized.Bytes())
		if extreme := rapid.SampledFrom([]int8{0, 127, -127}).Draw(t, "extreme"); extreme != 0 {
			saturate(weights, blocks, extreme)
		}
		x := newActivations(inputs)
		x.arrange(0, blocks)

		want, half := make([]float32, y.Len()), weights.Size()/2
		for r, y := range map[*routines][]float32{portable: want, r: y.F32()} {
			r.multiplyStreams(stream{y[:count], weights.Bytes()[:half]}, stream{y[count:], weights.Bytes()[half:]}, dtype, inputs, x, UsualSizes.Prefetch)
		}
		require.NoError(t, set.CheckWrites())
		// Sums of equal signs are larger before they cancel.
		cputest.RequireClose(t, want, y.F32(), 10*typical)
	})
}

// saturate gives the largest integer sums, which would overflow a 16-bit lane first.
func saturate(weights *tensor.Tensor, x []tensor.BlockQ80, quant int8) {
	for i := range x {
		copy(x[i].Quants[:], slices.Repeat([]int8{quant}, groupLen))
	}
	scaleBytes := map[tensor.DType]int{tensor.Q40: 2, tensor.Q4K: 4}[weights.DType]
	for block := range slices.Chunk(weights.Bytes(), weights.DType.Bytes(weights.DType.BlockLen())) {
		copy(block[scaleBytes:], slices.Repeat([]byte{0xff}, len(block)))
	}
}

func TestQuantizeMatchesItsTwin(t *testing.T) {
	withAssembly(t, func(t *rapid.T, r *routines) {
		n := groupLen * rapid.IntRange(1, 9).Draw(t, "blocks")
		var set tensor.Set
		x := set.Input("x", tensor.F32, rapid.SampledFrom([]float64{0, 1e-4, 1, 1e4}).Draw(t, "deviation"), n)
		quantized := set.Output("quantized", tensor.Q80, n)
		cputest.Allocate(t, &set)

		want := portable.quantizeInto(make([]tensor.BlockQ80, n/groupLen), x.F32())
		got := r.quantizeInto(tensor.As[tensor.BlockQ80](quantized.Bytes()), x.F32())
		require.NoError(t, set.CheckWrites())
		for i := range want {
			values := x.F32()[i*groupLen:][:groupLen]
			inverse := 1 / (max(slices.Max(values), -slices.Min(values)) / math.MaxInt8)
			for j, value := range values {
				// A tie may round to even or away from zero, in ggml too.
				if _, fraction := math.Modf(float64(value * inverse)); math.Abs(fraction) == 0.5 {
					require.InDelta(t, value*inverse, got[i].Quants[j], 0.5)
					want[i].Quants[j] = got[i].Quants[j]
				}
			}
		}
		require.Equal(t, want, got)
	})
}

func TestElementwiseRoutinesMatchTheirTwins(t *testing.T) {
	withAssembly(t, func(t *rapid.T, r *routines) {
		n := vectorLen * rapid.IntRange(1, 20).Draw(t, "vectors")
		// The larger deviation takes exp far beyond the range of an f32.
		deviation := rapid.SampledFrom([]float64{1, 300}).Draw(t, "deviation")
		var set tensor.Set
		x, a, b := set.Input("x", tensor.F32, deviation, n), set.Input("a", tensor.F32, 1, n), set.Input("b", tensor.F32, 1, n)
		cputest.Allocate(t, &set)
		input := slices.Clone(x.F32())
		for _, apply := range []func(r *routines, x *float32){
			func(r *routines, x *float32) { r.add(x, &a.F32()[0], &b.F32()[0], n) },
			func(r *routines, x *float32) { r.scaleByWeights(x, &a.F32()[0], &b.F32()[0], n, 0.7) },
			func(r *routines, x *float32) { r.geglu(x, &a.F32()[0], n) },
			func(r *routines, x *float32) { r.exponentiate(x, n, 0.25, -0.25*slices.Max(input)) },
		} {
			want := slices.Clone(input)
			copy(x.F32(), input)
			apply(portable, &want[0])
			apply(r, &x.F32()[0])
			require.NoError(t, set.CheckWrites())
			cputest.RequireClose(t, want, x.F32(), 0.05)
		}
	})
}

func TestAttentionRoutinesMatchTheirTwins(t *testing.T) {
	withAssembly(t, func(t *rapid.T, r *routines) {
		heads, rows := rapid.IntRange(1, 4).Draw(t, "heads"), rapid.IntRange(1, chunkLen).Draw(t, "rows")
		n := vectorLen * rapid.IntRange(1, 40).Draw(t, "vectors")
		apart := n + rapid.IntRange(0, 9).Draw(t, "gap")
		var set tensor.Set
		queries, cache := set.Input("queries", tensor.F32, 1/math.Sqrt(float64(n)), heads, n), set.Input("cache", tensor.F32, 1, rows, n)
		scores, sums := set.Input("scores", tensor.F32, 1, (heads-1)*chunkLen+rows), set.Input("sums", tensor.F32, 1, (heads-1)*apart+n)
		cputest.Allocate(t, &set)

		wantScores, wantSums := slices.Clone(scores.F32()), slices.Clone(sums.F32())
		portable.dotRows(&wantScores[0], &queries.F32()[0], &cache.F32()[0], heads, rows, n)
		r.dotRows(&scores.F32()[0], &queries.F32()[0], &cache.F32()[0], heads, rows, n)
		cputest.RequireClose(t, wantScores, scores.F32(), 1)
		portable.addRows(&wantSums[0], &scores.F32()[0], &cache.F32()[0], heads, rows, n, apart)
		r.addRows(&sums.F32()[0], &scores.F32()[0], &cache.F32()[0], heads, rows, n, apart)
		cputest.RequireClose(t, wantSums, sums.F32(), math.Sqrt(float64(rows)))
		require.NoError(t, set.CheckWrites())
	})
}
