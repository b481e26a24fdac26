package linear

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kernelfarm/kernelfarm/internal/round"
	"github.com/kernelfarm/kernelfarm/internal/testenv/seeded"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/cputest"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/isa"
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

func TestDotRowsMatchesItsTwin(t *testing.T) {
	againstPortable(t, func(t *rapid.T, r *routines) {
		m, count := rapid.IntRange(1, panelRows).Draw(t, "m"), rapid.IntRange(1, 5).Draw(t, "count")
		shape := op.MatMulShape{M: m, N: count * r.streams[m-1], K: rapid.IntRange(lineLen, 200).Draw(t, "k")}
		var set tensor.Set
		problem := shape.Declare(&set, tensor.F32).(*op.MatMul)
		lines := set.Output("lines", tensor.F32, m, round.Up(shape.K, lineLen))
		cputest.Allocate(t, &set)
		p := task{Product: ProductOf(problem), lines: tensor.As[line](lines.Bytes())}
		p.packLines()

		want := make([]float32, len(p.C))
		portable.dotRows[m-1](&want[0], &p.lines[0][0], &p.B[0], p.N, p.K, p.N, 0)
		r.dotRows[m-1](&p.C[0], &p.lines[0][0], &p.B[0], p.N, p.K, count, count)
		require.NoError(t, set.CheckWrites())
		cputest.RequireClose(t, want, p.C, 1)
	})
}

func TestPackTileMatchesItsTwin(t *testing.T) {
	againstPortable(t, func(t *rapid.T, r *routines) {
		depth := rapid.IntRange(1, blockDepth).Draw(t, "depth")
		k, padded := depth+rapid.IntRange(0, 9).Draw(t, "gap"), round.Up(depth, r.lanes)
		var set tensor.Set
		b, packed := set.Input("b", tensor.F32, 1, (r.tileWidth-1)*k+padded), set.Output("packed", tensor.F32, padded, r.tileWidth)
		cputest.Allocate(t, &set)

		want := make([]float32, depth*r.tileWidth)
		transposeRows(want, b.F32(), k, depth, r.tileWidth, r.tileWidth)
		r.packTile(&packed.F32()[0], &b.F32()[0], k, depth)
		require.NoError(t, set.CheckWrites())
		require.Equal(t, want, packed.F32()[:len(want)])
	})
}

func TestMultiplyPanelMatchesItsTwin(t *testing.T) {
	againstPortable(t, func(t *rapid.T, r *routines) {
		depth, tiles := rapid.IntRange(1, blockDepth).Draw(t, "depth"), rapid.IntRange(1, 3).Draw(t, "tiles")
		accumulate, width := rapid.IntRange(0, 1).Draw(t, "accumulate"), tiles*r.tileWidth
		n := width + rapid.IntRange(0, 9).Draw(t, "gap")
		var set tensor.Set
		a, b := set.Input("a", tensor.F32, 1, panelRows, blockDepth), set.Input("b", tensor.F32, 1/math.Sqrt(float64(depth)), width, depth)
		c := set.Input("c", tensor.F32, 1, (panelRows-1)*n+width)
		cputest.Allocate(t, &set)
		want := slices.Clone(c.F32())

		multiply := func(r *routines, c []float32) {
			packed := make([]float32, width*depth)
			for column := 0; column < width; column += r.tileWidth {
				transposeRows(packed[column*depth:], b.F32()[column*depth:], depth, depth, r.tileWidth, r.tileWidth)
			}
			r.multiplyPanel(&c[0], &a.F32()[0], &packed[0], &a.F32()[0], n, blockDepth, depth, width/r.tileWidth, accumulate)
		}
		multiply(portable, want)
		multiply(r, c.F32())
		require.NoError(t, set.CheckWrites())
		cputest.RequireClose(t, want, c.F32(), 1)
	})
}
