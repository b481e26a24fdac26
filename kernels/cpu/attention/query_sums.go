package attention

import (
	"runtime"
	"sync/atomic"

	"golang.org/x/sys/cpu"

	"github.com/kernelfarm/kernelfarm/internal/round"
)

// querySums is dQ in f32 while several tasks, each with some of a head's keys, add to it. They add to a
// block of queries in the order of their keys, so a result repeats to the bit. A task
// waits only for those that were dealt before it.
//
// KV heads are worked through a window at a time, and those of the next window reuse the memory.
type querySums struct {
	// window is the number of KV heads, and each has blocks of blockLen floats.
	window, blocks, blockLen int
	values                   []float32
	// turns counts, for each block, the tasks that are done with it.
	turns []turn
}

// mostWindowBytes may be passed by a window of one.
const mostWindowBytes = 48 << 20

type turn struct {
	atomic.Int64
	_ cpu.CacheLinePad
}

func (b *backward) newQuerySums(width int, mostBytes int64) querySums {
	s := querySums{window: 1, blocks: b.Group() * b.queries.count, blockLen: round.Up(b.queries.size, width) * b.HeadDim}
	// The more heads are under way, the less often a thread waits for a slower one.
	kvHeads := b.Batch * b.KVHeads
	most := max(1, min(2*b.Pool.Threads(), int(mostBytes/s.bytes())))
	s.window = round.Pieces(kvHeads, round.Pieces(kvHeads, most))
	return s
}

func (s *querySums) bytes() int64 { return int64(s.window*s.blocks) * int64(4*s.blockLen+cacheLine*2) }

func (s *querySums) allocate() {
	s.values, s.turns = (&arena{allocates: true}).floats(s.window*s.blocks*s.blockLen), make([]turn, s.window*s.blocks)
}

// sumsOf returns the sums of a step's queries, and their turn.
func (b *backward) sumsOf(t queryTask) ([]float32, *turn) {
	s := &b.querySums
	block := (t.batch*b.KVHeads+t.kvHead)%s.window*s.blocks + t.head%b.Group()*b.queries.count + b.queries.holding(t.queries.start)
	return s.values[block*s.blockLen:][:s.blockLen], &s.turns[block]
}

// addQueryGradients adds the worker's panels of dQ to those of the tasks before. It reports whether
// its task is the last that the queries see, in which case the panels now hold the whole of dQ.
func (w *backwardWorker) addQueryGradients(t backwardTask, step queryTask) (whole bool) {
	sums, turn := w.sumsOf(step)
	earlier, part := (t.batch*w.KVHeads+t.kvHead)/w.querySums.window*w.keyTasks, t.keyBlocks.start/w.keyBlocks
	for turn.Load() != int64(earlier+part) {
		runtime.Gosched()
	}
	whole = w.lastKeyBlock(step.queries) < t.keyBlocks.end
	for offset, queries := range w.eachPanel(step.queries) {
		own, shared, n := &w.dqPanels.at(offset)[0], &sums[offset*w.dim], w.dim*w.width
		switch sees := w.seenBy(w.keysOf(t), queries).len() > 0; {
		case whole && part == 0:
		case part == 0:
			copy(run(shared, 0, n), run(own, 0, n))
		case whole && sees:
			w.add(own, shared, n)
		case whole:
			copy(run(own, 0, n), run(shared, 0, n))
		case sees:
			w.add(shared, own, n)
		}
	}
	if whole {
		part = w.keyTasks - 1
	}
	turn.Store(int64(earlier + part + 1))
	return whole
}
