package tuner

import (
	"cmp"
	"slices"

	"github.com/kernelfarm/kernelfarm/analysis/search"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
)

// survey is what a task's trials show.
type survey struct {
	// own are this task's trials, and all has the stored ones before them.
	own, all []api.Trial
	// tried has each configuration's try, whether it is answered or in flight.
	tried map[string]*api.Trial
	// anchor is the first anchor, or else nil. slowness is each machine's cost for its configuration, over the first machine's.
	anchor   *api.Trial
	slowness map[string]float64
	// model is a right try, the current configuration's if it can be. Only tries that give the same figure can be compared with it.
	model *api.Trial
}

func (t *Tuner) survey(trials []api.Trial) *survey {
	t.setAside(trials)
	return newSurvey(t.stored, trials, t.current)
}

func newSurvey(stored, own []api.Trial, current job.Defines) *survey {
	s := &survey{own: own, all: slices.Concat(stored, own), tried: map[string]*api.Trial{}, slowness: map[string]float64{}}
	for i := range s.all {
		switch trial := &s.all[i]; {
		case trial.Status == job.Lost:
		case trial.Kind == api.TrialAnchor:
			s.anchor = cmp.Or(s.anchor, trial)
		case trial.Kind == api.TrialTry:
			s.tried[keyOf(trial.Defines)] = trial
			if trial.Status == job.OK && (s.model == nil || same(trial.Defines, current)) {
				s.model = trial
			}
		}
	}
	var first float64
	for _, trial := range s.all {
		if s.anchor != nil && !inFinals(trial) && s.comparable(trial) && same(trial.Defines, s.anchor.Defines) {
			first = cmp.Or(first, costOf(trial))
			s.slowness[trial.Machine] = costOf(trial) / first
		}
	}
	return s
}

// costOf grows as a right trial gets worse.
func costOf(trial api.Trial) float64 {
	if trial.Better == job.Higher {
		return 1 / trial.Value
	}
	return trial.Value
}

// comparable reports whether a trial is right, and measured what the others did. A command that leaves out its slow rows is not faster.
func (s *survey) comparable(trial api.Trial) bool {
	m := s.model
	return trial.Status == job.OK && m != nil && trial.Figure == m.Figure && trial.Unit == m.Unit && trial.Rows == m.Rows
}

// cost is costOf with the machine's own speed divided out.
func (s *survey) cost(trial api.Trial) float64 {
	return costOf(trial) / cmp.Or(s.slowness[trial.Machine], 1)
}

// tries lists the answered ones, in order.
func (s *survey) tries() []api.Trial {
	return slices.DeleteFunc(slices.Clone(s.all), func(trial api.Trial) bool { return trial.Kind != api.TrialTry || !answered(trial) })
}

// ranked lists the right tries, the best first.
func (s *survey) ranked() []api.Trial {
	right := slices.DeleteFunc(s.tries(), func(trial api.Trial) bool { return !s.comparable(trial) })
	slices.SortStableFunc(right, func(a, b api.Trial) int { return cmp.Compare(s.cost(a), s.cost(b)) })
	return right
}

// searched gives the tries to the search. One without defines is a built-in kernel's own choice, which is no point of the space.
func (s *survey) searched() (trials []search.Trial) {
	for _, try := range s.tries() {
		trial := search.Trial{Config: configOf(try.Defines), Failed: !s.comparable(try), Rough: try.Dropped}
		if !trial.Failed {
			trial.Cost = s.cost(try)
		}
		if len(try.Defines) > 0 {
			trials = append(trials, trial)
		}
	}
	return trials
}

// avoided lists the configurations that are in flight, and those that were lost twice, which may be what takes their machines down.
func (s *survey) avoided() (configs []search.Config) {
	losses := map[string]int{}
	for _, trial := range s.own {
		if trial.Kind != api.TrialTry || len(trial.Defines) == 0 || answered(trial) {
			continue
		}
		key := keyOf(trial.Defines)
		if losses[key]++; trial.Status == "" || losses[key] == 2 {
			configs = append(configs, configOf(trial.Defines))
		}
	}
	return configs
}

// searching reports whether a try or an anchor is in flight.
func (s *survey) searching() bool {
	return slices.ContainsFunc(s.own, func(trial api.Trial) bool { return trial.Status == "" && !inFinals(trial) })
}

// anchorFor says whether a machine must first measure the configuration by which its tries are compared with other machines'.
func (s *survey) anchorFor(machine string, aboutToTry bool) (anchor job.Defines, needed bool) {
	ranked := s.ranked()
	if len(ranked) == 0 {
		return nil, false
	}
	anchor = cmp.Or(s.anchor, &ranked[0]).Defines
	measured := slices.ContainsFunc(s.all, func(trial api.Trial) bool {
		return trial.Machine == machine && trial.Status != job.Lost && !inFinals(trial) && same(trial.Defines, anchor)
	})
	own := slices.ContainsFunc(ranked, func(trial api.Trial) bool { return trial.Machine == machine })
	others := slices.ContainsFunc(ranked, func(trial api.Trial) bool { return trial.Machine != machine })
	return anchor, !measured && others && (own || aboutToTry)
}
