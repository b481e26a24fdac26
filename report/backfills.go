package report

import (
	"fmt"
	"strings"

	"github.com/kernelfarm/kernelfarm/api"
)

// backfillWords are in the order of a summary.
var backfillWords = []struct {
	outcome api.BackfillOutcome
	words   string
}{
	{api.BackfillMeasured, "measured"},
	{api.BackfillPresent, "had results"},
	{api.BackfillUnbuilt, "did not build"},
	{api.BackfillIncorrect, "failed"},
	{api.BackfillPredates, "had none of these benchmarks"},
	{api.BackfillIncomplete, "incomplete"},
}

// BackfillTitle names a backfill in one line.
func BackfillTitle(b api.Backfill) string {
	return Printable(fmt.Sprintf("backfill %d: %s of %s at %s", b.ID, b.Suite, b.Project, Counted(b.Total, "commit", "commits")))
}

// BackfillState is one word.
func BackfillState(b api.Backfill) string {
	switch {
	case b.Stopped != "":
		return "stopped"
	case b.FinishedAt != nil:
		return "finished"
	case b.Waiting != "":
		return "waiting"
	default:
		return "running"
	}
}

// BackfillOutcomes counts the commits by what became of them.
func BackfillOutcomes(b api.Backfill) string {
	var parts []string
	left := b.Total
	for _, w := range backfillWords {
		if n := b.Outcomes[w.outcome]; n > 0 {
			parts, left = append(parts, fmt.Sprint(n, " ", w.words)), left-n
		}
	}
	if left > 0 {
		parts = append(parts, fmt.Sprint(left, " left"))
	}
	return strings.Join(parts, ", ")
}

// BackfilledCommit says in one line what became of a commit.
func BackfilledCommit(c api.BackfilledCommit) string {
	outcome := "running"
	for _, w := range backfillWords {
		if w.outcome == c.Outcome {
			outcome = w.words
		}
	}
	if c.RunID != 0 {
		outcome += fmt.Sprintf(" (run %d)", c.RunID)
	}
	if reason, _, _ := strings.Cut(c.Reason, "\n"); reason != "" {
		outcome += fmt.Sprintf(": %.200s", reason)
	}
	return Printable(strings.TrimSpace(fmt.Sprintf("%.12s %.50s", c.SHA, c.Subject)) + ": " + outcome)
}

// Backfill sums a backfill up, and lists the commits that it has not measured whole.
func Backfill(b api.Backfill) string {
	var text strings.Builder
	text.WriteString(BackfillTitle(b) + "\n")
	noted := map[string]bool{"": true}
	for _, c := range b.Commits {
		if c.Outcome != api.BackfillMeasured && c.Outcome != api.BackfillPresent {
			text.WriteString("  " + BackfilledCommit(c) + "\n")
		} else if !noted[c.Reason] {
			noted[c.Reason] = true
			text.WriteString("  note: " + Printable(c.Reason) + "\n")
		}
	}
	state := BackfillState(b)
	if reason := b.Stopped + b.Waiting; reason != "" {
		state += " (" + Printable(reason) + ")"
	}
	fmt.Fprintf(&text, "%s: %s\n", state, BackfillOutcomes(b))
	if b.Stopped != "" || b.Outcomes[api.BackfillIncomplete] > 0 {
		text.WriteString("the same backfill again measures only what is missing\n")
	}
	return text.String()
}
