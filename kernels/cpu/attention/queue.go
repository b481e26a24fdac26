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
	// threads is how many of the pool's can get any.
	threads int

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
	return &queue{tasks: tasks, hand: related, threads: min(threads, tasks/related)}
}

// undealt stands for a next task that has not been taken yet.
const undealt = -1

func (q *queue) take() int { return (int(q.dealt.Add(1)) - 1) * q.hand }

// takeEarly returns the task that its caller does after this one, or undealt.
// The last hands are held back for whichever threads really come free first.
func (q *queue) takeEarly(task int) int {
	if (task+1)%q.hand != 0 {
		return task + 1
	}
	if (int(q.dealt.Load())+q.threads)*q.hand > q.tasks {
		return undealt
	}
	if next := q.take(); next < q.tasks {
		return next
	}
	return undealt
}

// taskDoer is one thread's part in draining a queue.
type taskDoer interface {
	// begin comes before a thread's first task in each run.
	begin()
	// do returns what takeEarly gave it, or undealt. With hands of several tasks it must ask.
	do(task int) (next int)
}

// drain returns a function that gets all of q's tasks done.
func drain[W taskDoer](q *queue, p *pool.Pool, workers []W) func() {
	work := func(thread int) {
		if thread >= len(workers) {
			return
		}
		workers[thread].begin()
		for task := q.take(); task < q.tasks; {
			if task = workers[thread].do(task); task == undealt {
				task = q.take()
			}
		}
	}
	return func() {
		q.dealt.Store(0)
		p.Share(work)
	}
}
