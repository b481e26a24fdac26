package attention

import (
	"math"

	"github.com/kernelfarm/kernelfarm/internal/round"
	"github.com/kernelfarm/kernelfarm/kernels/op"
)

// vanillaWorker holds one head's whole score matrix. It shares the flash
// kernels' routines, so that the logits of the two agree to the bit, but none of their blocking.
type vanillaWorker struct {
	*dotWorker
	op.AttentionShape
	// scores has a row for each key, and a column for each query.
	scores       *panels
	keys, values matrix
	panel, state []float32
}

func newVanillaWorker(m Machine, s op.AttentionShape, a *arena) *vanillaWorker {
	w := newWorker(paths[m.Path], s.HeadDim, a)
	return &vanillaWorker{
		dotWorker: newDotWorker(w, a), AttentionShape: s,
		scores: w.newPanels(a, s.Keys(), s.Seq),
		keys:   a.matrix(s.Keys(), w.dim), values: a.matrix(s.Keys(), w.dim),
		panel: a.floats(w.padded * w.width), state: a.floats(2 * w.width),
	}
}

func (w *vanillaWorker) allQueries() span { return span{0, w.Seq} }
func (w *vanillaWorker) allKeys() span    { return span{0, w.Keys()} }

// formLogits fills one panel of scores for every key, seen or not, and then masks it.
func (w *vanillaWorker) formLogits(q stored, queries span) {
	scores := w.scores.at(queries.start)
	w.loadPanel(w.panel, q.part(queries), logitFactor(w.AttentionShape))
	w.multiply(scores, w.keys, w.panel, w.Keys(), w.dim)
	if !w.Causal {
		return
	}
	w.hideFuture(scores, span{0, w.Past() + queries.end}, w.Past()+queries.start)
	for i := (w.Past() + queries.end) * w.width; i < len(scores); i++ {
		scores[i] = float32(math.Inf(-1))
	}
}

// eachHead plans a kernel that gives each worker whole heads. Only as many workers exist as there are heads.
func eachHead[W any](m Machine, heads int, equip func(*arena) W) (scratch int64, prepare func(body func(w W, head int)) func()) {
	q := newQueue(heads, 1, m.Pool.Threads())
	c := crew[W]{q.threads, equip}
	return c.scratch(), func(body func(W, int)) func() {
		var doers []headDoer
		for _, w := range c.hire() {
			doers = append(doers, func(head int) { body(w, head) })
		}
		return drain(q, m.Pool, doers)
	}
}

type headDoer func(head int)

func (headDoer) begin() {}

func (d headDoer) do(head int) int {
	d(head)
	return undealt
}

// VanillaForward plans attention in whole steps: all logits, then the softmax, then the output.
func VanillaForward(m Machine, p *op.AttentionForward) Plan {
	scratch, prepare := eachHead(m, p.Batch*p.Heads, func(a *arena) *vanillaWorker {
		return newVanillaWorker(m, p.AttentionShape, a)
	})
	return Plan{scratch, func() func() {
		data := forwardDataOf(p)
		return prepare(func(w *vanillaWorker, n int) { w.forward(&data, n/p.Heads, n%p.Heads) })
	}}
}

func (w *vanillaWorker) forward(d *forwardData, batch, head int) {
	w.load(w.keys, d.k.rows(batch, head/w.Group(), w.allKeys()))
	w.load(w.values, d.v.rows(batch, head/w.Group(), w.allKeys()))
	state := w.state
	for _, queries := range w.eachPanel(w.allQueries()) {
		w.formLogits(d.q.rows(batch, head, w.allQueries()), queries)
	}
	for offset, queries := range w.eachPanel(w.allQueries()) {
		w.startSoftmax(state)
		w.softmaxStep(&w.scores.at(offset)[0], w.Keys(), &state[0], &w.panel[0], 0)
		w.softmaxEnd(&state[0])
		copy(d.logSums[w.RowIndex(batch, head, offset):], state[:queries.len()])
		w.multiplyTransposed(w.panel, w.values, w.scores.at(offset), w.dim, w.Keys(), false)
		w.storePanel(d.out.rows(batch, head, queries), w.panel, state[w.width:])
	}
}

type vanillaBackwardWorker struct {
	*vanillaWorker
	dLogits, rows, dk, dv *panels
	ones                  []float32
}

// VanillaBackward plans the backward pass on whole matrices. It starts from the
// same saved output and log-sum-exp as Backward, since those are the pass's inputs.
func VanillaBackward(m Machine, p *op.AttentionBackward) Plan {
	scratch, prepare := eachHead(m, p.Batch*p.KVHeads, func(a *arena) *vanillaBackwardWorker {
		w := newVanillaWorker(m, p.AttentionShape, a)
		return &vanillaBackwardWorker{
			vanillaWorker: w, dLogits: w.newPanels(a, p.Keys(), p.Seq), rows: w.newPanels(a, round.Up(p.Seq, w.width), w.dim),
			dk: w.newPanels(a, p.Keys(), w.dim), dv: w.newPanels(a, p.Keys(), w.dim), ones: newOnes(a, w.width),
		}
	})
	saved := newSaved(m, p)
	return Plan{scratch + saved.scratch(), func() func() {
		data, _ := saved.prepare()
		return prepare(func(w *vanillaBackwardWorker, n int) { w.backward(&data, n/p.KVHeads, n%p.KVHeads) })
	}}
}

func (w *vanillaBackwardWorker) backward(d *backwardData, batch, kvHead int) {
	w.load(w.keys, d.k.rows(batch, kvHead, w.allKeys()))
	w.load(w.values, d.v.rows(batch, kvHead, w.allKeys()))
	clear(w.dk.values)
	clear(w.dv.values)
	for member := range w.Group() {
		head := kvHead*w.Group() + member
		q, dOut, first := d.q.rows(batch, head, w.allQueries()), d.dOut.rows(batch, head, w.allQueries()), w.RowIndex(batch, head, 0)
		w.dots(matrix{d.rowSums[first:], 1}, d.out.rows(batch, head, w.allQueries()), dOut)
		for offset, queries := range w.eachPanel(w.allQueries()) {
			weights, dLogits := w.scores.at(offset), w.dLogits.at(offset)
			w.formLogits(q, queries)
			w.loadPanel(w.panel, dOut.part(queries), float32(w.Scale))
			w.multiply(dLogits, w.values, w.panel, w.Keys(), w.dim)
			d.startGradient(w.worker, w.state, first+offset, queries.len(), float32(w.Scale))
			w.softmaxGradient(&weights[0], &dLogits[0], w.Keys(), &w.state[0])
			w.multiplyTransposed(w.panel, w.keys, dLogits, w.dim, w.Keys(), false)
			w.storePanel(d.dq.rows(batch, head, queries), w.panel, w.ones)
		}
		w.loadRows(w.rows, 0, dOut)
		w.addOverQueries(w.dv, 0, w.scores, w.allKeys(), w.allQueries(), w.rows)
		w.loadRows(w.rows, 0, q)
		w.addOverQueries(w.dk, 0, w.dLogits, w.allKeys(), w.allQueries(), w.rows)
	}
	w.storeRows(d.dk.rows(batch, kvHead, w.allKeys()), w.dk)
	w.storeRows(d.dv.rows(batch, kvHead, w.allKeys()), w.dv)
}
