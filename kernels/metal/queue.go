package metal

import (
	"cmp"
	"fmt"
	"iter"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/metal/mtl"
)

// watchdogSeconds bounds the estimate for one command buffer. While a display is on, macOS
// ends one that keeps the GPU for too long; Apple does not say how long that is.
const watchdogSeconds = 0.4

// mostInFlight keeps the GPU fed while the next command buffer is encoded.
const mostInFlight = 4

// batch is the content of one command buffer.
type batch struct {
	dispatches []dispatch
	repeats    int
}

// batches packs whole iterations into command buffers, and cuts an iteration only if it is too long for one.
func batches(iteration []dispatch, iterations int, longest float64) iter.Seq[batch] {
	var pieces [][]dispatch
	start, seconds := 0, 0.0
	for i := range iteration {
		if i > start && seconds+iteration[i].seconds > longest {
			pieces, start, seconds = append(pieces, iteration[start:i]), i, 0
		}
		seconds += iteration[i].seconds
	}
	pieces = append(pieces, iteration[start:])
	together := 1
	if len(pieces) == 1 {
		together = max(1, int(longest/seconds))
	}
	return func(yield func(batch) bool) {
		for left := iterations; left > 0; left -= together {
			for _, piece := range pieces {
				if !yield(batch{piece, min(together, left)}) {
					return
				}
			}
		}
	}
}

func (b batch) encode(e *mtl.Encoder) {
	for repeat := range b.repeats {
		for i := range b.dispatches {
			if b.dispatches[i].ownEncoder && repeat+i > 0 {
				e.Restart()
			}
			b.dispatches[i].encode(e)
		}
	}
}

// busyTime adds up the time that the GPU spent on command buffers, in the order of the queue.
type busyTime struct{ total, lastEnd float64 }

// add counts an overlap once: a command buffer may be started before the last has ended.
func (b *busyTime) add(span mtl.Interval) {
	b.total += max(0, span.End-max(span.Start, b.lastEnd))
	b.lastEnd = max(b.lastEnd, span.End)
}

// run queues the iterations back to back, and returns the GPU's time for them. Even
// after a failure it waits for all that it has queued, which may still write to the tensors.
func (d *device) run(iteration []dispatch, iterations int) (job.Seconds, error) {
	if len(iteration) == 0 {
		return 0, nil
	}
	var (
		inFlight []*mtl.Commands
		busy     busyTime
		failure  error
	)
	waitForOldest := func() {
		span, err := inFlight[0].Wait()
		inFlight, failure = inFlight[1:], cmp.Or(failure, err)
		busy.add(span)
	}
	for b := range batches(iteration, iterations, d.longestCommands) {
		var commands *mtl.Commands
		if commands, failure = d.gpu.Submit(b.encode); failure != nil {
			break
		}
		if inFlight = append(inFlight, commands); len(inFlight) == mostInFlight {
			if waitForOldest(); failure != nil {
				break
			}
		}
	}
	for len(inFlight) > 0 {
		waitForOldest()
	}
	if failure != nil {
		return 0, blame(fmt.Errorf("a command buffer failed: %w", failure))
	}
	return job.Seconds(busy.total), nil
}
