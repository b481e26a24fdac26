package local

import (
	"context"
	"fmt"
	"time"

	"github.com/kernelfarm/kernelfarm/analysis/tuner"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/internal/badinput"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/suite"
)

// Tune runs a tuning on this machine, and tells watch of each change. Its tries are kept in the cache, so that an
// interrupted one goes on and later ones start warm. Once ctx has ended, it returns what has been decided.
func (m *Machine) Tune(ctx context.Context, request api.RunRequest, parsed *suite.Suite, watch func(api.Tuning)) (api.Tuning, error) {
	t := api.Tuning{Project: request.Project, Suite: parsed.Name, Commit: request.Commit, State: api.RunRunning, CreatedAt: time.Now()}
	tasks, notes, err := tuner.Plan(request, parsed, []api.Machine{m.Machine})
	if err == nil {
		err = tuner.Check(tasks)
	}
	if err != nil {
		return t, badinput.Mark(err)
	}
	var specs []job.Spec
	for _, task := range tasks {
		specs, t.Tasks = append(specs, task.Spec), append(t.Tasks, tuner.New(task, nil).Summary(nil))
	}
	if m.Supervisor.Secrets.Values, err = secretsFromEnvironment(specs); err != nil {
		return t, err
	}
	t.Notes = notes
	for i, task := range tasks {
		if ctx.Err() != nil || len(task.Machines) == 0 {
			continue
		}
		task.Code += m.settings(task.Spec)
		err := m.tune(ctx, task, openJournal(m.Supervisor.Config.CacheDir, request.Project, task), func(summary api.TuningTask) {
			t.Tasks[i] = summary
			watch(t)
		})
		if err != nil {
			return t, err
		}
	}
	t.State, t.FinishedAt = api.RunFinished, new(time.Now())
	if ctx.Err() != nil {
		t.State = api.RunCancelled
	}
	t.Conclude()
	return t, nil
}

func (m *Machine) tune(ctx context.Context, task tuner.Task, j *journal, tell func(api.TuningTask)) error {
	decider := tuner.New(task, j.earlier())
	var trials []api.Trial
	for {
		step, err := decider.Next(trials, m.Name, time.Now())
		if err != nil {
			return err
		}
		if step.Trial == nil {
			summary := decider.Conclusion(trials, m.Name)
			tell(summary)
			return j.write(trials, summary.Done)
		}
		work := decider.Job(trials, *step.Trial)
		result := m.runQuietly(ctx, work)
		if ctx.Err() != nil {
			return nil
		}
		trials = append(trials, tuner.Read(trials, *step.Trial, work.Spec, result, time.Since(step.Trial.StartedAt)))
		if err := j.write(trials, false); err != nil {
			return err
		}
		tell(decider.Summary(trials))
	}
}

// runQuietly is Run for a trial, whose failure is routine and needs no log.
func (m *Machine) runQuietly(ctx context.Context, task api.Task) job.Result {
	return m.retry(ctx, task.Spec, func() (job.Result, string, error) {
		result, _, err := m.cooler.Measure(ctx, task.Spec, func() (job.Result, string, error) {
			if task.Spec.Base == nil {
				return m.Supervisor.Run(ctx, task.Spec)
			}
			return m.Supervisor.RunPair(ctx, task.Spec, task.Round.HeadFirst)
		})
		return result, "", err
	})
}

// settings are those of this command that a try's outcome depends on.
func (m *Machine) settings(spec job.Spec) string {
	config := m.Supervisor.Config
	settings := fmt.Sprint(" ", config.Threads, config.Options)
	if spec.Workspace == nil {
		settings += " " + programStamp(m.Supervisor.Runner)
	}
	return settings
}
