package attention

import (
	"github.com/kernelfarm/kernelfarm/kernels/ops"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// The five copies of a block of queries, a block of keys and their scores fill most of a 512 KiB cache.
const (
	backwardQueryBlock = 128
	backwardKeyBlock   = 96
	// keyBlocksATask spreads the cost of transposing the queries, where a task has only some of the keys.
	keyBlocksATask = 4
)

// backwardData is the tensors of a backward pass.
type backwardData struct {
	forwardData
	dOut, dq, dk, dv operand
	rowSums          []float32
}

// savedBytes is the size of what the forward pass and the row sums leave for the backward pass.
func savedBytes(p *ops.AttentionBackward) int64 {
	return int64(p.DO.Tensor.Size()) + 2*4*int64(p.Batch*p.Heads*p.Seq)
}

// saveForward runs the forward pass, as a training step would have.
func saveForward(f *forward, p *ops.AttentionBackward) backwardData {
	queries := p.Batch * p.Heads * p.Seq
	data := backwardData{
		forwardData: forwardData{
			q: operandOf(p.Q), k: operandOf(p.K), v: operandOf(p.V),
			out:     operand{p.DO, make([]byte, p.DO.Tensor.Size()), p.DType == tensor.F16},
			logSums: make([]float32, queries),
		},
		dOut: operandOf(p.DO), dq: operandOf(p.DQ), dk: operandOf(p.DK), dv: operandOf(p.DV),
		rowSums: make([]float32, queries),
	}
	f.prepare(data.forwardData)()
	return data
}

// Backward plans the backward pass of flash attention, or one stage of it.
func Backward(m Machine, p *ops.AttentionBackward) Plan {
	forward, rowSums := newForward(m, p.AttentionShape), newRowSums(m, p.AttentionShape)
	passes := choosePasses(m, p)
	scratch := savedBytes(p) + forward.crew.scratch() + rowSums.crew.scratch()
	for _, pass := range passes {
		scratch += pass.crew.scratch()
	}
	return Plan{scratch, func() func() {
		data := saveForward(forward, p)
		var steps []func()
		switch sumRows := rowSums.prepare(data.out, data.dOut, data.rowSums); {
		case p.Stage != ops.StageAll:
			sumRows()
			data.out = operand{}
		case len(passes) > 1:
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
func choosePasses(m Machine, p *ops.AttentionBackward) []*backward {
	s, threads := p.AttentionShape, m.Pool.Threads()
	if p.Stage != ops.StageAll {
		return []*backward{newBackward(m, s, p.Stage)}
	}
	fused, kvHeads := newBackward(m, s, ops.StageAll), s.Batch*s.KVHeads
	const freeBytes = 48 << 20
	faster := 5*roundUp(kvHeads, threads) <= 7*kvHeads
	if faster && fused.crew.scratch() <= freeBytes+int64(p.DO.Tensor.Size()/s.Group()) {
		return []*backward{fused}
	}
	return []*backward{newBackward(m, s, ops.StageDQ), newBackward(m, s, ops.StageDKV)}
}

// backward is one sweep over the scores, which gives the gradients of one stage.
type backward struct {
	Machine
	tiling
	backwardData
	stage ops.Stage
	// keyBlocks is the number of blocks in a task that sums dK and dV, and keyTasks the number of such tasks a KV head.
	keyBlocks, keyTasks int

	crew  crew[*backwardWorker]
	queue queue
}

func newBackward(m Machine, s ops.AttentionShape, stage ops.Stage) *backward {
	r, threads := paths[m.Path], m.Pool.Threads()
	b := &backward{Machine: m, stage: stage, tiling: tiling{
		AttentionShape: s,
		queries:        cut(s.Seq, s.QChunks, backwardQueryBlock, r.width),
		keys:           cut(s.Seq, s.KVChunks, backwardKeyBlock, r.width),
	}}
	b.keyBlocks = b.keys.count
	switch kvHeads := s.Batch * s.KVHeads; stage {
	case ops.StageDQ:
		b.queries = cutForThreads(s.Seq, s.QChunks, backwardQueryBlock, r.width, s.Batch*s.Heads, threads)
	case ops.StageDKV:
		b.keys = cutForThreads(s.Seq, s.KVChunks, backwardKeyBlock, r.width, kvHeads, threads)
		b.keyBlocks = max(1, min(keyBlocksATask, b.keys.count, kvHeads*b.keys.count/(3*threads)))
	}
	b.keyTasks = ceilDiv(b.keys.count, b.keyBlocks)
	b.crew = crew[*backwardWorker]{min(threads, b.tasks()), func(a *arena) *backwardWorker {
		return newBackwardWorker(b, newWorker(r, s.HeadDim, a), a)
	}}
	return b
}

func (b *backward) wantsDQ() bool  { return b.stage != ops.StageDKV }
func (b *backward) wantsDKV() bool { return b.stage != ops.StageDQ }

func (b *backward) tasks() int {
	if b.wantsDKV() {
		return b.Batch * b.KVHeads * b.keyTasks
	}
	return b.queryTasks()
}

// backwardTask is some query blocks of some heads, against some blocks of the keys that they share.
type backwardTask struct {
	batch, kvHead                 int
	heads, queryBlocks, keyBlocks span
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
		t.queryBlocks.start = b.queries.holding(b.keys.at(first).start)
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
	workers, tasks := b.crew.hire(), b.tasks()
	work := func(thread int) {
		for task := thread; task < tasks; {
			task = workers[thread].run(b.task(task))
		}
	}
	return func() {
		b.queue.reset(b.Pool.Threads())
		b.Pool.Each(work)
	}
}
