package main

import (
	"math/rand/v2"
	"slices"

	"github.com/kernelfarm/kernelfarm/analysis/abtest"
)

// storedTimes is the length of a history.
const storedTimes = 50

// trial is all that could be measured of one benchmark in one run. A gate uses as much as it wants.
type trial struct {
	pairs            []abtest.Pair
	history, samples []float64
}

// draw makes a trial from a series, with the head's times multiplied by ratio.
type draw func(rng *rand.Rand, s series, ratio float64) trial

func (s series) randomResidual(rng *rand.Rand) float64 {
	return s.residuals[rng.IntN(len(s.residuals))]
}

// resampledPairs gives every process an independent draw of the series' noise.
func resampledPairs(rng *rand.Rand, s series, ratio float64) trial {
	pairs := make([]abtest.Pair, abtest.DefaultMaxRounds)
	for i := range pairs {
		pairs[i] = abtest.Pair{Base: s.randomResidual(rng), Head: ratio * s.randomResidual(rng)}
	}
	return trial{pairs: pairs}
}

// recordedPairs deals out a stretch of the series as it was, so drift, steps and bursts of outliers stay in.
func recordedPairs(rng *rand.Rand, s series, ratio float64) trial {
	times, seed := s.times[rng.IntN(len(s.times)-fewestPoints+1):], rng.Int64()
	pairs := make([]abtest.Pair, abtest.DefaultMaxRounds)
	for i := range pairs {
		base, head := times[2*i], times[2*i+1]
		if abtest.HeadFirst(seed, 0, i+1) {
			base, head = head, base
		}
		pairs[i] = abtest.Pair{Base: base, Head: ratio * head}
	}
	return trial{pairs: pairs}
}

// randomFork is the index of the first point after a full history.
func (s series) randomFork(rng *rand.Rand) int {
	return storedTimes + rng.IntN(len(s.times)-storedTimes-abtest.MaxSamples+1)
}

// resampledSamples follows a recorded history with independent noise about the level at the fork point.
func resampledSamples(rng *rand.Rand, s series, ratio float64) trial {
	fork := s.randomFork(rng)
	samples, level := make([]float64, abtest.MaxSamples), s.level(fork-1)
	for i := range samples {
		samples[i] = ratio * level * s.randomResidual(rng)
	}
	return trial{history: s.times[fork-storedTimes : fork], samples: samples, pairs: resampledPairs(rng, s, ratio).pairs}
}

// recordedSamples follows a recorded history with the next recorded times, real changes included.
func recordedSamples(rng *rand.Rand, s series, ratio float64) trial {
	fork := s.randomFork(rng)
	samples := slices.Clone(s.times[fork : fork+abtest.MaxSamples])
	for i := range samples {
		samples[i] *= ratio
	}
	return trial{history: s.times[fork-storedTimes : fork], samples: samples, pairs: resampledPairs(rng, s, ratio).pairs}
}

// oneSittingSamples is the worst case: the next recorded time's noise belongs to the day, and no repeat averages it out.
func oneSittingSamples(rng *rand.Rand, s series, ratio float64) trial {
	t := recordedSamples(rng, s, ratio)
	t.samples = slices.Repeat(t.samples[:1], abtest.MaxSamples)
	return t
}
