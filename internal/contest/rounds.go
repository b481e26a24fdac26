package contest

import (
	"fmt"
	"slices"

	"github.com/kernelfarm/kernelfarm/internal/abtest"
	"github.com/kernelfarm/kernelfarm/internal/api"
	"github.com/kernelfarm/kernelfarm/internal/job"
)

// Task is the given round of a job.
func Task(jobID int64, spec job.Spec, round int) api.Task {
	task := api.Task{JobID: jobID, Spec: spec, Round: &api.Round{Number: round}}
	if spec.Base != nil && round > 0 {
		task.Round.HeadFirst = abtest.HeadFirst(spec.Seed, spec.ID.Hash(), round)
		task.Spec = forTiming(spec)
		task.Spec.Base = new(forTiming(*spec.Base))
	}
	return task
}

// forTiming spends less on one process, since more processes narrow an interval and more iterations hardly do.
// The answer is still checked every time; the twin, which round 0 has checked, is not run again.
func forTiming(spec job.Spec) job.Spec {
	spec.Twin = nil
	spec.Budget.MaxSampling = min(spec.Budget.MaxSampling, 2*spec.Budget.MinSampling)
	return spec
}

// Vet is job.Result.Vetted for both sides of a round. A base that is missing through the farm's fault makes the head missing too.
func Vet(spec job.Spec, round job.Result) job.Result {
	head := round.Vetted(spec)
	switch {
	case spec.Base == nil:
		return head
	case round.Base == nil && head.Status == job.OK:
		return job.Failure(spec, job.Lost, "the machine's worker is too old to compare; upgrade it")
	case round.Base == nil:
		return head
	}
	base := round.Base.Vetted(*spec.Base)
	if missing := job.TallyOf([]job.Result{base}).Missing > 0; missing && head.Status == job.OK {
		return job.Failure(spec, job.Lost, "the base has no result: %s", base.Reason)
	}
	head.Base = &base
	return head
}

// side is the results of the head or the base, round by round.
type side struct {
	// first are the results of round 0, in their order.
	first []job.Result
	// byName has an entry for each round.
	byName []map[string]job.Result
	// failed is the first failure of a whole process.
	failed *job.Result
	// strays are the failures of later rounds under names that round 0 did not have.
	strays []job.Result
}

func (s *side) add(spec job.Spec, round job.Result) {
	number := len(s.byName)
	round.Base = nil
	results, byName := round.Expand(spec), map[string]job.Result{}
	for i, r := range results {
		if number > 0 && r.Status != job.OK {
			r.Reason = fmt.Sprintf("in round %d: %s", number+1, r.Reason)
			sameName := func(other job.Result) bool { return other.Name == r.Name }
			if !slices.ContainsFunc(s.first, sameName) && !slices.ContainsFunc(s.strays, sameName) {
				s.strays = append(s.strays, r)
			}
		}
		results[i], byName[r.Name] = r, r
	}
	if number == 0 {
		s.first = results
	}
	if s.failed == nil && len(round.Parts) == 0 && round.Status != job.OK {
		s.failed = &results[0]
	}
	s.byName = append(s.byName, byName)
}

// track is one benchmark on one side.
type track struct {
	// timed are its results up to the first round in which it has no time.
	timed []job.Result
	// broken is what it had in that round instead, if there is such a round.
	broken *job.Result
}

// track follows a result of round 0 through all rounds.
func (s *side) track(first job.Result) (t track) {
	for number, byName := range s.byName {
		r, found := byName[first.Name]
		switch {
		case !found && s.failed != nil:
			r = *s.failed
		case !found, r.Status == job.OK && r.Seconds == nil && number > 0:
			r = job.Failure(job.Spec{ID: first.ID}, job.Lost, "it gave a time in round 1 and none in round %d", number+1)
		}
		if r.Seconds == nil {
			t.broken = &r
			return t
		}
		t.timed = append(t.timed, r)
	}
	return t
}

func secondsOf(results []job.Result) []float64 {
	seconds := make([]float64, len(results))
	for i, r := range results {
		seconds[i] = *r.Seconds
	}
	return seconds
}
