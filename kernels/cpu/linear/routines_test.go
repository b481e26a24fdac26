package linear

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kernelfarm/kernelfarm/internal/round"
	"github.com/kernelfarm/kernelfarm/internal/testenv/seeded"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/cputest"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/isa"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/lookahead"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

func againstPortable(t *testing.T, property func(t *rapid.T, r *routines)) {
	for _, path := range isa.Available() {
		if path != isa.Portable {
			t.Run(string(path), func(t *testing.T) { seeded.Check(t, func(t *rapid.T) { property(t, paths[path]) }) })
		}
	}
}

func drawDType(t *rapid.T) tensor.DType { return rapid.SampledFrom(tensor.Floats).Draw(t, "dtype") }

func TestDotRowsMatchesItsTwin(t *testing.T) {
	againstPortable(t, func(t *rapid.T, r *routines) {
		m, count, dtype := rapid.IntRange(1, dotRowsMost).Draw(t, "m"), rapid.IntRange(1, 5).Draw(t, "count"), drawDType(t)
		shape := op.MatMulShape{M: m, N: count * r.streams[m-1], K: rapid.IntRange(lineLen, 200).Draw(t, "k")}
		var set tensor.Set
		problem := shape.Declare(&set, dtype).(*op.MatMul)
		lines, got := set.Output("lines", tensor.F32, m, round.Up(shape.K, lineLen)), set.Output("sums", tensor.F32, m, shape.N)
		cputest.Allocate(t, &set)
		p, product := task{}, ProductOf(problem)
		p.set(r, &product)
		p.lines = tensor.As[line](lines.Bytes())
		p.packLines()

		want := make([]float32, got.Len())
		portable.of(dtype).dotRows[m-1](&want[0], &p.lines[0][0], &p.b[0], p.N, p.K, p.N, 0)
		p.dotRows[m-1](&got.F32()[0], &p.lines[0][0], &p.b[0], p.N, p.K, count, count)
		p.write(region{0, m, 0, p.N}, got.F32(), p.N)
		require.NoError(t, set.CheckWrites())
		cputest.RequireClose(t, want, got.F32(), 1)
	})
}

// transposed is rows of b, from the first on, as packTile leaves them.
func transposed(b *tensor.Tensor, first, k, depth, tileWidth int) []float32 {
	packed, row := make([]float32, depth*tileWidth), make([]float64, depth)
	for j := range tileWidth {
		b.Read(row, (first+j)*k)
		for d, x := range row {
			packed[d*tileWidth+j] = float32(x)
		}
	}
	return packed
}

func TestPackTileTransposes(t *testing.T) {
	againstPortable(t, func(t *rapid.T, r *routines) {
		depth, dtype := rapid.IntRange(1, mostDepth).Draw(t, "depth"), drawDType(t)
		k, padded := depth+rapid.IntRange(0, 9).Draw(t, "gap"), round.Up(depth, r.lanes)
		var set tensor.Set
		b, packed := set.Input("b", dtype, 1, (r.tileWidth-1)*k+padded), set.Output("packed", tensor.F32, padded, r.tileWidth)
		cputest.Allocate(t, &set)

		r.of(dtype).packTile(&packed.F32()[0], &b.Bytes()[0], k, depth)
		require.NoError(t, set.CheckWrites())
		require.Equal(t, transposed(b, 0, k, depth, r.tileWidth), packed.F32()[:depth*r.tileWidth])
	})
}

// The lower halves are those on and around a tie, where rounding can go wrong.
func TestEveryBF16IsRoundedToAsItsTwinDoes(t *testing.T) {
	var values []float32
	for upper := range uint32(1 << 16) {
		for _, lower := range []uint32{0, 0x7fff, 0x8000, 0x8001} {
			if x := math.Float32frombits(upper<<16 | lower); lower == 0 || !math.IsNaN(float64(x)) {
				values = append(values, x)
			}
		}
	}
	values = append(values, make([]float32, round.Up(len(values), lineLen)-len(values))...)
	for _, path := range isa.Available() {
		rounded, got := make([]byte, 2*len(values)), make([]float32, len(values))
		paths[path].bf16.narrow(&rounded[0], &values[0], len(values))
		paths[path].bf16.widen(&got[0], &rounded[0], len(values))
		for i, x := range values {
			if want := tensor.BF16ToFloat(tensor.FloatToBF16(x)); cmp.Compare(got[i], want) != 0 {
				t.Fatalf("%s rounds %g to %g, not %g", path, x, got[i], want)
			}
		}
	}
}

func TestMultiplyPanelMatchesItsTwin(t *testing.T) {
	againstPortable(t, func(t *rapid.T, r *routines) {
		depth, tiles := rapid.IntRange(1, mostDepth).Draw(t, "depth"), rapid.IntRange(1, 3).Draw(t, "tiles")
		accumulate, width := rapid.IntRange(0, 1).Draw(t, "accumulate"), tiles*r.tileWidth
		n := width + rapid.IntRange(0, 9).Draw(t, "gap")
		var set tensor.Set
		a, b := set.Input("a", tensor.F32, 1, tileRows, panelStride), set.Input("b", tensor.F32, 1/math.Sqrt(float64(depth)), width, depth)
		c := set.Input("c", tensor.F32, 1, (tileRows-1)*n+width)
		cputest.Allocate(t, &set)
		want := slices.Clone(c.F32())

		multiply := func(r *routines, c []float32) {
			var packed []float32
			for column := 0; column < width; column += r.tileWidth {
				packed = append(packed, transposed(b, column, depth, depth, r.tileWidth)...)
			}
			r.multiplyPanel(&c[0], &a.F32()[0], &packed[0], n, depth, width/r.tileWidth, accumulate, &new(lookahead.List).Cursor)
		}
		multiply(portable, want)
		multiply(r, c.F32())
		require.NoError(t, set.CheckWrites())
		cputest.RequireClose(t, want, c.F32(), 1)
	})
}
