package attention

import (
	"sync/atomic"

	"golang.org/x/sys/cpu"

	"github.com/kernelfarm/kernelfarm/kernels/cpu/pool"
)

// queue deals out tasks. Unlike the pool's own loop, it lets a thread take its
// next task a little early, and so prefetch for it.
type queue struct {
	// A thread is dealt a hand of consecutive tasks at a time.
	tasks, hand int

	_     cpu.CacheLinePad
	dealt atomic.Int64
	_     cpu.CacheLinePad
}

// newQueue keeps each group of related tasks on one thread, if that leaves enough hands to even out the threads.
func newQueue(tasks, related, threads int) *queue {
	const handsAThread = 12
	if tasks/related < handsAThread*threads {
		related = 1
	}
	return &queue{tasks: tasks, hand: related}
}

// threads is how many of a pool's threads get any task.
func (q *queue) threads(p *pool.Pool) int { return min(p.Threads(), q.tasks/q.hand) }

// after takes the task that its caller does next, which does not exist if it is q.tasks or more.
func (q *queue) after(task int) int {
	if (task+1)%q.hand != 0 {
		return task + 1
	}
	return (int(q.dealt.Add(1)) - 1) * q.hand
}

// drain returns a function that gets all tasks done. work is given a thread's first task, and takes the rest itself.
func (q *queue) drain(p *pool.Pool, work func(thread, first int)) func() {
	threads := q.threads(p)
	start := func(thread int) {
		if thread < threads {
			work(thread, thread*q.hand)
		}
	}
	return func() {
		q.dealt.Store(int64(threads))
		p.Each(start)
	}
}
