package attention

import (
	"math"

	"github.com/kernelfarm/kernelfarm/kernels/ops"
)

type backwardWorker struct {
	*dotWorker
	*backward
	// A block of queries is held as panels for the scores and dQ, and as rows for dK and dV.
	queryPanels, dOutPanels, dqPanels, states panels
	queryRows, dOutRows                       matrix
	keyBuffer, valueBuffer                    matrix
	// weights and dLogits have a row for each key of a block, and a column for each query.
	weights, dLogits matrix
	// dkSums and dvSums have a row for each key of the task.
	dkSums, dvSums matrix
	ones           []float32
}

func newBackwardWorker(b *backward, base *worker, a *arena) *backwardWorker {
	queries, keys := b.queries.size, b.keys.size
	w := &backwardWorker{
		dotWorker: newDotWorker(base, a), backward: b,
		queryPanels: base.newPanels(a, queries, base.padded),
		dOutPanels:  base.newPanels(a, queries, base.padded),
		states:      base.newPanels(a, queries, 2),
		keyBuffer:   a.matrix(keys, base.dim),
		valueBuffer: a.matrix(keys, base.dim),
		weights:     a.matrix(keys, spreadStride(queries)),
		dLogits:     a.matrix(keys, spreadStride(queries)),
		ones:        newOnes(a, base.width),
	}
	if b.wantsDQ() {
		w.dqPanels = w.newPanels(a, queries, w.padded)
	}
	if b.wantsDKV() {
		taskKeys := min(b.Seq, b.keyBlocks*keys)
		w.queryRows, w.dOutRows = a.matrix(queries, spreadStride(w.padded)), a.matrix(queries, spreadStride(w.padded))
		w.dkSums, w.dvSums = a.matrix(taskKeys, w.padded), a.matrix(taskKeys, w.padded)
	}
	return w
}

func newOnes(a *arena, n int) []float32 {
	ones := a.floats(n)
	for i := range ones {
		ones[i] = 1
	}
	return ones
}

// run does one task and returns the number of the thread's next.
func (w *backwardWorker) run(t backwardTask) (next int) {
	taskKeys := span{w.keys.at(t.keyBlocks.start).start, w.keys.at(t.keyBlocks.end - 1).end}
	if w.wantsDKV() {
		clear(w.dkSums.values)
		clear(w.dvSums.values)
	}
	for n, steps := 0, t.heads.len()*t.queryBlocks.len(); n < steps; n++ {
		step := w.step(t, n)
		w.loadQueries(step)
		w.ahead.reset()
		if n+1 < steps {
			w.expectQueries(w.step(t, n+1))
		} else if next = w.queue.take(); next < w.tasks() {
			w.expectTask(w.task(next))
		}
		for block := t.keyBlocks.start; block < min(t.keyBlocks.end, w.lastKeyBlock(step.queries)+1); block++ {
			keys := w.seenBy(w.keys.at(block), step.queries)
			w.differentiateScores(step, keys)
			if w.wantsDKV() {
				w.addToKeys(step.queries, keys, keys.start-taskKeys.start)
			}
		}
		if w.wantsDQ() {
			for offset, queries := range w.eachPanel(step.queries) {
				w.storePanel(w.dq.rows(step.batch, step.head, queries), w.dqPanels.at(offset), w.ones)
			}
		}
	}
	if w.wantsDKV() {
		w.store(w.dk.rows(t.batch, t.kvHead, taskKeys), w.dkSums)
		w.store(w.dv.rows(t.batch, t.kvHead, taskKeys), w.dvSums)
	}
	return next
}

func (w *backwardWorker) expectQueries(t queryTask) {
	w.ahead.add(w.q.rows(t.batch, t.head, t.queries), w.dim)
	w.ahead.add(w.dOut.rows(t.batch, t.head, t.queries), w.dim)
	if w.stage == ops.StageAll {
		w.ahead.add(w.out.rows(t.batch, t.head, t.queries), w.dim)
	}
	w.ahead.add(w.k.rows(t.batch, t.kvHead, t.queries), w.dim)
	w.ahead.add(w.v.rows(t.batch, t.kvHead, t.queries), w.dim)
	if w.wantsDQ() {
		w.ahead.add(w.dq.rows(t.batch, t.head, t.queries), w.dim)
	}
}

