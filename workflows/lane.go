package workflows

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
)

// MachineGoneSignal tells a lane that its machine's worker has stopped. A busy
// worker does not poll either, so Temporal alone cannot tell busy from dead.
const MachineGoneSignal = "machine-gone"

// LaneInput names a lane, and carries its progress into the next history when it continues as new.
type LaneInput struct {
	RunID        int64       `json:"run_id"`
	LaneID       int64       `json:"lane_id"`
	Priority     int         `json:"priority"`
	QueueTimeout job.Seconds `json:"queue_timeout"`

	LastJobID int64 `json:"last_job_id,omitempty"`
	// Measured lists the back ends that have run a job, and so need a canary.
	Measured []string `json:"measured,omitempty"`
	// Failures and Deferrals count the tries at the job after LastJobID.
	Failures  int `json:"failures,omitempty"`
	Deferrals int `json:"deferrals,omitempty"`
}

// maxDeferrals bounds how often one job is put back because its machine could not take it just then.
const maxDeferrals = 100

// Lane works through one machine's jobs of a run, one at a time.
func Lane(ctx workflow.Context, input LaneInput) error {
	l := &lane{LaneInput: input}
	err := l.runJobs(ctx)
	reason := "the job was never run"
	if abandoned, ok := errors.AsType[giveUp](err); ok {
		reason = string(abandoned)
	} else if err != nil {
		return err
	} else if err := l.checkMachine(ctx); err != nil {
		return err
	}
	return callWithin(ctx, wholeRunLimit, nil, closeLane, l.RunID, l.LaneID, reason)
}

type lane struct {
	LaneInput
	// machineID is empty until the lane has been placed.
	machineID string
}

// giveUp is the error that ends a lane early. Its text says why the remaining jobs are lost.
type giveUp string

func (g giveUp) Error() string { return string(g) }

func (l *lane) runJobs(ctx workflow.Context) error {
	for {
		var tasks []api.Task
		if err := call(ctx, &tasks, nextJobs, l.LaneID, l.LastJobID); err != nil || len(tasks) == 0 {
			return err
		}
		for _, task := range tasks {
			result, err := l.runJob(ctx, task)
			if err != nil {
				return err
			}
			if err := callWithin(ctx, wholeRunLimit, nil, storeResult, l.RunID, l.machineID, task, result); err != nil {
				return err
			}
			l.LastJobID, l.Failures, l.Deferrals = task.JobID, 0, 0
			if name := task.Spec.Backend; result.Status != job.Unsupported && !slices.Contains(l.Measured, name) {
				l.Measured = append(l.Measured, name)
			}
		}
	}
}

// runJob retries faults of the farm. A wrong answer, a crash or a hang is a result, and is not retried.
func (l *lane) runJob(ctx workflow.Context, task api.Task) (job.Result, error) {
	for {
		if err := l.awaitMachine(ctx); err != nil {
			return job.Result{}, err
		}
		priority := temporal.Priority{PriorityKey: l.Priority, FairnessKey: strconv.FormatInt(l.RunID, 10)}
		result, err := l.attempt(ctx, task, priority, l.QueueTimeout.Duration())
		if err == nil {
			return result, nil
		}
		switch ended := l.ending(ctx, err); {
		case ended != nil:
			return result, ended
		case deferred(err):
			l.Deferrals++
		default:
			l.Failures++
		}
		delay, again := job.RetryDelay(l.Failures)
		if !again || l.Deferrals >= maxDeferrals {
			return job.GaveUp(task.Spec, l.Failures+l.Deferrals, explain(err)), nil
		}
		l.machineID = ""
		if err := workflow.Sleep(ctx, delay); err != nil {
			return result, err
		}
	}
}

// ending is the error with which a failed attempt ends the lane. It is nil if another attempt may do better.
func (l *lane) ending(ctx workflow.Context, err error) error {
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case queueTimedOut(err):
		return giveUp(fmt.Sprintf("the queue deadline of %s passed", l.QueueTimeout.Duration()))
	case failedWith(err, api.HostLockedError):
		return giveUp(rootCause(err))
	default:
		return nil
	}
}

// awaitMachine returns at once if the lane has a machine. It is also where the lane continues as new.
func (l *lane) awaitMachine(ctx workflow.Context) error {
	const firstPause, longestPause = 250 * time.Millisecond, 5 * time.Second
	for pause := firstPause; ctx.Err() == nil; pause = min(longestPause, pause*3/2) {
		if workflow.GetInfo(ctx).GetContinueAsNewSuggested() {
			return workflow.NewContinueAsNewError(ctx, Lane, l.LaneInput)
		}
		if l.machineID != "" {
			return nil
		}
		var placement Placement
		if err := call(ctx, &placement, placeLane, l.LaneID); err != nil {
			return err
		}
		switch {
		case placement.GiveUp:
			return giveUp(placement.Obstacle)
		case placement.Obstacle == "":
			l.machineID = placement.MachineID
			return nil
		}
		if err := workflow.Sleep(ctx, pause); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// attempt runs task on the lane's machine, and withdraws it if that machine goes.
func (l *lane) attempt(ctx workflow.Context, task api.Task, priority temporal.Priority, queueTimeout time.Duration) (result job.Result, err error) {
	taskCtx, withdraw := workflow.WithCancel(ctx)
	future := execute(taskCtx, l.machineID, task, priority, queueTimeout)

	selector := workflow.NewSelector(ctx)
	selector.AddFuture(future, func(workflow.Future) {})
	selector.AddReceive(workflow.GetSignalChannel(ctx, MachineGoneSignal), func(signals workflow.ReceiveChannel, _ bool) {
		signals.Receive(ctx, nil)
		// The signal may be about a machine that has since returned, or that the lane has left.
		var absent bool
		if call(ctx, &absent, machineAbsent, l.machineID) == nil && absent {
			withdraw()
		}
	})
	for !future.IsReady() {
		selector.Select(ctx)
	}
	err = future.Get(ctx, &result)
	return result, err
}

// checkMachine runs the canary after the lane's jobs, so that it delays no result and vouches for all of them.
func (l *lane) checkMachine(ctx workflow.Context) error {
	if l.machineID == "" || len(l.Measured) == 0 {
		return nil
	}
	version := workflow.GetVersion(ctx, "await-canary", workflow.DefaultVersion, 1)
	return runCanaries(ctx, l.machineID, l.Measured, func(task api.Task) (result job.Result, err error) {
		if version == workflow.DefaultVersion {
			err = execute(ctx, l.machineID, task, canaryPriority, 2*time.Second).Get(ctx, &result)
			return result, err
		}
		// The verdict depends on it, so it waits its turn behind another run's job.
		return l.attempt(ctx, task, canaryPriority, min(l.QueueTimeout.Duration(), canaryQueueTimeout))
	})
}

func queueTimedOut(err error) bool { return timedOut(err, enums.TIMEOUT_TYPE_SCHEDULE_TO_START) }

func timedOut(err error, kind enums.TimeoutType) bool {
	timeout, ok := errors.AsType[*temporal.TimeoutError](err)
	return ok && timeout.TimeoutType() == kind
}

// deferred reports whether a task came back untried.
func deferred(err error) bool {
	return temporal.IsCanceledError(err) || failedWith(err, api.NotNowError)
}

func failedWith(err error, errorType string) bool {
	failure, ok := errors.AsType[*temporal.ApplicationError](err)
	return ok && failure.Type() == errorType
}

func explain(err error) string {
	if timedOut(err, enums.TIMEOUT_TYPE_HEARTBEAT) {
		return "the worker stopped answering during the job"
	}
	return rootCause(err)
}
