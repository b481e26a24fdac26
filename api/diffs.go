package api

import (
	"time"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/suite"
)

// MaxDiffResults bounds the results that a diff reads.
const MaxDiffResults = 200_000

// DiffRequest asks for two sets of stored results side by side.
type DiffRequest struct {
	Project string `json:"project,omitempty" maxLength:"200" doc:"May be left out if the farm has only one, or only one has measured the git commits."`
	Suite   string `json:"suite,omitempty" maxLength:"200" doc:"The default is all."`
	Base    Ref    `json:"base"`
	Head    Ref    `json:"head"`
	At      *Ref   `json:"at,omitempty" doc:"The code to compare two machines at. The default is the last commit that both measured, on the main line if there is one."`

	Machines   []string          `json:"machines,omitempty" maxItems:"1000" doc:"The default is all."`
	Filter     suite.Filter      `json:"filter,omitzero" required:"false"`
	MinEffects []suite.MinEffect `json:"min_effects,omitempty" maxItems:"200" doc:"Rules after those of the head's suite."`
	Outcome    string            `json:"outcome,omitempty" enum:"incorrect,crashed,timeout,lost,cancelled,vanished,incomplete,new,slower,inconclusive,same,faster,unmatched" doc:"Give only the comparisons with this outcome."`
	Limit      int               `json:"limit,omitempty" minimum:"0" doc:"Give only so many of the worst comparisons."`
}

// Ref names stored results.
type Ref struct {
	Name      string `json:"name" minLength:"1" maxLength:"300" doc:"A commit, a branch or a machine; or, to say which, commit:NAME, branch:NAME, machine:NAME or run:NUMBER."`
	GitCommit string `json:"git_commit,omitempty" maxLength:"200" doc:"The commit that git gives for the name."`
}

// Diff is two sets of stored results side by side. Nothing in it was measured in turns, so it has no verdict.
type Diff struct {
	Project     string           `json:"project"`
	Base        string           `json:"base"`
	Head        string           `json:"head"`
	Suites      []DiffSuite      `json:"suites"`
	Evidence    string           `json:"evidence" doc:"How far the comparisons can be trusted."`
	Notes       []string         `json:"notes,omitempty"`
	Counts      []DiffCount      `json:"counts" doc:"Of all comparisons, whatever the outcome and the limit."`
	Comparisons []DiffComparison `json:"comparisons" doc:"Worst first."`
	SQL         string           `json:"sql" doc:"A statement that lists the results of both sides' runs."`
}

// DiffSuite says what stands for each side in one suite.
type DiffSuite struct {
	Suite  string    `json:"suite"`
	Base   *DiffSide `json:"base"`
	Head   *DiffSide `json:"head"`
	Settle string    `json:"settle,omitempty" doc:"The command that measures both commits in turns."`
}

// DiffSide is the runs of one commit.
type DiffSide struct {
	Commit     string    `json:"commit,omitempty"`
	CommitTime time.Time `json:"commit_time"`
	MeasuredAt time.Time `json:"measured_at" doc:"When the last of the runs was submitted."`
	Runs       []int64   `json:"runs"`
}

// DiffCount says how many comparisons have an outcome.
type DiffCount struct {
	Outcome string `json:"outcome"`
	Count   int    `json:"count"`
}

// Unmatched is the outcome on a device that has results of the suite on one side only.
const Unmatched = "unmatched"

// DiffComparison is a Comparison of stored results. Its samples are those results, and it has no rounds.
type DiffComparison struct {
	Comparison
	Suite       string `json:"suite"`
	BaseMachine string `json:"base_machine,omitempty" doc:"Set between two machines."`
	Settings    string `json:"settings,omitempty"`
	Outcome     string `json:"outcome" doc:"The head's status if it failed; unmatched if the other side has nothing of this suite on this machine and back end; else the change."`

	BaseStatus job.Status `json:"base_status,omitempty"`
	HeadStatus job.Status `json:"head_status,omitempty"`
	BaseResult int64      `json:"base_result_id,omitempty"`
	HeadResult int64      `json:"head_result_id,omitempty"`
}

// CompareCommand is the shell command that measures two commits of a suite in turns. A machine is optional.
func CompareCommand(suiteFile, project, base, head, machine string, filter suite.Filter) string {
	words := []string{"kfarm", "compare", asArgument(suiteFile), "--base", base, "--head", head, "--project", project}
	if machine != "" {
		words = append(words, "--select", "name="+machine)
	}
	for _, glob := range filter.Cases {
		words = append(words, "--case", glob)
	}
	list := func(flag string, values []string) {
		for _, value := range values {
			words = append(words, flag, asListItem(value))
		}
	}
	list("--variant", filter.Variants)
	list("--dtype", filter.DTypes)
	list("--backend", filter.Backends)
	return quoteCommand(words...)
}
