package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
)

// Comparisons is the report on a run's gate: a table for each machine and back end, then what could have been seen.
func Comparisons(comparisons []api.Comparison) string {
	var parts []string
	for _, group := range groupBy(comparisons, func(c api.Comparison) [2]string { return [2]string{c.Machine, c.Backend} }) {
		heading := Printable(fmt.Sprintf("%s, %s: head against base", group[0].Machine, group[0].Backend))
		parts = append(parts, heading+"\n"+comparisonTable(group)+comparisonReasons(group)+explanations(group))
	}
	if sensitivity := Sensitivity(comparisons); sensitivity != "" {
		parts = append(parts, sensitivity+"\n")
	}
	return strings.Join(parts, "\n")
}

func comparisonTable(group []api.Comparison) string {
	table := Table{Header: []string{"NAME", "VARIANT", "DTYPE", "FIGURE", "BASE", "HEAD", "DIFFERENCE", "INTERVAL", "ROUNDS", "COULD SEE", "CHANGE"}}
	for _, c := range group {
		var rounds string
		if c.Rounds > 0 {
			rounds = strconv.Itoa(c.Rounds)
		}
		table.Add(c.Name, c.Variant, c.DType, figureName(c), amount(c.BaseValue, c.Unit), amount(c.HeadValue, c.Unit),
			estimate(c), interval(c), rounds, optional(c.Detectable, percent), string(c.Change))
	}
	table.DropEmptyColumns()
	return table.String()
}

func comparisonReasons(group []api.Comparison) string {
	var text strings.Builder
	for _, alike := range groupBy(group, func(c api.Comparison) [2]string { return [2]string{string(c.Change), c.Reason} }) {
		if first := alike[0]; first.Reason != "" {
			text.WriteString(reasonLine(string(first.Change), first.ID, len(alike), first.Reason))
		}
	}
	return text.String()
}

// difference shows a ratio of times as a change: 1.1 is +10.0%.
func difference(ratio float64) string { return fmt.Sprintf("%+.1f%%", 100*(ratio-1)) }

// ownChange shows a ratio of costs as the change in the figure itself: for a rate, 2 is -50.0%.
func ownChange(c api.Comparison, ratio float64) string {
	if c.Better == job.Higher {
		ratio = 1 / ratio
	}
	return difference(ratio)
}

func estimate(c api.Comparison) string {
	return optional(c.Ratio, func(ratio float64) string { return ownChange(c, ratio) })
}

func interval(c api.Comparison) string {
	switch {
	case c.Low == nil || c.High == nil:
		return ""
	case c.Better == job.Higher:
		return ownChange(c, *c.High) + " to " + ownChange(c, *c.Low)
	default:
		return ownChange(c, *c.Low) + " to " + ownChange(c, *c.High)
	}
}

// figureName is empty for a time, which needs no name.
func figureName(c api.Comparison) string {
	if c.Figure == job.FigureSeconds {
		return ""
	}
	return c.Figure
}

// amount shows a value with its unit.
func amount(value *float64, unit string) string {
	switch {
	case value == nil:
		return ""
	case unit == "s" && *value > 0:
		return duration(*value)
	case *value == math.Trunc(*value) && math.Abs(*value) < 1e15:
		return strings.TrimSpace(wholeNumber(*value) + " " + unit)
	case *value < 0:
		return strings.TrimSpace("-" + figure(-*value) + " " + unit)
	default:
		return strings.TrimSpace(figure(*value) + " " + unit)
	}
}

// Sensitivity is a sentence on the smallest change that the comparisons could have seen, or "" if they could have seen none.
func Sensitivity(comparisons []api.Comparison) string {
	var seen []float64
	blind := 0
	for _, c := range comparisons {
		switch {
		case c.Detectable != nil:
			seen = append(seen, *c.Detectable)
		case c.Change == api.Inconclusive:
			blind++
		}
	}
	if len(seen) == 0 {
		return ""
	}
	text := "The smallest change that could have been seen is " + percent(slices.Min(seen))
	if worst := percent(slices.Max(seen)); worst != percent(slices.Min(seen)) {
		text += " at best and " + worst + " at worst"
	}
	if blind > 0 {
		text += fmt.Sprintf("; in %d of the results none could have been", blind)
	}
	return text + "."
}

// Uncompared is a note on the right answers that a gate did not judge, or "" if there are none.
func Uncompared(results []job.Result, comparisons []api.Comparison) string {
	var names []string
	for _, e := range (Document{Results: results, Comparisons: comparisons}).entries() {
		if e.result.Status == job.OK && e.comparison.Change == "" {
			names = append(names, e.Name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("not compared: %d of the results, such as %s; only figures with a direction are compared, and not those of the worker's own kernels", len(names), names[0])
}

// ChangeCounts continues a Summary with how many comparisons ended each way.
func ChangeCounts(comparisons []api.Comparison) string {
	count := map[api.Change]int{}
	for _, c := range comparisons {
		count[c.Change]++
	}
	var counts []string
	for _, change := range []api.Change{api.Incomplete, api.Slower, api.Faster, api.Same, api.Inconclusive, api.New, api.Vanished} {
		if count[change] > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", count[change], change))
		}
	}
	if len(counts) == 0 {
		return ""
	}
	return "; " + strings.Join(counts, ", ")
}
