// Package pool runs timed work on threads that outlive it. Waking a sleeping
// thread takes longer than a small kernel runs, so idle threads spin for a while first.
package pool

import (
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/cpu"
)

// Pool is a fixed set of threads, of which the caller is number 0. It is used
// from one goroutine at a time, and its methods do not nest.
type Pool struct {
	threads int
	helpers sync.WaitGroup
	// body is nil once the pool is closed.
	body func(thread int)
	idle func(thread int) (more bool)
	// rounds counts the calls so far, and joins the helpers that have taken part in them.
	rounds, joins int64

	// items, item and takeItems are the state of For, kept here so that a call allocates nothing.
	items     int
	item      func(thread, i int)
	takeItems func(thread int)

	started, finished counter
	_                 cpu.CacheLinePad
	// gate is a round's number, whether it is closed, and how many helpers have come to it.
	gate     atomic.Int64
	_        cpu.CacheLinePad
	nextItem atomic.Int64
	_        cpu.CacheLinePad
}

const (
	gateClosed     = 1 << 16
	gateRoundShift = 17
)

// New starts a pool. The caller counts as one of its threads.
func New(threads int) *Pool {
	p := &Pool{threads: threads}
	// With more threads than cores, a spinning thread only keeps a working one waiting.
	spins := threads <= runtime.GOMAXPROCS(0)
	p.started.init(spins)
	p.finished.init(spins)
	p.takeItems = func(thread int) {
		for i := int(p.nextItem.Add(1)) - 1; i < p.items; i = int(p.nextItem.Add(1)) - 1 {
			p.item(thread, i)
		}
	}
	for thread := 1; thread < threads; thread++ {
		p.helpers.Go(func() { p.serve(thread) })
	}
	return p
}

// Threads is the number of threads, the caller's included.
func (p *Pool) Threads() int { return p.threads }

// Each calls body once on every thread and waits for all of them.
func (p *Pool) Each(body func(thread int)) {
	p.start(body, nil)
	body(0)
	p.joins += int64(p.threads - 1)
	p.finished.await(p.joins)
}

// Share calls body on thread 0 and on each thread that arrives before that call
// returns, and waits for those. It suits a body that takes work until none is left:
// a thread that is asleep, or whose core is in other use, then holds nobody up.
func (p *Pool) Share(body func(thread int)) { p.ShareThen(body, nil) }

// ShareThen is Share, after which each helper that took part calls idle until that has no more to do or there is other work.
// Nobody waits for those calls, so they must be short, and touch nothing that another thread writes.
func (p *Pool) ShareThen(body func(thread int), idle func(thread int) (more bool)) {
	p.start(body, idle)
	body(0)
	p.joins += p.gate.Add(gateClosed) % gateClosed
	p.finished.await(p.joins)
}

func (p *Pool) start(body func(thread int), idle func(thread int) bool) {
	p.body, p.idle = body, idle
	p.rounds++
	p.gate.Store(p.rounds << gateRoundShift)
	p.started.increment()
}

// For calls body for each i below n and waits. Threads take the next i as they
// come free, so fast and slow cores finish together.
func (p *Pool) For(n int, body func(thread, i int)) {
	if n == 1 {
		body(0, 0)
		return
	}
	p.items, p.item = n, body
	p.nextItem.Store(0)
	p.Share(p.takeItems)
}

// Close ends the threads.
func (p *Pool) Close() {
	p.start(nil, nil)
	p.helpers.Wait()
}

func (p *Pool) serve(thread int) {
	for seen := int64(0); ; {
		p.started.await(seen + 1)
		gate := p.gate.Add(1)
		if seen = gate >> gateRoundShift; gate&gateClosed != 0 {
			continue
		}
		if p.body == nil {
			return
		}
		p.body(thread)
		idle := p.idle
		p.finished.increment()
		for more := idle != nil; more && p.started.value.Load() <= seen; {
			more = idle(thread)
		}
	}
}
