// Package stats summarises a set of samples: their median, quantiles and spread, and how certain the median is. It only
// computes, and never reorders its arguments. The test that compares two sets is in analysis/abtest.
package stats

import (
	"math"
	"slices"
)

// Summary describes a non-empty set of positive samples.
type Summary struct {
	Median float64
	// Spread is the interquartile range over the median.
	Spread float64
	// Uncertainty is half the width of the median's 95% confidence interval,
	// over the median. It is infinite when there are too few samples for one.
	Uncertainty float64
}

// Summarize describes samples.
func Summarize(samples []float64) Summary {
	sorted := slices.Sorted(slices.Values(samples))
	median := quantile(sorted, 0.5)
	s := Summary{
		Median:      median,
		Spread:      (quantile(sorted, 0.75) - quantile(sorted, 0.25)) / median,
		Uncertainty: math.Inf(1),
	}
	// The interval lies between two order statistics, so it assumes no distribution.
	n := float64(len(sorted))
	if rank := int(math.Floor((n + 1 - 1.96*math.Sqrt(n)) / 2)); rank >= 1 {
		s.Uncertainty = (sorted[len(sorted)-rank] - sorted[rank-1]) / 2 / median
	}
	return s
}

// Median is the middle of a non-empty set of samples.
func Median(samples []float64) float64 { return Quantile(samples, 0.5) }

// Quantile is the value that the share q of a non-empty set of samples lies below.
func Quantile(samples []float64, q float64) float64 {
	return quantile(slices.Sorted(slices.Values(samples)), q)
}

func quantile(sorted []float64, q float64) float64 {
	position := q * float64(len(sorted)-1)
	below := int(position)
	above := min(below+1, len(sorted)-1)
	return sorted[below] + (position-float64(below))*(sorted[above]-sorted[below])
}
