package abtest

import (
	"math"
	"slices"

	"github.com/kernelfarm/kernelfarm/internal/stats"
)

const (
	// MaxHistory is the most stored times that JudgeHistory uses.
	MaxHistory = 50
	// MaxSamples is the most fresh times that JudgeHistory asks for.
	MaxSamples = 6
	// samplesPerLook spaces the looks at which a result may be found the same.
	samplesPerLook = 2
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
	stored := logs(history)
	stored = sinceLastStep(stored[max(0, len(stored)-MaxHistory):], r.margin())
	tooShort := len(stored) < r.FewestHistory()
	samples = samples[:min(len(samples), MaxSamples)]
	f := r.conclude(noEvidence(middle(differences(stored, logs(samples)))), tooShort)
	for n := samplesPerLook; n <= len(samples) && !f.Done; n += samplesPerLook {
		last := n == MaxSamples
		f = r.conclude(r.weighHistory(stored, logs(samples[:n]), last), last)
	}
	return f
}

// weighHistory is the exact rank-sum test, in the form of bounds on the shift.
func (r Rule) weighHistory(stored, fresh []float64, last bool) evidence {
	all := differences(stored, fresh)
	e := noEvidence(middle(all))
	chances := rankSumChances(len(stored), len(fresh))
	if trim, ok := tailLength(chances, missBudget*samplesPerLook/MaxSamples); ok {
		e.low, e.high = all[trim], all[len(all)-1-trim]
	}
	if trim, ok := tailLength(chances, r.alarmLevel()); ok && last {
		low, high := all[trim], all[len(all)-1-trim]
		// A step just before the fork point looks like an outlier, so the head must differ from the newest time too.
		sinceNewest := stats.Median(fresh) - stored[len(stored)-1]
		e.above = low > 0 && sinceNewest >= r.margin()
		e.below = high < 0 && sinceNewest <= -r.margin()
		e.resolution = e.shift - low
		if e.below {
			e.resolution = high - e.shift
		}
	}
	return e
}

// logs takes the logarithms of the times that have one.
func logs(times []float64) []float64 {
	kept := slices.DeleteFunc(slices.Clone(times), func(t float64) bool { return !usable(t) })
	for i, t := range kept {
		kept[i] = math.Log(t)
	}
	return kept
}
