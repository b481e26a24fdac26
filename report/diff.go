package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kernelfarm/kernelfarm/api"
)

// Diff is the report on two sets of stored results. Unless all is set, it leaves out rows that are the same or unmatched, if there are others.
func Diff(d api.Diff, all bool) string {
	var text strings.Builder
	text.WriteString(Printable(fmt.Sprintf("%s: %s (head) against %s (base)", d.Project, d.Head, d.Base)) + "\n")
	sides := Table{Header: []string{"SUITE", "BASE", "HEAD"}}
	for _, s := range d.Suites {
		sides.Add(s.Suite, diffSide(s.Base), diffSide(s.Head))
	}
	text.WriteString(sides.String())
	for _, note := range d.Notes {
		text.WriteString("note: " + Printable(note) + "\n")
	}
	shown := slices.DeleteFunc(slices.Clone(d.Comparisons), func(c api.DiffComparison) bool {
		return c.Change == api.Same || c.Outcome == api.Unmatched
	})
	const few = 40
	if all || len(d.Comparisons) <= few {
		shown = d.Comparisons
	}
	if len(shown) > 0 {
		text.WriteString("\n" + diffTable(shown, len(d.Suites) > 1))
	}
	var counts []string
	for _, c := range d.Counts {
		counts = append(counts, fmt.Sprintf("%d %s", c.Count, c.Outcome))
	}
	text.WriteString("\n" + cmp.Or(strings.Join(counts, ", "), "no result has a figure"))
	if len(shown) < len(d.Comparisons) {
		text.WriteString("; --all lists every one")
	}
	text.WriteString("\n" + d.Evidence + "\n")
	lead := "To settle it:\n"
	for _, s := range d.Suites {
		if s.Settle != "" {
			text.WriteString(lead + "  " + Printable(s.Settle) + "\n")
			lead = ""
		}
	}
	return text.String()
}

func diffSide(s *api.DiffSide) string {
	if s == nil {
		return "no results"
	}
	runs := fmt.Sprint("run ", slices.Max(s.Runs))
	if len(s.Runs) > 1 {
		runs += fmt.Sprintf(" and %d more", len(s.Runs)-1)
	}
	return strings.TrimSpace(fmt.Sprintf("%.12s measured %s, %s", s.Commit, s.MeasuredAt.Format(time.DateOnly), runs))
}

func diffTable(rows []api.DiffComparison, nameSuites bool) string {
	table := Table{Header: []string{"SUITE", "NAME", "VARIANT", "DTYPE", "MACHINE", "BACKEND", "SETTINGS", "FIGURE", "BASE", "HEAD", "DIFFERENCE", "INTERVAL", "CHANGE"}}
	for _, row := range rows {
		c, suite := row.Comparison, ""
		if nameSuites {
			suite = row.Suite
		}
		if row.BaseMachine != "" && row.HeadStatus != "" {
			c.Machine = ""
		}
		table.Add(suite, c.Name, c.Variant, c.DType, c.Machine, c.Backend, row.Settings, figureName(c),
			amount(c.BaseValue, c.Unit), amount(c.HeadValue, c.Unit), estimate(c), interval(c), row.Outcome)
	}
	table.DropEmptyColumns()
	var reasons strings.Builder
	for _, alike := range groupBy(rows, func(c api.DiffComparison) [2]string { return [2]string{c.Outcome, c.Reason} }) {
		if first := alike[0]; first.Reason != "" {
			reasons.WriteString(reasonLine(first.Outcome, first.ID, len(alike), first.Reason))
		}
	}
	return table.String() + reasons.String()
}
