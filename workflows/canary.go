package workflows

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/kernelfarm/kernelfarm/internal/api"
	"github.com/kernelfarm/kernelfarm/internal/job"
)

// CanaryInput names the machine to check.
type CanaryInput struct {
	MachineID string `json:"machine_id"`
}

// Canary is the periodic check of all of a machine's back ends.
func Canary(ctx workflow.Context, input CanaryInput) error {
	const patience = 30 * time.Minute
	return runCanaries(ctx, input.MachineID, nil, patience)
}

// runCanaries checks the given back ends, or all, waiting at most patience for the machine to be free.
func runCanaries(ctx workflow.Context, machineID string, backends []string, patience time.Duration) error {
	var specs []job.Spec
	if err := call(ctx, &specs, canaryJobs, machineID, backends); err != nil {
		return err
	}
	for _, spec := range specs {
		var result job.Result
		future := execute(ctx, machineID, api.Task{Spec: spec}, temporal.Priority{PriorityKey: api.HighestPriority}, patience)
		if err := future.Get(ctx, &result); err != nil {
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
