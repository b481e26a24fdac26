package alerts

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/analysis/steps"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/internal/stats"
	"github.com/kernelfarm/kernelfarm/job"
)

// Side is a machine on one side of a step. What is not known is zero.
type Side struct {
	// Cost is the benchmark's typical one, by the step's figure, and Canary the canary's time.
	Cost, Canary float64
	job.Conditions
}

// Witness is a machine that measured a benchmark on both sides of a step, and so is evidence of the step's cause.
type Witness struct {
	Machine       string
	Before, After Side
	// Stepped means that its own series has a step in the alert, in the same direction.
	Stepped bool
	// Doubt is the relative standard error of the change in Cost.
	Doubt float64
}

// fewestWitnessValues is how many values another machine needs on each side of a step.
const fewestWitnessValues = 3

// Weigh sets the costs of a witness from its points on each side, and reports whether enough of them have the figure.
func (w *Witness) Weigh(q Quantity, before, after []Point) bool {
	earlier, later := slices.DeleteFunc(q.of(before), math.IsNaN), slices.DeleteFunc(q.of(after), math.IsNaN)
	if min(len(earlier), len(later)) < fewestWitnessValues {
		return false
	}
	scale := job.ScaleOf(q.Better, earlier, later)
	for side, values := range map[*Side][]float64{&w.Before: earlier, &w.After: later} {
		for i := range values {
			values[i] = scale.Cost(values[i])
		}
		costs := stats.Summarize(values)
		// The standard error of a median is about the interquartile range over the root of the count.
		side.Cost, w.Doubt = costs.Median, math.Hypot(w.Doubt, costs.Spread/math.Sqrt(float64(len(values))))
	}
	return true
}

// Evidence is what is known about the clearest step of an alert.
type Evidence struct {
	Step Step
	// Own is the machine of the step, and Others are the rest.
	Own    Witness
	Others []Witness
	// Moved of the Measured benchmarks of that suite on that machine and back end have a step in the alert.
	Moved, Measured int
	// OwnSteps of the alert's AllSteps are on that machine.
	OwnSteps, AllSteps int
}

const (
	// A benchmark or a canary has followed a step if it moved by the first share of the step, and stayed put if it moved by less
	// than the second.
	followedShare = 1.0 / 3
	stayedShare   = 1.0 / 4
	// A step is broad if it moved most of a suite's benchmarks, and the suite has at least this many.
	fewestBroad = 10
	// A machine that has this share of an alert's steps, and at least fewestBroad, is not cleared by one benchmark that moved
	// elsewhere.
	dominantShare = 0.9
	// standardErrors is how far another machine must move to be beyond its noise.
	standardErrors = 3
	// machinesNamed is how many machines a reason names before it counts the rest.
	machinesNamed = 3
)

// Judge returns the likelier cause, and the evidence for it as a sentence.
func (e Evidence) Judge() (api.Cause, string) {
	moved, stayed := e.sortWitnesses()
	var changes []string
	for _, w := range moved {
		if change := e.changeOf(w); change != "" {
			changes = append(changes, change)
		}
	}
	own := e.Own.Machine
	switch {
	case e.Step.Good.Commit != "" && e.Step.Good.Commit == e.Step.Bad.Commit:
		return api.CauseMachine, sentence(append([]string{"the same commit was measured on both sides"}, some(changes)...)...)
	case len(changes) == len(moved):
		return api.CauseMachine, sentence(append(some(changes), stayedClause(stayed))...)
	case e.changeOf(e.Own) != "" && e.OwnSteps >= fewestBroad && float64(e.OwnSteps) >= dominantShare*float64(e.AllSteps):
		return api.CauseMachine, sentence(e.changeOf(e.Own), fmt.Sprintf("it has %d of the %d steps", e.OwnSteps, e.AllSteps))
	case len(moved) > 1:
		return api.CauseCode, sentence("the same benchmark moved on " + names(moved))
	case len(stayed) > 0:
		return api.CauseMachine, sentence("it moved on "+own, stayedClause(stayed))
	}
	breadth := fmt.Sprintf("%d of %d benchmarks moved on %s", e.Moved, max(e.Moved, e.Measured), own)
	switch {
	case e.stayed(e.Own.Before.Canary, e.Own.After.Canary):
		return api.CauseCode, sentence(breadth, "its canary did not")
	case e.Measured >= fewestBroad && 2*e.Moved > e.Measured:
		return api.CauseMachine, sentence(breadth, "no canary or sibling can confirm it")
	default:
		return api.CauseCode, sentence(breadth, "nothing points at the machine")
	}
}

