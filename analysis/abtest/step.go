package abtest

import (
	"math"

	"github.com/kernelfarm/kernelfarm/internal/stats"
)

// sinceLastStep drops the log times before the last clear change of level that is at least half the margin.
func sinceLastStep(times []float64, margin float64) []float64 {
	const clearScore = 3.3 // standard deviations, high because every split is tried
	for {
		split, score := sharpestSplit(times)
		if score < clearScore || math.Abs(stats.Median(times[split:])-stats.Median(times[:split])) < margin/2 {
			return times
		}
		times = times[split:]
	}
}

// sharpestSplit finds where the ranks before and after differ most, and by how many standard deviations.
func sharpestSplit(times []float64) (split int, score float64) {
	n := len(times)
	ranks, squares := make([]float64, n), 0.0
	for i, t := range times {
		for _, other := range times {
			if t > other {
				ranks[i]++
			} else if t < other {
				ranks[i]--
			}
		}
		squares += ranks[i] * ranks[i]
	}
	sum := 0.0
	for i := 1; i < n && squares > 0; i++ {
		sum += ranks[i-1]
		if z := math.Abs(sum) / math.Sqrt(squares*float64(i*(n-i))/float64(n*(n-1))); z > score {
			split, score = i, z
		}
	}
	return split, score
}
