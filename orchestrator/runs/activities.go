package runs

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"go.temporal.io/sdk/temporal"

	"github.com/kernelfarm/kernelfarm/analysis/health"
	"github.com/kernelfarm/kernelfarm/analysis/planner"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/fleet"
	"github.com/kernelfarm/kernelfarm/orchestrator/placement"
	"github.com/kernelfarm/kernelfarm/workflows"
)

// Activities implements workflows.RunActivities.
type Activities struct {
	DB   *db.Pool
	Log  *slog.Logger
	Pace health.Pace
	// LaneWorkflowID names a lane's workflow.
	LaneWorkflowID func(laneID int64) string
	// Started is when this orchestrator began to receive heartbeats.
	Started time.Time
	// Stored is told of each new result.
	Stored func(job.Result)

	caches caches
}

var _ workflows.RunActivities = (*Activities)(nil)

// PlanRun resolves a run's selection and stores its jobs.
func (a *Activities) PlanRun(ctx context.Context, runID int64) (workflows.RunPlan, error) {
	request, err := Request(ctx, a.DB, runID)
	if err != nil {
		return workflows.RunPlan{}, err
	}
	machines, err := fleet.Machines(ctx, a.DB)
	if err != nil {
		return workflows.RunPlan{}, err
	}
	rules, head, err := readRules(ctx, a.DB, request)
	var plan planner.Plan
	if err == nil {
		if plan, err = planner.Make(request, head, machines); err != nil {
			err = BadRequest{err}
		}
	}
	if _, bad := errors.AsType[BadRequest](err); bad {
		return workflows.RunPlan{}, temporal.NewNonRetryableApplicationError(err.Error(), "BadRequest", nil)
	} else if err != nil {
		return workflows.RunPlan{}, err
	}
	if plan.Lanes, err = VouchedLanes(ctx, a.DB, request, head, plan.Lanes); err != nil {
		return workflows.RunPlan{}, err
	}
	deleted, err := deletedJobs(ctx, a.DB, request, head, rules.ancestors)
	if err != nil {
		return workflows.RunPlan{}, err
	}
	laneIDs, err := Start(ctx, a.DB, runID, plan.Lanes, append(plan.Notes, deleted...))
	if err == nil {
		err = a.cacheRules(ctx, runID, rules)
	}
	result := workflows.RunPlan{Priority: request.Priority, QueueTimeout: request.QueueTimeout}
	for _, id := range laneIDs {
		result.Lanes = append(result.Lanes, workflows.PlannedLane{ID: id, WorkflowID: a.LaneWorkflowID(id)})
	}
	return result, err
}

// FinishRun accounts for every job and stores the verdict.
func (a *Activities) FinishRun(ctx context.Context, runID int64, remainder job.Status, reason string) error {
	if err := a.renameHistory(ctx, runID); err != nil {
		return err
	}
	if err := releaseJudgements(ctx, a.DB, runID, 0, reason); err != nil {
		return err
	}
	if err := Finish(ctx, a.DB, runID, remainder, reason); err != nil {
		return err
	}
	run, err := Get(ctx, a.DB, runID)
	if err == nil && run.Tuning {
		a.Log.Info("tuning ended", "tuning", runID, "state", run.State)
	} else if err == nil {
		a.Log.Info("run ended", "run", runID, "state", run.State, "verdict", run.Verdict, "jobs", run.PlannedJobs)
	}
	return err
}

// NextJobs returns a page of a lane's jobs, small enough for a history.
func (a *Activities) NextJobs(ctx context.Context, laneID, afterJobID int64) ([]api.Task, error) {
	const page = 50
	if tasks, gated, err := a.nextRounds(ctx, laneID); gated || err != nil {
		return tasks, err
	}
	return NextJobs(ctx, a.DB, laneID, afterJobID, page)
}

// PlaceLane picks the machine for a lane's next job.
func (a *Activities) PlaceLane(ctx context.Context, laneID int64) (workflows.Placement, error) {
	lane, err := findLane(ctx, a.DB, laneID)
	if err != nil {
		return workflows.Placement{}, err
	}
	placed := placement.Place(lane, lane.Now.Add(-time.Since(a.Started)))
	if placed.MachineID != lane.MachineID {
		a.Log.Info("jobs moved to a sibling", "run", lane.RunID, "from", lane.MachineID, "to", placed.MachineID)
	}
	return placed, PlaceLane(ctx, a.DB, laneID, placed.MachineID, placed.Obstacle)
}

// StoreResult gives a job its outcome. It does not take the worker's word for what is possible.
func (a *Activities) StoreResult(ctx context.Context, runID int64, machineID string, task api.Task, result job.Result) error {
	result, err := a.Receive(ctx, machineID, task, result)
	if err != nil {
		return err
	}
	var results []job.Result
	if task.Round != nil {
		results, err = a.storeRound(ctx, runID, machineID, task, result)
	} else {
		results, err = a.storeOutcome(ctx, runID, machineID, task, result)
	}
	if errors.Is(err, db.ErrInvalid) {
		impossible := job.Failure(task.Spec, job.Crashed, "the runner reported an impossible result: %v", err)
		results, err = a.storeOutcome(ctx, runID, machineID, task, impossible)
	}
	for _, r := range results {
		a.Stored(r)
	}
	return err
}

// Receive gives the whole of what a worker has answered, and notes a device that has failed.
func (a *Activities) Receive(ctx context.Context, machineID string, task api.Task, result job.Result) (job.Result, error) {
	result, err := a.resolveUpload(ctx, machineID, task, result)
	if err != nil {
		return result, err
	}
	return result, a.noteBreakdown(ctx, machineID, task, result)
}

// storeOutcome returns the results that it added.
func (a *Activities) storeOutcome(ctx context.Context, runID int64, machineID string, task api.Task, result job.Result) ([]job.Result, error) {
	results, err := a.holdToEarlier(ctx, runID, machineID, task.Spec, result.Vetted(task.Spec).Expand(task.Spec))
	if err != nil {
		return nil, err
	}
	if stored, err := StoreResults(ctx, a.DB, runID, task.JobID, machineID, results...); !stored {
		return nil, err
	}
	return results, nil
}

// noteBreakdown begins an incident at once for a device that says it has failed. It is stored as a canary, so that good ones can end it.
func (a *Activities) noteBreakdown(ctx context.Context, machineID string, task api.Task, result job.Result) error {
	for side := &result; side != nil; side = side.Base {
		if side.Fault == job.FaultDeviceBroken {
			return fleet.RecordCanary(ctx, a.DB, fleet.Canary{
				MachineID: machineID, Backend: task.Spec.Backend, Attempt: fmt.Sprint("job ", task.JobID), Grade: health.Failed,
				Breakdown: job.CleanReason(fmt.Sprintf("its %s device failed: %s", task.Spec.Backend, side.Reason)),
			}, a.Pace)
		}
	}
	return nil
}

// CloseLane ends a lane.
func (a *Activities) CloseLane(ctx context.Context, runID, laneID int64, reason string) error {
	if err := releaseJudgements(ctx, a.DB, runID, laneID, reason); err != nil {
		return err
	}
	return CloseLane(ctx, a.DB, runID, laneID, reason)
}
