// Package pool runs timed work on threads that outlive it. Waking a sleeping
// thread takes longer than a small kernel runs, so idle threads spin for a while first.
package pool

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/cpu"
)

// Pool is a fixed set of threads, of which the caller is number 0. It is used
// from one goroutine at a time, and its methods do not nest.
type Pool struct {
	threads int
	helpers sync.WaitGroup
	// body is nil once the pool is closed.
	body func(thread int)

	// items, item and takeItems are the state of For, kept here so that a call allocates nothing.
	items     int
	item      func(thread, i int)
	takeItems func(thread int)

	started, finished counter
	_                 cpu.CacheLinePad
	nextItem          atomic.Int64
	_                 cpu.CacheLinePad
}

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
	p.body = body
	round := p.started.increment()
	body(0)
	p.finished.await(round * int64(p.threads-1))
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
	p.Each(p.takeItems)
}

// Close ends the threads.
func (p *Pool) Close() {
	p.body = nil
	p.started.increment()
	p.helpers.Wait()
}

func (p *Pool) serve(thread int) {
	for round := int64(1); ; round++ {
		p.started.await(round)
		if p.body == nil {
			return
		}
		p.body(thread)
		p.finished.increment()
	}
}

const (
	// spinTime outlasts the gap between two samples, and the imbalance at the end of most kernels.
	spinTime = 2 * time.Millisecond
	// spinsPerLook keeps the clock, which is slow to read, off the path of a quick wake-up.
	spinsPerLook = 1 << 10
)

// counter only rises, and can be waited on.
type counter struct {
	_        cpu.CacheLinePad
	value    atomic.Int64
	sleepers atomic.Int32
	_        cpu.CacheLinePad

	spins bool
	mutex sync.Mutex
	risen sync.Cond
}

func (c *counter) init(spins bool) { c.spins, c.risen.L = spins, &c.mutex }

func (c *counter) increment() int64 {
	value := c.value.Add(1)
	if c.sleepers.Load() > 0 {
		c.mutex.Lock()
		c.risen.Broadcast()
		c.mutex.Unlock()
		// The runtime queues a woken goroutine behind this one, and other cores are slow to steal it.
		runtime.Gosched()
	}
	return value
}

func (c *counter) await(target int64) {
	if c.value.Load() >= target || c.spins && c.spin(target) {
		return
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	// Announced before the last look at value, so that increment sees a sleeper or the sleeper sees it.
	c.sleepers.Add(1)
	defer c.sleepers.Add(-1)
	for c.value.Load() < target {
		c.risen.Wait()
	}
}

// spin reports whether the counter reached target within spinTime.
func (c *counter) spin(target int64) bool {
	var start time.Time
	for {
		for range spinsPerLook {
			if c.value.Load() >= target {
				return true
			}
			relax()
		}
		if start.IsZero() {
			start = time.Now()
		} else if time.Since(start) > spinTime {
			return false
		}
		// On a busy machine, the thread that this one waits for may be waiting for this core.
		offerCore()
	}
}
