// Package schedules manages recurring runs. Postgres is their record, and Temporal Schedules keep the time.
// Each firing submits an ordinary run, unless the last one is still open.
package schedules

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
	"github.com/kernelfarm/kernelfarm/workflows"
)

// Service manages schedules.
type Service struct{ Runs *runs.Service }

// Create checks a schedule, and stores it once Temporal has accepted its times.
func (s Service) Create(ctx context.Context, request api.ScheduleRequest) (api.Schedule, error) {
	if err := request.Check(); err != nil {
		return api.Schedule{}, runs.Refuse(err)
	}
	if request.Cron != "" {
		request.TimeZone = cmp.Or(request.TimeZone, "UTC")
	}
	request.Run = request.Run.Unattached()
	sample := request.Run
	if err := s.Runs.Prepare(ctx, &sample); err != nil {
		return api.Schedule{}, err
	}
	if request.Follow {
		if run := request.Run; run.Branch == "" || run.Commit == "" || run.Bundle == "" || run.Dirty || run.Compare != nil || run.Baseline != nil {
			return api.Schedule{}, runs.Refuse(errors.New("to follow a branch, the run must name it, with a clean commit of it and that commit's bundle, and have no gate"))
		}
		request.Run.Project = sample.Project
	}
	// Cut short, it could leave Temporal with a timer that is nobody's.
	ctx = context.WithoutCancel(ctx)
	timer := Timer{Key: strings.ToLower(rand.Text()), Cadence: request.Cadence, Paused: true}
	err := s.tryTimer(ctx, timer)
	unwanted := timer.Key
	if err == nil {
		var replaced string
		if replaced, err = Put(ctx, s.Runs.DB, timer.Key, sample.Suite, request); err == nil {
			unwanted = replaced
		}
	}
	if unwanted != "" {
		s.removeTimer(ctx, unwanted)
	}
	if err != nil {
		return api.Schedule{}, err
	}
	s.Runs.Log.Info("schedule stored", "schedule", request.Name, "when", request.Cadence, "suite", sample.Suite)
	return s.Get(ctx, request.Name)
}

// Get finds a schedule, brings Temporal in step with it, and asks when it will fire.
func (s Service) Get(ctx context.Context, name string) (api.Schedule, error) {
	timer, err := FindTimer(ctx, s.Runs.DB, name)
	if err != nil {
		return api.Schedule{}, err
	}
	next, err := s.setTimer(ctx, timer)
	if err != nil {
		s.Runs.Log.Warn("Temporal is not in step with a schedule yet", "schedule", name, "error", err)
	}
	schedule, err := Find(ctx, s.Runs.DB, name)
	if !schedule.Paused {
		schedule.Next = next
	}
	return schedule, err
}

// Pause pauses or resumes a schedule. A run that has started goes on.
func (s Service) Pause(ctx context.Context, name string, paused bool) (api.Schedule, error) {
	if err := SetPaused(ctx, s.Runs.DB, name, paused); err != nil {
		return api.Schedule{}, err
	}
	return s.Get(ctx, name)
}

// Delete removes a schedule, and returns it as it was.
func (s Service) Delete(ctx context.Context, name string) (api.Schedule, error) {
	schedule, err := Find(ctx, s.Runs.DB, name)
	if err != nil {
		return schedule, err
	}
	timer, err := Remove(ctx, s.Runs.DB, name)
	if err == nil {
		s.removeTimer(context.WithoutCancel(ctx), timer.Key)
	}
	return schedule, err
}

// Trigger fires a schedule now, even a paused one. It goes around Temporal, so that the caller learns the run's number.
func (s Service) Trigger(ctx context.Context, name string) (api.Run, error) {
	timer, err := FindTimer(ctx, s.Runs.DB, name)
	if err != nil {
		return api.Run{}, err
	}
	firing, err := s.fire(ctx, timer.Key, api.Firing{DueAt: time.Now(), Triggered: true})
	switch {
	case err != nil:
		return api.Run{}, err
	case firing.RunID == 0:
		return api.Run{}, fmt.Errorf("%w: no run was started, since %s", db.ErrConflict, firing.Skipped)
	}
	return runs.Get(ctx, s.Runs.DB, firing.RunID)
}

func (s Service) fire(ctx context.Context, key string, firing api.Firing) (api.Firing, error) {
	request, follows, err := ScheduledRequest(ctx, s.Runs.DB, key)
	if err == nil && follows {
		err = s.Runs.Vouch(ctx, &request)
	}
	if err == nil {
		err = s.Runs.Prepare(ctx, &request)
	}
	if _, refused := errors.AsType[runs.BadRequest](err); refused {
		// The fleet or the program has changed since the schedule was checked.
		firing.Skipped = job.CleanReason("the run was refused: " + err.Error())
	} else if err != nil {
		return firing, err
	}
	if firing, err = Fire(ctx, s.Runs.DB, key, firing, request); err == nil && firing.RunID != 0 {
		s.Runs.Log.Info("a schedule fired", "run", firing.RunID, "suite", request.Suite)
		s.Runs.Launch(ctx, firing.RunID)
	}
	return firing, err
}

// Activities implements workflows.ScheduleActivities.
type Activities struct{ Schedules Service }

var _ workflows.ScheduleActivities = (*Activities)(nil)

// FireSchedule makes the run for one due time.
func (a *Activities) FireSchedule(ctx context.Context, key string, dueAt time.Time) error {
	_, err := a.Schedules.fire(ctx, key, api.Firing{DueAt: dueAt})
	if errors.Is(err, db.ErrNotFound) {
		// It was deleted while Temporal was away, or made after the backup that has been restored.
		a.Schedules.removeTimer(ctx, key)
		return nil
	}
	return err
}
