package tuner

import (
	"maps"
	"slices"
	"time"

	"github.com/kernelfarm/kernelfarm/analysis/search"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
)

// MostPriors is how many other tasks a search learns from.
const MostPriors = 8

// Record is what is stored of an earlier task.
type Record struct {
	job.ID
	Chip string `json:"chip"`
	Code string `json:"code"`
	// Done is false for a task that was interrupted.
	Done   bool        `json:"done"`
	Trials []api.Trial `json:"trials"`
}

// Tuner decides for one task. What it remembers only saves time. It is not safe for concurrent use.
type Tuner struct {
	Task
	current job.Defines
	// alike are the earlier tasks with the same code, and others the rest.
	alike, others []Record
	// stored are the trials of alike, whose finals count only against what failed in them.
	// spent counts the tries of those that this one goes on from.
	stored []api.Trial
	spent  int
	search *search.Search
}

// New takes the earlier tasks of the same project, operation and variant, newest first.
func New(task Task, earlier []Record) *Tuner {
	t := &Tuner{Task: task, current: only(task.Space.Names(), task.Spec.AllDefines())}
	if task.Fresh {
		return t
	}
	for _, r := range earlier {
		if r.Code != task.Code {
			t.others = append(t.others, r)
		} else {
			t.alike = append(t.alike, r)
		}
	}
	t.gather()
	// Until this task has measured something, the machines are taken to be as they last were.
	if i := slices.IndexFunc(t.alike, func(r Record) bool { return len(toolchains(r.Trials)) > 0 }); i >= 0 {
		t.setAside(t.alike[i].Trials)
	}
	return t
}

func (t *Tuner) gather() {
	t.stored, t.spent = nil, 0
	resumed := true
	for _, r := range t.alike {
		kept := slices.DeleteFunc(slices.Clone(r.Trials), func(trial api.Trial) bool { return !answered(trial) })
		t.stored = append(kept, t.stored...)
		if resumed = resumed && !r.Done; resumed {
			t.spent += count(kept, api.TrialTry)
		}
	}
}

// setAside leaves only to the warm start the earlier tasks that never met a compiler or a driver which newer trials have had.
func (t *Tuner) setAside(newer []api.Trial) {
	present := toolchains(newer)
	var outdated []Record
	t.alike = slices.DeleteFunc(t.alike, func(r Record) bool {
		past := toolchains(r.Trials)
		if len(past) == 0 || !slices.ContainsFunc(present, func(toolchain string) bool { return !slices.Contains(past, toolchain) }) {
			return false
		}
		outdated = append(outdated, r)
		return true
	})
	if len(outdated) > 0 {
		t.others, t.search = append(outdated, t.others...), nil
		t.gather()
	}
}

func toolchains(trials []api.Trial) (all []string) {
	for _, trial := range trials {
		if trial.Toolchain != "" && !slices.Contains(all, trial.Toolchain) {
			all = append(all, trial.Toolchain)
		}
	}
	return all
}

// Step is what a machine does next. With neither field set, it waits for the trials that others have in flight.
type Step struct {
	Trial *api.Trial
	// Done means that the task has nothing more for this machine.
	Done bool
}

// Next chooses for a machine. The caller stores a new trial with the others, and either completes it with Read or removes it.
func (t *Tuner) Next(trials []api.Trial, machine string, now time.Time) (Step, error) {
	if givenUp(trials, machine) {
		return Step{Done: true}, nil
	}
	s := t.survey(trials)
	next, err := t.nextTry(s, machine, now)
	switch {
	case err != nil:
		return Step{}, err
	case next != nil:
	case s.searching():
		return Step{}, nil
	default:
		f := t.finals(s)
		if next = f.next; next == nil {
			return Step{Done: f.done}, nil
		}
	}
	next.Machine, next.StartedAt, next.Number = machine, now, 1
	if len(trials) > 0 {
		next.Number = trials[len(trials)-1].Number + 1
	}
	return Step{Trial: next}, nil
}

