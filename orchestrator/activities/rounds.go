package activities

import (
	"cmp"
	"context"
	"slices"

	"github.com/kernelfarm/kernelfarm/internal/abtest"
	"github.com/kernelfarm/kernelfarm/internal/api"
	"github.com/kernelfarm/kernelfarm/internal/contest"
	"github.com/kernelfarm/kernelfarm/internal/job"
	"github.com/kernelfarm/kernelfarm/kernels/suites"
)

// nextRounds is NextJobs for a run with a gate. The undecided jobs take turns, so
// that a disturbance costs each of them a round instead of one of them all.
func (a *Activities) nextRounds(ctx context.Context, laneID int64) (tasks []api.Task, gated bool, err error) {
	// Each task holds two specs.
	const page = 20
	if gate, err := a.Store.GateOfLane(ctx, laneID); gate == "" {
		return nil, false, err
	}
	undecided, err := a.Store.Undecided(ctx, laneID, page)
	for _, u := range undecided {
		tasks = append(tasks, contest.Task(u.JobID, u.Spec, u.Rounds))
	}
	return tasks, true, err
}

// storeRound adds a round to a job and judges it. If that ends the job, it returns the results that it stored.
func (a *Activities) storeRound(ctx context.Context, runID int64, machineID string, task api.Task, result job.Result) ([]job.Result, error) {
	rounds, err := a.Store.AddRound(ctx, runID, task.JobID, task.Round.Number, contest.Vet(task.Spec, result))
	if err != nil || len(rounds) == 0 {
		return nil, err
	}
	terms, err := a.termsOf(ctx, runID, machineID, task.Spec)
	if err != nil {
		return nil, err
	}
	judged, err := terms.Judge(rounds)
	if err != nil || judged == nil {
		return nil, err
	}
	if stored, err := a.Store.StoreJudgement(ctx, runID, task.JobID, machineID, judged.Results, judged.Comparisons); !stored {
		return nil, err
	}
	return judged.Results, nil
}

func (a *Activities) termsOf(ctx context.Context, runID int64, machineID string, spec job.Spec) (contest.Terms, error) {
	run, err := a.Store.Run(ctx, runID)
	if err != nil {
		return contest.Terms{}, err
	}
	request, err := a.Store.RunRequest(ctx, runID)
	if err != nil {
		return contest.Terms{}, err
	}
	machine, err := a.Store.Machine(ctx, machineID)
	terms := contest.Terms{
		Spec: spec, Gate: run.Gate, Jobs: run.PlannedJobs, MaxRounds: abtest.DefaultMaxRounds,
		MinEffect: func(name string) float64 { return minEffect(request.MinEffects, name, spec.Backend, machine.Labels) },
		History: func(name string) ([]float64, error) {
			series := spec
			series.Name = name
			return a.Store.BaselineTimes(ctx, runID, machineID, series, request.Baseline.Commits, abtest.MaxHistory)
		},
	}
	if request.Compare != nil {
		terms.MaxRounds = cmp.Or(request.Compare.MaxRounds, terms.MaxRounds)
	}
	return terms, err
}

func minEffect(rules []suites.MinEffect, name, backendName string, machineLabels map[string]string) float64 {
	for _, rule := range slices.Backward(rules) {
		if rule.Applies(name, backendName, machineLabels) {
			return rule.Percent / 100
		}
	}
	return abtest.DefaultMinEffect
}
