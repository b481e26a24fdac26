package cuda

import (
	"cmp"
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

// delayCycles is far longer than the host takes to queue two events and a launch.
const delayCycles = 200_000

// timer is what a kernel needs to run and time its iterations.
type timer struct {
	start, end driver.Event
	// before marks the start of the untimed work ahead of an iteration.
	before driver.Event
	// graphs[i] is 2^i iterations. The GPU runs a graph without waiting for the host between launches.
	graphs []driver.Graph
	flush  driver.Pointer
	// delay keeps the GPU busy while a lone iteration is queued behind it, so that the host's share of a launch is not timed.
	delay func() error
}

func (k *kernel) flushBytes() int { return flushFactor * k.device.gpu.L2Bytes }

// needsResetting is true where untimed work comes before each iteration.
func (k *kernel) needsResetting() bool { return k.task.Cold || len(k.originals) > 0 }

func (k *kernel) newEvent() (driver.Event, error) {
	event, err := k.context.NewEvent()
	if err == nil {
		k.onRelease(func() error { return k.context.DestroyEvent(event) })
	}
	return event, err
}

func (k *kernel) prepareTimer() (err error) {
	for _, event := range []*driver.Event{&k.timer.start, &k.timer.end, &k.timer.before} {
		if *event, err = k.newEvent(); err != nil {
			return err
		}
	}
	if k.onHost {
		err = k.recordHostCalls()
	} else {
		err = k.recordIterations()
	}
	switch {
	case err != nil:
	case k.task.Cold:
		// The flush is delay enough.
		k.timer.flush, err = k.allocate(k.flushBytes())
	case k.isUsers() && k.task.Timer != job.TimerNone && k.task.Timer != job.TimerWall:
		var f function
		f, err = launch{source: source{"delay.cu", defines{"CYCLES": delayCycles}}, entry: "kfarm_delay", grid: driver.Grid{Blocks: 1, Threads: 1}}.function(k.device)
		k.timer.delay = func() error { return k.context.Launch(f.handle, f.shape, nil) }
	}
	return err
}

func (k *kernel) recordIterations() error {
	most := max(1, min(mostGraphIterations, mostGraphLaunches/len(k.queues)))
	if k.needsResetting() || k.task.Timer == job.TimerNone {
		most = 1
	}
	for iterations := 1; iterations <= most; iterations *= 2 {
		if err := k.record(iterations, nil); err != nil {
			return err
		}
	}
	return nil
}

func (k *kernel) record(iterations int, each func(driver.Function, driver.Shape) error) error {
	graph, err := k.context.Capture(func() error { return inOrder(slices.Repeat(k.queues, iterations)...) }, each)
	if err == nil {
		k.timer.graphs = append(k.timer.graphs, graph)
		k.onRelease(func() error { return k.context.DestroyGraph(graph) })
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

// Run implements backend.Kernel. A synchronous call is timed with no events in it, since they would lengthen it, so
// the other clock takes a second pass. A user's kernel gets none: it could idle in the first, and be right after the second.
func (k *kernel) Run(iterations int) (backend.Elapsed, error) { return k.run(iterations, nil) }

// run takes the stores of a stirred batch, or nil.
func (k *kernel) run(iterations int, before stores) (elapsed backend.Elapsed, err error) {
	start := time.Now()
	err = k.device.do(func() (err error) {
		if k.task.Timer != job.TimerWall {
			elapsed, err = k.timeOnDevice(iterations, before)
			if err == nil && k.task.Cold && !k.isUsers() {
				elapsed.Wall, err = k.timeCalls(iterations, before)
			}
			return err
		}
		wall, err := k.timeCalls(iterations, before)
		if err == nil && !k.isUsers() {
			elapsed, err = k.timeOnDevice(iterations, before)
		}
		elapsed.Wall = wall
		return err
	})
	if k.needsResetting() {
		elapsed.Untimed = since(start) - cmp.Or(elapsed.Device, elapsed.Wall)
	}
	return elapsed, err
}

func since(start time.Time) job.Seconds { return job.Seconds(time.Since(start).Seconds()) }

func (k *kernel) queueReset() error {
	if err := k.queueRestore(); err != nil || !k.task.Cold {
		return err
	}
	return k.context.Fill(k.timer.flush, 0, k.flushBytes())
}

// queueOne is a plain launch where it can be, which is how a program would make it, and what a profiler expects.
func (k *kernel) queueOne() error {
	if len(k.queues) == 1 && !k.onHost {
		return k.queues[0]()
	}
	return k.context.Replay(k.timer.graphs[0])
}

func (k *kernel) queueBatch(iterations int) error {
	for i, graph := range slices.Backward(k.timer.graphs) {
		for ; iterations >= 1<<i; iterations -= 1 << i {
			if err := k.context.Replay(graph); err != nil {
				return err
			}
		}
	}
	return nil
}

func (k *kernel) mark(event driver.Event) func() error {
	return func() error { return k.context.Record(event) }
}

func (k *kernel) timeQueued(queue func() error) (job.Seconds, error) {
	if err := inOrder(k.mark(k.timer.start), queue, k.mark(k.timer.end), k.context.Wait); err != nil {
		return 0, err
	}
	seconds, err := k.context.Between(k.timer.start, k.timer.end)
	return job.Seconds(seconds), err
}

func (k *kernel) timeOnDevice(iterations int, before stores) (elapsed backend.Elapsed, err error) {
	if before != nil && !k.needsResetting() {
		elapsed.Device, err = k.timeStirred(before)
		return elapsed, err
	}
	if alone := k.needsResetting() || iterations == 1 && k.isUsers(); !alone {
		elapsed.Device, err = k.timeQueued(func() error { return k.queueBatch(iterations) })
		return elapsed, err
	}
	for i := range iterations {
		untimed := []func() error{k.mark(k.timer.before), k.queueReset, before.of(i)}
		if k.timer.delay != nil {
			untimed = append(untimed, k.timer.delay)
		}
		start := time.Now()
		if err := inOrder(untimed...); err != nil {
			return elapsed, err
		}
		took, err := k.timeQueued(k.queueOne)
		if err != nil {
			return elapsed, err
		}
		whole := since(start)
		waited, err := k.context.Between(k.timer.before, k.timer.start)
		if err != nil {
			return elapsed, err
		}
		elapsed.Device += took
		elapsed.Wall += max(took, whole-job.Seconds(waited))
	}
	return elapsed, nil
}

func (k *kernel) timeCalls(iterations int, before stores) (total job.Seconds, err error) {
	for i := range iterations {
		if k.needsResetting() || before != nil {
			if err := inOrder(k.queueReset, before.of(i), k.context.Wait); err != nil {
				return 0, err
			}
		}
		start := time.Now()
		if err := inOrder(k.queueOne, k.context.Wait); err != nil {
			return 0, err
		}
		total += since(start)
	}
	return total, nil
}
