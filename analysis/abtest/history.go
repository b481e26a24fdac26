package abtest

import (
	"math"
	"slices"
)

const (
	// MaxHistory is the most stored times that Screen uses. Real machines drift, so older ones mislead.
	MaxHistory = 20
	// MaxSamples is the most fresh times that Screen asks for.
	MaxSamples = 6
	// samplesPerLook spaces the looks at which a result may be found the same.
	samplesPerLook = 2
	// fewestHistory is the fewest stored times that, with MaxSamples fresh ones, bound a ratio.
	fewestHistory = 4
	// newestTimes may already lie after a step that is too recent to tell from outliers.
	newestTimes = 2
)

// Screen weighs fresh times, one process each, against a series' stored times up to the fork point, oldest first.
// It finds them Same or Inconclusive, never different: times from other days cannot tell a slower commit from
// a slower machine. It also says how many of the newest stored times it used. All times must be positive.
func (r Rule) Screen(history, samples []float64) (f Finding, used int) {
	r = r.withDefaults()
	margin := r.margin()
	current := sinceLastStep(logs(tail(history, MaxHistory)), margin)
	f = r.conclude(noEvidence(0), len(current) < fewestHistory)
	for n := samplesPerLook; n <= min(len(samples), MaxSamples) && !f.Done; n += samplesPerLook {
		fresh := logs(samples[:n])
		e := rankSumInterval(current, fresh, missBudget*samplesPerLook/MaxSamples)
		suspect := math.Abs(e.shift) > margin || slices.ContainsFunc(tail(current, newestTimes), func(stored float64) bool {
			return math.Abs(middle(differences([]float64{stored}, fresh))) > margin
		})
		if suspect {
			e = noEvidence(e.shift)
		}
		f = r.conclude(e, suspect || n == MaxSamples)
	}
	return f, len(current)
}

func tail(times []float64, n int) []float64 { return times[max(0, len(times)-n):] }

func logs(times []float64) []float64 {
	logarithms := make([]float64, len(times))
	for i, t := range times {
		logarithms[i] = math.Log(t)
	}
	return logarithms
}
