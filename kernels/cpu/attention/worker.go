package attention

import (
	"math"
	"unsafe"

	"github.com/kernelfarm/kernelfarm/kernels/cpu/isa"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/pool"
	"github.com/kernelfarm/kernelfarm/kernels/ops"
)

// Machine is what the kernels run on.
type Machine struct {
	Path isa.Path
	Pool *pool.Pool
}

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
	ahead  lookahead
}

func newWorker(r *routines, dim int, a *arena) *worker {
	w := &worker{routines: r, dim: dim, padded: roundUp(dim, r.width)}
	a.bytes += int64(unsafe.Sizeof(*w))
	w.staging, w.limits = a.matrix(w.width, w.padded), a.floats(2*w.width)
	for i := range w.limits {
		w.limits[i] = float32(math.Inf(i - w.width))
	}
	return w
}

// logitFactor is what Q is multiplied by to give logits in base 2.
func logitFactor(s ops.AttentionShape) float32 { return float32(s.Scale * math.Log2E) }

// multiply is product on matrices, for one panel's width of c and b.
func (w *worker) multiply(c, a, b matrix, m, k int, add bool) {
	w.product(&c.values[0], c.stride, &a.values[0], a.stride, &b.values[0], b.stride, m, k, flag(add), &w.ahead.next)
}

// multiplyTransposed is multiply with a stored as [k, m].
func (w *worker) multiplyTransposed(c, a, b matrix, m, k int, add bool) {
	w.productTransposed(&c.values[0], c.stride, &a.values[0], a.stride, &b.values[0], b.stride, m, k, flag(add), &w.ahead.next)
}

func flag(b bool) int {
	if b {
		return 1
	}
	return 0
}

// hideFuture sets to −∞ the scores of keys that come after their query. No key may lie past the panel's last lane.
func (w *worker) hideFuture(scores matrix, keys span, firstQuery int) {
	if first := max(keys.start, firstQuery+1); first < keys.end {
		w.mask(scores.at(first-keys.start, 0), scores.stride, keys.end-first, &w.limits[w.width-(first-firstQuery)])
	}
}

// load copies stored rows into dst, as f32.
func (w *worker) load(dst matrix, src stored) {
	w.eachPart(func(r *routines, column, n int) {
		if src.half {
			r.widenRows(dst.at(0, column), dst.stride, src.f16(column), src.stride, src.count, n)
		} else {
			r.copyRows(dst.at(0, column), dst.stride, src.f32(column), src.stride, src.count, n)
		}
	})
}

// store undoes load.
func (w *worker) store(dst stored, src matrix) {
	w.eachPart(func(r *routines, column, n int) {
		if dst.half {
			r.narrowRows(dst.f16(column), dst.stride, src.at(0, column), src.stride, dst.count, n)
		} else {
			r.copyRows(dst.f32(column), dst.stride, src.at(0, column), src.stride, dst.count, n)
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

// compact returns the rows as adjacent f32, in buffer unless they are already
// so. Rows that lie far apart would crowd into a few sets of the cache.
func (w *worker) compact(buffer matrix, src stored) matrix {
	if !src.half && src.stride == w.dim {
		return src.inPlace()
	}
	w.load(buffer, src)
	return buffer
}

func (w *worker) transposesDirectly(s stored) bool {
	return !s.half && s.count == w.width && w.dim&(w.lanes-1) == 0
}

// loadPanel fills a panel from at most its width of rows, times factor. Spare lanes are zero.
func (w *worker) loadPanel(panel matrix, src stored, factor float32) {
	if w.transposesDirectly(src) {
		w.toPanel(&panel.values[0], src.f32(0), src.stride, w.dim, factor)
		return
	}
	w.load(w.staging, src)
	clear(w.staging.values[src.count*w.staging.stride:])
	w.toPanel(&panel.values[0], &w.staging.values[0], w.staging.stride, w.padded, factor)
}

// storePanel undoes loadPanel, with a factor for each lane.
func (w *worker) storePanel(dst stored, panel matrix, factors []float32) {
	if w.transposesDirectly(dst) {
		w.fromPanel(dst.f32(0), dst.stride, &panel.values[0], w.dim, &factors[0])
		return
	}
	w.fromPanel(&w.staging.values[0], w.staging.stride, &panel.values[0], w.padded, &factors[0])
	w.store(dst, w.staging)
}

// panels is a block of queries, or of anything with a row for each, as one panel after another.
type panels struct {
	values      []float32
	rows, width int
}

func (w *worker) newPanels(a *arena, queries, rows int) panels {
	return panels{a.floats(roundUp(queries, w.width) * rows), rows, w.width}
}

// at is the panel that starts offset queries into the block.
func (p panels) at(offset int) matrix {
	return matrix{p.values[offset*p.rows:][:p.rows*p.width], p.width}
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
