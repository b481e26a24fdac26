package abtest

import (
	"math"

	"github.com/kernelfarm/kernelfarm/internal/stats"
)

// withoutSpikes drops up to two lone outliers from log times. More of them, or
// two in a row, are a state that the machine may be in again, and all are kept.
func withoutSpikes(times []float64, margin float64) []float64 {
	const (
		mostSpikes  = 2
		spikeInMADs = 5 * 1.4826 // five robust standard deviations
	)
	level, distances := stats.Median(times), make([]float64, len(times))
	for i, t := range times {
		distances[i] = math.Abs(t - level)
	}
	limit := max(spikeInMADs*stats.Median(distances), margin)
	var kept []float64
	for i, t := range times {
		if distances[i] <= limit {
			kept = append(kept, t)
		} else if i > 0 && distances[i-1] > limit {
			return times
		}
	}
	if len(times)-len(kept) > mostSpikes {
		return times
	}
	return kept
}
