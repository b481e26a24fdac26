package gate

import (
	"github.com/kernelfarm/kernelfarm/analysis/abtest"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
)

// Task is the given round of a job, whose base takes part from the round firstPair on.
func Task(jobID int64, spec job.Spec, round, firstPair int) api.Task {
	task := api.Task{JobID: jobID, Spec: spec, Round: &api.Round{Number: round}}
	switch {
	case round < firstPair:
		task.Spec.Base = nil
	case spec.Base != nil && round == firstPair:
		task.Round.FirstPair = round > 0
	case spec.Base != nil && round > firstPair:
		task.Round.HeadFirst = abtest.HeadFirst(spec.Seed, spec.Hash(), round-firstPair)
		task.Spec = forTiming(spec)
		task.Spec.Base = new(forTiming(*spec.Base))
	}
	return task
}

// forTiming spends less on one process, since more processes narrow an interval and more iterations hardly do.
// The answer is still checked every time; the twin, which the first round has checked, is not run again.
func forTiming(spec job.Spec) job.Spec {
	spec.Twin = nil
	spec.Budget.MaxSampling = min(spec.Budget.MaxSampling, 2*spec.Budget.MinSampling)
	return spec
}

// Vet is job.Result.Vetted for both sides of a round.
func Vet(spec job.Spec, round job.Result) job.Result {
	head := round.Vetted(spec)
	switch {
	case spec.Base == nil:
	case round.Base == nil:
		head.Base = new(job.Failure(*spec.Base, job.Lost, "the worker gave no result for the base"))
	default:
		head.Base = new(round.Base.Vetted(*spec.Base))
	}
	return head
}
