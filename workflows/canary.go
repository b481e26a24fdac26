package workflows

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
)

// A canary goes before any job, but has to wait for the one in hand.
var canaryPriority = temporal.Priority{PriorityKey: api.HighestPriority}

const canaryQueueTimeout = 30 * time.Minute

// CanaryInput names the machine to check.
type CanaryInput struct {
	MachineID string `json:"machine_id"`
}

// Canary is the periodic check of all of a machine's back ends.
func Canary(ctx workflow.Context, input CanaryInput) error {
	return runCanaries(ctx, input.MachineID, nil, func(task api.Task) (result job.Result, err error) {
		err = execute(ctx, input.MachineID, task, canaryPriority, canaryQueueTimeout).Get(ctx, &result)
		return result, err
	})
}

// runCanaries checks the given back ends, or all.
func runCanaries(ctx workflow.Context, machineID string, backends []string, run func(api.Task) (job.Result, error)) error {
	var specs []job.Spec
	if err := call(ctx, &specs, canaryJobs, machineID, backends); err != nil {
		return err
	}
	for _, spec := range specs {
		result, err := run(api.Task{Spec: spec})
		if err != nil {
			// The farm failed, not the machine's kernel.
			return call(ctx, nil, postponeCanary, machineID)
		}
		attempt := workflow.GetInfo(ctx).WorkflowExecution.RunID + "/" + spec.Backend
		if err := call(ctx, nil, recordCanary, machineID, attempt, spec, result); err != nil {
			return err
		}
	}
	return nil
}
