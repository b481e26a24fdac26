package attention

import (
	"github.com/kernelfarm/kernelfarm/internal/round"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// span is a range of queries or keys.
type span struct{ start, end int }

func (s span) len() int { return s.end - s.start }

// blocks cuts a sequence into chunks, and each chunk into blocks, so that no block straddles two chunks.
type blocks struct{ count, size, chunkLen, perChunk int }

// cut makes blocks of about equal size, at most largest, which is a multiple of the panel's width.
func cut(seq, chunks, largest, width int) blocks {
	chunkLen := seq / chunks
	size := round.Up(round.Pieces(chunkLen, round.Pieces(chunkLen, largest)), width)
	perChunk := round.Pieces(chunkLen, size)
	return blocks{chunks * perChunk, size, chunkLen, perChunk}
}

func (b blocks) at(i int) span {
	chunkStart := i / b.perChunk * b.chunkLen
	start := chunkStart + i%b.perChunk*b.size
	return span{start, min(start+b.size, chunkStart+b.chunkLen)}
}

// holding is the index of the block that holds a position.
func (b blocks) holding(position int) int {
	return position/b.chunkLen*b.perChunk + position%b.chunkLen/b.size
}

// tasksAThread lets fast and slow cores end together.
const tasksAThread = 8

// cutForThreads is cut with blocks small enough that the heads have a few for each thread.
func cutForThreads(seq, chunks, largest, width, heads, threads int) blocks {
	b := cut(seq, chunks, largest, width)
	// Blocks of under four panels spend much on copying keys, so they are only for threads that would have too little to do.
	for b.size > 4*width && heads*b.count < tasksAThread*threads || b.size > 2*width && heads*b.count < 3*threads {
		b = cut(seq, chunks, round.Up(b.size/2, width), width)
	}
	return b
}

// tiling is a shape cut into blocks.
type tiling struct {
	op.AttentionShape
	queries, keys blocks
	// readsInPlace says that K and V are adjacent rows of f32 already.
	readsInPlace bool
	// mixedHeads is the number of heads, the last ones, whose query tasks take turns.
	mixedHeads int
}

func newTiling(s op.AttentionShape, dtype tensor.DType, queries, keys blocks) tiling {
	return tiling{s, queries, keys, dtype == tensor.F32 && (s.Layout != op.LayoutBTHD || s.KVHeads == 1), 0}
}

// queryTask is a block of queries with the head that it belongs to.
type queryTask struct {
	batch, head, kvHead int
	queries             span
}

// newQueryQueue has a task for each block of each head's queries.
func (t *tiling) newQueryQueue(threads int) *queue {
	q := newQueue(t.Batch*t.Heads*t.queries.count, t.Group()*t.queries.count, threads)
	if t.Causal && q.hand == 1 {
		t.mixedHeads = min(threads, t.Batch*t.Heads)
	}
	return q
}

// queryTask puts a head's last queries first: they see the most keys, and short tasks balance the end.
func (t *tiling) queryTask(i int) queryTask {
	n, turn := i/t.queries.count, i%t.queries.count
	if inOrder := t.Batch*t.Heads - t.mixedHeads; n >= inOrder {
		i -= inOrder * t.queries.count
		n, turn = inOrder+i%t.mixedHeads, i/t.mixedHeads
	}
	block := t.queries.count - 1 - turn
	head := n % t.Heads
	return queryTask{n / t.Heads, head, head / t.Group(), t.queries.at(block)}
}

// lastKeyBlock is the last that any of the queries sees.
func (t *tiling) lastKeyBlock(queries span) int { return t.keys.holding(t.Visible(queries.end-1) - 1) }

// seenBy is the part of keys that any of the queries sees. Its length may be negative.
func (t *tiling) seenBy(keys, queries span) span {
	if t.Causal {
		keys.end = min(keys.end, t.Past()+queries.end)
	}
	return keys
}
