package pool

import (
	"fmt"
	"runtime"
	"slices"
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

func TestShareWaitsForThoseWhoJoinedAndEachStillGetsEveryone(t *testing.T) {
	for _, threads := range []int{2, 5} {
		p := New(threads)
		for round := range 5000 {
			var running atomic.Int32
			calls := make([]int, threads)
			body := func(thread int) {
				running.Add(1)
				calls[thread]++
				if round%3 == 0 {
					runtime.Gosched()
				}
				running.Add(-1)
			}
			if round%50 == 0 {
				p.Each(body)
				require.Equal(t, 1, slices.Min(calls))
			} else {
				p.Share(body)
			}
			require.Equal(t, [3]int{0, 1, 1}, [3]int{int(running.Load()), calls[0], slices.Max(calls)})
		}
		p.Close()
	}
}

func TestForDoesNotWaitForAThreadThatNeverComes(t *testing.T) {
	p := New(1)
	defer p.Close()
	p.threads++
	done := 0
	p.For(10, func(int, int) { done++ })
	require.Equal(t, 10, done)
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

func TestIdleWorkRunsOnHelpersAndYieldsToTheNextRound(t *testing.T) {
	p := New(2)
	defer p.Close()
	var joined, idled atomic.Bool
	p.ShareThen(func(thread int) {
		if thread == 1 {
			joined.Store(true)
		}
		for !joined.Load() {
			runtime.Gosched()
		}
	}, func(thread int) bool {
		idled.Store(thread == 1)
		return true
	})
	for !idled.Load() {
		runtime.Gosched()
	}
	var threads atomic.Int32
	p.Each(func(int) { threads.Add(1) })
	require.EqualValues(t, 2, threads.Load())
}