// confirming reports whether the finals have begun. They give way to the search again if the stored tries turn out to be outdated.
func (t *Tuner) confirming(s *survey) bool {
	for _, trial := range slices.Backward(s.own) {
		if inFinals(trial) || trial.Kind == api.TrialTry {
			return inFinals(trial) && s.tried[keyOf(t.current)] != nil
		}
	}
	return false
}

// nextTry is nil once the search has handed out all that it will.
func (t *Tuner) nextTry(s *survey, machine string, now time.Time) (*api.Trial, error) {
	if t.confirming(s) {
		return nil, nil
	}
	if s.tried[keyOf(t.current)] == nil {
		return &api.Trial{Kind: api.TrialTry, Defines: t.current}, nil
	}
	late := t.Seconds > 0 && len(s.own) > 0 && now.Sub(s.own[0].StartedAt) >= t.Seconds.Duration()
	var config search.Config
	found := false
	if !late && t.spent+count(s.own, api.TrialTry) < t.Budget {
		if t.search == nil {
			space, err := searchSpace(t.Spec, t.Space)
			if err != nil {
				return nil, err
			}
			t.search = search.New(space, search.Options{Seed: uint64(t.Spec.Seed), Priors: t.priors()})
		}
		config, found = t.search.Next(s.searched(), s.avoided())
	}
	if anchor, needed := s.anchorFor(machine, found); needed {
		return &api.Trial{Kind: api.TrialAnchor, Defines: anchor}, nil
	}
	if !found {
		return nil, nil
	}
	return &api.Trial{Kind: api.TrialTry, Defines: definesOf(config)}, nil
}

// priors puts first the tasks of earlier commits, then those of other chips, then those of other shapes.
func (t *Tuner) priors() (priors [][]search.Trial) {
	distance := func(r Record) int {
		d := 0
		if r.Chip != t.Chip {
			d++
		}
		if r.Name != t.Spec.Name || r.DType != t.Spec.DType {
			d += 2
		}
		return d
	}
	// Several tunings of the same code are one task's tries.
	var merged []Record
	for _, r := range t.others {
		if i := slices.IndexFunc(merged, func(m Record) bool { return m.Code == r.Code }); i >= 0 {
			merged[i].Trials = slices.Concat(r.Trials, merged[i].Trials)
		} else {
			merged = append(merged, r)
		}
	}
	slices.SortStableFunc(merged, func(a, b Record) int { return distance(a) - distance(b) })
	names := t.Space.Names()
	for _, r := range merged {
		trials := newSurvey(nil, r.Trials, nil).searched()
		related := slices.ContainsFunc(trials, func(trial search.Trial) bool {
			return slices.ContainsFunc(names, func(name string) bool { return trial.Config[name] != "" })
		})
		if related && len(priors) < MostPriors {
			priors = append(priors, trials)
		}
	}
	return priors
}

// givenUp reports whether a machine has lost several trials in a row, each after the retries that any job gets.
func givenUp(trials []api.Trial, machine string) bool {
	lost := 0
	for _, trial := range trials {
		if trial.Machine == machine && trial.Status != "" {
			if lost++; answered(trial) {
				lost = 0
			}
		}
	}
	return lost >= job.MaxAttempts
}

// answered reports whether a trial says something of its configuration.
func answered(trial api.Trial) bool { return trial.Status != "" && trial.Status != job.Lost }

func inFinals(trial api.Trial) bool {
	return trial.Kind == api.TrialHeat || trial.Kind == api.TrialFinal
}

// count leaves out the trials that were lost, and not those in flight.
func count(trials []api.Trial, kind api.TrialKind) (n int) {
	for _, trial := range trials {
		if trial.Kind == kind && trial.Status != job.Lost {
			n++
		}
	}
	return n
}

func same(a, b job.Defines) bool { return maps.Equal(a, b) }
