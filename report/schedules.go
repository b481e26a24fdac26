package report

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/kernelfarm/kernelfarm/api"
)

// Schedules is a table of schedules with their latest firings.
func Schedules(schedules []api.Schedule) string {
	table := Table{Header: []string{"SCHEDULE", "WHEN", "STATE", "SUITE", "CODE", "LAST FIRED", "OUTCOME"}}
	for _, s := range schedules {
		var due, outcome string
		if len(s.Firings) > 0 {
			due, outcome = LocalTime(&s.Firings[0].DueAt), describeFiring(s.Firings[0])
		}
		table.Add(s.Name, s.String(), scheduleState(s), s.Suite, scheduledCode(s), due, outcome)
	}
	return table.String()
}

// Schedule describes one schedule, with its coming and its latest firings.
func Schedule(s api.Schedule) string {
	var text strings.Builder
	line := func(format string, args ...any) {
		text.WriteString(Printable(fmt.Sprintf(format, args...)) + "\n")
	}
	line("schedule %s is %s: %s on %s, %s", s.Name, scheduleState(s), s.Suite, cmp.Or(s.Select, "all machines"), s.Cadence)
	line("it measures %s", scheduledCode(s))
	const shown = 3
	for _, next := range s.Next[:min(shown, len(s.Next))] {
		line("next: %s", next.Local().Format(time.DateTime+" MST"))
	}
	if len(s.Firings) > 0 {
		table := Table{Header: []string{"FIRED", "OUTCOME"}}
		for _, firing := range s.Firings {
			table.Add(LocalTime(&firing.DueAt), describeFiring(firing))
		}
		text.WriteString("\n" + table.String())
	}
	return text.String()
}

func scheduleState(s api.Schedule) string {
	switch {
	case s.Paused:
		return "paused"
	case s.OverdueSince != nil:
		return "OVERDUE since " + LocalTime(s.OverdueSince)
	default:
		return "active"
	}
}

func scheduledCode(s api.Schedule) string {
	if s.Bundle == "" {
		return "each worker's own kernels"
	}
	if s.Follows != "" {
		return fmt.Sprintf("the newest commit of %s that the farm has, now %.12s", s.Follows, s.Commit)
	}
	return "the files sent at " + cmp.Or(RunCommit(api.Run{Commit: s.Commit, Dirty: s.Dirty}), "no known commit")
}

func describeFiring(f api.Firing) string {
	if f.RunID == 0 {
		return "skipped: " + f.Skipped
	}
	text := fmt.Sprintf("run %d: %s", f.RunID, cmp.Or(f.Verdict, "open"))
	if f.Triggered {
		text += " (triggered)"
	}
	return text
}

// LocalTime is empty for nil.
func LocalTime(t *time.Time) string {
	if t == nil {
		return ""
	}
	return t.Local().Format(time.DateTime)
}
