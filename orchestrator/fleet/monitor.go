package fleet

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"go.temporal.io/sdk/client"

	"github.com/kernelfarm/kernelfarm/analysis/health"
	"github.com/kernelfarm/kernelfarm/internal/pause"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/workflows"
)

const (
	monitorInterval = 2 * time.Second
	temporalTimeout = 5 * time.Second
)

// Monitor marks silent machines offline, and starts the canaries that are due. Several orchestrators can run one.
type Monitor struct {
	DB       *db.Pool
	Temporal client.Client
	// Queue is the task queue of the farm's workflows.
	Queue string
	Pace  health.Pace
	Log   *slog.Logger
}

// Run goes on until ctx ends.
func (m Monitor) Run(ctx context.Context) {
	warn := func(err error) { m.Log.Warn("a round of monitoring failed", "error", err) }
	// In a loop of its own, so that a slow Temporal does not delay the watch on heartbeats.
	var canaries sync.WaitGroup
	defer canaries.Wait()
	canaries.Go(func() { pause.Repeat(ctx, monitorInterval, func() error { return m.startCanaries(ctx) }, warn) })
	var clock silenceClock
	pause.Repeat(ctx, monitorInterval, func() error { return m.expire(ctx, &clock) }, warn)
}

func (m Monitor) expire(ctx context.Context, clock *silenceClock) error {
	now, err := m.DB.Now(ctx)
	if err != nil {
		return err
	}
	changes, err := expireMachines(ctx, m.DB, clock.deadline(now))
	for _, change := range changes {
		m.Log.Warn("a machine changed state", "machine", change.Machine, "state", change.State)
	}
	return err
}

func (m Monitor) startCanaries(ctx context.Context) error {
	machineIDs, err := takeDueCanaries(ctx, m.DB, m.Pace.Interval)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, temporalTimeout)
	defer cancel()
	for _, id := range machineIDs {
		// If the last one is still waiting for the machine, this joins it.
		options := client.StartWorkflowOptions{ID: m.Queue + "-canary-" + id, TaskQueue: m.Queue}
		if _, err := m.Temporal.ExecuteWorkflow(ctx, options, workflows.Canary, workflows.CanaryInput{MachineID: id}); err != nil {
			return err
		}
	}
	return nil
}
