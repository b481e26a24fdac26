package attention

import (
	"math"
	"sync/atomic"

	"github.com/kernelfarm/kernelfarm/internal/round"
	"github.com/kernelfarm/kernelfarm/kernels/op"
)

// A few queries against many keys, as in decoding, would leave most of a panel's lanes empty. So here keys lie across
// the lanes, and the queries of all heads that share them are rows. The keys are split among
// tasks, each with a softmax of its own, and whichever ends last joins them in order.

// mostRows is the most queries of a task.
const mostRows = 64

func hasFewQueries(s op.AttentionShape, width int) bool {
	return 4*s.Seq <= 3*width && s.Keys() >= 2*width && s.QChunks == 1
}

type fewQueries struct {
	op.AttentionShape
	forwardData
	// rows cuts the queries of one KV head.
	rows, keys blocks
	splits     int
	queue      *queue
	// partials has a row for each query of each task, where there are several splits. ended counts the splits of a set of rows.
	partials matrix
	ended    []atomic.Int32
}

func planFewQueries(m Machine, p *op.AttentionForward) Plan {
	r, threads := paths[m.Path], m.Pool.Threads()
	f := &fewQueries{AttentionShape: p.AttentionShape, rows: cut(p.Group()*p.Seq, 1, mostRows, 1), keys: cut(p.Keys(), p.KVChunks, m.ForwardKeys, r.width)}
	const leastBlocks = 2
	sets := p.Batch * p.KVHeads * f.rows.count
	f.splits = max(1, min(tasksAThread*threads/sets, f.keys.count/leastBlocks))
	f.queue = newQueue(sets*f.splits, 1, threads)
	// A partial is a query's weighted sum of values, then its largest logit and its total weight.
	partialLen, partialRows := p.HeadDim+2, sets*f.splits*f.rows.size*flag(f.splits > 1)
	c := crew[*fewQueriesWorker]{f.queue.threads, func(a *arena) *fewQueriesWorker {
		w := newWorker(r, p.HeadDim, a)
		return &fewQueriesWorker{
			worker: w, fewQueries: f, queries: a.matrix(f.rows.size, w.dim), own: a.matrix(f.rows.size, partialLen),
			keyPanel: a.floats(w.padded * w.width), states: a.matrix(f.rows.size, 2*w.width),
			values: w.newPanels(a, f.keys.size, w.dim), scores: w.newPanels(a, f.rows.size, f.keys.size), sums: w.newPanels(a, f.rows.size, w.dim),
		}
	}}
	return Plan{c.scratch() + int64(4*(partialRows*partialLen+sets)), func() func() {
		f.forwardData, f.partials, f.ended = forwardDataOf(p), matrix{make([]float32, partialRows*partialLen), partialLen}, make([]atomic.Int32, sets)
		return drain(f.queue, m.Pool, c.hire())
	}}
}

type fewQueriesWorker struct {
	*worker
	*fewQueries
	queries, states, own matrix
	keyPanel             []float32
	values, scores, sums *panels
}

func (*fewQueriesWorker) begin() {}

// rowSet is some of the queries that share a KV head, counted through its heads.
type rowSet struct {
	batch, kvHead int
	span
}

func (f *fewQueries) row(o *operand, t rowSet, i int) stored {
	query := (t.start + i) % f.Seq
	return o.rows(t.batch, t.kvHead*f.Group()+(t.start+i)/f.Seq, span{query, query + 1})
}

func (w *fewQueriesWorker) do(task int) (next int) {
	set, split := task/w.splits, task%w.splits
	n := set / w.rows.count
	t := rowSet{n / w.KVHeads, n % w.KVHeads, w.rows.at(set % w.rows.count)}
	w.start(t)
	for block, end := w.keys.count*split/w.splits, w.keys.count*(split+1)/w.splits; block < end; block++ {
		if w.ahead.Reset(); block+1 < end {
			w.expect(w.k.rows(t.batch, t.kvHead, w.keys.at(block+1)))
			w.expect(w.v.rows(t.batch, t.kvHead, w.keys.at(block+1)))
		}
		w.attendKeys(t, w.keys.at(block))
	}
	if w.splits == 1 {
		w.savePartials(w.own, t)
		w.join(w.own, t)
		return undealt
	}
	w.savePartials(w.partials.from(task*w.rows.size), t)
	if int(w.ended[set].Add(1)) == w.splits {
		w.ended[set].Store(0)
		w.join(w.partials.from(set*w.splits*w.rows.size), t)
	}
	return undealt
}

func (w *fewQueriesWorker) start(t rowSet) {
	factor := logitFactor(w.AttentionShape)
	clear(w.sums.values)
	clear(w.states.values)
	for i := range t.len() {
		w.load(w.queries.from(i), w.row(&w.q, t, i))
		// Not −∞, since a query may see none of a split's keys.
		*w.states.at(i, 0) = -math.MaxFloat32
	}
	for i := range w.queries.values[:t.len()*w.dim] {
		w.queries.values[i] *= factor
	}
}

func (w *fewQueriesWorker) attendKeys(t rowSet, block span) {
	for offset, keys := range w.eachPanel(block) {
		scores := w.scores.at(offset)
		w.loadPanel(w.keyPanel, w.k.rows(t.batch, t.kvHead, keys), 1)
		w.multiply(scores, w.queries, w.keyPanel, t.len(), w.dim)
		if keys.len() == w.width && keys.end <= w.Visible(0) {
			continue
		}
		for i := range t.len() {
			seen := max(0, min(keys.end, w.Visible((t.start+i)%w.Seq))-keys.start)
			copy(scores[i*w.width+seen:], w.limits[seen:w.width])
		}
	}
	for i := range t.len() {
		w.softmaxAcross(&w.scores.from(i, 0)[0], w.scores.stride(), round.Pieces(block.len(), w.width),
			w.states.at(i, 0), &w.sums.from(i, 0)[0], w.padded/w.width)
	}
	w.loadRows(w.values, 0, w.v.rows(t.batch, t.kvHead, block))
	w.addOverQueries(w.sums, 0, w.scores, span{0, t.len()}, span{0, block.len()}, w.values)
}

func (w *fewQueriesWorker) savePartials(to matrix, t rowSet) {
	for i := range t.len() {
		partial, state := to.from(i).values, w.states.from(i).values
		for column := 0; column < w.dim; column += w.width {
			copy(partial[column:w.dim], w.sums.from(i, column)[:w.width])
		}
		partial[w.dim], partial[w.dim+1] = state[0], 0
		for _, total := range state[w.width : 2*w.width] {
			partial[w.dim+1] += total
		}
	}
}

func (w *fewQueriesWorker) join(partials matrix, t rowSet) {
	out := w.queries.values[:w.dim]
	for i := range t.len() {
		of := func(split int) []float32 { return partials.from(split*w.rows.size + i).values }
		largest, total := of(0)[w.dim], float32(0)
		for split := range w.splits {
			largest = max(largest, of(split)[w.dim])
		}
		for split := range w.splits {
			total += exp2(of(split)[w.dim]-largest) * of(split)[w.dim+1]
		}
		clear(out)
		for split := range w.splits {
			addScaled(out, exp2(of(split)[w.dim]-largest)/total, of(split))
		}
		w.store(w.row(&w.out, t, i), w.queries)
		w.logSums[w.RowIndex(t.batch, t.kvHead*w.Group(), t.start+i)] = float32(float64(largest)*math.Ln2 + math.Log(float64(total)))
	}
}
