package tuner

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/kernelfarm/kernelfarm/analysis/abtest"
	"github.com/kernelfarm/kernelfarm/analysis/gate"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/internal/stats"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/suite"
)

const (
	// A try that is dropFactor times as slow as the best is dropped after a few samples.
	dropFactor = 1.5
	// A try hangs once it has taken hangMargin, and hangFactor times as long as right ones do.
	hangMargin = job.Seconds(10)
	hangFactor = 5
	// blindLimit is the time-out until some try has been right. It doubles with each try that runs into it.
	blindLimit job.Seconds = 60
)

// Job is the ordinary job, or pair of jobs, that makes a trial.
func (t *Tuner) Job(trials []api.Trial, trial api.Trial) api.Task {
	s := t.survey(trials)
	// As in a comparison's later rounds, the worker sends the log and the artifacts only of a failure.
	task := api.Task{Spec: t.side(s, trial), Round: &api.Round{Number: trial.Number}}
	if trial.Kind == api.TrialTry && !same(trial.Defines, t.current) && t.Spec.Kind() != job.KindCommand {
		if ranked := s.ranked(); len(ranked) > 0 {
			task.Spec.Budget.GiveUpAbove = job.Seconds(dropFactor * s.cost(ranked[0]) * cmp.Or(s.slowness[trial.Machine], 1))
		}
	}
	if !inFinals(trial) {
		return task
	}
	task.Spec.Seed = 1 + rand.New(rand.NewPCG(uint64(t.Spec.Seed), uint64(trial.Number))).Int64N(suite.MaxSeed)
	if trial.Base != nil {
		task.Spec.Base = new(t.side(s, *trial.Base))
		task.Spec.Base.Seed = task.Spec.Seed
		round := 1 + len(slices.DeleteFunc(slices.Clone(trials), func(other api.Trial) bool {
			return other.Number >= trial.Number || other.Status == job.Lost || !alike(other, trial)
		}))
		task.Round = &api.Round{Number: round, HeadFirst: abtest.HeadFirst(t.Spec.Seed, t.Spec.Hash(), round)}
	}
	return task
}

func (t *Tuner) side(s *survey, trial api.Trial) job.Spec {
	spec := t.Spec
	spec.Defines, spec.Thresholds = trial.Defines, nil
	if b := &spec.Budget; !t.Thorough {
		b.WarmUp, b.MinSampling, b.MaxSampling = min(b.WarmUp, 0.05), min(b.MinSampling, 0.1), min(b.MaxSampling, 0.3)
	}
	if trial.Kind != api.TrialTry {
		// Its try has checked the twin.
		spec.Twin = nil
	}
	spec.Budget.Timeout = min(spec.Budget.Timeout, job.Seconds(math.Ceil(float64(t.hangLimit(s, trial)))))
	return spec
}

// hangLimit is generous to the current configuration, and to one that has been right: a stall must not put either out.
func (t *Tuner) hangLimit(s *survey, trial api.Trial) job.Seconds {
	var took []float64
	timeouts := 0.0
	for _, try := range s.tries() {
		switch try.Status {
		case job.OK:
			took = append(took, float64(try.Took))
		case job.Timeout:
			timeouts++
		}
	}
	switch {
	case trial.Kind == api.TrialTry && same(trial.Defines, t.current):
		return t.Spec.Budget.Timeout
	case len(took) == 0:
		return blindLimit * job.Seconds(math.Exp2(timeouts))
	case trial.Kind == api.TrialTry:
		return hangMargin + hangFactor*job.Seconds(stats.Median(took))
	default:
		return blindLimit + 2*hangFactor*job.Seconds(slices.Max(took))
	}
}

// Read completes a trial with the result of its job, which took so long.
func Read(trials []api.Trial, trial api.Trial, spec job.Spec, result job.Result, took time.Duration) api.Trial {
	result = gate.Vet(spec, result)
	// A configuration that is killed twice, as for want of memory, has brought it about.
	killedBefore := slices.ContainsFunc(trials, func(other api.Trial) bool { return other.Status == job.Lost && alike(other, trial) })
	trial.Took = max(0, job.Seconds(took.Seconds()-result.BuildSeconds))
	readSide(&trial, spec, result, killedBefore)
	if trial.Base != nil {
		trial.Base = new(*trial.Base)
		readSide(trial.Base, *spec.Base, *result.Base, killedBefore)
		if trial.Base.Status == job.Lost && trial.Status != job.Lost {
			trial.Status, trial.Reason = job.Lost, trial.Base.Reason
		}
	}
	return trial
}

func readSide(trial *api.Trial, spec job.Spec, result job.Result, killedBefore bool) {
	var logs []float64
	var main job.Figure
	for _, row := range result.Expand(spec) {
		figures := row.Figures()
		switch {
		case row.Fault != "" || row.Status == job.Lost || row.Killed() && !killedBefore:
			trial.Status, trial.Reason = job.Lost, row.Reason
			return
		case row.Status == job.Unsupported && len(result.Parts) > 0:
			// A skipped row only changes the count of rows.
		case row.Status != job.OK:
			trial.Status, trial.Reason = row.Status, row.Reason
			return
		case len(figures) > 0 && figures[0].Value <= 0:
			trial.Status, trial.Reason = job.Unsupported, "its main figure is not above 0"
			return
		case len(figures) > 0:
			main = cmp.Or(main, figures[0])
			value, convertible := figures[0].In(main.Unit)
			if figures[0].Unit == main.Unit {
				value, convertible = figures[0].Value, true
			}
			if convertible && figures[0].Better == main.Better {
				logs = append(logs, math.Log(value))
			}
		}
	}
	if len(logs) == 0 {
		trial.Status, trial.Reason = job.Unsupported, "it gave no time, nor another figure with a direction"
		return
	}
	trial.Status, trial.Figure, trial.Value, trial.Unit, trial.Better, trial.Rows = job.OK, main.Name, main.Value, main.Unit, main.Better, len(logs)
	trial.Toolchain = strings.Trim(result.Conditions.Toolchain+"; "+result.Conditions.Driver, "; ")
	if len(logs) > 1 {
		var sum float64
		for _, x := range logs {
			sum += x
		}
		trial.Value = math.Exp(sum / float64(len(logs)))
	}
	trial.Dropped = spec.Budget.GiveUpAbove > 0 && trial.Value > float64(spec.Budget.GiveUpAbove)
}