// sortWitnesses returns every machine that moved, and those with the same chip that did not. Another chip that stayed proves
// nothing, since a commit may affect only one.
func (e Evidence) sortWitnesses() (moved, stayed []Witness) {
	moved = []Witness{e.Own}
	for _, w := range e.Others {
		switch {
		case w.Stepped || e.followed(w.Before.Cost, w.After.Cost) && math.Abs(w.After.Cost/w.Before.Cost-1) >= standardErrors*w.Doubt:
			moved = append(moved, w)
		case e.stayed(w.Before.Cost, w.After.Cost) && standardErrors*w.Doubt < math.Abs(e.Step.size()) &&
			w.After.Device != "" && w.After.Device == e.Own.After.Device:
			stayed = append(stayed, w)
		}
	}
	return moved, stayed
}

func (e Evidence) followed(before, after float64) bool {
	return before > 0 && after > 0 && math.Abs(after/before-1) >= steps.LeastChange && math.Log(after/before)/e.Step.size() >= followedShare
}

func (e Evidence) stayed(before, after float64) bool {
	return before > 0 && after > 0 && math.Log(after/before)/e.Step.size() < stayedShare
}

// facts are the conditions whose change can explain a step. Each is "" where it is not known.
var facts = []struct {
	what string
	of   func(job.Conditions) string
}{
	{"the device", func(c job.Conditions) string { return c.Device }},
	{"the OS", func(c job.Conditions) string { return c.OS }},
	{"the driver", func(c job.Conditions) string { return c.Driver }},
	{"the toolchain", func(c job.Conditions) string { return c.Toolchain }},
	{"kfarm's version", func(c job.Conditions) string { return c.Version }},
	{"the power mode", func(c job.Conditions) string {
		if c.LowPower {
			return strings.TrimSpace("low-power " + c.Power)
		}
		return c.Power
	}},
	{"the CPU quota", func(c job.Conditions) string {
		switch {
		case c.CPUQuota > 0:
			return fmt.Sprintf("%g CPUs", c.CPUQuota)
		case c.OS != "":
			return "none"
		}
		return ""
	}},
}

// without removes from a list, such as a toolchain's programs, the items that it shares with another. If nothing would be
// left, the list stays whole.
func without(list, other string) string {
	shared := strings.Split(other, ", ")
	own := slices.DeleteFunc(strings.Split(list, ", "), func(item string) bool { return slices.Contains(shared, item) })
	return cmp.Or(strings.Join(own, ", "), list)
}

// namesTheCommit reports whether a version is that of kernels built from the step's own commit. Such a change is in the
// code, not the machine.
func (e Evidence) namesTheCommit(version string) bool {
	const abbreviated = 7
	return slices.ContainsFunc([]string{e.Step.At.Commit, e.Step.Bad.Commit}, func(commit string) bool {
		return len(commit) >= abbreviated && strings.Contains(version, commit[:abbreviated])
	})
}

// changeOf says what changed about a machine at the step, or "" if nothing did.
func (e Evidence) changeOf(w Witness) string {
	var changes []string
	for _, fact := range facts {
		before, after := fact.of(w.Before.Conditions), fact.of(w.After.Conditions)
		if before != "" && after != "" && before != after && !e.namesTheCommit(after) {
			changes = append(changes, fmt.Sprintf("%s went from %.200s to %.200s", fact.what, without(before, after), without(after, before)))
		}
	}
	if e.followed(w.Before.Canary, w.After.Canary) {
		changes = append(changes, fmt.Sprintf("the canary's time changed by %+.0f%%", 100*(w.After.Canary/w.Before.Canary-1)))
	}
	if len(changes) == 0 {
		return ""
	}
	return "on " + w.Machine + " " + strings.Join(changes, " and ")
}

func stayedClause(stayed []Witness) string {
	if len(stayed) == 0 {
		return ""
	}
	return "it did not move on " + names(stayed) + ", with the same chip"
}

func names(witnesses []Witness) string {
	var all []string
	for _, w := range witnesses {
		all = append(all, w.Machine)
	}
	return strings.Join(some(all), ", ")
}

// some keeps a list about machines short.
func some(items []string) []string {
	if len(items) <= machinesNamed+1 {
		return items
	}
	return append(items[:machinesNamed:machinesNamed], fmt.Sprintf("and on %d more", len(items)-machinesNamed))
}

func sentence(clauses ...string) string {
	return strings.Join(slices.DeleteFunc(clauses, func(clause string) bool { return clause == "" }), "; ")
}
