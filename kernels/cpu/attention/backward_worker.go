package attention

import (
	"math"
	"unsafe"
)

type backwardWorker struct {
	*dotWorker
	*backward
	// A block of queries is held as panels for the scores and dQ, and as rows for dK and dV.
	queryPanels, dOutPanels, dqPanels, states *panels
	queryRows, dOutRows                       *panels
	cache                                     keyCache
	// weights and dLogits have a row for each key of a block, and a column for each query.
	weights, dLogits *panels
	// dkSums and dvSums have a row for each key of the task.
	dkSums, dvSums *panels
	ones           []float32
}

func newBackwardWorker(b *backward, base *worker, a *arena) *backwardWorker {
	queries, keys, taskKeys := b.queries.size, b.keys.size, min(b.Keys(), b.keyBlocks*b.keys.size)
	w := &backwardWorker{
		dotWorker: newDotWorker(base, a), backward: b,
		queryPanels: base.newPanels(a, base.padded, queries),
		dOutPanels:  base.newPanels(a, base.padded, queries),
		states:      base.newPanels(a, 2, queries),
		cache:       newKeyCache(a, base, &b.tiling, &b.forwardData, taskKeys, b.Pool.Threads()),
		weights:     base.newPanels(a, keys, queries),
		dLogits:     base.newPanels(a, keys, queries),
		ones:        newOnes(a, base.width),
	}
	if b.wantsDQ() {
		w.dqPanels = w.newPanels(a, w.padded, queries)
	}
	if b.wantsDKV() {
		w.queryRows, w.dOutRows = w.newPanels(a, queries, w.dim), w.newPanels(a, queries, w.dim)
		w.dkSums, w.dvSums = w.newPanels(a, taskKeys, w.dim), w.newPanels(a, taskKeys, w.dim)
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

func (w *backwardWorker) begin() { w.cache.forget() }

func (w *backwardWorker) do(task int) (next int) {
	t := w.task(task)
	taskKeys := w.keysOf(t)
	if w.wantsDKV() {
		clear(w.dkSums.values)
		clear(w.dvSums.values)
	}
	for n := range t.steps() {
		step := w.step(t, n)
		w.loadQueries(step)
		blocks := span{t.keyBlocks.start, min(t.keyBlocks.end, w.lastKeyBlock(step.queries)+1)}
		for block := blocks.start; block < blocks.end; block++ {
			if w.cache.lookPast(step, block, blocks) {
				next = w.expectAfter(task, t, n)
			}
			keys := w.seenBy(w.keys.at(block), step.queries)
			w.differentiateScores(step, keys, block > blocks.start)
			if w.wantsDKV() {
				w.addToKeys(step.queries, keys, keys.start-taskKeys.start)
			}
		}
		if w.wantsDQ() && (w.querySums.window == 0 || w.addQueryGradients(t, step)) {
			for offset, queries := range w.eachPanel(step.queries) {
				w.storePanel(w.dq.rows(step.batch, step.head, queries), w.dqPanels.at(offset), w.ones)
			}
		}
	}
	if w.wantsDKV() {
		w.storeRows(w.dk.rows(t.batch, t.kvHead, taskKeys), w.dkSums)
		w.storeRows(w.dv.rows(t.batch, t.kvHead, taskKeys), w.dvSums)
	}
	return next
}

// expectAfter looks ahead to the end of a task's nth step, and to the next step.
// After the last step that is another task's, and it returns what takeEarly gave.
func (w *backwardWorker) expectAfter(task int, t backwardTask, n int) (next int) {
	step := w.step(t, n)
	if w.querySums.window > 0 {
		sums, _ := w.sumsOf(step)
		w.ahead.Add(unsafe.Pointer(&sums[0]), 1, 4*len(sums), 0)
	}
	if w.wantsDQ() && w.lastKeyBlock(step.queries) < t.keyBlocks.end {
		w.expect(w.dq.rows(step.batch, step.head, step.queries))
	}
	if n+1 < t.steps() {
		w.expectStep(t, n+1)
		return undealt
	}
	if next = w.queue.takeEarly(task); next != undealt {
		w.expectStep(w.task(next), 0)
	}
	if w.wantsDKV() {
		w.expect(w.dk.rows(t.batch, t.kvHead, w.keysOf(t)))
		w.expect(w.dv.rows(t.batch, t.kvHead, w.keysOf(t)))
	}
	return next
}

func (w *backwardWorker) expectStep(t backwardTask, n int) {
	step := w.step(t, n)
	w.expect(w.q.rows(step.batch, step.head, step.queries))
	w.expect(w.dOut.rows(step.batch, step.head, step.queries))
	if w.sumsRows() {
		w.expect(w.out.rows(step.batch, step.head, step.queries))
	}
	w.cache.expect(step, w.keys.at(t.keyBlocks.start))
}

func (w *backwardWorker) loadQueries(t queryTask) {
	q, dOut := w.q.rows(t.batch, t.head, t.queries), w.dOut.rows(t.batch, t.head, t.queries)
	first := w.RowIndex(t.batch, t.head, t.queries.start)
	if w.sumsRows() {
		w.dots(matrix{w.rowSums[first:], 1}, w.out.rows(t.batch, t.head, t.queries), dOut)
	}
	for offset, rows := range w.eachPanel(span{0, t.queries.len()}) {
		w.loadPanel(w.queryPanels.at(offset), q.part(rows), logitFactor(w.AttentionShape))
		w.loadPanel(w.dOutPanels.at(offset), dOut.part(rows), float32(w.Scale))
		w.startGradient(w.worker, w.states.at(offset), first+offset, rows.len(), float32(w.Scale))
		if w.wantsDKV() {
			w.loadRows(w.queryRows, offset, q.part(rows))
			w.loadRows(w.dOutRows, offset, dOut.part(rows))
		}
	}
}

// startGradient fills softmaxGradient's state for n queries. The scale that dQ
// and dK both need is folded into the row sums here, and into the panels of dO.
func (d *backwardData) startGradient(w *worker, state []float32, first, n int, scale float32) {
	logSums, rowSums := state[:w.width], state[w.width:]
	// Spare lanes get weights of zero.
	for lane := n; lane < w.width; lane++ {
		logSums[lane], rowSums[lane] = float32(math.Inf(1)), 0
	}
	for lane := range n {
		logSums[lane] = float32(float64(d.logSums[first+lane]) * math.Log2E)
		rowSums[lane] = d.rowSums[first+lane] * scale
	}
}

// differentiateScores fills weights and dLogits for a block of keys, and sets dQ to their part of it, or adds that.
func (w *backwardWorker) differentiateScores(t queryTask, block span, add bool) {
	k, v := w.cache.get(t, block)
	for offset, queries := range w.eachPanel(t.queries) {
		keys := w.seenBy(block, queries)
		if keys.len() <= 0 {
			continue
		}
		weights, dLogits := w.weights.at(offset), w.dLogits.at(offset)
		w.multiply(weights, k, w.queryPanels.at(offset), keys.len(), w.dim)
		w.multiply(dLogits, v, w.dOutPanels.at(offset), keys.len(), w.dim)
		if w.Causal {
			w.hideFuture(weights, keys, w.Past()+queries.start)
		}
		w.softmaxGradient(&weights[0], &dLogits[0], keys.len(), &w.states.at(offset)[0])
		if w.wantsDQ() {
			w.multiplyTransposed(w.dqPanels.at(offset), k, dLogits, w.dim, keys.len(), add)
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
		keys, seeing := span{done, seen}, span{offset, queryBlock.len()}
		w.addOverQueries(w.dvSums, firstSum+done, w.weights, keys, seeing, w.dOutRows)
		w.addOverQueries(w.dkSums, firstSum+done, w.dLogits, keys, seeing, w.queryRows)
		done = seen
	}
}
