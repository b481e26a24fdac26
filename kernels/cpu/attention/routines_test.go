package attention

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
	"github.com/kernelfarm/kernelfarm/kernels/cpu/lookahead"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// buffers gives random memory that lies against an unreadable page. The same seed gives the same contents.
type buffers struct {
	t         *rapid.T
	seed      int64
	placement tensor.Placement
	all       []*tensor.Tensor
}

func (b *buffers) tensor(dtype tensor.DType, deviation float64, n int) *tensor.Tensor {
	set := new(tensor.Set)
	x := set.Input("buffer", dtype, deviation, n)
	require.NoError(b.t, set.Allocate(b.seed+int64(len(b.all)), b.placement))
	b.t.Cleanup(func() {
		require.NoError(b.t, set.CheckWrites())
		require.NoError(b.t, set.Free())
	})
	b.all = append(b.all, x)
	return x
}

func (b *buffers) floats(n int) *float32 { return &b.tensor(tensor.F32, 1, n).F32()[0] }
func (b *buffers) logits(n int) *float32 { return &b.tensor(tensor.F32, 10, n).F32()[0] }
func (b *buffers) halves(n int) *uint16  { return &b.tensor(tensor.F16, 1, n).F16()[0] }

func (b *buffers) bfloats(n int) *uint16 {
	return &tensor.As[uint16](b.tensor(tensor.BF16, 1, n).Bytes())[0]
}

func extent(rows, stride, n int) int { return (rows-1)*stride + n }

// arguments is the sizes of one call. Each routine uses those that it has.
type arguments struct{ width, rows, depth, n, gap, add int }

func (a arguments) pieces() (stride, jump, size int) {
	if a.add == 0 {
		return a.n + a.gap, a.width, extent(a.rows, a.n+a.gap, a.n)
	}
	return a.width, a.rows * a.width, a.rows * round.Up(a.n, a.width)
}

var routineCalls = map[string]struct {
	tolerance float64
	call      func(r *routines, b *buffers, a arguments)
}{
	"product": {1e-5, func(r *routines, b *buffers, a arguments) {
		stride := a.depth + a.gap
		r.product(b.floats(a.rows*a.width), b.floats(extent(a.rows, stride, a.depth)), stride, b.floats(a.depth*a.width), a.rows, a.depth, a.add, &new(lookahead.List).Cursor)
	}},
	"productTransposed": {1e-5, func(r *routines, b *buffers, a arguments) {
		stride := a.rows + a.gap
		r.productTransposed(b.floats(a.rows*a.width), b.floats(extent(a.depth, stride, a.rows)), stride, b.floats(a.depth*a.width), a.rows, a.depth, a.add, &new(lookahead.List).Cursor)
	}},
	"productOfPanels": {2e-5, func(r *routines, b *buffers, a arguments) {
		stride, k := (a.rows+a.gap)*a.width, round.Up(a.depth, a.width)
		r.productOfPanels(b.floats(a.rows*a.width), b.floats(extent(k/a.width, stride, a.rows*a.width)), stride, b.floats(k*a.width), a.rows, k, a.add, &new(lookahead.List).Cursor)
	}},
	"mask": {0, func(r *routines, b *buffers, a arguments) {
		r.mask(b.floats(a.rows*a.width), a.rows, &run(b.floats(a.rows-1+a.width), a.rows-1, 1)[0])
	}},
	"softmaxStep": {2e-6, func(r *routines, b *buffers, a arguments) {
		r.softmaxStep(b.logits(a.rows*a.width), a.rows, b.floats(2*a.width), b.floats(a.depth*a.width), a.add*a.depth)
	}},
	"softmaxEnd": {5e-7, func(r *routines, b *buffers, a arguments) {
		state := b.floats(2 * a.width)
		for lane, x := range run(state, a.width, a.width) {
			run(state, a.width, a.width)[lane] = 1 + x*x*float32(a.depth*a.depth)
		}
		r.softmaxEnd(state)
	}},
	"softmaxGradient": {5e-7, func(r *routines, b *buffers, a arguments) {
		r.softmaxGradient(b.logits(a.rows*a.width), b.floats(a.rows*a.width), a.rows, b.floats(2*a.width))
	}},
	"copyRows": {0, func(r *routines, b *buffers, a arguments) {
		stride, jump, size := a.pieces()
		r.copyRows(b.floats(size), stride, jump, b.floats(a.rows*a.n), a.n, a.width, a.rows, a.n)
	}},
	"widenF16": {0, func(r *routines, b *buffers, a arguments) {
		stride, jump, size := a.pieces()
		r.widenF16(b.floats(size), stride, jump, b.halves(a.rows*a.n), a.n, a.width, a.rows, a.n)
	}},
	"narrowF16": {0, func(r *routines, b *buffers, a arguments) {
		stride, jump, size := a.pieces()
		r.narrowF16(b.halves(a.rows*a.n), a.n, a.width, b.floats(size), stride, jump, a.rows, a.n)
	}},
	"widenBF16": {0, func(r *routines, b *buffers, a arguments) {
		stride, jump, size := a.pieces()
		r.widenBF16(b.floats(size), stride, jump, b.bfloats(a.rows*a.n), a.n, a.width, a.rows, a.n)
	}},
	"narrowBF16": {0, func(r *routines, b *buffers, a arguments) {
		stride, jump, size := a.pieces()
		r.narrowBF16(b.bfloats(a.rows*a.n), a.n, a.width, b.floats(size), stride, jump, a.rows, a.n)
	}},
	"add": {0, func(r *routines, b *buffers, a arguments) { r.add(b.floats(a.n), b.floats(a.n), a.n) }},
	"softmaxAcross": {2e-6, func(r *routines, b *buffers, a arguments) {
		stride := (1 + a.gap) * a.width
		r.softmaxAcross(b.logits(extent(a.rows, stride, a.width)), stride, a.rows, b.logits(2*a.width), b.floats(extent(a.depth, stride, a.width)), a.depth)
	}},
	"toPanel": {0, func(r *routines, b *buffers, a arguments) {
		r.toPanel(b.floats(a.n*a.width), b.floats(extent(a.width, a.n+a.gap, a.n)), a.n+a.gap, a.n, 0.3)
	}},
	"fromPanel": {0, func(r *routines, b *buffers, a arguments) {
		r.fromPanel(b.floats(extent(a.width, a.n+a.gap, a.n)), a.n+a.gap, b.floats(a.n*a.width), a.n, b.floats(a.width))
	}},
	"rowDots": {2e-5, func(r *routines, b *buffers, a arguments) {
		stride := a.n + a.gap
		r.rowDots(b.floats(extent(a.rows, 1+a.gap, 1)), 1+a.gap, b.floats(extent(a.rows, stride, a.n)), stride, b.floats(a.rows*a.n), a.n, a.rows, a.n)
	}},
}

