package report

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/suite"
)

// Tuning is the table of a tuning's tasks, with its notes and verdict.
func Tuning(t api.Tuning) string {
	table := Table{Header: []string{"NAME", "VARIANT", "DTYPE", "CHIP", "TRIES", "FAILED", "BEST", "SPEED-UP", "95% INTERVAL", "OUTCOME", "DEFINES"}}
	notes := slices.Concat(t.Notes, t.Waiting)
	for _, task := range t.Tasks {
		failed := 0
		for _, n := range task.Failed {
			failed += n
		}
		row := []string{task.Name, task.Variant, task.DType, task.Chip, fmt.Sprint(task.Tries + task.Stored), fmt.Sprint(failed)}
		table.Add(append(row, outcomeCells(task)...)...)
		if f := task.Failure; f != nil {
			notes = append(notes, fmt.Sprintf("%s %s: the first to fail was %s: %s", task.Name, task.Variant, configuration(f.Defines), trialOutcome(*f)))
		}
		if f := task.Fault; f != nil && !task.Done {
			notes = append(notes, fmt.Sprintf("%s %s: %s lost a try: %s", task.Name, task.Variant, f.Machine, f.Reason))
		}
	}
	table.DropEmptyColumns()
	var text strings.Builder
	if len(t.Tasks) > 0 {
		text.WriteString(table.String())
	}
	for _, note := range notes {
		text.WriteString("note: " + Printable(note) + "\n")
	}
	if t.Verdict == "" {
		return text.String() + string(t.State) + "\n"
	}
	return text.String() + fmt.Sprintf("%s: %d of %d have a right winner\n", t.Verdict, len(t.Winners), len(t.Tasks))
}

func outcomeCells(task api.TuningTask) []string {
	switch w := task.Winner; {
	case w != nil:
		interval, outcome := "", "current stays"
		if w.Low != nil && w.High != nil {
			interval = times(*w.Low) + " to " + times(*w.High)
		}
		if w.Changed && w.Speedup == nil {
			outcome = "current fails"
		} else if w.Changed {
			outcome = "faster"
		}
		return []string{trialValue(w.Figure, w.Value, w.Unit), optional(w.Speedup, times), interval, outcome, configuration(w.Defines)}
	case task.Done:
		return []string{"", "", "", "none is right", ""}
	case task.Best != nil:
		return []string{trialValue(task.Best.Figure, task.Best.Value, task.Best.Unit), "", "", "unconfirmed", configuration(task.Best.Defines)}
	default:
		return []string{"", "", "", "undecided", ""}
	}
}

func trialValue(name string, value float64, unit string) string {
	if name == job.FigureSeconds {
		return duration(value)
	}
	return strings.TrimSpace(figure(value) + " " + unit)
}

func configuration(defines job.Defines) string {
	if len(defines) == 0 {
		return "the defaults"
	}
	return defines.String()
}

func trialOutcome(t api.Trial) string {
	if t.Status == job.OK {
		return trialValue(t.Figure, t.Value, t.Unit)
	}
	return fmt.Sprintf("%s (%s)", t.Status, job.CleanText(t.Reason, 300))
}

// TuningProgress is the lines for what has changed in a task.
func TuningProgress(before, now api.TuningTask) (text string) {
	title := fmt.Sprintf("%s %s on %s", now.Name, now.Variant, now.Chip)
	line := func(format string, args ...any) { text += Printable(fmt.Sprintf(format, args...)) + "\n" }
	if now.Stored > before.Stored {
		line("%s: %d tries of the same code are stored, and are not repeated", title, now.Stored)
	}
	if now.Fault != nil && (before.Fault == nil || before.Fault.Number != now.Fault.Number) {
		line("%s: %s lost a try: %s", title, now.Fault.Machine, now.Fault.Reason)
	}
	if now.Tries > before.Tries {
		count, best := fmt.Sprint(now.Tries), ""
		if now.Budget < api.MaxTries/2 {
			count += fmt.Sprint("/", max(now.Budget, now.Tries))
		}
		if now.Best != nil {
			best = "; best " + trialOutcome(*now.Best)
		}
		line("[%s] %s: %s: %s%s", count, title, configuration(now.Last.Defines), trialOutcome(*now.Last), best)
	}
	if now.Finals > 0 && before.Finals == 0 {
		line("%s: confirming the best on fresh inputs", title)
	}
	return text
}

var notInMacro = regexp.MustCompile(`[^A-Za-z0-9]+`)

// TunedHeader is a C header of tuned entries. A single one gives its macros their own names. Of several, each has a prefix
// made of whatever tells it from the others.
func TunedHeader(entries []suite.Tuned) (string, error) {
	partsOf := func(t suite.Tuned) []string { return []string{t.Name, t.Variant, t.DType, t.Backend, t.Chip} }
	text, defined := "// Written by \"kfarm tune export\".\n#pragma once\n", map[string]bool{}
	for _, entry := range entries {
		var prefix string
		for i, part := range partsOf(entry) {
			if slices.ContainsFunc(entries, func(other suite.Tuned) bool { return partsOf(other)[i] != part }) {
				prefix += strings.Trim(notInMacro.ReplaceAllString(strings.ToUpper(part), "_"), "_") + "_"
			}
		}
		if prefix != "" {
			prefix = "TUNED_" + prefix
		}
		// The full stop keeps a name that ends in a backslash from swallowing the next line.
		text += Printable(fmt.Sprintf("// %s on %s.", entry.ID, entry.Chip))
		text += "\n"
		for _, name := range slices.Sorted(maps.Keys(entry.Defines)) {
			value := entry.Defines[name].String()
			if yes, isBool := entry.Defines[name].Value().(bool); isBool {
				value = map[bool]string{false: "0", true: "1"}[yes]
			}
			if strings.HasPrefix(value, "=") {
				// It is a formula over the case, which the user's program has.
				continue
			}
			if defined[prefix+name] {
				return "", fmt.Errorf("two entries would both define %s; choose one with --case, --variant or --chip", prefix+name)
			}
			defined[prefix+name] = true
			text += fmt.Sprintf("#define %s%s %s\n", prefix, name, value)
		}
	}
	return text, nil
}
