// Package noise makes up the timings of unchanged code, for tests of error rates that need no recorded data.
// Each kind has a fault of real machines that breaks simple statistics.
package noise

import (
	"math"
	"math/rand/v2"
)

// Source gives the factor on each successive measurement of one machine. Its typical value is 1.
type Source func() float64

// Kinds start a new machine with each kind of noise. Sigma is the spread of an undisturbed measurement, as a share.
var Kinds = map[string]func(rng *rand.Rand, sigma float64) Source{
	"heavy tails": heavyTails,
	"drift":       drift,
	"bursts":      bursts,
}

// heavyTails delays one measurement in ten by a Pareto amount of infinite variance.
func heavyTails(rng *rand.Rand, sigma float64) Source {
	return func() float64 {
		factor := math.Exp(sigma * rng.NormFloat64())
		if rng.IntN(10) == 0 {
			factor += 5 * sigma * math.Pow(1-rng.Float64(), -1/1.5)
		}
		return factor
	}
}

// drift lets the level wander by half of sigma, over some twenty measurements.
func drift(rng *rand.Rand, sigma float64) Source {
	const memory = 0.95
	level := rng.NormFloat64()
	return func() float64 {
		level = memory*level + math.Sqrt(1-memory*memory)*rng.NormFloat64()
		return math.Exp(sigma * (level/2 + rng.NormFloat64()))
	}
}

// bursts slows two to four measurements in a row by 10 to 50%, about once in forty.
func bursts(rng *rand.Rand, sigma float64) Source {
	left, slowdown := 0, 1.0
	return func() float64 {
		factor := math.Exp(sigma * rng.NormFloat64())
		if left == 0 && rng.IntN(40) == 0 {
			left, slowdown = 2+rng.IntN(3), 1.1+0.4*rng.Float64()
		}
		if left > 0 {
			left--
			factor *= slowdown
		}
		return factor
	}
}
