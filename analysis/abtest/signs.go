package abtest

import (
	"math"
	"slices"
)

const (
	// mostExactScores keeps the exact count, whose cost is cubic, cheap.
	mostExactScores = 100
	// normalTailFactor times the normal tail bounds the tail of any sum with
	// random signs (the Bentkus-Dzindzalieva inequality).
	normalTailFactor = 3.18
	// A sum below this many standard deviations cannot be significant at any look, so its exact chance is not counted.
	fewestDeviations = 1.5
)

// signFlips tests a sum of scores against all ways to choose their signs. It holds only scratch space.
type signFlips struct {
	sizes []int
	ways  []float64
}

// significant reports whether random signs give a sum this high with a chance of at most level.
func (s *signFlips) significant(scores []int, level float64) bool {
	s.sizes = s.sizes[:0]
	sum, against, squares := 0, 0, 0.0
	for _, score := range scores {
		if score != 0 {
			s.sizes = append(s.sizes, max(score, -score))
			sum += score
			against += max(-score, 0)
			squares += float64(score) * float64(score)
		}
	}
	if sum <= 0 || math.Ldexp(1, -len(s.sizes)) > level {
		return false
	}
	deviations := float64(sum) / math.Sqrt(squares)
	if normalTailFactor*math.Erfc(deviations/math.Sqrt2)/2 <= level {
		return true
	}
	if len(s.sizes) > mostExactScores || deviations < fewestDeviations && level <= missBudget {
		return false
	}
	return s.fewSubsets(against, math.Ldexp(level, len(s.sizes)))
}

// fewSubsets reports whether at most allowed subsets of the sizes add up to limit or less.
func (s *signFlips) fewSubsets(limit int, allowed float64) bool {
	// ways[total] counts the subsets so far that add up to total or less.
	s.ways = slices.Grow(s.ways[:0], limit+1)[:limit+1]
	ways := s.ways
	for total := range ways {
		ways[total] = 1
	}
	for _, size := range s.sizes {
		for total := limit; total >= size; total-- {
			ways[total] += ways[total-size]
		}
	}
	return ways[limit] <= allowed
}
