package search

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// scales are a model's settings, as logarithms: the variances of the signal and the noise, then each feature's weight.
type scales []float64

const (
	signalAt = iota
	noiseAt
	weightsAt
)

const (
	// levelVariance leaves the model free to find its own mean.
	levelVariance = 1.0
	// roughVariance is the added noise of a rough cost.
	roughVariance = 0.05
	leastNoise    = 1e-4
)

func defaultScales(features []feature) scales {
	s := scales{signalAt: 0, noiseAt: math.Log(0.005)}
	for _, f := range features {
		s = append(s, math.Log(f.weight))
	}
	return s
}

func (s scales) values() (signal, noise float64, weights []float64) {
	for _, logarithm := range s[weightsAt:] {
		weights = append(weights, math.Exp(logarithm))
	}
	return math.Exp(s[signalAt]), math.Exp(s[noiseAt]) + leastNoise, weights
}

// spread is the standard deviation of the prior on a scale. Little is known of the noise beforehand.
func spread(at int) float64 {
	if at == noiseAt {
		return 1.8
	}
	return 0.85
}

// correlation is the rational quadratic function of a squared distance, with its derivative.
func correlation(squared float64) (value, slope float64) {
	root := 1 / (1 + squared/2)
	return root * root, -root * root * root
}

// fit returns the most probable scales, given the data and a log-normal prior around centre.
func fit(d *data, centre scales) scales {
	const iterations = 12
	n := len(d.points)
	// gaps has, for each feature, the lower triangle of its distances.
	gaps := make([][]float64, len(d.features))
	pairs := n * (n + 1) / 2
	for f := range gaps {
		gaps[f] = make([]float64, 0, pairs)
		for i, a := range d.levels[f] {
			for _, b := range d.levels[f][:i+1] {
				gaps[f] = append(gaps[f], d.features[f].gap(a, b))
			}
		}
	}
	s := slices.Clone(centre)
	gradient, last := make([]float64, len(s)), make([]float64, len(s))
	steps := slices.Repeat([]float64{0.4}, len(s))
	shape, slopes, matrix := make([]float64, pairs), make([]float64, pairs), make([]float64, pairs)
	for range iterations {
		signal, noise, weights := s.values()
		clear(shape)
		for f, weight := range weights {
			floats.AddScaled(shape, weight, gaps[f])
		}
		var factor cholesky
		for i, at := 0, 0; i < n; i++ {
			for j := 0; j <= i; j, at = j+1, at+1 {
				shape[at], slopes[at] = correlation(shape[at])
				matrix[at] = signal*shape[at] + levelVariance + d.hints[i]*d.hints[j]
			}
			matrix[at-1] += noise + d.extraNoise[i]
			factor = factor.extend(matrix[at-i-1 : at])
		}
		// pull is the likelihood's derivative by each covariance.
		alpha, pull := factor.solve(slices.Clone(d.targets)), factor.inverse()
		gradient[noiseAt] = 0
		for i, at := 0, 0; i < n; i++ {
			for j := 0; j <= i; j, at = j+1, at+1 {
				pull[at] = alpha[i]*alpha[j] - pull[at]
			}
			pull[at-1] /= 2
			gradient[noiseAt] += noise * pull[at-1]
		}
		gradient[signalAt] = signal * floats.Dot(pull, shape)
		floats.Mul(pull, slopes)
		for f, weight := range weights {
			gradient[weightsAt+f] = signal * weight * floats.Dot(pull, gaps[f])
		}
		// Steps by the gradient's sign (Rprop) need no line search.
		for i := range s {
			g := gradient[i] - (s[i]-centre[i])/(spread(i)*spread(i))
			if g*last[i] < 0 {
				steps[i] /= 2
			} else if last[i] != 0 {
				steps[i] = min(steps[i]*1.2, 1)
			}
			s[i], last[i] = s[i]+math.Copysign(steps[i], g), g
		}
	}
	return s
}
