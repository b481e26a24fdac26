package abtest

import (
	"math"

	"github.com/kernelfarm/kernelfarm/internal/stats"
)

// orderings is the number of ways to interleave n times with k others.
func orderings(n, k int) float64 {
	ways := 1.0
	for i := 1; i <= k; i++ {
		ways = ways * float64(n+i) / float64(i)
	}
	return ways
}

// rankSumChances gives, for each u, the chance that exactly u of the n*k
// differences between two samples of one distribution are negative.
func rankSumChances(n, k int) []float64 {
	// The counts are the coefficients of the product of (1-q^(n+i))/(1-q^i) for i from 1 to k.
	counts := make([]float64, n*k+1)
	counts[0] = 1
	for i := 1; i <= k; i++ {
		for u := len(counts) - 1; u >= n+i; u-- {
			counts[u] -= counts[u-n-i]
		}
		for u := i; u < len(counts); u++ {
			counts[u] += counts[u-i]
		}
	}
	total := orderings(n, k)
	for u := range counts {
		counts[u] /= total
	}
	return counts
}

// tailLength is the largest u for which the chances of 0 to u add up to at most level, if there is one.
func tailLength(chances []float64, level float64) (int, bool) {
	u := -1
	for _, chance := range chances {
		if level -= chance; level < 0 {
			break
		}
		u++
	}
	return u, u >= 0
}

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
