// Package tuning keeps the state of tunings in Postgres, for package tuner to decide on. A tuning is stored as a run with
// lanes, so it is submitted, placed, outranked, cancelled and restarted as one. Its lanes get their jobs one at a time,
// and a job that ends becomes a trial instead of a result, which keeps it out of history.
package tuning

import (
	"context"
	"errors"
	"slices"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/jackc/pgx/v5"
	"go.temporal.io/sdk/temporal"

	"github.com/kernelfarm/kernelfarm/analysis/planner"
	"github.com/kernelfarm/kernelfarm/analysis/tuner"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/fleet"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
	"github.com/kernelfarm/kernelfarm/suite"
	"github.com/kernelfarm/kernelfarm/workflows"
)

// Activities implements workflows.TuneActivities.
type Activities struct {
	runs *runs.Activities
	// tuners are by task. Each can be made again from Postgres.
	tuners *lru.Cache[int64, *tuner.Tuner]
	// stored has a channel for each tuning whose lanes wait, which closes when this orchestrator stores one of its trials.
	stored *lru.Cache[int64, chan struct{}]
}

var _ workflows.TuneActivities = (*Activities)(nil)

// NewActivities builds on those of runs.
func NewActivities(runs *runs.Activities) *Activities {
	tuners, _ := lru.New[int64, *tuner.Tuner](64) // Only a size below 1 is an error.
	stored, _ := lru.NewWithEvict(1024, func(_ int64, waiting chan struct{}) { close(waiting) })
	return &Activities{runs, tuners, stored}
}

// PlanTuning stores a tuning's tasks, and a lane for each machine that has one.
func (a *Activities) PlanTuning(ctx context.Context, runID int64) (workflows.RunPlan, error) {
	request, err := runs.Request(ctx, a.runs.DB, runID)
	if err != nil {
		return workflows.RunPlan{}, err
	}
	machines, err := fleet.Machines(ctx, a.runs.DB)
	if err != nil {
		return workflows.RunPlan{}, err
	}
	var tasks []tuner.Task
	var notes []string
	parsed, err := suite.Parse("the suite", request.SuiteYAML)
	if err == nil {
		tasks, notes, err = tuner.Plan(request, parsed, machines)
	}
	if err != nil {
		return workflows.RunPlan{}, temporal.NewNonRetryableApplicationError(err.Error(), "BadRequest", nil)
	}
	ids, err := addTasks(ctx, a.runs.DB, runID, request.Project, tasks)
	if err != nil {
		return workflows.RunPlan{}, err
	}
	var lanes []planner.Lane
	for _, id := range ids {
		lanes = append(lanes, planner.Lane{MachineID: id, Pool: []string{id}, Jobs: []job.Spec{}})
	}
	laneIDs, err := runs.Start(ctx, a.runs.DB, runID, lanes, notes)
	plan := workflows.RunPlan{Priority: request.Priority, QueueTimeout: request.QueueTimeout}
	for _, id := range laneIDs {
		plan.Lanes = append(plan.Lanes, workflows.PlannedLane{ID: id, WorkflowID: a.runs.LaneWorkflowID(id)})
	}
	return plan, err
}

// NextTrial waits a little if the next trial depends on those that others have in flight. The lane could sleep instead,
// but Temporal's timers take about a second however short they are.
func (a *Activities) NextTrial(ctx context.Context, runID, laneID int64) (workflows.Turn, error) {
	const longestWait = 2 * time.Second
	for late := time.After(longestWait); ; {
		stored := make(chan struct{})
		if earlier, found, _ := a.stored.PeekOrAdd(runID, stored); found {
			stored = earlier
		}
		turn, err := a.nextTrial(ctx, runID, laneID)
		if err != nil || turn.Task != nil || turn.Done || turn.Obstacle != "" {
			return turn, err
		}
		select {
		case <-stored:
		case <-late:
			return turn, nil
		case <-ctx.Done():
			return turn, ctx.Err()
		}
	}
}

