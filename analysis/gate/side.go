package gate

import (
	"fmt"
	"math"
	"slices"

	"github.com/kernelfarm/kernelfarm/job"
)

// side is what the head or the base has given so far. It keeps only figures, so that it grows no faster than they do.
type side struct {
	// rows are in order of first appearance.
	rows []*row
	byID map[job.ID]*row
	// rounds counts the side's rounds, ran those in which its process gave rows, and whole those in which no row crashed.
	rounds, ran, whole int
	// failure is the last failure of a whole process.
	failure *job.Result
	// cutShort is the last row that crashed, and may have taken the later ones with it.
	cutShort *job.Result
}

// row is one result, round by round.
type row struct {
	id job.ID
	// firstRound is where it first appeared.
	firstRound int
	figures    []*series
	// failure is its first wrong answer, or else the first time that it was lost.
	failure *job.Result
	// skip is why it was last skipped.
	skip string
}

// series is one figure of a row, in the unit that it first had.
type series struct {
	job.Figure
	// values has an entry for each round up to the last that gave the figure. It is NaN where a round did not.
	values []float64
}

// add takes a round's results. rename gives them their names at the head.
func (s *side) add(spec job.Spec, round job.Result, rename func([]job.Result)) {
	number := s.rounds
	s.rounds++
	round.Base = nil
	if len(round.Parts) == 0 && round.Status != job.OK {
		s.failure = new(withRound(round, number))
		return
	}
	s.ran++
	results := round.Expand(spec)
	rename(results)
	for _, r := range results {
		s.rowOf(r.ID, number).add(r, number)
	}
	if i := slices.IndexFunc(results, func(r job.Result) bool { return r.Status == job.Crashed }); i >= 0 {
		s.cutShort = new(withRound(results[i], number))
	} else {
		s.whole++
	}
}

func (s *side) rowOf(id job.ID, round int) *row {
	if s.byID[id] == nil {
		if s.byID == nil {
			s.byID = map[job.ID]*row{}
		}
		s.byID[id] = &row{id: id, firstRound: round}
		s.rows = append(s.rows, s.byID[id])
	}
	return s.byID[id]
}

// withRound adds to a failure's reason the round in which it happened, unless that was the first.
func withRound(r job.Result, round int) job.Result {
	if round > 0 {
		r.Reason = fmt.Sprintf("in round %d: %s", round+1, r.Reason)
	}
	return r
}

func outcomeOf(r *job.Result) (tally job.Tally) {
	tally.Count(r.Status, r.Fault)
	return tally
}

func (w *row) add(r job.Result, round int) {
	switch outcome := outcomeOf(&r); {
	case outcome.Unsupported > 0:
		w.skip = r.Reason
	case outcome.OK == 0 && (w.failure == nil || outcome.Wrong > outcomeOf(w.failure).Wrong):
		w.failure = new(withRound(r, round))
	}
	for _, figure := range r.Measured() {
		s := w.figure(figure.Name)
		if s == nil {
			s = &series{Figure: figure}
			w.figures = append(w.figures, s)
		}
		if value, convertible := figure.In(s.Unit); convertible && len(s.values) <= round {
			s.values = append(append(s.values, slices.Repeat([]float64{math.NaN()}, round-len(s.values))...), value)
		}
	}
}

// figure is nil if the row, which may be nil itself, never had it.
func (w *row) figure(name string) *series {
	if w == nil {
		return nil
	}
	for _, s := range w.figures {
		if s.Name == name {
			return s
		}
	}
	return nil
}

// timed reports whether a row's main figure is a duration.
func (w *row) timed() bool {
	return w.figures[0].Name == job.FigureSeconds || w.figures[0].Name == job.FigureCycles
}

// disqualified returns the failure to report in place of a row of the head, or nil. A row fails if it failed in any round,
// or had a figure in only some rounds.
func (w *row) disqualified(rounds int) *job.Result {
	if w.failure != nil {
		return w.failure
	}
	for i, s := range w.figures {
		if i > 0 && s.Better == "" {
			continue
		}
		if lacked := slices.IndexFunc(s.values, math.IsNaN); lacked >= 0 || len(s.values) < rounds {
			if lacked < 0 {
				lacked = len(s.values)
			}
			return new(job.Failure(job.Spec{ID: w.id}, job.Lost, "round %d had this result's %s, and round %d did not", len(s.values), s.Name, lacked+1))
		}
	}
	return nil
}

func (s *series) has(round int) bool { return round < len(s.values) && !math.IsNaN(s.values[round]) }

// given lists the values, without the gaps.
func (s *series) given() []float64 { return slices.DeleteFunc(slices.Clone(s.values), math.IsNaN) }

// middleRound is the round with the median value, which stands for the head in history.
func (s *series) middleRound() int {
	return slices.Index(s.values, slices.Sorted(slices.Values(s.values))[(len(s.values)-1)/2])
}
