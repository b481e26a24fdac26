package attention

import (
	"sync/atomic"

	"golang.org/x/sys/cpu"
)

// span is a range of queries or keys.
type span struct{ start, end int }

func (s span) len() int { return s.end - s.start }

// blocks cuts a sequence into chunks, and each chunk into blocks, so that no block straddles two chunks.
type blocks struct{ count, size, chunkLen, perChunk int }

// cut makes blocks of about equal size, at most largest, which is a multiple of the panel's width.
func cut(seq, chunks, largest, width int) blocks {
	chunkLen := seq / chunks
	size := roundUp(ceilDiv(chunkLen, ceilDiv(chunkLen, largest)), width)
	perChunk := ceilDiv(chunkLen, size)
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

// cutForThreads is cut with blocks small enough that the heads have a few for each thread.
func cutForThreads(seq, chunks, largest, width, heads, threads int) blocks {
	b := cut(seq, chunks, largest, width)
	for b.size > 2*width && heads*b.count < 3*threads {
		b = cut(seq, chunks, roundUp(b.size/2, width), width)
	}
	return b
}

// queue deals out tasks. Unlike the pool's own loop, it lets a thread take its
// next task a little early, and so prefetch for it. A thread's first task is its own number.
type queue struct {
	_     cpu.CacheLinePad
	dealt atomic.Int64
	_     cpu.CacheLinePad
}

func (q *queue) reset(threads int) { q.dealt.Store(int64(threads)) }

func (q *queue) take() int { return int(q.dealt.Add(1)) - 1 }
