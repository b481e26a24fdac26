// Package gate decides whether a job of the head commit is slower than the same job of the base. A Comparator takes the
// job's rounds as they come, pairs the two sides' figures, and asks package abtest about each until all are decided. It also
// reports a result that the base, or the last passing run, had and the head lacks. The package only computes: the caller
// runs the rounds and stores them.
package gate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/suite"
)

// Terms are what a job is judged by.
type Terms struct {
	Spec job.Spec
	Gate api.Gate
	// Compare is the request's comparison. It is nil only when stored results are all there is to compare with.
	Compare *api.Compare
	// Jobs counts those of the whole run. Each has an equal share of the run's chance of a false alarm.
	Jobs      int
	MaxRounds int
	// MinEffect gives a result's minimum effect, with a remark if the head has tried to loosen it.
	MinEffect func(name string) (effect float64, remark string)
	// Succession holds the retired and renamed results of the head's suite. SinceBase is the part that the base's suite lacks.
	Succession, SinceBase suite.Succession
}

// Records are what has been stored.
type Records interface {
	// Rounds visits the job's vetted rounds in order, from the given one.
	Rounds(from int, visit func(job.Result)) error
	// History gives a result's figure at the fork point and its ancestors, oldest first. Only api.GateHistory asks.
	History(id job.ID, figure job.Figure) ([]float64, error)
	// AtBase lists the figures that are stored for the job at the base commit itself. Only api.GateHistory asks.
	AtBase() ([]StoredFigure, error)
	// Earlier is what the job gave in its last passing run.
	Earlier() (Earlier, error)
}

// StoredFigure names a figure of a result.
type StoredFigure struct {
	job.ID
	Figure string
}

// Judgement is the outcome of a job: the head's results, and a comparison for each figure of either side.
type Judgement struct {
	Results     []job.Result
	Comparisons []api.Comparison
}

// Comparator judges one job against its base. It holds only a digest of the stored rounds, so it can be rebuilt at any time.
type Comparator struct {
	Terms
	head, base side
	// firstPair is the first round in which the base ran too.
	firstPair int
	// screening is true while the head runs alone, to be compared with stored results.
	screening bool
	// otherReference is set if the two sides are checked by different code.
	otherReference bool
	// inTurns is set if the sides took turns from the start. apart is why they did not in some round.
	inTurns bool
	apart   string
	// decided holds the final comparisons of the head's figures, which go on being measured beside the undecided ones.
	decided map[*series]api.Comparison
	stored  map[*series][]float64
}

// New starts a comparator that has seen no round.
func New(terms Terms) *Comparator {
	return &Comparator{Terms: terms, screening: terms.Gate == api.GateHistory, decided: map[*series]api.Comparison{}, stored: map[*series][]float64{}}
}

// Screening reports whether the next round is to be of the head alone.
func (c *Comparator) Screening() bool { return c.screening }

// Judge reads the rounds that it has not seen. It returns nil if the job needs another.
func (c *Comparator) Judge(records Records) (*Judgement, error) {
	if err := records.Rounds(c.head.rounds, c.add); err != nil || c.head.rounds == 0 {
		return nil, err
	}
	// A failure of the head ends the job. If the head has only ever said "unsupported", the base must still show whether it ran
	// the job.
	if failure := c.head.failure; failure != nil && (c.head.ran > 0 || outcomeOf(failure).Unsupported == 0) {
		return c.conclude(records, nil)
	}
	if c.Gate == api.GateHistory && (c.Spec.Base != nil || c.Compare == nil) {
		cleared, err := c.screen(records)
		if err != nil || c.screening && !cleared || !cleared && c.Spec.Base != nil && c.base.rounds == 0 {
			return nil, err
		}
	}
	comparisons, done := c.compareAll()
	if !done {
		return nil, nil
	}
	return c.conclude(records, comparisons)
}

func (c *Comparator) add(round job.Result) {
	if round.Base != nil && c.base.rounds == 0 {
		c.firstPair, c.screening = c.head.rounds, false
	}
	c.head.add(c.Spec, round, func([]job.Result) {})
	if round.Base != nil {
		c.otherReference = c.otherReference || round.Base.Status == job.OK && round.Conditions.Reference != round.Base.Conditions.Reference
		// The rule must be settled before its first look.
		const settledBy = 3
		c.inTurns = c.inTurns || c.base.rounds < settledBy && round.Conditions.Notes[job.NoteTurns] != ""
		c.apart = cmp.Or(c.apart, round.Conditions.Notes[job.NoteApart])
		c.base.add(*c.Spec.Base, *round.Base, c.rename)
	}
}

func (c *Comparator) betweenVariants() bool { return c.Compare != nil && c.Compare.BaseVariant != "" }

