package attention

import (
	"math"

	"github.com/kernelfarm/kernelfarm/kernels/ops"
)

// A block of queries and its output stay in the second-level cache while the
// keys pass by, and one panel's scores stay in the first.
const (
	forwardQueryBlock = 256
	forwardKeyBlock   = 128
)

// forwardData is the tensors of a forward pass.
type forwardData struct {
	q, k, v, out operand
	logSums      []float32
}

func forwardDataOf(p *ops.AttentionForward) forwardData {
	return forwardData{operandOf(p.Q), operandOf(p.K), operandOf(p.V), operandOf(p.O), p.LSE.F32()}
}

// Forward plans flash attention. Its scratch memory does not grow with the sequence.
func Forward(m Machine, p *ops.AttentionForward) Plan {
	f := newForward(m, p.AttentionShape)
	return Plan{f.crew.scratch(), func() func() { return f.prepare(forwardDataOf(p)) }}
}

// tiling is a shape cut into blocks. A task is one block of one head's queries.
type tiling struct {
	ops.AttentionShape
	queries, keys blocks
}

// queryTask is a block of queries with the head that it belongs to.
type queryTask struct {
	batch, head, kvHead int
	queries             span
}

func (t *tiling) queryTasks() int { return t.Batch * t.Heads * t.queries.count }

// queryTask puts a head's last queries first: they see the most keys, and short tasks balance the end.
func (t *tiling) queryTask(i int) queryTask {
	n, block := i/t.queries.count, t.queries.count-1-i%t.queries.count
	head := n % t.Heads
	return queryTask{n / t.Heads, head, head / t.Group(), t.queries.at(block)}
}

// lastKeyBlock is the last that any of the queries sees.
func (t *tiling) lastKeyBlock(queries span) int { return t.keys.holding(t.Visible(queries.end-1) - 1) }

// seenBy is the part of keys that any of the queries sees. Its length may be negative.
func (t *tiling) seenBy(keys, queries span) span {
	if t.Causal {
		keys.end = min(keys.end, queries.end)
	}
	return keys
}

type forward struct {
	Machine
	tiling
	forwardData
	crew  crew[*forwardWorker]
	queue queue
}

func newForward(m Machine, s ops.AttentionShape) *forward {
	r, threads := paths[m.Path], m.Pool.Threads()
	f := &forward{Machine: m, tiling: tiling{
		AttentionShape: s,
		queries:        cutForThreads(s.Seq, s.QChunks, forwardQueryBlock, r.width, s.Batch*s.Heads, threads),
		keys:           cut(s.Seq, s.KVChunks, forwardKeyBlock, r.width),
	}}
	f.crew = crew[*forwardWorker]{min(threads, f.queryTasks()), func(a *arena) *forwardWorker {
		w := newWorker(r, s.HeadDim, a)
		return &forwardWorker{
			worker: w, forward: f,
			queryPanels: w.newPanels(a, f.queries.size, w.padded),
			outPanels:   w.newPanels(a, f.queries.size, w.padded),
			states:      w.newPanels(a, f.queries.size, 2),
			scores:      a.matrix(f.keys.size, w.width),
			keyBuffer:   a.matrix(f.keys.size, w.dim),
			valueBuffer: a.matrix(f.keys.size, w.dim),
		}
	}}
	return f
}

func (f *forward) prepare(data forwardData) func() {
	f.forwardData = data
	workers, tasks := f.crew.hire(), f.queryTasks()
	work := func(thread int) {
		for task := thread; task < tasks; {
			task = workers[thread].attend(f.queryTask(task))
		}
	}
	return func() {
		f.queue.reset(f.Pool.Threads())
		f.Pool.Each(work)
	}
}

type forwardWorker struct {
	*worker
	*forward
	queryPanels, outPanels, states panels
	scores, keyBuffer, valueBuffer matrix
}

// attend does one task and returns the number of the thread's next.
func (w *forwardWorker) attend(t queryTask) (next int) {
	for block, last := 0, w.lastKeyBlock(t.queries); block <= last; block++ {
		w.ahead.reset()
		if block < last {
			w.expectKeys(t, block+1)
		} else if next = w.queue.take(); next < w.queryTasks() {
			w.expectTask(w.queryTask(next))
		}
		w.attendKeys(t, w.seenBy(w.keys.at(block), t.queries))
	}
	return next
}

func (w *forwardWorker) expectKeys(t queryTask, block int) {
	w.ahead.add(w.k.rows(t.batch, t.kvHead, w.keys.at(block)), w.dim)
	w.ahead.add(w.v.rows(t.batch, t.kvHead, w.keys.at(block)), w.dim)
}

func (w *forwardWorker) expectTask(t queryTask) {
	w.expectKeys(t, 0)
	w.ahead.add(w.q.rows(t.batch, t.head, t.queries), w.dim)
	w.ahead.add(w.out.rows(t.batch, t.head, t.queries), w.dim)
}

// attendKeys passes one block of keys by each panel. A panel is loaded with its
// first keys and stored with its last, while it is in the cache anyway.
func (w *forwardWorker) attendKeys(t queryTask, block span) {
	k := w.compact(w.keyBuffer, w.k.rows(t.batch, t.kvHead, block))
	v := w.compact(w.valueBuffer, w.v.rows(t.batch, t.kvHead, block))
	for offset, queries := range w.eachPanel(t.queries) {
		keys := w.seenBy(block, queries)
		if keys.len() <= 0 {
			continue
		}
		q, out, state := w.queryPanels.at(offset), w.outPanels.at(offset), w.states.at(offset).values
		outRows := w.dim
		if keys.start == 0 {
			w.loadPanel(q, w.q.rows(t.batch, t.head, queries), logitFactor(w.AttentionShape))
			startSoftmax(state)
			outRows = 0
		}
		w.multiply(w.scores, k, q, keys.len(), w.dim, false)
		if w.Causal {
			w.hideFuture(w.scores, keys, queries.start)
		}
		w.softmaxStep(&w.scores.values[0], keys.len(), &state[0], &out.values[0], outRows)
		w.multiplyTransposed(out, v, w.scores, w.dim, keys.len(), keys.start > 0)
		if keys.end == w.Visible(queries.end-1) {
			w.softmaxEnd(&state[0])
			copy(w.logSums[w.RowIndex(t.batch, t.head, queries.start):], state[:queries.len()])
			w.storePanel(w.out.rows(t.batch, t.head, queries), out, state[w.width:])
		}
	}
}

// startSoftmax sets softmaxStep's state to that of no keys.
func startSoftmax(state []float32) {
	largests, totals := state[:len(state)/2], state[len(state)/2:]
	for lane := range largests {
		largests[lane] = float32(math.Inf(-1))
	}
	clear(totals)
}
