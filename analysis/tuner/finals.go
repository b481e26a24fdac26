package tuner

import (
	"cmp"
	"math"
	"slices"

	"github.com/kernelfarm/kernelfarm/analysis/abtest"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/internal/stats"
	"github.com/kernelfarm/kernelfarm/job"
)

const (
	// The finalists are the best tries, as far as they are within finalistMargin of the very best.
	mostFinalists  = 3
	finalistMargin = 1.1
	// heatRounds has one round in each order.
	heatRounds = 2
	// soloRounds check on fresh inputs a configuration that has no rival.
	soloRounds = 2
)

// finalRule judges one challenger on rounds that had no part in choosing it, so it needs no correction for the others.
var finalRule = abtest.Rule{MinEffect: 0.01, MaxRounds: 20}

// standing is where the finals are. With no field set, they wait for rounds in flight.
type standing struct {
	next *api.Trial
	done bool
	// winner is nil if no configuration is right.
	winner *api.Winner
}

// finals are not done while a round is in flight, which may yet show the winner to be wrong.
func (t *Tuner) finals(s *survey) standing {
	f := t.decide(s)
	if f.done && slices.ContainsFunc(s.own, func(trial api.Trial) bool { return trial.Status == "" }) {
		return standing{}
	}
	return f
}

// decide starts again from the tries whenever a configuration fails, so one that is only sometimes right cannot win.
func (t *Tuner) decide(s *survey) standing {
	field := t.field(s)
	if len(field) == 0 {
		return standing{done: true}
	}
	// The holder stays unless another is surely better.
	holder := field[max(0, slices.IndexFunc(field, func(try api.Trial) bool { return same(try.Defines, t.current) }))]
	var finalists []api.Trial
	for _, try := range field {
		if len(finalists) < mostFinalists && s.cost(try) <= finalistMargin*s.cost(field[0]) && !same(try.Defines, holder.Defines) {
			finalists = append(finalists, try)
		}
	}
	if len(finalists) == 0 {
		solo := s.rounds(api.TrialFinal, holder, nil)
		if !solo.have(soloRounds) {
			return solo.upTo(soloRounds)
		}
		return standing{done: true, winner: t.winner(holder, solo.heads, nil)}
	}
	challenger, heat, chosen := s.heats(finalists, holder)
	if heat != nil {
		return standing{next: heat}
	}
	// Machines that would wait for the last heats begin the final of the leader, which usually stays ahead.
	final := s.rounds(api.TrialFinal, *challenger, &holder)
	switch finding := finalRule.Judge(final.pairs); {
	case !finding.Done:
		// Nor do they wait for a look that is too early to name a winner.
		return final.upTo(finalRule.NextLook(max(len(final.pairs), finalRule.FewestMaxRounds()-1)))
	case !chosen:
		return standing{}
	case finding.Change != abtest.Faster:
		return standing{done: true, winner: t.winner(holder, final.bases, nil)}
	case same(holder.Defines, t.current):
		return standing{done: true, winner: t.winner(*challenger, final.heads, &finding)}
	default:
		return standing{done: true, winner: t.winner(*challenger, final.heads, nil)}
	}
}

// field lists the tries that can still win, the best first. A stored one may have left the space since.
func (t *Tuner) field(s *survey) (field []api.Trial) {
	failed := map[string]bool{}
	for _, trial := range s.all {
		for side := &trial; side != nil && answered(trial); side = side.Base {
			failed[keyOf(side.Defines)] = failed[keyOf(side.Defines)] || !s.comparable(*side)
		}
	}
	for _, try := range s.ranked() {
		if !failed[keyOf(try.Defines)] && (same(try.Defines, t.current) || len(field) <= mostFinalists && t.Space.Misfit(t.Spec, try.Defines) == nil) {
			field = append(field, try)
		}
	}
	return field
}

// heats chooses the finalist that does best beside the holder, in its try and a few pairs. Until those are complete it gives
// the leader so far, and the next heat unless all are in flight.
func (s *survey) heats(finalists []api.Trial, holder api.Trial) (best, next *api.Trial, complete bool) {
	if len(finalists) == 1 {
		return &finalists[0], nil, true
	}
	lowest, complete := math.Inf(1), true
	for i, finalist := range finalists {
		heat := s.rounds(api.TrialHeat, finalist, &holder)
		if !heat.have(heatRounds) {
			complete, next = false, cmp.Or(next, heat.upTo(heatRounds).next)
		}
		ratios := []float64{s.cost(finalist) / s.cost(holder)}
		for _, pair := range heat.pairs {
			ratios = append(ratios, pair.Head/pair.Base)
		}
		if ratio := stats.Median(ratios); ratio < lowest {
			best, lowest = &finalists[i], ratio
		}
	}
	return best, next, complete
}

// rounds are the measurements of one configuration beside another, or alone.
type rounds struct {
	another  api.Trial
	inFlight int
	// heads and bases are the values so far.
	heads, bases []float64
	pairs        []abtest.Pair
}

func (s *survey) rounds(kind api.TrialKind, head api.Trial, base *api.Trial) *rounds {
	r := &rounds{another: api.Trial{Kind: kind, Defines: head.Defines}}
	if base != nil {
		r.another.Base = &api.Trial{Kind: kind, Defines: base.Defines}
	}
	for _, trial := range s.own {
		switch {
		case !alike(trial, r.another) || trial.Status == job.Lost:
		case trial.Status == "":
			r.inFlight++
		case base == nil:
			r.heads = append(r.heads, trial.Value)
		default:
			r.heads, r.bases = append(r.heads, trial.Value), append(r.bases, trial.Base.Value)
			// Only the ratio is kept, evenly shared between the sides, so that pairs from machines of different speeds can be pooled.
			root := math.Sqrt(costOf(trial) / costOf(*trial.Base))
			r.pairs = append(r.pairs, abtest.Pair{Base: 1 / root, Head: root})
		}
	}
	return r
}

// alike reports whether two trials are rounds of the same comparison.
func alike(a, b api.Trial) bool {
	return a.Kind == b.Kind && same(a.Defines, b.Defines) && (a.Base == nil) == (b.Base == nil) && (a.Base == nil || same(a.Base.Defines, b.Base.Defines))
}

func (r *rounds) have(n int) bool { return len(r.heads) >= n }

// upTo asks for another round, unless those in flight will make n.
func (r *rounds) upTo(n int) standing {
	if len(r.heads)+r.inFlight >= n {
		return standing{}
	}
	return standing{next: &r.another}
}

// winner takes a finding only if the try has beaten the current configuration.
func (t *Tuner) winner(try api.Trial, values []float64, finding *abtest.Finding) *api.Winner {
	w := &api.Winner{
		ID: t.Spec.ID, Chip: t.Chip, Defines: t.Spec.Defaults().With(try.Defines), Changed: !same(try.Defines, t.current),
		Figure: try.Figure, Value: stats.Median(values), Unit: try.Unit,
	}
	if w.Defines == nil {
		w.Defines = job.Defines{}
	}
	if t.Space.Misfit(t.Spec, try.Defines) == nil {
		w.Entry = try.Defines
	}
	if w.Figure == job.FigureSeconds {
		w.Seconds = new(w.Value)
	}
	switch {
	case finding != nil:
		w.Speedup, w.Low, w.High = job.Finite(1/finding.Ratio), job.Finite(1/finding.High), job.Finite(1/finding.Low)
	case !w.Changed:
		w.Speedup = new(1.0)
	}
	return w
}
