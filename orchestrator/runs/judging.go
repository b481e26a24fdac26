package runs

import (
	"cmp"
	"context"
	"math"

	"github.com/kernelfarm/kernelfarm/analysis/abtest"
	"github.com/kernelfarm/kernelfarm/analysis/gate"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/fleet"
)

// nextRounds is NextJobs for a run with a gate. The undecided jobs take turns, so
// that a disturbance costs each of them a round instead of one of them all.
func (a *Activities) nextRounds(ctx context.Context, laneID int64) (tasks []api.Task, gated bool, err error) {
	// Each task holds two specs.
	const page = 20
	kind, err := gateOfLane(ctx, a.DB, laneID)
	if kind == "" {
		return nil, false, err
	}
	firstPair := 0
	if kind == api.GateHistory {
		firstPair = math.MaxInt
	}
	undecided, err := listUndecided(ctx, a.DB, laneID, page)
	for _, u := range undecided {
		tasks = append(tasks, gate.Task(u.JobID, u.Spec, u.Rounds, *cmp.Or(u.FirstPair, &firstPair)))
	}
	return tasks, true, err
}

// storeRound adds a round to a job and judges it. If that ends the job, it returns the results that it stored.
func (a *Activities) storeRound(ctx context.Context, runID int64, machineID string, task api.Task, result job.Result) ([]job.Result, error) {
	if task.Spec.Profile == job.ProfileNow {
		return storeProfiles(ctx, a.DB, runID, task.JobID, task.Spec, result)
	}
	result = gate.Vet(task.Spec, result)
	spec, err := addRound(ctx, a.DB, runID, task.JobID, task.Round.Number, result)
	if err != nil || spec == nil {
		return nil, err
	}
	rules, err := a.rulesOf(ctx, runID)
	if err != nil {
		return nil, err
	}
	// The comparator leaves the cache while it is in use, so that a retry of this activity cannot share it.
	comparators := a.cached().comparators
	c, found := comparators.Peek(task.JobID)
	if !found || !comparators.Remove(task.JobID) {
		if c, err = a.newComparator(ctx, rules, machineID, *spec); err != nil {
			return nil, err
		}
	}
	judged, err := c.Judge(records{ctx, a.DB, rules, machineID, task.JobID, *spec, result.Conditions})
	switch {
	case err != nil:
		return nil, err
	case judged == nil && rules.run.Gate == api.GateHistory && !c.Screening():
		err = startPairs(ctx, a.DB, task.JobID)
		fallthrough
	case judged == nil:
		if estimates := c.Estimates(); err == nil && estimates != nil {
			err = storeEstimates(ctx, a.DB, task.JobID, task.Round.Number, estimates)
		}
		comparators.Add(task.JobID, c)
		return nil, err
	}
	if held, err := explainJudgement(ctx, a.DB, task.JobID, machineID, *spec, judged); held || err != nil {
		return nil, err
	}
	if stored, err := storeJudgement(ctx, a.DB, runID, task.JobID, machineID, judged.Results, judged.Comparisons); !stored {
		return nil, err
	}
	return judged.Results, nil
}

func (a *Activities) newComparator(ctx context.Context, rules *rules, machineID string, spec job.Spec) (*gate.Comparator, error) {
	machine, err := fleet.Machine(ctx, a.DB, machineID)
	terms := gate.Terms{
		Spec: spec, Gate: rules.run.Gate, Compare: rules.compare, Jobs: rules.run.PlannedJobs, MaxRounds: abtest.DefaultMaxRounds,
		MinEffect:  func(name string) (float64, string) { return rules.minEffect(name, spec.Backend, machine.Labels) },
		Succession: rules.succession, SinceBase: rules.sinceBase,
	}
	if rules.compare != nil {
		terms.MaxRounds = cmp.Or(rules.compare.MaxRounds, terms.MaxRounds)
	}
	return gate.New(terms), err
}
