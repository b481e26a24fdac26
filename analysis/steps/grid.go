package steps

import (
	"math"
	"slices"
)

const (
	// ticksPerSigma is the grid's resolution, in units of the series' noise.
	ticksPerSigma = 4
	// leastSigma stands in for the noise of a series that has next to none.
	leastSigma = 0.002
	// madToSigma turns a median absolute deviation into a normal distribution's standard deviation.
	madToSigma = 1.4826
	// mostLevels bounds the work on a series that wanders far. Its grid is made coarser instead.
	mostLevels = 256
	// levelSlack is how many ticks a level may lie from a running median.
	levelSlack = 2
)

// grid is a series in whole ticks of a relative scale.
type grid struct {
	points []int
	// residuals are the points' distances from their running median.
	residuals []int
	// levels are those that a stretch of the series might have, in rising order.
	levels []int
}

func newGrid(values []float64) grid {
	scaled := relative(values)
	// The median passes over a spike and follows anything longer. A short series cannot spare so many points.
	medians := runningMedian(scaled, min(LongestSpike, max(FewestPoints-1, len(values)/4)))
	deviations := make([]float64, len(values))
	for i := range scaled {
		deviations[i] = math.Abs(scaled[i] - medians[i])
	}
	tick := max(leastSigma, madToSigma*median(deviations)) / ticksPerSigma
	for ; ; tick *= 1.5 {
		var g grid
		for i := range scaled {
			point, level := int(math.Round(scaled[i]/tick)), int(math.Round(medians[i]/tick))
			g.points, g.residuals, g.levels = append(g.points, point), append(g.residuals, point-level), append(g.levels, level)
		}
		g.levels = around(g.levels)
		if len(g.levels) <= mostLevels {
			return g
		}
	}
}

// around returns every tick within levelSlack of one of the levels, which it sorts.
func around(levels []int) (near []int) {
	slices.Sort(levels)
	next := math.MinInt
	for _, level := range levels {
		for next = max(next, level-levelSlack); next <= level+levelSlack; next++ {
			near = append(near, next)
		}
	}
	return near
}

// relative puts values on a scale where equal ratios are equal distances: their logarithms or, if some have none,
// a curve that is like the logarithm far from zero and straight through it.
func relative(values []float64) []float64 {
	scale := func(value float64) float64 {
		// math.Log alone is wrong for subnormal numbers on some processors.
		fraction, exponent := math.Frexp(value)
		return math.Log(fraction) + float64(exponent)*math.Ln2
	}
	if slices.Min(values) <= 0 {
		var sizes []float64
		for _, value := range values {
			if value != 0 {
				sizes = append(sizes, math.Abs(value))
			}
		}
		unit := 1.0
		slices.Sort(sizes)
		if len(sizes) > 0 {
			unit = sizes[len(sizes)/10]
		}
		scale = func(value float64) float64 {
			return math.Asinh(max(-math.MaxFloat64, min(math.MaxFloat64, value/unit)))
		}
	}
	scaled := make([]float64, len(values))
	for i, value := range values {
		scaled[i] = scale(value)
	}
	return scaled
}

// runningMedian is the median within reach of each point.
func runningMedian(values []float64, reach int) []float64 {
	medians := make([]float64, len(values))
	var window []float64
	for i := range values {
		window = append(window[:0], values[max(0, i-reach):min(len(values), i+reach+1)]...)
		medians[i] = median(window)
	}
	return medians
}
