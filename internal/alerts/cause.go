package alerts

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/internal/api"
	"github.com/kernelfarm/kernelfarm/internal/stats"
	"github.com/kernelfarm/kernelfarm/internal/steps"
)

// Side is a machine on one side of a step. What is not known is zero.
type Side struct {
	// Seconds is the benchmark's typical time, and Canary the canary's.
	Seconds, Canary    float64
	OS, Driver, Device string
}

// Witness is a machine that measured a benchmark on both sides of a step.
type Witness struct {
	Machine       string
	Before, After Side
	// Stepped means that its own series has a step in the alert, in the same direction.
	Stepped bool
	// Doubt is the relative standard error of the change in Seconds.
	Doubt float64
}

// Weigh sets the times of a witness from its points on each side.
func (w *Witness) Weigh(before, after []Point) {
	early, late := stats.Summarize(secondsOf(before)), stats.Summarize(secondsOf(after))
	w.Before.Seconds, w.After.Seconds = early.Median, late.Median
	// The standard error of a median is about the interquartile range over the root of the count.
	w.Doubt = math.Hypot(early.Spread/math.Sqrt(float64(len(before))), late.Spread/math.Sqrt(float64(len(after))))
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
	// A benchmark or a canary has followed a step if it moved by this share of it, and stayed if by less than the other.
	followedShare = 1.0 / 3
	stayedShare   = 1.0 / 4
	// A step is broad if it moved most of at least so many benchmarks.
	fewestBroad = 10
	// A machine with this share of at least fewestBroad steps is not outvoted by one benchmark elsewhere.
	dominantShare = 0.9
	// standardErrors is how far another machine must move to be beyond its noise.
	standardErrors = 3
	// machinesSaid is how many machines a reason names before it counts the rest.
	machinesSaid = 3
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

// sortWitnesses returns all that moved, and the siblings that stayed. A commit may well spare another chip.
func (e Evidence) sortWitnesses() (moved, stayed []Witness) {
	moved = []Witness{e.Own}
	for _, w := range e.Others {
		switch {
		case w.Stepped || e.followed(w.Before.Seconds, w.After.Seconds) && math.Abs(w.After.Seconds/w.Before.Seconds-1) >= standardErrors*w.Doubt:
			moved = append(moved, w)
		case e.stayed(w.Before.Seconds, w.After.Seconds) && standardErrors*w.Doubt < math.Abs(e.Step.size()) &&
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

// changeOf says what changed about a machine at the step, or "" if nothing did.
func (e Evidence) changeOf(w Witness) string {
	var changes []string
	for _, fact := range []struct{ what, before, after string }{
		{"device", w.Before.Device, w.After.Device}, {"OS", w.Before.OS, w.After.OS}, {"driver", w.Before.Driver, w.After.Driver},
	} {
		if fact.before != "" && fact.after != "" && fact.before != fact.after {
			changes = append(changes, fmt.Sprintf("the %s went from %.80s to %.80s", fact.what, fact.before, fact.after))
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
	if len(items) <= machinesSaid+1 {
		return items
	}
	return append(items[:machinesSaid:machinesSaid], fmt.Sprintf("and on %d more", len(items)-machinesSaid))
}

func sentence(clauses ...string) string {
	return strings.Join(slices.DeleteFunc(clauses, func(clause string) bool { return clause == "" }), "; ")
}
