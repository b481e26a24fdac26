package cuda

import (
	"slices"
	"time"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/driver"
)

const (
	// A graph holds at most this many iterations, and this many launches unless one iteration has more.
	mostGraphIterations, mostGraphLaunches = 64, 512
	// Writing this many times the size of L2 leaves nothing else in it.
	flushFactor = 5
)

// timer is what a kernel needs to run and time its iterations.
type timer struct {
	start, end driver.Event
	// graphs[i] is 2^i iterations. The GPU runs a graph without waiting for the host between launches.
	graphs []driver.Graph
	flush  driver.Pointer
}

func (k *kernel) flushBytes() int { return flushFactor * k.device.gpu.L2Bytes }

func (k *kernel) prepareTimer() (err error) {
	for _, event := range []*driver.Event{&k.timer.start, &k.timer.end} {
		if *event, err = k.context.NewEvent(); err != nil {
			return err
		}
		k.onRelease(func() error { return k.context.DestroyEvent(*event) })
	}
	most := max(1, min(mostGraphIterations, mostGraphLaunches/len(k.queues)))
	if k.task.Cold || k.task.Timer == job.TimerNone {
		most = 1
	}
	for iterations := 1; iterations <= most; iterations *= 2 {
		graph, err := k.context.Capture(func() error { return inOrder(slices.Repeat(k.queues, iterations)...) })
		if err != nil {
			return err
		}
		k.timer.graphs = append(k.timer.graphs, graph)
		k.onRelease(func() error { return k.context.DestroyGraph(graph) })
	}
	if k.task.Cold {
		k.timer.flush, err = k.allocate(k.flushBytes())
	}
	return err
}

func inOrder(calls ...func() error) error {
	for _, call := range calls {
		if err := call(); err != nil {
			return err
		}
	}
	return nil
}

// Run implements backend.Kernel. A synchronous call is timed with no events in it,
// since they would lengthen it, and the device's time comes from a second pass.
func (k *kernel) Run(iterations int) (elapsed backend.Elapsed, err error) {
	err = k.device.do(func() (err error) {
		if k.task.Timer == job.TimerWall {
			if elapsed.Wall, err = k.timeCalls(iterations); err != nil {
				return err
			}
		}
		if !k.task.Cold {
			elapsed.Device, err = k.timeOnDevice(iterations)
			return err
		}
		for range iterations {
			if err := k.queueFlush(); err != nil {
				return err
			}
			took, err := k.timeOnDevice(1)
			if err != nil {
				return err
			}
			elapsed.Device += took
		}
		// The caller's own clock would count the flushes.
		if elapsed.Wall == 0 {
			elapsed.Wall, err = k.timeCalls(iterations)
		}
		return err
	})
	return elapsed, err
}

func (k *kernel) queueFlush() error { return k.context.Fill(k.timer.flush, 0, k.flushBytes()) }

func (k *kernel) timeOnDevice(iterations int) (job.Seconds, error) {
	if err := k.context.Record(k.timer.start); err != nil {
		return 0, err
	}
	for i, graph := range slices.Backward(k.timer.graphs) {
		for ; iterations >= 1<<i; iterations -= 1 << i {
			if err := k.context.Replay(graph); err != nil {
				return 0, err
			}
		}
	}
	if err := inOrder(func() error { return k.context.Record(k.timer.end) }, k.context.Wait); err != nil {
		return 0, err
	}
	seconds, err := k.context.Between(k.timer.start, k.timer.end)
	return job.Seconds(seconds), err
}

func (k *kernel) timeCalls(iterations int) (job.Seconds, error) {
	call := k.queues[0]
	if len(k.queues) > 1 {
		call = func() error { return k.context.Replay(k.timer.graphs[0]) }
	}
	var total time.Duration
	for range iterations {
		if k.task.Cold {
			if err := inOrder(k.queueFlush, k.context.Wait); err != nil {
				return 0, err
			}
		}
		start := time.Now()
		if err := inOrder(call, k.context.Wait); err != nil {
			return 0, err
		}
		total += time.Since(start)
	}
	return job.Seconds(total.Seconds()), nil
}
