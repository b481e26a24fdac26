package abtest

import (
	"math"
	"slices"
)

const (
	// MaxHistory is the most stored times that JudgeHistory uses.
	MaxHistory = 50
	// MaxSamples is the most fresh times that JudgeHistory asks for.
	MaxSamples = 6
	// samplesPerLook spaces the looks at which a result may be found the same.
	samplesPerLook = 2
	// recentHistory is how far back a small family looks. Real machines drift, so older times mislead.
	recentHistory = 20
	// settledTimes is how long a new level must have held before a change is judged against it alone.
	settledTimes = 12
	// newestTimes may already lie after a step that is too recent to tell from outliers.
	newestTimes = 2
)

// FewestHistory is the fewest stored times against which JudgeHistory decides anything.
func (r Rule) FewestHistory() int {
	level := r.withDefaults().alarmLevel()
	n := 1
	for 1/orderings(n, MaxSamples) > level {
		n++
	}
	return n
}

// JudgeHistory weighs fresh times, one process each, against a series' stored
// times up to the fork point, oldest first. Only MaxSamples fresh times can show
// a change. Once a finding is Done, further samples do not change it.
func (r Rule) JudgeHistory(history, samples []float64) Finding {
	r = r.withDefaults()
	fewest := r.FewestHistory()
	recent := tail(logs(history), min(max(recentHistory, 2*fewest), MaxHistory))
	current := sinceLastStep(recent, r.margin())
	samples = samples[:min(len(samples), MaxSamples)]
	f := r.conclude(noEvidence(middle(differences(current, logs(samples)))), len(recent) < fewest)
	for n := samplesPerLook; n <= len(samples) && !f.Done; n += samplesPerLook {
		fresh := logs(samples[:n])
		e := rankSumInterval(current, fresh, missBudget*samplesPerLook/MaxSamples)
		if len(fresh) == MaxSamples {
			e = r.confirm(e, tail(recent, max(len(current), settledTimes, fewest)), fresh)
		}
		f = r.conclude(e, n == MaxSamples)
	}
	return f
}

// confirm adds whether the head differs from the stored times. These were not
// interleaved with the fresh ones, so significance is not enough: the bound must
// leave room for drift, and all fresh times but one must clear the newest stored ones.
func (r Rule) confirm(e evidence, stored, fresh []float64) evidence {
	margin, newest := r.margin(), tail(stored, newestTimes)
	if calm := withoutSpikes(stored, margin); len(calm) >= r.FewestHistory() {
		stored = calm
	}
	strict := rankSumInterval(stored, fresh, r.alarmLevel())
	fresh = slices.Sorted(slices.Values(fresh))
	toSpareAbove := min(strict.low-margin/2, fresh[1]-slices.Max(newest)-margin)
	toSpareBelow := min(-strict.high-margin/2, slices.Min(newest)-fresh[len(fresh)-2]-margin)
	e.above, e.below = toSpareAbove >= 0, toSpareBelow >= 0
	e.resolution = e.shift - toSpareAbove
	if e.below {
		e.resolution = -e.shift - toSpareBelow
	}
	return e
}

func tail(times []float64, n int) []float64 { return times[max(0, len(times)-n):] }

// logs takes the logarithms of the times that have one.
func logs(times []float64) []float64 {
	kept := slices.DeleteFunc(slices.Clone(times), func(t float64) bool { return !usable(t) })
	for i, t := range kept {
		kept[i] = math.Log(t)
	}
	return kept
}
