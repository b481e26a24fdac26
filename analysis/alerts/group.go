package alerts

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// Known is an alert that exists already.
type Known struct {
	ID           int64
	Place        time.Time
	Acknowledged bool
}

// Group is the steps of one alert.
type Group struct {
	// ID is that of a known alert, or 0 for a new one.
	ID int64
	// SplitFrom is the alert that all the steps of a new one come from, if there is one.
	SplitFrom int64
	// Anchor is the step whose likeliest point all of the steps agree with.
	Anchor Step
	// Steps has slowdowns before speed-ups, and the largest of each first.
	Steps []Step
}

// Clearest picks the step that best represents a group. It keeps the steps that go the same way as the first, lie on the
// machines with most steps, and are at least half the size of the largest. Of those it takes the one with the narrowest
// range, since the very largest is often only the noisiest.
func (g Group) Clearest() Step {
	steps := slices.DeleteFunc(slices.Clone(g.Steps), func(s Step) bool { return s.Slower() != g.Steps[0].Slower() })
	counts, most := map[string]int{}, 0
	for _, step := range steps {
		counts[step.MachineID]++
		most = max(most, counts[step.MachineID])
	}
	steps = slices.DeleteFunc(steps, func(s Step) bool { return 2*counts[s.MachineID] < most })
	largest := steps[0].size()
	steps = slices.DeleteFunc(steps, func(s Step) bool { return s.size()/largest < 0.5 })
	return slices.MinFunc(steps, func(a, b Step) int { return cmp.Compare(a.Bad.Place.Sub(a.Good.Place), b.Bad.Place.Sub(b.Good.Place)) })
}

// Regroup groups the steps of one branch by commit. A known alert that no group takes over has no steps left.
func Regroup(steps []Step, known []Known) []Group {
	groups := group(steps)
	groupsOf := map[int64][]int{}
	for g, group := range groups {
		for _, step := range group.Steps {
			groupsOf[step.AlertID] = append(groupsOf[step.AlertID], g)
		}
	}
	// When alerts merge, the one that somebody has seen lives on, or else the oldest.
	known = slices.SortedFunc(slices.Values(known), func(a, b Known) int {
		return cmp.Or(trueFirst(a.Acknowledged, b.Acknowledged), cmp.Compare(a.ID, b.ID))
	})
	var stepless []Known
	for _, alert := range known {
		if g, ok := commonestFree(groupsOf[alert.ID], groups); ok {
			groups[g].ID = alert.ID
		} else {
			stepless = append(stepless, alert)
		}
	}
	for g := range groups {
		group := &groups[g]
		if group.ID != 0 {
			continue
		}
		if i := slices.IndexFunc(stepless, func(k Known) bool { return k.Place.Equal(group.Anchor.At.Place) }); i >= 0 && !group.Anchor.WithinCommit {
			group.ID = stepless[i].ID
		} else if !slices.ContainsFunc(group.Steps, func(s Step) bool { return s.AlertID != group.Anchor.AlertID }) {
			group.SplitFrom = group.Anchor.AlertID
		}
	}
	return groups
}

// commonestFree returns the index that occurs most often among those of groups that have no alert yet.
func commonestFree(indexes []int, groups []Group) (commonest int, ok bool) {
	counts := map[int]int{}
	for _, g := range indexes {
		if groups[g].ID != 0 {
			continue
		}
		counts[g]++
		if !ok || counts[g] > counts[commonest] {
			commonest, ok = g, true
		}
	}
	return commonest, ok
}

// moment is when a step likeliest happened: as its commit came, or else between two measurements of that commit.
func (s Step) moment() Position {
	if s.WithinCommit {
		return s.At.Position
	}
	return Position{Place: s.At.Place}
}

// group finds the moment that lies in the ranges of most steps, makes those steps a group, and repeats with the rest. It
// does not ask for equal moments, because noise blurs where a small step is, and machines need not measure the same commits.
func group(steps []Step) (groups []Group) {
	type candidate struct {
		moment Position
		// The steps that have it in their range, and those for which it is the likeliest.
		within, likeliest []int
	}
	var moments []Position
	for _, step := range steps {
		moments = append(moments, step.moment())
	}
	slices.SortFunc(moments, Position.Compare)
	moments = slices.CompactFunc(moments, func(a, b Position) bool { return a.Compare(b) == 0 })
	candidates := make([]candidate, len(moments))
	for i, step := range steps {
		own, _ := slices.BinarySearchFunc(moments, step.moment(), Position.Compare)
		candidates[own].moment, candidates[own].likeliest = moments[own], append(candidates[own].likeliest, i)
		first, isGood := slices.BinarySearchFunc(moments, step.Good.Position, Position.Compare)
		if isGood {
			first++
		}
		for c := first; c < len(moments) && moments[c].Compare(step.Bad.Position) <= 0; c++ {
			candidates[c].within = append(candidates[c].within, i)
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int {
		return cmp.Or(len(b.within)-len(a.within), len(b.likeliest)-len(a.likeliest))
	})

	taken := make([]bool, len(steps))
	for _, c := range candidates {
		anchor := slices.IndexFunc(c.likeliest, func(i int) bool { return !taken[i] })
		if anchor < 0 {
			continue
		}
		group := Group{Anchor: steps[c.likeliest[anchor]]}
		for _, i := range slices.Concat(c.likeliest, c.within) {
			if !taken[i] {
				taken[i], group.Steps = true, append(group.Steps, steps[i])
			}
		}
		slices.SortFunc(group.Steps, func(a, b Step) int {
			return cmp.Or(trueFirst(a.Slower(), b.Slower()), cmp.Compare(math.Abs(b.size()), math.Abs(a.size())), cmp.Compare(a.ID, b.ID))
		})
		groups = append(groups, group)
	}
	// New alerts are then numbered in commit order.
	slices.SortFunc(groups, func(a, b Group) int { return a.Anchor.moment().Compare(b.Anchor.moment()) })
	return groups
}

// size is the logarithm of the ratio of costs.
func (s Step) size() float64 { return math.Log(s.Ratio()) }

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	default:
		return 1
	}
}
