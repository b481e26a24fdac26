package worker

import (
	"context"
	"errors"
	"slices"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/internal/host"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/worker/supervise"
)

// activityHeartbeat is also how soon a cancellation arrives: only the answer to a heartbeat carries one.
const activityHeartbeat = time.Second

// execute is the activity. It fails only for faults that another try might not meet.
func (a *agent) execute(activityCtx context.Context, task api.Task) (job.Result, error) {
	ctx, cancel := context.WithCancel(activityCtx)
	defer cancel()
	defer context.AfterFunc(a.aborted, cancel)()
	go heartbeatActivity(ctx)
	a.working.Store(true)
	defer a.working.Store(false)

	if release, err := host.KeepAwake(); err != nil {
		a.Log.Warn("the machine may fall asleep during the job", "error", err)
	} else {
		defer release()
	}
	result, err := a.measure(ctx, task)
	switch {
	case a.aborted.Err() != nil && err != nil:
		return result, temporal.NewApplicationError("the worker was stopped", api.NotNowError)
	case activityCtx.Err() != nil && err != nil:
		return result, activityCtx.Err()
	case errors.Is(err, supervise.ErrLocked):
		return result, temporal.NewApplicationError(err.Error(), api.HostLockedError)
	case err != nil:
		return result, err
	case result.TransientError() != nil:
		return result, result.TransientError()
	}
	if task.JobID == 0 {
		return result, nil
	}
	a.Log.Info("job ended", "job", task.JobID, "name", task.Spec.String(), "status", result.Status, "reason", result.Reason)
	return a.deliver(ctx, task.JobID, result)
}

func (a *agent) measure(ctx context.Context, task api.Task) (result job.Result, err error) {
	supervisor := a.supervisorFor(task)
	if supervisor.Secrets, err = a.secretsFor(ctx, task); err != nil {
		return result, err
	}
	measure := func() (job.Result, string, error) {
		if task.Spec.Base == nil {
			return supervisor.Run(ctx, task.Spec)
		}
		return supervisor.RunPair(ctx, task.Spec, task.Round != nil && task.Round.HeadFirst)
	}
	if isCanary := task.JobID == 0; isCanary {
		result, _, err = measure()
		return result, err
	}
	supervisor.Artifacts = artifactsFor(task)
	transcript := supervisor.Transcribe(task.Spec)
	log := a.startLog(ctx, task, transcript)
	if task.Spec.Profile == job.ProfileNow {
		result = supervisor.ProfilePair(ctx, task.Spec)
		log.end(result.Profile.Problem != "" || result.Base != nil && result.Base.Profile.Problem != "")
		a.uploadArtifacts(ctx, task.JobID, supervisor)
		return result, ctx.Err()
	}
	result, _, err = Cooler{&a.settler}.Measure(ctx, task.Spec, measure)
	if err == nil && task.Round == nil {
		supervisor.AddProfile(ctx, task.Spec, &result)
	}
	// Later rounds repeat the first one's output, and would push the build's out of the log.
	news := err != nil || a.failures.isNews(task, result)
	log.end(news || transcript.Built())
	if !news {
		supervisor.Artifacts.Discard()
	}
	a.uploadArtifacts(ctx, task.JobID, supervisor)
	return result, err
}

func allRight(r *job.Result) bool {
	return r == nil || r.Status == job.OK && !slices.ContainsFunc(r.Parts, func(p job.Part) bool { return p.Status != job.OK })
}

func heartbeatActivity(ctx context.Context) {
	ticker := time.NewTicker(activityHeartbeat)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			activity.RecordHeartbeat(ctx)
		}
	}
}
