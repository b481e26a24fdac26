package pool

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/cpu"
)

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

func (c *counter) increment() {
	c.value.Add(1)
	if c.sleepers.Load() > 0 {
		c.mutex.Lock()
		c.risen.Broadcast()
		c.mutex.Unlock()
		// The runtime queues a woken goroutine behind this one, and other cores are slow to steal it.
		runtime.Gosched()
	}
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
