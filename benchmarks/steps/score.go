package main

import (
	"slices"

	"github.com/kernelfarm/kernelfarm/analysis/steps"
)

// tolerance is how many points a detection may be off.
const tolerance = 5

// score counts a detector's answers on labelled series.
type score struct {
	hits, falseAlarms, misses int
	// flagged counts those of the stepFree series in which it found a step.
	flagged, stepFree int
	// inRange counts the hits whose range holds the true place.
	inRange int
}

func (s score) f1() float64 {
	return 2 * float64(s.hits) / float64(2*s.hits+s.falseAlarms+s.misses)
}

func (s *score) add(truth []int, found []steps.Step) {
	if len(truth) == 0 {
		s.stepFree++
		s.flagged += min(1, len(found))
	}
	unfound := slices.Clone(truth)
	for _, step := range found {
		i := slices.IndexFunc(unfound, func(index int) bool { return distance(index, step.Index) <= tolerance })
		if i < 0 {
			s.falseAlarms++
			continue
		}
		s.hits++
		if step.Earliest <= unfound[i] && unfound[i] <= step.Latest {
			s.inRange++
		}
		unfound = slices.Delete(unfound, i, i+1)
	}
	s.misses += len(unfound)
}

func scoreOf(detect func([]float64) []steps.Step, series []labelled) (s score) {
	for _, one := range series {
		s.add(one.Labels.Injected, detect(one.Values))
	}
	return s
}

func distance(a, b int) int { return max(a-b, b-a) }
