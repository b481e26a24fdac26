package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kernelfarm/kernelfarm/formats"
	"github.com/kernelfarm/kernelfarm/internal/stats"
)

// The shape of a draw.
const (
	seriesADraw = 256
	points      = 200
	// spacing is the least distance of a step from another, and from either end.
	spacing   = 15
	mostSteps = 3
	// A history gives noise if it has so many points.
	shortestHistory = 100
)

var stepSizes = []float64{0.03, 0.05, 0.10, 0.25}

// labelled is a series whose steps are known.
type labelled struct {
	Values []float64 `json:"values"`
	Labels struct {
		Injected []int `json:"injected"`
	} `json:"labels"`
}

// noise is the times of one real benchmark, each divided by the level around it.
type noise []float64

// readNoise takes the noise of each benchmark in a file that "kfarm import" can read.
// The level is the median within levelReach points.
func readNoise(path string, levelReach int) ([]noise, error) {
	report, err := formats.ReadFile(path, formats.Options{})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	var names []string
	histories := map[string][]float64{}
	for _, m := range report.Measurements {
		if m.Seconds == nil {
			continue
		}
		if histories[m.Name] == nil {
			names = append(names, m.Name)
		}
		histories[m.Name] = append(histories[m.Name], *m.Seconds)
	}
	var sources []noise
	for _, name := range names {
		times := histories[name]
		if len(times) < shortestHistory {
			continue
		}
		source := make(noise, len(times))
		for i, time := range times {
			source[i] = time / stats.Median(times[max(0, i-levelReach):min(len(times), i+levelReach+1)])
		}
		sources = append(sources, source)
	}
	if len(sources) == 0 {
		return nil, fmt.Errorf("%s: no benchmark has %d times", path, shortestHistory)
	}
	return sources, nil
}

// draw makes series of resampled noise, and puts steps into every other one.
// Noise is taken in blocks, so that a bad spell stays a spell.
func draw(sources []noise, blockLength int, seed uint64) []labelled {
	random := rand.New(rand.NewPCG(seed, 0))
	series := make([]labelled, seriesADraw)
	for i := range series {
		s, source := &series[i], sources[random.IntN(len(sources))]
		for len(s.Values) < points {
			start := random.IntN(len(source) - blockLength + 1)
			s.Values = append(s.Values, source[start:start+blockLength]...)
		}
		s.Values = s.Values[:points]
		if i%2 == 1 {
			s.Labels.Injected = positions(random, 1+random.IntN(mostSteps))
		}
		for _, position := range s.Labels.Injected {
			factor := 1 + math.Copysign(stepSizes[random.IntN(len(stepSizes))], random.Float64()-0.5)
			for j := position; j < points; j++ {
				s.Values[j] *= factor
			}
		}
	}
	return series
}

func positions(random *rand.Rand, count int) []int {
	var chosen []int
	for len(chosen) < count {
		next := spacing + random.IntN(points-2*spacing+1)
		if !slices.ContainsFunc(chosen, func(other int) bool { return distance(other, next) < spacing }) {
			chosen = append(chosen, next)
		}
	}
	slices.Sort(chosen)
	return chosen
}