// nextTrial puts back the trial that a lane holds, if any, and gives it one from the first task that has one.
func (a *Activities) nextTrial(ctx context.Context, runID, laneID int64) (turn workflows.Turn, err error) {
	if err := a.runs.DB.Transact(ctx, func(tx pgx.Tx) error { return runs.DropJobs(ctx, tx, runID, &laneID) }); err != nil {
		return turn, err
	}
	open, err := openTasks(ctx, a.runs.DB, laneID)
	if turn.Done = true; err != nil || len(open) == 0 {
		return turn, err
	}
	if turn.Placement, err = a.runs.PlaceLane(ctx, laneID); err != nil || turn.Obstacle != "" {
		return workflows.Turn{Placement: turn.Placement}, err
	}
	for _, taskID := range open {
		err := a.withTask(ctx, taskID, func(tx pgx.Tx, t *tuner.Tuner, trials []api.Trial) error {
			machine, now, err := lockLane(ctx, tx, laneID)
			if err != nil {
				return err
			}
			step, err := t.Next(trials, machine, now)
			switch {
			case err != nil:
				return temporal.NewNonRetryableApplicationError(err.Error(), "BadRequest", nil)
			case step.Done:
				return setSummary(ctx, tx, taskID, t.Conclusion(trials, machine))
			case step.Trial != nil:
				turn.Task = new(t.Job(trials, *step.Trial))
				turn.Task.JobID, err = addTrial(ctx, tx, taskID, laneID, *step.Trial, turn.Task.Spec)
			}
			turn.Done = false
			return err
		})
		if errors.Is(err, db.ErrNotFound) {
			// The tuning has been ended from outside.
			return workflows.Turn{Done: true}, nil
		} else if err != nil || turn.Task != nil {
			return turn, err
		}
	}
	return turn, nil
}

// StoreTrial completes a trial, unless it has been completed or put back.
func (a *Activities) StoreTrial(ctx context.Context, runID int64, machineID string, task api.Task, result job.Result) error {
	defer a.stored.Remove(runID)
	held, err := heldTrial(ctx, a.runs.DB, task.JobID)
	if errors.Is(err, db.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	if result, err = a.runs.Receive(ctx, machineID, task, result); err != nil {
		return err
	}
	return a.withTask(ctx, held.TaskID, func(tx pgx.Tx, t *tuner.Tuner, trials []api.Trial) error {
		i := slices.IndexFunc(trials, func(trial api.Trial) bool { return trial.Number == held.Number && trial.Status == "" })
		if i < 0 {
			return nil
		}
		trials[i] = tuner.Read(trials, trials[i], task.Spec, result, time.Duration(held.Seconds*float64(time.Second)))
		if stored, err := completeTrial(ctx, tx, task.JobID, trials[i]); !stored {
			return err
		}
		return setSummary(ctx, tx, held.TaskID, t.Summary(trials))
	})
}

// withTask calls change with a task locked, so that its machines take turns to choose.
func (a *Activities) withTask(ctx context.Context, taskID int64, change func(pgx.Tx, *tuner.Tuner, []api.Trial) error) error {
	return a.runs.DB.Transact(ctx, func(tx pgx.Tx) (err error) {
		if _, err := tx.Exec(ctx, `SELECT FROM kfarm.tuning_tasks WHERE id = $1 FOR NO KEY UPDATE`, taskID); err != nil {
			return err
		}
		// The tuner leaves the cache while it is in use, so that a retry of this activity cannot share it.
		t, found := a.tuners.Peek(taskID)
		if !found || !a.tuners.Remove(taskID) {
			if t, err = loadTuner(ctx, tx, taskID); err != nil {
				return err
			}
		}
		defer a.tuners.Add(taskID, t)
		trials, err := trialsOf(ctx, tx, taskID)
		if err != nil {
			return err
		}
		return change(tx, t, trials)
	})
}
