package workflows

import (
	"errors"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/workflow"

	"github.com/kernelfarm/kernelfarm/job"
)

// RunInput names a run that is stored in the database.
type RunInput struct {
	RunID int64 `json:"run_id"`
}

// Run resolves a run's machines, works through a lane on each, and stores the verdict.
func Run(ctx workflow.Context, input RunInput) error {
	return finish(ctx, input.RunID, "the job was never run", runLanes(ctx, input.RunID, planRun, Lane))
}

// finish ends a run whose lanes have ended with err. Without one, reason is why any job is left.
func finish(ctx workflow.Context, runID int64, reason string, err error) error {
	remainder := job.Lost
	switch {
	case ctx.Err() != nil:
		remainder, reason, err = job.Cancelled, "the run was cancelled", ctx.Err()
	case err != nil:
		reason = "the farm failed: " + rootCause(err)
	}
	if finishErr := callWithin(ctx, wholeRunLimit, nil, finishRun, runID, remainder, reason); finishErr != nil {
		return finishErr
	}
	return err
}

func runLanes(ctx workflow.Context, runID int64, planActivity string, laneWorkflow func(workflow.Context, LaneInput) error) (firstErr error) {
	var plan RunPlan
	if err := callWithin(ctx, wholeRunLimit, &plan, planActivity, runID); err != nil {
		return err
	}
	children := make([]workflow.ChildWorkflowFuture, len(plan.Lanes))
	for i, lane := range plan.Lanes {
		childCtx := workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{
			WorkflowID:          lane.WorkflowID,
			WaitForCancellation: true,
			ParentClosePolicy:   enums.PARENT_CLOSE_POLICY_REQUEST_CANCEL,
		})
		children[i] = workflow.ExecuteChildWorkflow(childCtx, laneWorkflow, LaneInput{
			RunID: runID, LaneID: lane.ID, Priority: plan.Priority, QueueTimeout: plan.QueueTimeout,
		})
	}
	// One lane's failure does not stop the others.
	for _, child := range children {
		if err := child.Get(ctx, nil); firstErr == nil {
			firstErr = err
		}
	}
	return firstErr
}

// rootCause is an error's text without the wrapping that Temporal adds.
func rootCause(err error) string {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	if failure, ok := err.(interface{ Message() string }); ok {
		return failure.Message()
	}
	return err.Error()
}
