package attention

import (
	"math"

	"github.com/kernelfarm/kernelfarm/kernels/ops"
)

// vanillaWorker holds one head's whole score matrix. It shares the flash
// kernels' routines, so that the logits of the two agree to the bit, but none of their blocking.
type vanillaWorker struct {
	*dotWorker
	ops.AttentionShape
	// scores has a row for each key, and a column for each query.
	scores, keys, values matrix
	panel, state         matrix
}

func newVanillaWorker(m Machine, s ops.AttentionShape, a *arena, scoreRows, scoreStride int) *vanillaWorker {
	w := newWorker(paths[m.Path], s.HeadDim, a)
	return &vanillaWorker{
		dotWorker: newDotWorker(w, a), AttentionShape: s,
		scores: a.matrix(scoreRows, scoreStride),
		keys:   a.matrix(s.Seq, w.dim), values: a.matrix(s.Seq, w.dim),
		panel: a.matrix(w.padded, w.width), state: a.matrix(2, w.width),
	}
}

func (w *vanillaWorker) whole() span { return span{0, w.Seq} }

// formLogits fills one panel of scores for every key, seen or not, and then masks it.
func (w *vanillaWorker) formLogits(scores matrix, q stored, queries span) {
	w.loadPanel(w.panel, q.part(queries), logitFactor(w.AttentionShape))
	w.multiply(scores, w.keys, w.panel, w.Seq, w.dim, false)
	if !w.Causal {
		return
	}
	w.hideFuture(scores, span{0, queries.end}, queries.start)
	for key := queries.end; key < w.Seq; key++ {
		row := scores.from(key, 0).values[:w.width]
		for lane := range row {
			row[lane] = float32(math.Inf(-1))
		}
	}
}

// eachHead plans a kernel that gives each worker whole heads. Only as many workers exist as there are heads.
func eachHead[W any](m Machine, heads int, equip func(*arena) W) (scratch int64, prepare func(body func(w W, head int)) func()) {
	c := crew[W]{min(m.Pool.Threads(), heads), equip}
	return c.scratch(), func(body func(W, int)) func() {
		var q queue
		workers := c.hire()
		work := func(thread int) {
			for head := thread; head < heads; head = q.take() {
				body(workers[thread], head)
			}
		}
		return func() {
			q.reset(m.Pool.Threads())
			m.Pool.Each(work)
		}
	}
}

// VanillaForward plans attention in whole steps: all logits, then the softmax, then the output.
func VanillaForward(m Machine, p *ops.AttentionForward) Plan {
	width := paths[m.Path].width
	scratch, prepare := eachHead(m, p.Batch*p.Heads, func(a *arena) *vanillaWorker {
		return newVanillaWorker(m, p.AttentionShape, a, ceilDiv(p.Seq, width)*p.Seq, width)
	})
	return Plan{scratch, func() func() {
		data := forwardDataOf(p)
		return prepare(func(w *vanillaWorker, n int) { w.forward(&data, n/p.Heads, n%p.Heads) })
	}}
}

func (w *vanillaWorker) forward(d *forwardData, batch, head int) {
	w.load(w.keys, d.k.rows(batch, head/w.Group(), w.whole()))
	w.load(w.values, d.v.rows(batch, head/w.Group(), w.whole()))
	all, state := panels{w.scores.values, w.Seq, w.width}, w.state.values
	for offset, queries := range w.eachPanel(w.whole()) {
		w.formLogits(all.at(offset), d.q.rows(batch, head, w.whole()), queries)
	}
	for offset, queries := range w.eachPanel(w.whole()) {
		startSoftmax(state)
		w.softmaxStep(all.at(offset).at(0, 0), w.Seq, &state[0], &w.panel.values[0], 0)
		w.softmaxEnd(&state[0])
		copy(d.logSums[w.RowIndex(batch, head, offset):], state[:queries.len()])
		w.multiplyTransposed(w.panel, w.values, all.at(offset), w.dim, w.Seq, false)
		w.storePanel(d.out.rows(batch, head, queries), w.panel, state[w.width:])
	}
}

type vanillaBackwardWorker struct {
	*vanillaWorker
	dLogits, rows, dk, dv matrix
	ones                  []float32
}

// VanillaBackward plans the backward pass on whole matrices. It starts from the
// same saved output and log-sum-exp as Backward, since those are the pass's inputs.
func VanillaBackward(m Machine, p *ops.AttentionBackward) Plan {
	stride := spreadStride(roundUp(p.Seq, paths[m.Path].width))
	scratch, prepare := eachHead(m, p.Batch*p.KVHeads, func(a *arena) *vanillaBackwardWorker {
		w := newVanillaWorker(m, p.AttentionShape, a, p.Seq, stride)
		return &vanillaBackwardWorker{
			vanillaWorker: w, dLogits: a.matrix(p.Seq, stride), rows: a.matrix(p.Seq, spreadStride(w.padded)),
			dk: a.matrix(p.Seq, w.padded), dv: a.matrix(p.Seq, w.padded), ones: newOnes(a, w.width),
		}
	})
	forward := newForward(m, p.AttentionShape)
	return Plan{scratch + savedBytes(p) + forward.crew.scratch(), func() func() {
		data := saveForward(forward, p)
		return prepare(func(w *vanillaBackwardWorker, n int) { w.backward(&data, n/p.KVHeads, n%p.KVHeads) })
	}}
}

func (w *vanillaBackwardWorker) backward(d *backwardData, batch, kvHead int) {
	w.load(w.keys, d.k.rows(batch, kvHead, w.whole()))
	w.load(w.values, d.v.rows(batch, kvHead, w.whole()))
	for member := range w.Group() {
		head := kvHead*w.Group() + member
		q, dOut, first := d.q.rows(batch, head, w.whole()), d.dOut.rows(batch, head, w.whole()), w.RowIndex(batch, head, 0)
		w.dots(matrix{d.rowSums[first:], 1}, d.out.rows(batch, head, w.whole()), dOut)
		for offset, queries := range w.eachPanel(w.whole()) {
			weights, dLogits := w.scores.from(0, offset), w.dLogits.from(0, offset)
			w.formLogits(weights, q, queries)
			w.loadPanel(w.panel, dOut.part(queries), float32(w.Scale))
			w.multiply(dLogits, w.values, w.panel, w.Seq, w.dim, false)
			d.startGradient(w.state.values, first+offset, queries.len(), float32(w.Scale))
			w.softmaxGradient(&weights.values[0], &dLogits.values[0], weights.stride, w.Seq, &w.state.values[0])
			w.multiplyTransposed(w.panel, w.keys, dLogits, w.dim, w.Seq, false)
			w.storePanel(d.dq.rows(batch, head, queries), w.panel, w.ones)
		}
		w.sumOverQueries(w.dv, w.scores, dOut, member > 0)
		w.sumOverQueries(w.dk, w.dLogits, q, member > 0)
	}
	w.store(d.dk.rows(batch, kvHead, w.whole()), w.dk)
	w.store(d.dv.rows(batch, kvHead, w.whole()), w.dv)
}

func (w *vanillaBackwardWorker) sumOverQueries(sums, scores matrix, rows stored, add bool) {
	w.load(w.rows, rows)
	for column := 0; column < w.padded; column += w.width {
		w.multiply(sums.from(0, column), scores, w.rows.from(0, column), w.Seq, w.Seq, add)
	}
}
