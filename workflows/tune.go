package workflows

import (
	"context"
	"errors"
	"strconv"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
)

// TuneActivities is what Tune and TuneLane need beyond RunActivities, on the same terms.
type TuneActivities interface {
	PlanTuning(ctx context.Context, runID int64) (RunPlan, error)
	NextTrial(ctx context.Context, runID, laneID int64) (Turn, error)
	StoreTrial(ctx context.Context, runID int64, machineID string, task api.Task, result job.Result) error
}

// The names of those methods.
const (
	planTuning = "PlanTuning"
	nextTrial  = "NextTrial"
	storeTrial = "StoreTrial"
)

// Turn is what a lane of a tuning does next. Without a Task it waits, unless it is Done or its Placement gives up.
type Turn struct {
	Placement
	Task *api.Task `json:"task,omitempty"`
	Done bool      `json:"done,omitempty"`
}

// Tune is Run for a tuning: it has a lane for each machine, and the lanes of a chip share its trials.
func Tune(ctx workflow.Context, input RunInput) error {
	return finish(ctx, input.RunID, "", runLanes(ctx, input.RunID, planTuning, TuneLane))
}

// TuneLane measures one trial after another on its machine. The trials so far are in the database and decide the next one.
func TuneLane(ctx workflow.Context, input LaneInput) error {
	l := &lane{LaneInput: input}
	err := l.runTrials(ctx)
	reason, gaveUp := errors.AsType[giveUp](err)
	if err != nil && !gaveUp {
		return err
	}
	return call(ctx, nil, closeLane, l.RunID, l.LaneID, string(reason))
}

// runTrials holds a trial only during an attempt. Asking for the next one puts it back, so no machine waits for another that is busy or gone.
func (l *lane) runTrials(ctx workflow.Context) error {
	const firstPause, longestPause = 50 * time.Millisecond, 2 * time.Second
	for pause := firstPause; ctx.Err() == nil; {
		if workflow.GetInfo(ctx).GetContinueAsNewSuggested() {
			return workflow.NewContinueAsNewError(ctx, TuneLane, l.LaneInput)
		}
		var turn Turn
		switch err := callWithin(ctx, wholeRunLimit, &turn, nextTrial, l.RunID, l.LaneID); {
		case err != nil || turn.Done:
			return err
		case turn.GiveUp:
			return giveUp(turn.Obstacle)
		}
		wait := pause
		if pause = min(longestPause, pause*9/8); turn.Task != nil {
			var err error
			l.machineID, pause = turn.MachineID, firstPause
			if wait, err = l.runTrial(ctx, *turn.Task); err != nil {
				return err
			}
		}
		if err := workflow.Sleep(ctx, wait); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// runTrial makes one attempt, and says how long to wait before the next.
func (l *lane) runTrial(ctx workflow.Context, task api.Task) (time.Duration, error) {
	const afterDeferral = 250 * time.Millisecond
	priority := temporal.Priority{PriorityKey: l.Priority, FairnessKey: strconv.FormatInt(l.RunID, 10)}
	result, err := l.attempt(ctx, task, priority, l.QueueTimeout.Duration())
	if err != nil {
		switch ended := l.ending(ctx, err); {
		case ended != nil:
			return 0, ended
		case deferred(err):
			return afterDeferral, nil
		}
		l.Failures++
		if delay, again := job.RetryDelay(l.Failures); again {
			return delay, nil
		}
		result = job.GaveUp(task.Spec, l.Failures, explain(err))
	}
	l.Failures = 0
	return 0, call(ctx, nil, storeTrial, l.RunID, l.machineID, task, result)
}
