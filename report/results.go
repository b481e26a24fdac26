package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/job"
)

// sections add to the main table what only some suites have. Each gets the
// results of one back end on one machine, and returns "" if none concerns it.
var sections = []func(results []job.Result) string{
	decodeSection,
	chunkingSection,
	baselineSection,
	metricsSection,
}

// Results is the report on a run: for each machine and back end, a table and the reasons for what failed.
func Results(results []job.Result) string {
	var parts []string
	for _, group := range groupBy(results, func(r job.Result) [2]string { return [2]string{r.Machine, r.Backend} }) {
		parts = append(parts, heading(group)+mainTable(group)+Reasons(group))
		for _, section := range sections {
			if text := section(group); text != "" {
				parts = append(parts, text)
			}
		}
	}
	return strings.Join(parts, "\n")
}

// groupBy keeps groups, and results within them, in order of first appearance.
func groupBy[T any, K comparable](results []T, key func(T) K) [][]T {
	var groups [][]T
	index := map[K]int{}
	for _, r := range results {
		i, seen := index[key(r)]
		if !seen {
			i, groups = len(groups), append(groups, nil)
			index[key(r)] = i
		}
		groups[i] = append(groups[i], r)
	}
	return groups
}

func heading(group []job.Result) string {
	text := group[0].Machine + ", " + group[0].Backend
	if i := slices.IndexFunc(group, func(r job.Result) bool { return r.Conditions.Device != "" }); i >= 0 {
		text += " (" + group[i].Conditions.Device + ")"
	}
	return Printable(text) + "\n"
}

func mainTable(group []job.Result) string {
	table := Table{Header: []string{
		"NAME", "VARIANT", "DTYPE", "STATUS", "TIME", "SPREAD", "DEVICE TIME", "CYCLES", "TFLOPS", "GB/S", "M ELEM/S", "ERROR", "VS TWIN", "NOTES",
	}}
	for _, r := range group {
		var deviceTime, elements, twinDifference string
		if r.Timer == job.TimerWall {
			deviceTime, elements = optional(r.DeviceSeconds, duration), optional(r.ElementsPerSecond, millions)
		}
		if r.Twin != nil {
			twinDifference = optional(r.Twin.MaxAbsDiff, scientific)
		}
		table.Add(r.Name, r.Variant, r.DType, string(r.Status),
			optional(r.Seconds, duration), optional(r.Spread, percent), deviceTime, optional(r.Cycles, wholeNumber),
			optional(r.TFLOPs, figure), optional(r.GBps, figure), elements, optional(r.MaxError, scientific), twinDifference, notes(r))
	}
	table.DropEmptyColumns()
	return table.String()
}

func notes(r job.Result) string {
	c := r.Conditions
	var notes []string
	add := func(applies bool, note string) {
		if applies {
			notes = append(notes, note)
		}
	}
	add(c.Path != "", c.Path)
	add(c.Notes["route"] != "", "route: "+c.Notes["route"])
	add(len(c.Defines) > 0, c.Defines.String())
	add(r.Regression != "", "REGRESSED: "+r.Regression)
	if r.Twin != nil {
		add(r.Twin.NotCompared != "", "NOT COMPARED with "+r.Twin.Variant+": "+r.Twin.NotCompared)
	}
	add(c.Emulated, "EMULATED")
	add(c.Throttled, "THROTTLED")
	add(c.Notes[job.NoteMemoryPressure] != "", "MEMORY PRESSURE")
	add(c.Notes[job.NoteNotPeak] != "", "not the peak: "+c.Notes[job.NoteNotPeak])
	add(r.Suspect, "SUSPECT MACHINE")
	add(c.Notes[job.NoteUnsettled] != "", "machine was "+c.Notes[job.NoteUnsettled])
	return strings.Join(notes, ", ")
}

// Reasons says each reason once, since a missing device gives the same one for every job.
func Reasons(group []job.Result) string {
	var text strings.Builder
	for _, alike := range groupBy(group, func(r job.Result) [2]string { return [2]string{string(r.Status), r.Reason} }) {
		if first := alike[0]; first.Reason != "" {
			text.WriteString(reasonLine(string(first.Status), first.ID, len(alike), first.Reason))
		}
	}
	return text.String()
}

func reasonLine(outcome string, first job.ID, alike int, reason string) string {
	who := first.Name + " " + first.Variant + " " + first.DType
	if alike > 1 {
		who += fmt.Sprintf(" and %d more", alike-1)
	}
	return Printable(fmt.Sprintf("  %s: %s: %s", outcome, who, reason)) + "\n"
}

func metricsSection(group []job.Result) string {
	table := Table{Header: []string{"NAME", "VARIANT", "METRIC", "VALUE", "UNIT"}}
	for _, r := range group {
		for _, name := range slices.Sorted(maps.Keys(r.Metrics)) {
			table.Add(r.Name, r.Variant, name, fmt.Sprintf("%.4g", r.Metrics[name]), r.Units[name].Unit)
		}
	}
	if len(table.Rows) == 0 {
		return ""
	}
	table.DropEmptyColumns()
	return table.String()
}

// Progress is the line for one finished job.
func Progress(r job.Result, finished, planned int) string {
	line := fmt.Sprintf("[%d/%d] %s: %s: %s", finished, planned, r.Machine, r.ID, r.Status)
	if r.Seconds != nil {
		line += ", " + duration(*r.Seconds)
	} else if main := mainFigure(r); main != "" {
		line += ", " + main
	}
	return Printable(line)
}

// mainFigure shows a result's first figure, if it has one.
func mainFigure(r job.Result) string {
	figures := r.Measured()
	if len(figures) == 0 {
		return ""
	}
	return amount(&figures[0].Value, figures[0].Unit)
}

// Summary is the closing line of a report.
func Summary(verdict job.Verdict, results []job.Result) string {
	var counts []string
	for _, alike := range groupBy(results, func(r job.Result) job.Status { return r.Status }) {
		counts = append(counts, fmt.Sprintf("%d %s", len(alike), alike[0].Status))
	}
	if len(counts) == 0 {
		counts = []string{"nothing was measured"}
	}
	return fmt.Sprintf("%s: %s", verdict, strings.Join(counts, ", "))
}

// Log makes a job's output safe for a terminal, keeping its lines and tabs.
func Log(log string) string {
	var text strings.Builder
	for line := range strings.Lines(log) {
		columns := strings.Split(strings.TrimRight(line, "\r\n"), "\t")
		for i, column := range columns {
			columns[i] = Printable(column)
		}
		text.WriteString(strings.Join(columns, "\t") + "\n")
	}
	return text.String()
}
