package workflows

import (
	"context"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/kernelfarm/kernelfarm/api/bisection"
)

// BisectActivities is what Bisect needs from the orchestrator, on the terms of RunActivities.
type BisectActivities interface {
	AdvanceBisection(ctx context.Context, id int64) (BisectionProgress, error)
	RunIsOpen(ctx context.Context, runID int64) (bool, error)
	StopBisection(ctx context.Context, id int64, outcome bisection.Outcome, reason string) error
}

// The names of the methods of BisectActivities.
const (
	advanceBisection = "AdvanceBisection"
	runIsOpen        = "RunIsOpen"
	stopBisection    = "StopBisection"
)

// BisectionProgress is what a bisection waits for: a run, or without one its machine.
type BisectionProgress struct {
	RunID int64 `json:"run_id,omitempty"`
	Ended bool  `json:"ended,omitempty"`
}

// BisectInput names a bisection that is stored in the database.
type BisectInput struct {
	BisectionID int64 `json:"bisection_id"`
}

// Bisect takes a bisection through its steps. The steps so far are in the database and decide the next one,
// so a new history, or a new workflow after the loss of Temporal's data, carries on where the last one was.
func Bisect(ctx workflow.Context, input BisectInput) error {
	err := takeSteps(ctx, input)
	if err == nil || workflow.IsContinueAsNewError(err) {
		return err
	}
	outcome, reason := bisection.Failed, "the farm failed: "+rootCause(err)
	if ctx.Err() != nil {
		outcome, reason = bisection.Cancelled, ""
	}
	if stopErr := call(ctx, nil, stopBisection, input.BisectionID, outcome, reason); stopErr != nil {
		return stopErr
	}
	return err
}

// takeSteps polls a step's run instead of owning it as a child, since any orchestrator may start or restart that run.
func takeSteps(ctx workflow.Context, input BisectInput) error {
	const (
		firstPause, longestPause = 250 * time.Millisecond, 5 * time.Second
		// packingLimit covers making two bundles of the largest size.
		packingLimit = 20 * time.Minute
	)
	var progress BisectionProgress
	for pause := firstPause; ; pause = min(longestPause, pause*5/4) {
		var open bool
		if progress.RunID != 0 {
			if err := call(ctx, &open, runIsOpen, progress.RunID); err != nil {
				return err
			}
		}
		if !open {
			progress = BisectionProgress{}
			if err := callWithin(ctx, packingLimit, &progress, advanceBisection, input.BisectionID); err != nil || progress.Ended {
				return err
			}
			if progress.RunID != 0 {
				pause = firstPause
			}
		}
		if err := workflow.Sleep(ctx, pause); err != nil {
			return err
		}
		if workflow.GetInfo(ctx).GetContinueAsNewSuggested() {
			return workflow.NewContinueAsNewError(ctx, Bisect, input)
		}
	}
}
