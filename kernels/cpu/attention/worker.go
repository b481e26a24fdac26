package attention

import (
	"math"
	"unsafe"

	"github.com/kernelfarm/kernelfarm/internal/round"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/isa"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/lookahead"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/pool"
	"github.com/kernelfarm/kernelfarm/kernels/op"
)

// Machine is what the kernels run on.
type Machine struct {
	Path isa.Path
	Pool *pool.Pool
	Sizes
}

// Sizes is the most queries and keys in a block. Each is a multiple of every path's panel.
type Sizes struct {
	ForwardQueries, ForwardKeys   int
	BackwardQueries, BackwardKeys int
	// BackwardKeyBlocks spreads the cost of transposing the queries, where a task has only some of the keys.
	BackwardKeyBlocks int
}

// UsualSizes suit small caches. Forward, a block of queries and its output stay in the second-level cache
// while the keys pass by, and one panel's scores stay in the first. Backward, at a head size of 64,
// the copies of a block of queries, a block of keys and their scores fit in 512 KiB.
var UsualSizes = Sizes{ForwardQueries: 256, ForwardKeys: 128, BackwardQueries: 128, BackwardKeys: 128, BackwardKeyBlocks: 4}

// Plan is a kernel whose memory is known but not yet taken.
type Plan struct {
	// Scratch is the memory that Prepare allocates, in bytes.
	Scratch int64
	// Prepare does the untimed set-up, and returns a function that solves the problem once.
	Prepare func() (once func())
}

// crew makes one worker for each thread that has a task.
type crew[W any] struct {
	size  int
	equip func(*arena) W
}

func (c crew[W]) scratch() int64 {
	var counter arena
	c.equip(&counter)
	return int64(c.size) * counter.bytes
}

func (c crew[W]) hire() []W {
	workers := make([]W, c.size)
	for i := range workers {
		workers[i] = c.equip(&arena{allocates: true})
	}
	return workers
}

// worker is what every kernel's thread has: the routines, wrapped to take any
// head size, dtype and number of rows.
type worker struct {
	*routines
	// dim is the head's size, and padded that rounded up to a panel's width.
	dim, padded int
	// staging holds a panel's rows where a tensor cannot be transposed directly. Its padding stays finite.
	staging matrix
	// limits is a panel's width of −∞, then as many +∞.
	limits []float32
	ahead  lookahead.List
}

func newWorker(r *routines, dim int, a *arena) *worker {
	w := &worker{routines: r, dim: dim, padded: round.Up(dim, r.width)}
	a.bytes += int64(unsafe.Sizeof(*w))
	w.staging, w.limits = a.matrix(w.width, w.padded), a.floats(2*w.width)
	for i := range w.limits {
		w.limits[i] = float32(math.Inf(i - w.width))
	}
	return w
}

// logitFactor is what Q is multiplied by to give logits in base 2.
func logitFactor(s op.AttentionShape) float32 { return float32(s.Scale * math.Log2E) }

// expect has the products that follow prefetch some rows.
func (w *worker) expect(s stored) {
	size := elementSize(s.half)
	w.ahead.Add(unsafe.Pointer(&s.data[0]), s.count, w.dim*size, s.stride*size)
}

// multiply is product for the panels c and b.
func (w *worker) multiply(c []float32, a matrix, b []float32, m, k int) {
	w.product(&c[0], &a.values[0], a.stride, &b[0], m, k, 0, &w.ahead.Cursor)
}

// multiplyTransposed is multiply with a stored as [k, m].
func (w *worker) multiplyTransposed(c []float32, a matrix, b []float32, m, k int, add bool) {
	w.productTransposed(&c[0], &a.values[0], a.stride, &b[0], m, k, flag(add), &w.ahead.Cursor)
}

// addOverQueries adds scores[keys, queries]·rows[queries] to the sums, from row firstSum on.
// The queries start a panel, and spare lanes of the last must have scores of zero.
func (w *worker) addOverQueries(sums *panels, firstSum int, scores *panels, keys, queries span, rows *panels) {
	a, k := &scores.from(keys.start, queries.start)[0], round.Up(queries.len(), w.width)
	for column := 0; column < w.padded; column += w.width {
		w.productOfPanels(&sums.from(firstSum, column)[0], a, scores.stride(), &rows.from(queries.start, column)[0], keys.len(), k, 1, &w.ahead.Cursor)
	}
}

func flag(b bool) int {
	if b {
		return 1
	}
	return 0
}

