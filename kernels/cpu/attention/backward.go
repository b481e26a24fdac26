package attention

import (
	"github.com/kernelfarm/kernelfarm/internal/round"
	"github.com/kernelfarm/kernelfarm/kernels/op"
)

// Backward plans the backward pass of flash attention, or one stage of it.
func Backward(m Machine, p *op.AttentionBackward) Plan {
	saved, passes := newSaved(m, p), choosePasses(m, p)
	scratch := saved.scratch()
	for _, pass := range passes {
		scratch += pass.scratch()
	}
	return Plan{scratch, func() func() {
		data, sumRows := saved.prepare()
		var steps []func()
		if p.Stage == op.StageAll && !passes[0].sumsRows() {
			steps = append(steps, sumRows)
		}
		for _, pass := range passes {
			steps = append(steps, pass.prepare(data))
		}
		return func() {
			for _, step := range steps {
				step()
			}
		}
	}}
}

// choosePasses fuses the whole pass where its sums fit the memory. That needs five products instead of seven.
// With enough KV heads a task is a whole one, and else some of its keys.
func choosePasses(m Machine, p *op.AttentionBackward) []*backward {
	if p.Stage != op.StageAll {
		return []*backward{newBackward(m, p, p.Stage, false)}
	}
	kvHeads, threads := p.Batch*p.KVHeads, m.Pool.Threads()
	for _, wholeHeads := range []bool{true, false} {
		fused := newBackward(m, p, op.StageAll, wholeHeads)
		if (!wholeHeads || threads == 1 || kvHeads >= wholeHeadsAThread*threads) && fused.scratch() <= spareBytes(p) {
			return []*backward{fused}
		}
	}
	return []*backward{newBackward(m, p, op.StageDQ, false), newBackward(m, p, op.StageDKV, false)}
}

// wholeHeadsAThread lets fast and slow cores end together.
const wholeHeadsAThread = 6

// spareBytes is what a fused pass may allocate.
func spareBytes(p *op.AttentionBackward) int64 {
	return 48<<20 + int64(p.DType.Bytes(p.Batch*p.KVHeads*p.Keys()*p.HeadDim))
}

// backward is one sweep over the scores, which gives the gradients of one stage.
type backward struct {
	Machine
	tiling
	backwardData
	stage op.Stage
	// keyBlocks is the number of blocks in a task that sums dK and dV, and keyTasks the number of such tasks a KV head.
	keyBlocks, keyTasks int
	// querySums has a window of 0 unless several tasks add to one query.
	querySums querySums

	crew  crew[*backwardWorker]
	queue *queue
}

func newBackward(m Machine, p *op.AttentionBackward, stage op.Stage, wholeHeads bool) *backward {
	s, r, threads := p.AttentionShape, paths[m.Path], m.Pool.Threads()
	b := &backward{Machine: m, stage: stage, tiling: newTiling(s, p.DType,
		cut(s.Seq, s.QChunks, m.BackwardQueries, r.width),
		cut(s.Keys(), s.KVChunks, m.BackwardKeys, r.width),
	)}
	b.keyBlocks = b.keys.count
	switch kvHeads := s.Batch * s.KVHeads; {
	case stage == op.StageDQ:
		b.queries = cutForThreads(s.Seq, s.QChunks, m.BackwardQueries, r.width, s.Batch*s.Heads, threads)
	case !wholeHeads:
		b.keys = cutForThreads(s.Keys(), s.KVChunks, m.BackwardKeys, r.width, kvHeads, threads)
		b.keyBlocks = max(1, min(m.BackwardKeyBlocks, b.keys.count, kvHeads*b.keys.count/(tasksAThread*threads)))
	}
	b.keyTasks = round.Pieces(b.keys.count, b.keyBlocks)
	if b.wantsDKV() {
		b.queue = newQueue(s.Batch*s.KVHeads*b.keyTasks, 1, threads)
	} else {
		b.queue = b.newQueryQueue(threads)
	}
	b.crew = crew[*backwardWorker]{b.queue.threads, func(a *arena) *backwardWorker {
		return newBackwardWorker(b, newWorker(r, s.HeadDim, a), a)
	}}
	if stage == op.StageAll && b.keyTasks > 1 {
		b.querySums = b.newQuerySums(r.width, min(mostWindowBytes, spareBytes(p)-b.crew.scratch()))
	}
	return b
}

func (b *backward) scratch() int64 { return b.crew.scratch() + b.querySums.bytes() }

// sumsRows reports whether the sweep makes the row sums itself, as it loads each block of queries for the only time.
func (b *backward) sumsRows() bool { return b.stage == op.StageAll && b.keyTasks == 1 }

func (b *backward) wantsDQ() bool  { return b.stage != op.StageDKV }
func (b *backward) wantsDKV() bool { return b.stage != op.StageDQ }

// backwardTask is some query blocks of some heads, against some blocks of the keys that they share.
type backwardTask struct {
	batch, kvHead                 int
	heads, queryBlocks, keyBlocks span
}

func (t backwardTask) steps() int { return t.heads.len() * t.queryBlocks.len() }

func (b *backward) keysOf(t backwardTask) span {
	return span{b.keys.at(t.keyBlocks.start).start, b.keys.at(t.keyBlocks.end - 1).end}
}

func (b *backward) task(i int) backwardTask {
	if !b.wantsDKV() {
		t := b.queryTask(i)
		block := b.queries.holding(t.queries.start)
		return backwardTask{t.batch, t.kvHead, span{t.head, t.head + 1}, span{block, block + 1}, span{0, b.keys.count}}
	}
	// The heads of a window take turns, from their first keys to their last.
	window := max(1, b.querySums.window)
	before := i / (window * b.keyTasks) * window
	window, i = min(window, b.Batch*b.KVHeads-before), i-before*b.keyTasks
	n, first := before+i%window, i/window*b.keyBlocks
	kvHead := n % b.KVHeads
	t := backwardTask{
		batch: n / b.KVHeads, kvHead: kvHead, heads: span{kvHead * b.Group(), (kvHead + 1) * b.Group()},
		queryBlocks: span{0, b.queries.count}, keyBlocks: span{first, min(first+b.keyBlocks, b.keys.count)},
	}
	if b.Causal {
		t.queryBlocks.start = b.queries.holding(max(0, b.keys.at(first).start-b.Past()))
	}
	return t
}

// step is the task's nth block of queries. It goes from the last to the first, which causal tasks of later keys leave out.
func (b *backward) step(t backwardTask, n int) queryTask {
	heads := t.heads.len()
	return queryTask{t.batch, t.heads.start + n%heads, t.kvHead, b.queries.at(t.queryBlocks.end - 1 - n/heads)}
}

func (b *backward) prepare(data backwardData) func() {
	b.backwardData = data
	if b.querySums.window > 0 {
		b.querySums.allocate()
	}
	sweep := drain(b.queue, b.Pool, b.crew.hire())
	return func() {
		clear(b.querySums.turns)
		sweep()
	}
}
