package attention

import (
	"github.com/kernelfarm/kernelfarm/internal/round"
	"github.com/kernelfarm/kernelfarm/kernels/op"
)

// At a head size of 64, the copies of a block of queries, a block of keys and their scores fit a 512 KiB cache.
const (
	backwardQueryBlock = 128
	backwardKeyBlock   = 128
	// keyBlocksATask spreads the cost of transposing the queries, where a task has only some of the keys.
	keyBlocksATask = 4
)

// Backward plans the backward pass of flash attention, or one stage of it.
func Backward(m Machine, p *op.AttentionBackward) Plan {
	saved, passes := newSaved(m, p), choosePasses(m, p)
	scratch := saved.scratch()
	for _, pass := range passes {
		scratch += pass.crew.scratch()
	}
	return Plan{scratch, func() func() {
		data, sumRows := saved.prepare()
		var steps []func()
		// A fused pass sums each block's rows as it loads them.
		if len(passes) > 1 {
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

// choosePasses fuses the whole pass where it can. That needs five products instead of
// seven, but gives a thread a whole KV head at a time, and f32 sums for all of its keys.
func choosePasses(m Machine, p *op.AttentionBackward) []*backward {
	s, threads := p.AttentionShape, m.Pool.Threads()
	if p.Stage != op.StageAll {
		return []*backward{newBackward(m, p, p.Stage)}
	}
	fused, kvHeads := newBackward(m, p, op.StageAll), s.Batch*s.KVHeads
	const freeBytes = 48 << 20
	faster := 5*round.Up(kvHeads, threads) <= 7*kvHeads
	if faster && fused.crew.scratch() <= freeBytes+int64(p.DType.Bytes(kvHeads*s.Keys()*s.HeadDim)) {
		return []*backward{fused}
	}
	return []*backward{newBackward(m, p, op.StageDQ), newBackward(m, p, op.StageDKV)}
}

// backward is one sweep over the scores, which gives the gradients of one stage.
type backward struct {
	Machine
	tiling
	backwardData
	stage op.Stage
	// keyBlocks is the number of blocks in a task that sums dK and dV, and keyTasks the number of such tasks a KV head.
	keyBlocks, keyTasks int

	crew  crew[*backwardWorker]
	queue *queue
}

func newBackward(m Machine, p *op.AttentionBackward, stage op.Stage) *backward {
	s, r, threads := p.AttentionShape, paths[m.Path], m.Pool.Threads()
	b := &backward{Machine: m, stage: stage, tiling: newTiling(s, p.DType,
		cut(s.Seq, s.QChunks, backwardQueryBlock, r.width),
		cut(s.Keys(), s.KVChunks, backwardKeyBlock, r.width),
	)}
	b.keyBlocks = b.keys.count
	switch kvHeads := s.Batch * s.KVHeads; stage {
	case op.StageDQ:
		b.queries = cutForThreads(s.Seq, s.QChunks, backwardQueryBlock, r.width, s.Batch*s.Heads, threads)
	case op.StageDKV:
		b.keys = cutForThreads(s.Keys(), s.KVChunks, backwardKeyBlock, r.width, kvHeads, threads)
		b.keyBlocks = max(1, min(keyBlocksATask, b.keys.count, kvHeads*b.keys.count/(3*threads)))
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
	return b
}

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
	n, first := i/b.keyTasks, i%b.keyTasks*b.keyBlocks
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

// step is the task's nth block of queries.
func (b *backward) step(t backwardTask, n int) queryTask {
	blocks := t.queryBlocks.len()
	return queryTask{t.batch, t.heads.start + n/blocks, t.kvHead, b.queries.at(t.queryBlocks.start + n%blocks)}
}

func (b *backward) prepare(data backwardData) func() {
	b.backwardData = data
	return drain(b.queue, b.Pool, b.crew.hire())
}