// hideFuture sets to −∞ the scores of keys that come after their query, the first of which has the key firstQuery.
// No key may lie past the panel's last lane.
func (w *worker) hideFuture(scores []float32, keys span, firstQuery int) {
	if first := max(keys.start, firstQuery+1); first < keys.end {
		w.mask(&scores[(first-keys.start)*w.width], keys.end-first, &w.limits[w.width-(first-firstQuery)])
	}
}

// load copies stored rows into dst, as f32.
func (w *worker) load(dst matrix, src stored) { w.loadPieces(dst, w.width, src) }

// store undoes load.
func (w *worker) store(dst stored, src matrix) { w.storePieces(dst, src, w.width) }

// loadRows is load into panels, from a row on.
func (w *worker) loadRows(dst *panels, row int, src stored) {
	w.loadPieces(matrix{dst.from(row, 0), w.width}, dst.stride(), src)
}

// storeRows undoes loadRows.
func (w *worker) storeRows(dst stored, src *panels) {
	w.storePieces(dst, matrix{src.values, w.width}, src.stride())
}

func (w *worker) loadPieces(dst matrix, jump int, src stored) {
	w.eachPart(func(r *routines, column, n int) {
		to := dst.at(0, column/w.width*jump+column%w.width)
		switch {
		case src.bf16:
			r.widenBF16(to, dst.stride, jump, src.f16(column), src.stride, w.width, src.count, n)
		case src.half:
			r.widenF16(to, dst.stride, jump, src.f16(column), src.stride, w.width, src.count, n)
		default:
			r.copyRows(to, dst.stride, jump, src.f32(column), src.stride, w.width, src.count, n)
		}
	})
}

func (w *worker) storePieces(dst stored, src matrix, jump int) {
	w.eachPart(func(r *routines, column, n int) {
		from := src.at(0, column/w.width*jump+column%w.width)
		switch {
		case dst.bf16:
			r.narrowBF16(dst.f16(column), dst.stride, w.width, from, src.stride, jump, dst.count, n)
		case dst.half:
			r.narrowF16(dst.f16(column), dst.stride, w.width, from, src.stride, jump, dst.count, n)
		default:
			r.copyRows(dst.f32(column), dst.stride, w.width, from, src.stride, jump, dst.count, n)
		}
	})
}

// eachPart splits a row into whole vectors and the rest, which is left to plain Go.
func (w *worker) eachPart(body func(r *routines, column, n int)) {
	whole := w.dim &^ (w.lanes - 1)
	if whole > 0 {
		body(w.routines, 0, whole)
	}
	if whole < w.dim {
		body(paths[isa.Portable], whole, w.dim-whole)
	}
}

func (w *worker) transposesDirectly(s stored) bool {
	return !s.half && s.count == w.width && w.dim&(w.lanes-1) == 0
}

// loadPanel fills a panel from at most its width of rows, times factor. Spare lanes are zero.
func (w *worker) loadPanel(panel []float32, src stored, factor float32) {
	if w.transposesDirectly(src) {
		w.toPanel(&panel[0], src.f32(0), src.stride, w.dim, factor)
		return
	}
	w.load(w.staging, src)
	clear(w.staging.values[src.count*w.staging.stride:])
	w.toPanel(&panel[0], &w.staging.values[0], w.staging.stride, w.padded, factor)
}

// storePanel undoes loadPanel, with a factor for each lane.
func (w *worker) storePanel(dst stored, panel []float32, factors []float32) {
	if w.transposesDirectly(dst) {
		w.fromPanel(dst.f32(0), dst.stride, &panel[0], w.dim, &factors[0])
		return
	}
	w.fromPanel(&w.staging.values[0], w.staging.stride, &panel[0], w.padded, &factors[0])
	w.store(dst, w.staging)
}

// newPanels rounds rows up to an odd number, so that a row's pieces fall in different sets of the cache.
func (w *worker) newPanels(a *arena, rows, columns int) *panels {
	return &panels{a.floats((rows | 1) * round.Up(columns, w.width)), rows | 1, w.width}
}

// eachPanel yields each panel's offset in a block of queries, and its own queries.
func (w *worker) eachPanel(block span) func(yield func(int, span) bool) {
	return func(yield func(int, span) bool) {
		for start := block.start; start < block.end; start += w.width {
			if !yield(start-block.start, span{start, min(start+w.width, block.end)}) {
				return
			}
		}
	}
}
