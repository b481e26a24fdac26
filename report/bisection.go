package report

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/kernelfarm/kernelfarm/analysis/bisect"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/api/bisection"
	"github.com/kernelfarm/kernelfarm/job"
)

// Bisection is the report on a bisection: its steps, and how it ended.
func Bisection(b api.Bisection) string {
	lines := []string{BisectionTitle(b)}
	if b.Result != nil {
		lines = append(lines, Printable("following the "+b.Figure+" of "+b.Result.String()))
	}
	if len(b.Steps) > 0 {
		table := Table{Header: []string{"STEP", "RUN", "BASE", "HEAD", "FINDING"}}
		for _, step := range b.Steps {
			base := short(step.Base)
			if step.Alone {
				base = ""
			}
			table.Add(string(step.Phase), fmt.Sprint(step.RunID), base, short(step.Head), finding(step.Reading))
		}
		lines = append(lines, "", table.String())
	}
	if b.Outcome != "" {
		lines = append(lines, Printable(string(b.Outcome)+": "+b.Summary))
	}
	for _, suspect := range b.Suspects {
		lines = append(lines, Printable("  "+titled(suspect)))
	}
	return strings.Join(lines, "\n") + "\n"
}

// BisectionTitle says what a bisection searches.
func BisectionTitle(b api.Bisection) string {
	start := short(b.Good)
	if b.MergeBase != nil {
		start = short(*b.MergeBase) + ", the merge base with " + start
	}
	return Printable(fmt.Sprintf("bisection %d: %s of %s on %s, in the %d commits after %s", b.ID, b.Case, b.Suite, b.Machine, b.Commits, start))
}

// BisectionStep is a line of progress.
func BisectionStep(step api.BisectionStep) string {
	against := "against " + short(step.Base)
	if step.Alone {
		against = "alone"
	}
	return Printable(fmt.Sprintf("%s, run %d: %s %s: %s", step.Phase, step.RunID, short(step.Head), against, finding(step.Reading)))
}

func short(commit api.Revision) string { return fmt.Sprintf("%.12s", commit.SHA) }

func titled(commit api.Revision) string {
	return strings.TrimSuffix(short(commit)+" ("+commit.Subject+")", " ()")
}

func finding(r bisection.Reading) string {
	switch {
	case r.Finding == "":
		return "none yet"
	case r.Ratio > 0 && r.Low > 0 && r.High > 0:
		return fmt.Sprintf("%s, %s (%s)", r.Finding, movement(r), interval(api.Comparison{Better: r.Better, Low: &r.Low, High: &r.High}))
	case r.Measured():
		return fmt.Sprintf("%s, %s", r.Finding, movement(r))
	case r.Reason != "":
		return fmt.Sprintf("%s (%s)", r.Finding, r.Reason)
	default:
		return string(r.Finding)
	}
}

// movement says how a figure changed. A figure other than the time is named, with its values.
func movement(r bisection.Reading) string {
	var words []string
	if r.Figure != "" && r.Figure != job.FigureSeconds {
		words = append(words, fmt.Sprintf("%s from %s to %s", r.Figure, amount(r.BaseValue, r.Unit), amount(r.HeadValue, r.Unit)))
	}
	if r.Ratio > 0 {
		words = append(words, ownChange(api.Comparison{Better: r.Better}, r.Ratio))
	}
	return strings.Join(words, ", ")
}

// Conclusion says in words how the search of a line of commits ended.
func Conclusion(c bisect.Conclusion, line []api.Revision) string {
	good, bad, last := short(line[c.LastGood]), titled(line[c.FirstBad]), finding(c.Last)
	suspects := c.FirstBad - c.LastGood
	switch c.Outcome {
	case bisection.Found:
		text := fmt.Sprintf("%s against its parent %s: %s", bad, good, last)
		if line[c.FirstBad].Merge {
			text += "; it is a merge, and the commits that it brought in were not searched"
		}
		return text + remainder(c)
	case bisection.OneOfSeveral:
		return fmt.Sprintf("the cause is among the %d commits after %s, of which only the last gave a result: %s%s", suspects, good, last, remainder(c))
	case bisection.Gradual:
		return fmt.Sprintf("no one commit explains the change of %s; half of it is reached at %s, which against %s is: %s", movement(c.Total), bad, good, last)
	case bisection.Unverified:
		return fmt.Sprintf("the search led to %s, but comparing it with %s did not bear that out: %s", bad, good, last)
	case bisection.BadMergeBase:
		return fmt.Sprintf("the merge base %[1]s is already like the bad commit: %[3]s. The change was made between it and %[2]s, on that commit's own branch",
			bad, good, last)
	case bisection.NoDifference:
		if c.Last.Finding == bisection.Right {
			return short(line[c.FirstBad]) + " gives right answers, and no figure to compare"
		}
		return fmt.Sprintf("%s against %s: %s", short(line[c.FirstBad]), good, last)
	case bisection.Unconfirmed:
		return fmt.Sprintf("the noise hides whether %s differs from %s: %s", short(line[c.FirstBad]), good, last)
	}
	text := cmp.Or(c.Last.Reason, "it was stopped")
	switch {
	case c.Last.Finding == bisection.Void:
	case c.Total.Finding == bisection.Wrong:
		text = fmt.Sprintf("the good commit %s fails too: %s", good, c.Last.Reason)
	default:
		text = fmt.Sprintf("the bad commit %s cannot be tested: %s", short(line[c.FirstBad]), c.Last.Reason)
	}
	if suspects < len(line)-1 {
		text += fmt.Sprintf("; it had narrowed the search to %s..%s", good, short(line[c.FirstBad]))
	}
	return text
}

// remainder mentions the rest of the line, if that changed the figure by more than a default minimum effect.
func remainder(c bisect.Conclusion) string {
	const noticeable = 0.03
	if c.Total.Ratio == 0 || c.Last.Ratio == 0 || math.Abs(math.Log(c.Total.Ratio/c.Last.Ratio)) < noticeable {
		return ""
	}
	return "; all the commits together make " + movement(c.Total)
}
