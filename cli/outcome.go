package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/api/client"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/report"
)

// outcome is the document that run and bench print.
type outcome struct {
	Verdict job.Verdict `json:"verdict,omitempty"`
	// Run is absent for bench.
	*api.Run
	Notes   []string     `json:"notes,omitempty"`
	Results []job.Result `json:"results"`
	// Comparisons are those of a run with a gate.
	Comparisons []api.Comparison `json:"comparisons,omitempty"`
}

func outcomeOf(f *client.Follower) outcome {
	results := append([]job.Result{}, f.Results...)
	// Machines finish in any order; each one's jobs stay in the suite's.
	slices.SortStableFunc(results, func(a, b job.Result) int { return strings.Compare(a.Machine, b.Machine) })
	comparisons := slices.Clone(f.Comparisons)
	slices.SortStableFunc(comparisons, func(a, b api.Comparison) int {
		return cmp.Or(strings.Compare(a.Machine, b.Machine), strings.Compare(a.String(), b.String()))
	})
	notes := slices.Clone(f.Run.Notes)
	// An open run's comparisons have not been fetched.
	if f.Run.Gate != "" && !f.Run.State.Open() {
		if note := report.Uncompared(results, comparisons); note != "" {
			notes = append(notes, note)
		}
	}
	return outcome{Verdict: f.Run.Verdict, Run: &f.Run, Notes: notes, Results: results, Comparisons: comparisons}
}

func (o outcome) String() string {
	var text strings.Builder
	if len(o.Results) > 0 {
		text.WriteString(report.Results(o.Results) + "\n")
	}
	if len(o.Comparisons) > 0 {
		text.WriteString(report.Comparisons(o.Comparisons) + "\n")
	}
	for _, note := range o.Notes {
		text.WriteString(report.Printable(note) + "\n")
	}
	if o.Verdict != "" {
		text.WriteString(report.Summary(o.Verdict, o.Results) + report.ChangeCounts(o.Comparisons) + "\n")
	}
	return text.String()
}

// printOutcome prints o and makes its verdict the exit code.
func (g *globals) printOutcome(o outcome) error {
	if err := g.print(o, o.String()); err != nil {
		return err
	}
	return g.verdictOf(o)
}

func (g *globals) verdictOf(o outcome) error {
	if o.Verdict == job.VerdictInconclusive && !g.strict {
		return nil
	}
	return verdictError(o.Verdict)
}