func (w *backwardWorker) expectTask(t backwardTask) {
	w.expectQueries(w.step(t, 0))
}

func (w *backwardWorker) loadQueries(t queryTask) {
	q, dOut := w.q.rows(t.batch, t.head, t.queries), w.dOut.rows(t.batch, t.head, t.queries)
	first := w.RowIndex(t.batch, t.head, t.queries.start)
	if w.stage == ops.StageAll {
		w.dots(matrix{w.rowSums[first:], 1}, w.out.rows(t.batch, t.head, t.queries), dOut)
	}
	for offset, rows := range w.eachPanel(span{0, t.queries.len()}) {
		w.loadPanel(w.queryPanels.at(offset), q.part(rows), logitFactor(w.AttentionShape))
		w.loadPanel(w.dOutPanels.at(offset), dOut.part(rows), float32(w.Scale))
		w.startGradient(w.states.at(offset).values, first+offset, rows.len(), float32(w.Scale))
		if w.wantsDKV() {
			w.load(w.queryRows.from(offset, 0), q.part(rows))
			w.load(w.dOutRows.from(offset, 0), dOut.part(rows))
		}
	}
}

// startGradient fills softmaxGradient's state for n queries. The scale that dQ
// and dK both need is folded into the row sums here, and into the panels of dO.
func (d *backwardData) startGradient(state []float32, first, n int, scale float32) {
	clear(state)
	logSums, rowSums := state[:n], state[len(state)/2:][:n]
	for lane := range n {
		logSums[lane] = float32(float64(d.logSums[first+lane]) * math.Log2E)
		rowSums[lane] = d.rowSums[first+lane] * scale
	}
}

// differentiateScores fills weights and dLogits for a block of keys, and adds their part of dQ.
func (w *backwardWorker) differentiateScores(t queryTask, block span) {
	k := w.compact(w.keyBuffer, w.k.rows(t.batch, t.kvHead, block))
	v := w.compact(w.valueBuffer, w.v.rows(t.batch, t.kvHead, block))
	for offset, queries := range w.eachPanel(t.queries) {
		keys := w.seenBy(block, queries)
		if keys.len() <= 0 {
			continue
		}
		weights, dLogits := w.weights.from(0, offset), w.dLogits.from(0, offset)
		w.multiply(weights, k, w.queryPanels.at(offset), keys.len(), w.dim, false)
		w.multiply(dLogits, v, w.dOutPanels.at(offset), keys.len(), w.dim, false)
		if w.Causal {
			w.hideFuture(weights, keys, queries.start)
		}
		w.softmaxGradient(&weights.values[0], &dLogits.values[0], weights.stride, keys.len(), &w.states.at(offset).values[0])
		if w.wantsDQ() {
			w.multiplyTransposed(w.dqPanels.at(offset), k, dLogits, w.dim, keys.len(), keys.start > 0)
		}
	}
}

// addToKeys adds to dK and dV, from row firstSum on. Each key starts at the
// first panel that sees it, because earlier ones left its scores unwritten.
func (w *backwardWorker) addToKeys(queryBlock, keyBlock span, firstSum int) {
	done := 0
	for offset, queries := range w.eachPanel(queryBlock) {
		seen := w.seenBy(keyBlock, queries).len()
		if seen <= done {
			continue
		}
		keys, depth := seen-done, queryBlock.len()-offset
		for column := 0; column < w.padded; column += w.width {
			w.multiply(w.dvSums.from(firstSum+done, column), w.weights.from(done, offset), w.dOutRows.from(offset, column), keys, depth, true)
		}
		for column := 0; column < w.padded; column += w.width {
			w.multiply(w.dkSums.from(firstSum+done, column), w.dLogits.from(done, offset), w.queryRows.from(offset, column), keys, depth, true)
		}
		done = seen
	}
}
