package decode

import (
	"sync/atomic"

	"golang.org/x/sys/cpu"

	"github.com/kernelfarm/kernelfarm/kernels/cpu/pool"
)

// shares gives each thread one run of consecutive items, so that its reads stay a single stream
// that is already being prefetched. A thread that ends early helps the others, as a fast core must.
type shares struct {
	threads *pool.Pool
	runs    []run
	// idle, if set, is for threads that are done.
	idle func(thread int) (more bool)
}

type run struct {
	next atomic.Int64
	end  int
	_    cpu.CacheLinePad
}

func newShares(threads *pool.Pool) shares {
	return shares{threads: threads, runs: make([]run, threads.Threads())}
}

// each calls body for each item below n and waits.
func (s shares) each(n int, body func(thread, item int)) {
	if n == 1 {
		body(0, 0)
		return
	}
	for i := range s.runs {
		s.runs[i].next.Store(int64(n * i / len(s.runs)))
		s.runs[i].end = n * (i + 1) / len(s.runs)
	}
	s.threads.ShareThen(func(thread int) {
		for i := range s.runs {
			r := &s.runs[(thread+i)%len(s.runs)]
			// Looking first spares a finished run's cache line a write from every thread.
			for int(r.next.Load()) < r.end {
				if item := int(r.next.Add(1)) - 1; item < r.end {
					body(thread, item)
				}
			}
		}
	}, s.idle)
}
