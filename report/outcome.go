package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
)

// Outcome is the document that run and bench print.
type Outcome struct {
	Verdict job.Verdict `json:"verdict,omitempty"`
	// Run is absent for bench.
	*api.Run
	Notes   []string     `json:"notes,omitempty"`
	Results []job.Result `json:"results"`
	// Comparisons are those of a run with a gate.
	Comparisons []api.Comparison `json:"comparisons,omitempty"`
}

// OutcomeOf puts what a run has given so far in a stable order.
func OutcomeOf(run api.Run, results []job.Result, comparisons []api.Comparison) Outcome {
	results = append([]job.Result{}, results...)
	// Machines finish in any order; each one's jobs stay in the suite's.
	slices.SortStableFunc(results, func(a, b job.Result) int { return strings.Compare(a.Machine, b.Machine) })
	comparisons = slices.Clone(comparisons)
	slices.SortStableFunc(comparisons, func(a, b api.Comparison) int {
		return cmp.Or(strings.Compare(a.Machine, b.Machine), strings.Compare(a.String(), b.String()))
	})
	notes := slices.Clone(run.Notes)
	// An open run's comparisons have not been fetched.
	if run.Gate != "" && !run.State.Open() {
		if note := Uncompared(results, comparisons); note != "" {
			notes = append(notes, note)
		}
	}
	return Outcome{Verdict: run.Verdict, Run: &run, Notes: notes, Results: results, Comparisons: comparisons}
}

// String is the table for a terminal.
func (o Outcome) String() string {
	var text strings.Builder
	if len(o.Results) > 0 {
		text.WriteString(Results(o.Results) + "\n")
	}
	if len(o.Comparisons) == 0 {
		text.WriteString(profiles(o.Results))
	} else {
		text.WriteString(Comparisons(o.Comparisons) + "\n")
	}
	text.WriteString(reproduceSection(o.Results))
	for _, note := range o.Notes {
		text.WriteString(Printable(note) + "\n")
	}
	if o.Verdict != "" {
		text.WriteString(Summary(o.Verdict, o.Results) + ChangeCounts(o.Comparisons) + "\n")
	}
	return text.String()
}

// RunTitle names a run and its code in one line.
func RunTitle(run api.Run) string {
	code := "at " + cmp.Or(RunCommit(run), "no known commit")
	if editsItsBase(run) {
		code = "with uncommitted changes"
	}
	text := fmt.Sprintf("run %d: %s %s", run.ID, run.Suite, code)
	if run.Branch != "" {
		text += " on " + run.Branch
	}
	if run.PullRequest != 0 {
		text += fmt.Sprintf(" (#%d)", run.PullRequest)
	}
	if run.BaseCommit != "" {
		text += fmt.Sprintf(", against %.12s", run.BaseCommit)
	}
	return Printable(text)
}

// editsItsBase reports whether a run's head is its base with uncommitted changes. Naming both would read as a commit against itself.
func editsItsBase(run api.Run) bool {
	return run.Dirty && run.Commit != "" && run.Commit == run.BaseCommit
}

// RunCommit is a run's short commit hash, marked if the files differed from it.
func RunCommit(run api.Run) string {
	commit := fmt.Sprintf("%.12s", run.Commit)
	if run.Dirty {
		commit += "+dirty"
	}
	return commit
}
