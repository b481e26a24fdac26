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
		task.Round.HeadFirst = abtest.HeadFirst(spec.Seed, spec.Hash(), round)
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
	// strays are the results of later rounds that round 0 did not have.
	strays []job.ID
}

func (s *side) add(spec job.Spec, round job.Result) {
	number := len(s.byName)
	round.Base = nil
	results, byName := round.Expand(spec), map[string]job.Result{}
	for i, r := range results {
		if number > 0 && r.Status != job.OK {
			r = s.lateFailure(r, number)
		}
		if number > 0 && !s.has(r.Name) {
			s.strays = append(s.strays, r.ID)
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

// has reports whether any round so far gave a result of that name.
func (s *side) has(name string) bool {
	return slices.ContainsFunc(s.byName, func(byName map[string]job.Result) bool { return byName[name].Status != "" })
}

// lateFailure describes the failure of a round after the first.
func (s *side) lateFailure(r job.Result, number int) job.Result {
	r.Reason = fmt.Sprintf("in round %d: %s", number+1, r.Reason)
	if r.Status == job.Unsupported && s.byName[0][r.Name].Status != job.Unsupported {
		// It ran before, so it is missing, and must not pass as a case that the device cannot run.
		r.Status = job.Lost
	}
	return r
}

// track is one benchmark on one side.
type track struct {
	// timed are its results, if it has a time in every round.
	timed []job.Result
	// instead is otherwise its failure, or a right answer that has no time.
	instead *job.Result
}

// absent reports whether the side has no time for the benchmark, although nothing failed.
func (t track) absent() bool {
	if t.instead == nil {
		return len(t.timed) == 0
	}
	return t.instead.Status == job.OK || t.instead.Status == job.Unsupported && t.instead.Fault == ""
}

// track follows a result through all rounds. It is zero if the side never gave that result.
func (s *side) track(id job.ID) (t track) {
	if s.failed != nil || !s.has(id.Name) {
		return track{instead: s.failed}
	}
	for _, byName := range s.byName {
		if r := byName[id.Name]; job.TallyOf([]job.Result{r}).Wrong > 0 {
			return track{instead: &r}
		}
	}
	lost := func(had, lacked int) track {
		return track{instead: new(job.Failure(job.Spec{ID: id}, job.Lost, "round %d had this result, and round %d did not", had+1, lacked+1))}
	}
	first, known := s.byName[0][id.Name]
	for number, byName := range s.byName {
		r, found := byName[id.Name]
		switch {
		case found && job.TallyOf([]job.Result{r}).Missing > 0:
			return track{instead: &r}
		case known && !found, first.Seconds != nil && r.Seconds == nil:
			return lost(0, number)
		case found && !known, r.Seconds != nil && first.Seconds == nil:
			return lost(number, 0)
		}
		t.timed = append(t.timed, r)
	}
	if first.Seconds == nil {
		return track{instead: &first}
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
