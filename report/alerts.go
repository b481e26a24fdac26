package report

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/suite"
)

// Alerts is a table with a row for each step that is listed, and one that counts them all if some are not.
func Alerts(alerts []api.Alert) string {
	table := Table{Header: append([]string{"ALERT", "STATE", "DATE", "PROJECT", "BRANCH", "COMMIT", "CAUSE"}, stepHeader()...)}
	for _, a := range alerts {
		own := []string{fmt.Sprint(a.ID), string(a.State), a.CommitTime.UTC().Format(time.DateOnly), a.Project, a.Branch, abbreviated(a.Commit), string(a.Cause)}
		for _, step := range a.Steps {
			table.Add(append(own, stepCells(step)...)...)
			own = make([]string, len(own))
		}
		if len(a.Steps) < a.Slower+a.Faster {
			summary := make([]string, len(stepHeader()))
			summary[1] = "in all: " + stepCounts(a)
			table.Add(append(own, summary...)...)
		}
	}
	table.DropEmptyColumns()
	return table.String()
}

// Alert is all that is known of one alert.
func Alert(a api.Alert) string {
	table := Table{Header: stepHeader()}
	for _, step := range a.Steps {
		table.Add(stepCells(step)...)
	}
	table.DropEmptyColumns()
	lines := []string{alertHeading(a) + ", " + string(a.State)}
	if a.CommitSubject != "" {
		lines = append(lines, strings.TrimSuffix(a.CommitSubject+", by "+a.CommitAuthor, ", by "))
	}
	if a.CommitURL != "" {
		lines = append(lines, a.CommitURL)
	}
	lines = append(lines, causeLine(a))
	for _, note := range a.Notes {
		line := fmt.Sprintf("%s by %s on %s", note.Action, note.Author, note.WrittenAt.UTC().Format("2006-01-02 15:04 UTC"))
		if note.Note != "" {
			line += ": " + note.Note
		}
		lines = append(lines, line)
	}
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(Printable(line) + "\n")
	}
	if len(a.Steps) > 0 {
		text.WriteString("\n" + table.String())
	}
	if a.Bisect != "" {
		text.WriteString("\n" + Printable(a.Bisect) + "\n")
	}
	return text.String()
}

func stepHeader() []string {
	return []string{"MACHINE", "NAME", "VARIANT", "DTYPE", "BACKEND", "SETTINGS", "FIGURE", "BEFORE", "AFTER", "CHANGE", "GOOD", "BAD"}
}

func stepCells(s api.Step) []string {
	// Placeholders would only widen the table.
	if s.Variant == suite.DefaultCommandVariant {
		s.Variant = ""
	}
	if s.DType == suite.DefaultCommandDType {
		s.DType = ""
	}
	return []string{s.Machine, s.Name, s.Variant, s.DType, s.Backend, s.Settings, stepFigure(s),
		amount(&s.BeforeValue, s.Unit), amount(&s.AfterValue, s.Unit), stepChange(s), abbreviated(s.GoodCommit), abbreviated(s.BadCommit)}
}

// stepFigure names a step's figure, unless it is the time.
func stepFigure(s api.Step) string {
	if s.Figure == job.FigureSeconds {
		return ""
	}
	return s.Figure
}

// stepChange is the change in the figure's own value. Where that is not a time, it also says which way is which.
func stepChange(s api.Step) string {
	var words []string
	if s.BeforeValue > 0 {
		words = append(words, difference(s.AfterValue/s.BeforeValue))
	}
	switch {
	case s.Figure == job.FigureSeconds:
	case s.ChangePct > 0:
		words = append(words, "worse")
	default:
		words = append(words, "better")
	}
	return strings.Join(words, " ")
}

func alertHeading(a api.Alert) string {
	heading := fmt.Sprintf("alert %d: %s in %s at %s", a.ID, stepCounts(a), a.Project, cmp.Or(abbreviated(a.Commit), "no known commit"))
	if a.Branch != "" {
		heading += " on " + a.Branch
	}
	return heading + " (" + a.CommitTime.UTC().Format(time.DateOnly) + ")"
}

func causeLine(a api.Alert) string { return fmt.Sprintf("likelier the %s: %s", a.Cause, a.Reason) }

func stepCounts(a api.Alert) string {
	switch {
	case a.Faster == 0:
		return fmt.Sprint(a.Slower, " slower")
	case a.Slower == 0:
		return fmt.Sprint(a.Faster, " faster")
	default:
		return fmt.Sprint(a.Slower, " slower, ", a.Faster, " faster")
	}
}

func abbreviated(commit string) string { return fmt.Sprintf("%.12s", commit) }
