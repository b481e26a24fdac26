package scale

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/api/client"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/worker"
)

// fleet is simulated machines. Each has its own token, connections and heartbeats, and
// polls the gateway as a worker does. Instead of starting a runner, it answers at once.
type fleet struct {
	// executed counts the jobs that were handed out, canaries apart. arrivals delivers the time of one, if it is read.
	executed atomic.Int64
	arrivals chan time.Time
	// stop ends the machines and waits for them.
	stop func()
}

func (l *lab) startFleet(machines int) *fleet {
	return l.startFleetOf(machines, backend.CPU, (*fleet).execute)
}

// startFleetOf gives each machine one back end, and has execute answer all jobs but canaries.
func (l *lab) startFleetOf(machines int, backendName string, execute func(f *fleet, machine int, task api.Task) job.Result) *fleet {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	f := &fleet{arrivals: make(chan time.Time, 1), stop: func() {
		cancel()
		running.Wait()
	}}
	l.t.Cleanup(f.stop)
	for i := range machines {
		beat := api.Heartbeat{
			Protocol: api.WorkerProtocol, Name: fmt.Sprint("m", i),
			Devices: []protocol.Device{{Backend: backendName, Info: protocol.Info{Chip: "simulated"}}},
		}
		identity, err := l.admin.Enrol(ctx, api.Enrolment{Name: beat.Name, Protocol: beat.Protocol})
		require.NoError(l.t, err)
		farm, err := client.New(l.admin.URL.String(), identity.Token, client.Options{})
		require.NoError(l.t, err)
		require.NoError(l.t, farm.Heartbeat(ctx, beat))
		stopPolling, err := worker.Poll(farm, identity, quiet, func(_ context.Context, task api.Task) (job.Result, error) {
			if task.JobID == 0 {
				return f.answer(task.Spec), nil
			}
			return execute(f, i, task), nil
		})
		require.NoError(l.t, err)
		running.Go(func() {
			defer stopPolling()
			for {
				select {
				case <-ctx.Done():
					return
				case <-time.After(api.HeartbeatInterval):
					// If too many fail, the machine is offline and the run shows it.
					_ = farm.Heartbeat(ctx, beat)
				}
			}
		})
	}
	return f
}

func (f *fleet) execute(_ int, task api.Task) job.Result {
	f.executed.Add(1)
	select {
	case f.arrivals <- time.Now():
	default:
	}
	return f.answer(task.Spec)
}

// answer gives a result of a real one's size.
func (*fleet) answer(spec job.Spec) job.Result {
	const seconds, samples = 0.0123456789, 30
	result := job.NewResult(spec, job.OK)
	result.MaxError = new(1e-7)
	result.Timing = job.Timing{Seconds: new(seconds), Spread: new(0.0), Timer: job.TimerWall, Stop: job.StopStable, Batch: 1, Samples: slices.Repeat([]float64{seconds}, samples)}
	result.Conditions = job.Conditions{Device: "simulated", Path: "portable", Threads: 1, OS: "none"}
	return result
}
