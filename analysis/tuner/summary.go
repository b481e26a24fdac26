package tuner

import (
	"cmp"

	"github.com/kernelfarm/kernelfarm/analysis/search"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
)

// Summary says how far the task has come.
func (t *Tuner) Summary(trials []api.Trial) api.TuningTask {
	s := t.survey(trials)
	summary := api.TuningTask{ID: t.Spec.ID, Chip: t.Chip, Budget: max(t.Budget-t.spent, 0), Stored: count(t.stored, api.TrialTry), Failed: map[job.Status]int{}}
	for _, trial := range trials {
		switch {
		case trial.Status == job.Lost:
			summary.Fault = &trial
		case trial.Status == "":
		case trial.Kind == api.TrialTry:
			summary.Tries, summary.Last = summary.Tries+1, &trial
		case inFinals(trial):
			summary.Finals++
		}
	}
	for _, trial := range s.all {
		for side := &trial; side != nil && answered(trial); side = side.Base {
			if side.Status != job.OK {
				summary.Failure = cmp.Or(summary.Failure, side)
				summary.Failed[side.Status]++
			}
		}
	}
	if field := t.field(s); len(field) > 0 {
		summary.Best = &field[0]
	}
	if t.confirming(s) {
		f := t.finals(s)
		summary.Done, summary.Winner = f.done, f.winner
	}
	return summary
}

// Conclusion is Summary once Next has told a machine that the task is done. A task without a right try has no finals to show that.
func (t *Tuner) Conclusion(trials []api.Trial, machine string) api.TuningTask {
	summary := t.Summary(trials)
	summary.Done = summary.Done || !givenUp(trials, machine)
	return summary
}

// Detail gives the tries with each machine's speed divided out, and how much each parameter matters.
func (t *Tuner) Detail(trials []api.Trial) (tries []api.Trial, effects []api.Effect) {
	s := t.survey(trials)
	tries, effects = append([]api.Trial{}, s.tries()...), []api.Effect{}
	for i, try := range tries {
		if s.comparable(try) {
			tries[i].Value = costOf(api.Trial{Value: s.cost(try), Better: try.Better})
		}
	}
	searched := s.searched()
	best := search.Best(searched)
	if best < 0 {
		return tries, effects
	}
	for _, e := range search.Importance(searched) {
		effect := api.Effect{Name: e.Name, Share: e.Share}
		for _, v := range e.Values {
			value := api.ValueEffect{Value: job.Literal(v.Value).String(), Tries: v.Tries, Failures: v.Failures}
			if v.Best > 0 {
				value.Speed = searched[best].Cost / v.Best
			}
			effect.Values = append(effect.Values, value)
		}
		effects = append(effects, effect)
	}
	return tries, effects
}
