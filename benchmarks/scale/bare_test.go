package scale

import (
	"context"
	"fmt"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
	"golang.org/x/sync/errgroup"
)

func noOp(context.Context) error { return nil }

// bareLane is the least that Temporal needs to give one machine its jobs in turn.
func bareLane(ctx workflow.Context, queue string, jobs int) error {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{TaskQueue: queue, StartToCloseTimeout: time.Hour})
	for range jobs {
		if err := workflow.ExecuteActivity(ctx, noOp).Get(ctx, nil); err != nil {
			return err
		}
	}
	return nil
}

// bareRate is the activities a second that the lab's Temporal gives to workers
// with one slot each, with no gateway, no database and no payloads.
func (l *lab) bareRate(machines, jobsEach int) float64 {
	const workflowQueue = "bare"
	workflows := worker.New(l.temporal, workflowQueue, worker.Options{LocalActivityWorkerOnly: true, MaxConcurrentWorkflowTaskPollers: 4})
	workflows.RegisterWorkflow(bareLane)
	require.NoError(l.t, workflows.Start())
	defer workflows.Stop()
	for i := range machines {
		connection, err := client.Dial(temporalOptions(l.temporalAddress))
		require.NoError(l.t, err)
		defer connection.Close()
		machine := worker.New(connection, fmt.Sprint(workflowQueue, i), worker.Options{
			DisableWorkflowWorker: true, MaxConcurrentActivityExecutionSize: 1, MaxConcurrentActivityTaskPollers: 1,
		})
		machine.RegisterActivity(noOp)
		require.NoError(l.t, machine.Start())
		defer machine.Stop()
	}

	start := time.Now()
	lanes, ctx := errgroup.WithContext(l.t.Context())
	for i := range machines {
		lanes.Go(func() error {
			lane, err := l.temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{TaskQueue: workflowQueue}, bareLane, fmt.Sprint(workflowQueue, i), jobsEach)
			if err != nil {
				return err
			}
			return lane.Get(ctx, nil)
		})
	}
	require.NoError(l.t, lanes.Wait())
	return float64(machines*jobsEach) / time.Since(start).Seconds()
}
