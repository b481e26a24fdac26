package attention

import (
	"math"

	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// forwardData is the tensors of a forward pass.
type forwardData struct {
	q, k, v, out operand
	logSums      []float32
}

func forwardDataOf(p *op.AttentionForward) forwardData {
	return forwardData{operandOf(p.Q), operandOf(p.K), operandOf(p.V), operandOf(p.O), p.LSE.F32()}
}

// Forward plans flash attention. Its scratch memory has a bound that does not depend on the sequence.
func Forward(m Machine, p *op.AttentionForward) Plan {
	if hasFewQueries(p.AttentionShape, paths[m.Path].width) {
		return planFewQueries(m, p)
	}
	f := newForward(m, p.AttentionShape, p.DType)
	return Plan{f.crew.scratch(), func() func() {
		f.forwardData = forwardDataOf(p)
		return f.prepare()
	}}
}

type forward struct {
	Machine
	tiling
	forwardData
	crew  crew[*forwardWorker]
	queue *queue
}

func newForward(m Machine, s op.AttentionShape, dtype tensor.DType) *forward {
	r, threads := paths[m.Path], m.Pool.Threads()
	f := &forward{Machine: m, tiling: newTiling(s, dtype,
		cutForThreads(s.Seq, s.QChunks, m.ForwardQueries, r.width, s.Batch*s.Heads, threads),
		cut(s.Keys(), s.KVChunks, m.ForwardKeys, r.width),
	)}
	f.queue = f.newQueryQueue(threads)
	f.crew = crew[*forwardWorker]{f.queue.threads, func(a *arena) *forwardWorker {
		w := newWorker(r, s.HeadDim, a)
		return &forwardWorker{
			worker: w, forward: f,
			queryPanels: w.newPanels(a, w.padded, f.queries.size),
			outPanels:   w.newPanels(a, w.padded, f.queries.size),
			states:      w.newPanels(a, 2, f.queries.size),
			scores:      a.floats(f.keys.size * w.width),
			cache:       newKeyCache(a, w, &f.tiling, &f.forwardData, s.Keys(), threads),
		}
	}}
	return f
}

func (f *forward) prepare() func() { return drain(f.queue, f.Pool, f.crew.hire()) }

type forwardWorker struct {
	*worker
	*forward
	queryPanels, outPanels, states *panels
	scores                         []float32
	cache                          keyCache
}

func (w *forwardWorker) begin() { w.cache.forget() }

func (w *forwardWorker) do(task int) (next int) {
	t := w.queryTask(task)
	blocks := span{0, w.lastKeyBlock(t.queries) + 1}
	for block := range blocks.end {
		if w.cache.lookPast(t, block, blocks) {
			if next = w.queue.takeEarly(task); next != undealt {
				w.expectTask(w.queryTask(next))
			}
		}
		w.attendKeys(t, w.seenBy(w.keys.at(block), t.queries))
	}
	return next
}

func (w *forwardWorker) expectTask(t queryTask) {
	w.cache.expect(t, w.keys.at(0))
	w.expect(w.q.rows(t.batch, t.head, t.queries))
	w.expect(w.out.rows(t.batch, t.head, t.queries))
}

// attendKeys passes one block of keys by each panel. A panel is loaded with its
// first keys and stored with its last, while it is in the cache anyway.
func (w *forwardWorker) attendKeys(t queryTask, block span) {
	k, v := w.cache.get(t, block)
	for offset, queries := range w.eachPanel(t.queries) {
		keys := w.seenBy(block, queries)
		if keys.len() <= 0 {
			continue
		}
		q, out, state := w.queryPanels.at(offset), w.outPanels.at(offset), w.states.at(offset)
		outRows := w.dim
		if keys.start == 0 {
			w.loadPanel(q, w.q.rows(t.batch, t.head, queries), logitFactor(w.AttentionShape))
			w.startSoftmax(state)
			outRows = 0
		}
		w.multiply(w.scores, k, q, keys.len(), w.dim)
		if w.Causal {
			w.hideFuture(w.scores, keys, w.Past()+queries.start)
		}
		w.softmaxStep(&w.scores[0], keys.len(), &state[0], &out[0], outRows)
		w.multiplyTransposed(out, v, w.scores, w.dim, keys.len(), keys.start > 0)
		if keys.end == w.Visible(queries.end-1) {
			w.softmaxEnd(&state[0])
			copy(w.logSums[w.RowIndex(t.batch, t.head, queries.start):], state[:queries.len()])
			w.storePanel(w.out.rows(t.batch, t.head, queries), out, state[w.width:])
		}
	}
}

// startSoftmax sets softmaxStep's state to that of no keys.
func (w *worker) startSoftmax(state []float32) {
	largests, totals := state[:w.width], state[w.width:]
	for lane := range largests {
		largests[lane] = float32(math.Inf(-1))
	}
	clear(totals)
}
