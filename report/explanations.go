package report

import (
	"fmt"
	"maps"
	"strings"

	"github.com/kernelfarm/kernelfarm/analysis/explain"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
)

// explanations says each explanation once, since a command's results share one.
func explanations(group []api.Comparison) string {
	var text strings.Builder
	for _, alike := range groupBy(group, func(c api.Comparison) string { return fmt.Sprintf("%s %q", c.Change, linesOf(c)) }) {
		if first := alike[0]; len(linesOf(first)) > 0 {
			lines := linesOf(first)
			text.WriteString(reasonLine(string(first.Change), first.ID, len(alike), lines[0]))
			for _, line := range lines[1:] {
				text.WriteString("    " + Printable(line) + "\n")
			}
		}
	}
	return text.String()
}

func linesOf(c api.Comparison) []string {
	if c.Explanation == nil {
		return nil
	}
	return c.Explanation.Lines
}

// markdownNotes is an entry's cell, with a line for each of its explanation's.
func markdownNotes(e entry) string {
	cell := literal(remarks(e))
	for _, line := range linesOf(e.comparison) {
		cell += "<br>" + literal(line)
	}
	return strings.TrimPrefix(cell, "<br>")
}

// Facts lists what compilers and devices told of each kernel.
func Facts(results []job.Result) string {
	var text strings.Builder
	for _, r := range results {
		var facts []string
		for _, name := range job.SortFacts(maps.Keys(r.Conditions.Facts)) {
			label, unit, scale := job.DescribeFact(name)
			facts = append(facts, label+" "+explain.Amount(r.Conditions.Facts[name]*scale, unit))
		}
		if facts != nil {
			text.WriteString(reasonLine(r.Machine, r.ID, 1, strings.Join(facts, ", ")))
		}
	}
	if text.Len() == 0 {
		return ""
	}
	return "facts\n" + text.String()
}

// profiles shows the top of each result's profile.
func profiles(results []job.Result) string {
	const mostFunctions = 8
	var text strings.Builder
	for _, r := range results {
		p := r.Profile
		if p == nil {
			continue
		}
		about := []string{p.Tool}
		if p.Samples > 0 {
			about = append(about, fmt.Sprintf("%d samples of %s", p.Samples, p.Event))
		}
		heading := fmt.Sprintf("profile of %s on %s: %s", r.ID, r.Machine, strings.Join(append(about, p.Files...), ", "))
		text.WriteString(Printable(strings.TrimSuffix(heading, ": ")) + "\n")
		if p.Problem != "" {
			text.WriteString("  " + Printable(p.Problem) + "\n")
		}
		if table := (Table{Header: []string{"SHARE", "TIME", "FUNCTION"}}); len(p.Functions) > 0 {
			for _, f := range p.Functions[:min(len(p.Functions), mostFunctions)] {
				var time string
				if f.Seconds > 0 {
					time = duration(f.Seconds)
				}
				table.Add(percent(f.Share), time, f.Name)
			}
			table.DropEmptyColumns()
			text.WriteString(table.String())
		}
		for _, c := range p.Counters {
			text.WriteString(Printable(fmt.Sprintf("  %s: %s", c.Name, explain.Amount(c.Value, c.Unit))) + "\n")
		}
		text.WriteString("\n")
	}
	return text.String()
}
