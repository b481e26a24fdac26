package schedules

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/kernelfarm/kernelfarm/internal/pause"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
	"github.com/kernelfarm/kernelfarm/workflows"
)

const (
	// catchUp is how late a firing may be. It covers a restart, and keeps a farm that was off from starting with old work.
	catchUp           = 10 * time.Minute
	reconcileInterval = time.Minute
	temporalTimeout   = 30 * time.Second
	// timerNote is lost when anything else pauses or resumes a timer, which may leave its clock stopped.
	timerNote = "Change this with kfarm schedule."
)

// TimerID names a schedule in Temporal.
func (s Service) TimerID(key string) string { return s.Runs.Queue() + "-schedule-" + key }

func (s Service) handle(ctx context.Context, key string) client.ScheduleHandle {
	return s.Runs.Temporal.ScheduleClient().GetHandle(ctx, s.TimerID(key))
}

// Reconcile gives Temporal the schedules that it lacks, at once and then now and then, until ctx ends.
func (s Service) Reconcile(ctx context.Context) {
	for {
		timers, err := Timers(ctx, s.Runs.DB)
		for _, timer := range timers {
			_, timerErr := s.setTimer(ctx, timer)
			err = errors.Join(err, timerErr)
		}
		wait := reconcileInterval
		if err != nil && ctx.Err() == nil {
			s.Runs.Log.Warn("Temporal is not in step with the schedules yet", "error", err)
			wait /= 10
		}
		if pause.For(ctx, wait) != nil {
			return
		}
	}
}

// setTimer makes Temporal hold a timer, and returns its coming times. A key's cadence never changes.
func (s Service) setTimer(ctx context.Context, timer Timer) ([]time.Time, error) {
	ctx, cancel := context.WithTimeout(ctx, temporalTimeout)
	defer cancel()
	handle, wanted := s.handle(ctx, timer.Key), s.describe(timer)
	held, err := handle.Describe(ctx)
	_, missing := errors.AsType[*serviceerror.NotFound](err)
	switch {
	case missing:
		err = s.createTimer(ctx, timer.Key, wanted)
	case err != nil:
	case held.Schedule.State.Paused == timer.Paused && held.Schedule.State.Note == timerNote:
		return s.expect(ctx, timer, held.Info)
	default:
		// Temporal 1.31 starts a timer's clock again for an update, but not for Unpause.
		err = handle.Update(ctx, client.ScheduleUpdateOptions{DoUpdate: func(client.ScheduleUpdateInput) (*client.ScheduleUpdate, error) {
			return &client.ScheduleUpdate{Schedule: &wanted}, nil
		}})
	}
	if err == nil {
		held, err = handle.Describe(ctx)
	}
	if err != nil {
		return nil, err
	}
	return s.expect(ctx, timer, held.Info)
}

// expect returns a timer's coming times, and records the first, so that Postgres alone can tell when it is overdue.
func (s Service) expect(ctx context.Context, timer Timer, info client.ScheduleInfo) ([]time.Time, error) {
	// For a moment after an update, Temporal still lists the times that the update has dropped.
	next := slices.DeleteFunc(info.NextActionTimes, info.LastUpdateAt.After)
	if timer.Paused || len(next) == 0 {
		return next, nil
	}
	return next, Expect(ctx, s.Runs.DB, timer.Key, next[0])
}

// describe is a timer as Temporal should hold it.
func (s Service) describe(timer Timer) client.Schedule {
	spec := client.ScheduleSpec{CronExpressions: []string{timer.Cron}, TimeZoneName: timer.TimeZone}
	if timer.Cron == "" {
		spec = client.ScheduleSpec{Intervals: []client.ScheduleIntervalSpec{{Every: timer.Every.Duration()}}}
	}
	return client.Schedule{
		Spec: &spec, State: &client.ScheduleState{Paused: timer.Paused, Note: timerNote},
		// While no orchestrator is up, one firing waits and the rest are dropped.
		Policy: &client.SchedulePolicies{CatchupWindow: catchUp, Overlap: enums.SCHEDULE_OVERLAP_POLICY_SKIP},
		Action: &client.ScheduleWorkflowAction{
			ID: s.TimerID(timer.Key), TaskQueue: s.Runs.Queue(), Workflow: workflows.Fire, Args: []any{workflows.FireInput{Key: timer.Key}},
		},
	}
}

func (s Service) createTimer(ctx context.Context, key string, wanted client.Schedule) error {
	_, err := s.Runs.Temporal.ScheduleClient().Create(ctx, client.ScheduleOptions{
		ID: s.TimerID(key), Spec: *wanted.Spec, Action: wanted.Action, Paused: wanted.State.Paused, Note: wanted.State.Note,
		CatchupWindow: wanted.Policy.CatchupWindow, Overlap: wanted.Policy.Overlap,
	})
	if errors.Is(err, temporal.ErrScheduleAlreadyRunning) {
		return nil
	}
	return err
}

// tryTimer sets a new timer, and refuses one that Temporal cannot read or that would never fire.
func (s Service) tryTimer(ctx context.Context, timer Timer) error {
	next, err := s.setTimer(ctx, timer)
	if refusal, ok := errors.AsType[*serviceerror.InvalidArgument](err); ok {
		return runs.Refuse(fmt.Errorf("%q: %w", timer.Cadence, refusal))
	}
	if err == nil && len(next) == 0 {
		return runs.Refuse(fmt.Errorf("cron %q would never fire", timer.Cron))
	}
	return err
}

// removeTimer may fail: a timer without a schedule removes itself when it next fires.
func (s Service) removeTimer(ctx context.Context, key string) {
	ctx, cancel := context.WithTimeout(ctx, temporalTimeout)
	defer cancel()
	err := s.handle(ctx, key).Delete(ctx)
	if _, gone := errors.AsType[*serviceerror.NotFound](err); err != nil && !gone {
		s.Runs.Log.Warn("Temporal still holds a schedule that is gone", "id", s.TimerID(key), "error", err)
	}
}
