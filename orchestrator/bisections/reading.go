package bisections

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/internal/api"
	"github.com/kernelfarm/kernelfarm/internal/bisect"
	"github.com/kernelfarm/kernelfarm/internal/job"
	"github.com/kernelfarm/kernelfarm/kernels/suites"
	"github.com/kernelfarm/kernelfarm/orchestrator/store"
)

// followed tells the results that a bisection is about from the others of its runs.
func followed(b store.Bisection) func(job.ID) bool {
	namesJobs, matches := slices.Equal(b.Run.Filter.Cases, []string{b.Case}), suites.NameMatcher(b.Case)
	return func(id job.ID) bool {
		if b.Subject != nil {
			return id == *b.Subject
		}
		return namesJobs || matches(id.Name)
	}
}

// precedence says which of several results speaks for a run.
var precedence = []bisect.Finding{bisect.Wrong, bisect.Slower, bisect.Faster, bisect.Inconclusive, bisect.Same, bisect.Right, bisect.Void, bisect.Untestable}

type candidate struct {
	bisect.Reading
	id job.ID
}

// read sums up a run that has ended. If the reading has a ratio, subject is the result that it belongs to.
func read(follows func(job.ID) bool, notes []string, results []job.Result, comparisons []api.Comparison) (_ bisect.Reading, subject *job.ID) {
	compared := map[job.ID]api.Comparison{}
	for _, c := range comparisons {
		compared[c.ID] = c
	}
	var candidates, otherFailures []candidate
	var names []string
	for _, r := range results {
		c := candidate{readResult(r, compared[r.ID]), r.ID}
		switch names = append(names, r.Name); {
		case follows(r.ID):
			candidates = append(candidates, c)
		case r.Status != job.OK:
			otherFailures = append(otherFailures, c)
		}
	}
	switch {
	case len(results) == 0:
		return bisect.Reading{Finding: bisect.Void, Reason: job.CleanReason("nothing was measured: " + strings.Join(notes, "; "))}, nil
	case len(candidates) > 0:
	case len(otherFailures) > 0:
		// A command that fails as a whole has one result, under its job's name.
		candidates = otherFailures
	default:
		return bisect.Reading{Finding: bisect.Untestable, Reason: job.CleanText("it has no such result, only "+strings.Join(names, ", "), 300)}, nil
	}
	best := slices.MinFunc(candidates, func(a, b candidate) int {
		return cmp.Or(
			slices.Index(precedence, a.Finding)-slices.Index(precedence, b.Finding),
			cmp.Compare(math.Abs(math.Log(b.Ratio)), math.Abs(math.Log(a.Ratio))),
		)
	})
	if best.Ratio > 0 {
		subject = &best.id
	}
	return best.Reading, subject
}

// unbuilt tells a failed build from a benchmark that ran and failed. A result says so only in words.
func unbuilt(r job.Result) bool {
	return slices.ContainsFunc([]string{"the build failed", "still building", "the suite's runner"}, func(start string) bool {
		return strings.HasPrefix(r.Reason, start)
	})
}

// readResult takes one of the head's results, and its comparison if it has one.
func readResult(r job.Result, c api.Comparison) bisect.Reading {
	tally, failure := job.TallyOf([]job.Result{r}), fmt.Sprintf("%s: %s", r.Status, r.Reason)
	switch {
	case tally.Missing > 0:
		return bisect.Reading{Finding: bisect.Void, Reason: failure}
	case tally.Unsupported > 0, unbuilt(r):
		return bisect.Reading{Finding: bisect.Untestable, Reason: r.Reason}
	case tally.Wrong > 0:
		return bisect.Reading{Finding: bisect.Wrong, Reason: failure}
	case c.Change == api.Vanished:
		return bisect.Reading{Finding: bisect.Untestable, Reason: "it no longer gives a time"}
	case r.Seconds == nil:
		return bisect.Reading{Finding: bisect.Right}
	case c.Change == api.New:
		return bisect.Reading{Finding: bisect.Void, Reason: "the base gives no time for " + r.Name}
	case c.Ratio == nil:
		return bisect.Reading{Finding: bisect.Void, Reason: cmp.Or(c.Reason, r.Name+" is the worker's own kernel on both sides")}
	}
	none := new(0.0)
	return bisect.Reading{Finding: bisect.Finding(c.Change), Ratio: *c.Ratio, Low: *cmp.Or(c.Low, none), High: *cmp.Or(c.High, none)}
}
