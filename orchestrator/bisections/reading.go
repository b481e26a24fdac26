package bisections

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/analysis/bisect"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/api/bisection"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/suite"
)

// interest is what a bisection wants to know of a run.
type interest struct {
	// follows tells the results that it is about from the others.
	follows func(job.ID) bool
	// figure is empty until the first comparison has chosen one.
	figure     string
	checksOnly bool
	// succession names the results of commits from before a rename.
	succession suite.Succession
}

func interestOf(b Bisection) interest {
	if b.Subject != nil {
		return interest{follows: func(id job.ID) bool { return id == b.Subject.ID }, figure: cmp.Or(b.Subject.Figure, job.FigureSeconds)}
	}
	// A search for a wrong answer never chooses, and follows every result that matches.
	matches := suite.Following(b.Case, b.Run.Filter)
	return interest{follows: func(id job.ID) bool { return matches(id.Name) }, checksOnly: bisect.ChecksOnly(readSteps(b))}
}

// precedence says which of several results and figures speaks for a run.
var precedence = []bisection.Finding{bisection.Wrong, bisection.Slower, bisection.Faster, bisection.Inconclusive, bisection.Same, bisection.Right, bisection.Void, bisection.Untestable}

type candidate struct {
	bisection.Reading
	id job.ID
}

// size is how far a figure has moved. To leave zero, or reach it, is more than any ratio.
func (c candidate) size() float64 {
	switch {
	case c.Ratio > 0:
		return math.Abs(math.Log(c.Ratio))
	case c.Measured() && *c.BaseValue != *c.HeadValue:
		return math.MaxFloat64
	default:
		return 0
	}
}

// read sums up a run that has ended. If the reading compares a figure, subject names it.
func (in interest) read(notes []string, results []job.Result, comparisons []api.Comparison) (_ bisection.Reading, subject *BisectionSubject) {
	compared := map[job.ID][]api.Comparison{}
	for _, c := range comparisons {
		compared[c.ID] = append(compared[c.ID], c)
	}
	given := map[job.ID]bool{}
	for _, r := range results {
		given[r.ID] = r.Cause != job.CauseOmitted
	}
	var candidates, otherFailures []candidate
	var names []string
	for _, r := range results {
		if r.Cause != job.CauseOmitted {
			names = append(names, r.Name)
		}
		present := r.ID
		present.Name = in.succession.NewName(r.Name)
		for _, reading := range in.readResult(r, compared[r.ID]) {
			switch c := (candidate{reading, r.ID}); {
			case in.follows(r.ID), !given[present] && in.follows(present):
				candidates = append(candidates, c)
			case r.Status != job.OK && r.Cause != job.CauseOmitted:
				otherFailures = append(otherFailures, c)
			}
		}
	}
	switch {
	case len(results) == 0:
		return bisection.Reading{Finding: bisection.Void, Reason: job.CleanReason("nothing was measured: " + strings.Join(notes, "; "))}, nil
	case len(candidates) > 0:
	case len(otherFailures) > 0:
		// A command that fails as a whole has one result, under its job's name.
		candidates = otherFailures
	default:
		return bisection.Reading{Finding: bisection.Untestable, Reason: job.CleanText("it has no such result, only "+strings.Join(names, ", "), 300)}, nil
	}
	best := slices.MinFunc(candidates, func(a, b candidate) int {
		return cmp.Or(slices.Index(precedence, a.Finding)-slices.Index(precedence, b.Finding), cmp.Compare(b.size(), a.size()))
	})
	if best.Measured() {
		subject = &BisectionSubject{ID: best.id, Figure: best.Figure}
	}
	return best.Reading, subject
}

// readResult takes one of the head's results with its comparisons, and gives a reading for each figure of interest.
func (in interest) readResult(r job.Result, comparisons []api.Comparison) []bisection.Reading {
	only := func(finding bisection.Finding, reason string) []bisection.Reading {
		return []bisection.Reading{{Finding: finding, Reason: reason}}
	}
	tally, failure := job.TallyOf([]job.Result{r}), fmt.Sprintf("%s: %s", r.Status, r.Reason)
	switch {
	case tally.Missing > 0 && r.Cause == job.CauseOmitted:
		return only(bisection.Untestable, "it does not measure "+r.Name)
	case tally.Missing > 0:
		return only(bisection.Void, failure)
	case tally.Unsupported > 0, r.Unbuilt():
		return only(bisection.Untestable, r.Reason)
	case tally.Wrong > 0:
		return only(bisection.Wrong, failure)
	case in.checksOnly, len(comparisons) == 0 && len(r.Figures()) == 0:
		return only(bisection.Right, "")
	case len(comparisons) == 0:
		return only(bisection.Void, r.Name+" is the worker's own kernel on both sides")
	}
	if in.figure != "" {
		i := slices.IndexFunc(comparisons, func(c api.Comparison) bool { return c.Figure == in.figure })
		if figure, given := r.Figure(in.figure); i < 0 && given && figure.IsRate() {
			return restated(figure, comparisons[0])
		}
		if i < 0 {
			return only(bisection.Untestable, "it gives no "+in.figure)
		}
		comparisons = comparisons[i : i+1]
	}
	readings := make([]bisection.Reading, len(comparisons))
	for i, c := range comparisons {
		readings[i] = readComparison(c)
	}
	return readings
}

// restated reads a rate that was not compared, because it only restates the time beside it. It has that time's ratio.
func restated(rate job.Figure, time api.Comparison) []bisection.Reading {
	if time.Ratio != nil {
		time.Figure, time.Unit, time.Better = rate.Name, rate.Unit, rate.Better
		time.BaseValue, time.HeadValue = new(rate.Value**time.Ratio), &rate.Value
	}
	return []bisection.Reading{readComparison(time)}
}

func readComparison(c api.Comparison) bisection.Reading {
	switch {
	case c.Change == api.Vanished, c.Dropped:
		return bisection.Reading{Finding: bisection.Untestable, Reason: fmt.Sprintf("it does not give the %s that the base does", c.Figure)}
	case c.Change == api.New, c.Change == api.Incomplete:
		return bisection.Reading{Finding: bisection.Void, Reason: cmp.Or(c.Reason, fmt.Sprintf("the base gives no %s for %s", c.Figure, c.Name))}
	}
	none := new(0.0)
	return bisection.Reading{
		Finding: bisection.Finding(c.Change), Ratio: *cmp.Or(c.Ratio, none), Low: *cmp.Or(c.Low, none), High: *cmp.Or(c.High, none),
		Figure: c.Figure, Unit: c.Unit, Better: c.Better, BaseValue: c.BaseValue, HeadValue: c.HeadValue,
	}
}
