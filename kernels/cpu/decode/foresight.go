package decode

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

// Between two products, memory would stand idle while the last threads end and the first does the steps over a single
// vector. So a thread that waits prefetches the start of its share of the weights that came next the last time.

const (
	// foreseenBytes of each stream stay in a small second-level cache.
	foreseenBytes = 128 << 10
	// glanceBytes of each stream are too few to delay a thread that gets work meanwhile.
	glanceBytes = 1 << 10
)

// sweep is the weights of one product: two streams of equal length. They are only prefetched, so they need not be alive.
type sweep struct {
	streams      [2]uintptr
	bytes, items int
}

type foresight struct {
	// after has what threads do once they are done with a sweep.
	after    map[sweep]func(thread int) bool
	last     sweep
	progress []progress
}

// progress is how far a thread has prefetched a sweep.
type progress struct {
	sweep
	done int
	_    cpu.CacheLinePad
}

// sweepOver shares out items, which lie in order in both streams.
func (t *Tuned) sweepOver(first, second []byte, items int, body func(thread, item int)) {
	f := &t.products.foresight
	s := sweep{[2]uintptr{uintptr(unsafe.Pointer(&first[0])), uintptr(unsafe.Pointer(&second[0]))}, len(first), items}
	if f.after[f.last] == nil && f.last != s {
		f.after[f.last] = t.glanceAt(s)
	}
	f.last, t.products.shares.idle = s, f.after[s]
	t.products.shares.each(items, body)
}

func (t *Tuned) glanceAt(s sweep) func(thread int) bool {
	threads, itemBytes := t.threads.Threads(), s.bytes/s.items
	return func(thread int) bool {
		p := &t.products.foresight.progress[thread]
		if p.sweep != s {
			p.sweep, p.done = s, 0
		}
		for _, stream := range s.streams {
			t.prefetch(stream+uintptr(s.items*thread/threads*itemBytes+p.done), glanceBytes)
		}
		p.done += glanceBytes
		return p.done < min(foreseenBytes, s.bytes/threads)
	}
}