func assemblyPaths() []isa.Path {
	return slices.DeleteFunc(isa.Available(), func(p isa.Path) bool { return p == isa.Portable })
}

func TestRoutinesMatchTheirPortableTwins(t *testing.T) {
	for _, path := range assemblyPaths() {
		for name, routine := range routineCalls {
			t.Run(string(path)+"/"+name, func(t *testing.T) {
				seeded.Check(t, func(t *rapid.T) { compareWithTwin(t, paths[path], routine.call, routine.tolerance) })
			})
		}
	}
}

func compareWithTwin(t *rapid.T, r *routines, call func(*routines, *buffers, arguments), tolerance float64) {
	between := func(least, most int, name string) int { return rapid.IntRange(least, most).Draw(t, name) }
	a := arguments{r.width, between(1, 40, "rows"), between(1, 40, "depth"), r.lanes * between(1, 80/r.lanes, "vectors"), between(0, 3, "gap"), between(0, 1, "add")}
	got := buffers{t: t, seed: int64(between(1, 1<<30, "seed")), placement: cputest.Placement(t)}
	want := got
	call(r, &got, a)
	call(portable(r.width).routines(), &want, a)
	for i := range want.all {
		x, y := make([]float64, want.all[i].Len()), make([]float64, want.all[i].Len())
		got.all[i].Read(x, 0)
		want.all[i].Read(y, 0)
		for j := range x {
			if !(math.Abs(x[j]-y[j]) <= tolerance*max(1, math.Abs(y[j]))) {
				t.Fatalf("buffer %d, element %d is %g, not %g", i, j, x[j], y[j])
			}
		}
	}
}

func TestExp2IsAccurateAndGivesMaskedKeysNoWeightAtAll(t *testing.T) {
	for _, path := range assemblyPaths() {
		r := paths[path]
		logits := make([]float32, 2000*r.width)
		for i := range logits {
			logits[i] = -125 * float32(i) / float32(len(logits))
		}
		hidden := logits[len(logits)-3:]
		copy(hidden, []float32{-127, -1e30, float32(math.Inf(-1))})
		weights, state := slices.Clone(logits), make([]float32, 2*r.width)
		r.softmaxStep(&weights[0], len(weights)/r.width, &state[0], &state[0], 0)

		require.Equal(t, float32(1), weights[0], path)
		require.Equal(t, []float32{0, 0, 0}, weights[len(weights)-len(hidden):], path)
		for i, logit := range logits[:len(logits)-len(hidden)] {
			if ratio := float64(weights[i]) / math.Exp2(float64(logit)); !(math.Abs(ratio-1) < 2.5e-7) {
				t.Fatalf("%s: 2^%g is off by a factor of %.9f", path, logit, ratio)
			}
		}
	}
}

func TestProductsWorkThroughALookaheadAndStopAtItsEnd(t *testing.T) {
	for _, path := range assemblyPaths() {
		w := newWorker(paths[path], 64, &arena{allocates: true})
		w.expect(stored{data: make([]byte, 4), stride: 128, count: 5 * lookahead.MostSpans})
		c, a, b := make([]float32, 8*w.width), matrix{make([]float32, 8*8), 8}, make([]float32, 8*w.width)
		for range 2 * lookahead.MostSpans {
			w.multiply(c, a, b, 8, 8)
		}
		require.EqualValues(t, 8*lookahead.MostSpans, w.ahead.Cursor, path)
	}
}
