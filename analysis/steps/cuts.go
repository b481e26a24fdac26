package steps

import (
	"math"
	"slices"
)

// bestCuts returns the cuts that give the highest log-likelihood, less the penalty for each, by Viterbi's algorithm.
// They begin with 0 and end with the series' length.
func (f *fit) bestCuts(penalty float64) []int {
	// For each level, the best point so far at which to have entered it, and the score that is to be added to its totals.
	entered, credit := make([]int, len(f.levels)), make([]float64, len(f.levels))
	lastCut := make([]int, len(f.totals))
	for i := 1; i < len(f.totals); i++ {
		best := math.Inf(-1)
		for j, total := range f.totals[i] {
			if credit[j]+total > best {
				best, lastCut[i] = credit[j]+total, entered[j]
			}
		}
		for j, total := range f.totals[i] {
			if best-penalty > credit[j]+total {
				entered[j], credit[j] = i, best-penalty-total
			}
		}
	}
	cuts := []int{len(f.points)}
	for cuts[0] > 0 {
		cuts = slices.Insert(cuts, 0, lastCut[cuts[0]])
	}
	return cuts
}

// prune removes the cuts that make spikes, and those with less evidence than the penalty.
func (f *fit) prune(cuts []int, penalty float64) []int {
	for {
		k := f.spikeCut(cuts)
		if k == 0 {
			k = f.weakestCut(cuts, penalty)
		}
		if k == 0 {
			return cuts
		}
		cuts = slices.Delete(cuts, k, k+1)
	}
}

// spikeCut returns which cut parts the shortest spike from the neighbour nearer to it in level, or 0 if there is no spike.
// A stretch at either end counts as one until it has FewestPoints.
func (f *fit) spikeCut(cuts []int) (k int) {
	last := len(cuts) - 1
	switch {
	case last < 2:
		return 0
	case cuts[1] < FewestPoints:
		return 1
	case cuts[last]-cuts[last-1] < FewestPoints:
		return last - 1
	}
	shortest := LongestSpike + 1
	for i := 1; i+1 < last; i++ {
		length := cuts[i+1] - cuts[i]
		if length >= shortest {
			continue
		}
		own := f.level(cuts[i], cuts[i+1])
		rise, fall := own-f.level(cuts[i-1], cuts[i]), own-f.level(cuts[i+1], cuts[i+2])
		if (rise > 0) != (fall > 0) {
			continue
		}
		shortest, k = length, i
		if abs(fall) < abs(rise) {
			k = i + 1
		}
	}
	return k
}

// weakestCut returns which cut has the least evidence, or 0 if all have enough.
func (f *fit) weakestCut(cuts []int, enough float64) (k int) {
	for i := 1; i+1 < len(cuts); i++ {
		if evidence := f.evidence(cuts[i-1], cuts[i], cuts[i+1]); evidence < enough {
			k, enough = i, evidence
		}
	}
	return k
}