// rename gives the base's results of one round the names that they have at the head. It never gives two the same name, since
// one would then go unjudged.
func (c *Comparator) rename(results []job.Result) {
	for i, r := range results {
		if c.betweenVariants() && r.Variant == c.Spec.Base.Variant {
			results[i].Variant = c.Spec.Variant
		}
	}
	if !c.Succession.Renames() {
		return
	}
	taken := map[job.ID]bool{}
	for _, r := range results {
		taken[r.ID] = true
	}
	for i, r := range results {
		present := r.ID
		present.Name = c.Succession.NewName(r.Name)
		hasOld, hasNew := c.head.byID[r.ID] != nil, c.head.byID[present] != nil
		// In a bisection, or if "renamed" was added before the name changed, both sides have the same suite. Then only the names of
		// the results show whether to rename.
		recent := c.SinceBase.NewName(r.Name) != r.Name
		if !taken[present] && (hasNew && !hasOld || recent && hasNew == hasOld) {
			results[i].ID, taken[present] = present, true
		}
	}
}

// judged lists the head's rows that have figures in every round. The worker's own kernels belong to neither side.
func (c *Comparator) judged() []*row {
	if c.Spec.Workspace == nil && c.Spec.Base == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(c.head.rows), func(w *row) bool { return len(w.figures) == 0 || w.disqualified(c.head.rounds) != nil })
}

// conclude adds the head's results to the comparisons, and accounts for the results that it lacks.
func (c *Comparator) conclude(records Records, comparisons []api.Comparison) (*Judgement, error) {
	results, err := c.results(records)
	if err != nil {
		return nil, err
	}
	earlier, err := c.earlier(records)
	if err != nil {
		return nil, err
	}
	results, gone := earlier.Hold(c.Spec, results, c.Succession)
	for _, g := range gone {
		comparison := api.Comparison{ID: g.ID, Change: api.Vanished, Reason: g.Excuse}
		if g.Excuse == "" {
			comparison.Change = api.Incomplete
		}
		if base := c.base.byID[g.ID]; base != nil && len(base.figures) > 0 {
			describe(&comparison, base.figures[0].Figure, base.figures[0].given(), nil)
			comparison.BaseSamples = nil
		}
		comparisons = append(comparisons, comparison)
	}
	regressions := map[job.ID]string{}
	for i, comparison := range slices.Backward(comparisons) {
		if c.otherReference {
			comparisons[i].Reason = strings.TrimSuffix("the head edits the operation's reference, which is run as edited; "+comparison.Reason, "; ")
		}
		if c.apart != "" && comparison.Rounds > 0 {
			comparisons[i].Reason = joinRemarks(comparisons[i].Reason, "timed one after the other, since "+c.apart)
		}
		if comparison.Change == api.Slower {
			regressions[comparison.ID] = regression(comparison)
		}
	}
	for i, r := range results {
		results[i].Regression = cmp.Or(r.Regression, regressions[r.ID])
	}
	return &Judgement{results, comparisons}, nil
}

// earlier lists the results that the head must still give: the base's, or else those of the last passing run.
func (c *Comparator) earlier(records Records) (Earlier, error) {
	if c.base.ran == 0 {
		if c.Gate == api.GateHistory || c.base.failure != nil && outcomeOf(c.base.failure).Wrong > 0 {
			return records.Earlier()
		}
		return Earlier{}, nil
	}
	earlier := Earlier{Where: "at the base", Command: c.Spec.Base.Command}
	for _, w := range c.base.rows {
		if len(w.figures) > 0 {
			earlier.Measured = append(earlier.Measured, w.id)
		}
	}
	return earlier, nil
}

// results gives each of the head's rows its failure, or else the round in which its main figure had the middle value.
func (c *Comparator) results(records Records) ([]job.Result, error) {
	if failure := c.head.failure; failure != nil {
		if failure.Status == job.Unsupported && c.head.ran > 0 {
			// It ran before, so it is missing, and must not pass as a case that the device cannot run.
			failure.Status = job.Lost
		}
		return []job.Result{*failure}, nil
	}
	results := make([]job.Result, len(c.head.rows))
	wanted := make([]map[job.ID]int, c.head.rounds)
	for i, w := range c.head.rows {
		if failure := w.disqualified(c.head.rounds); failure != nil {
			results[i] = *failure
			continue
		}
		round := w.firstRound
		if len(w.figures) > 0 {
			round = w.figures[0].middleRound()
		}
		if wanted[round] == nil {
			wanted[round] = map[job.ID]int{}
		}
		wanted[round][w.id] = i
	}
	number := 0
	var twin *job.TwinResult
	err := records.Rounds(0, func(round job.Result) {
		round.Base, twin = nil, cmp.Or(twin, round.Twin)
		if number < len(wanted) && wanted[number] != nil {
			for _, r := range round.Expand(c.Spec) {
				if i, found := wanted[number][r.ID]; found {
					r.Twin = twin
					results[i] = r
				}
			}
		}
		number++
	})
	return results, err
}
