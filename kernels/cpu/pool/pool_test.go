package pool

import (
	"fmt"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestForCallsEachItemOnceAndNoThreadTwiceAtATime(t *testing.T) {
	for _, threads := range []int{1, 2, 7} {
		p := New(threads)
		for n := range 100 {
			calls, busy := make([]int, n), make([]atomic.Bool, threads)
			p.For(n, func(thread, i int) {
				if busy[thread].Swap(true) {
					t.Errorf("thread %d is in two calls at once", thread)
				}
				calls[i]++
				busy[thread].Store(false)
			})
			for i, count := range calls {
				require.Equal(t, 1, count, "item %d of %d on %d threads", i, n, threads)
			}
		}
		p.Close()
	}
}

func TestEachWakesSleepingThreadsAndWaitsForSlowOnes(t *testing.T) {
	p := New(2)
	defer p.Close()
	var calls [2]int
	for round := 1; round <= 3; round++ {
		require.Eventually(t, func() bool { return p.started.sleepers.Load() == 1 }, time.Minute, spinTime)
		p.Each(func(thread int) {
			time.Sleep(time.Duration(thread) * 3 * spinTime)
			calls[thread]++
		})
		require.Equal(t, [2]int{round, round}, calls)
	}
}

func BenchmarkEmptyRound(b *testing.B) {
	p := New(runtime.GOMAXPROCS(0))
	defer p.Close()
	b.Run(fmt.Sprint(p.Threads(), "-threads"), func(b *testing.B) {
		for b.Loop() {
			p.Each(func(int) {})
		}
	})
}
