package steps

import (
	"math"
	"slices"
)

// doubt is the chance, on either side, that a step lies outside its range.
const doubt = 0.025

// fit scores stretches of a series against each level. A stretch is given by its first point and the one past its last.
type fit struct {
	grid
	noise *noise
	// totals[i][j] is the log-likelihood of the points before i, were they all at level j.
	totals [][]float64
}

func newFit(values []float64) *fit {
	f := &fit{grid: newGrid(values)}
	f.noise = learnNoise(f.grid)
	width := len(f.levels)
	cells := make([]float64, (len(values)+1)*width)
	f.totals = append(f.totals, cells[:width])
	for i, point := range f.points {
		row, last := cells[(i+1)*width:][:width], f.points[max(0, i-1)]
		for j, level := range f.levels {
			row[j] = f.totals[i][j] + math.Log(f.noise.likelihood(i, point-level, last-level))
		}
		f.totals = append(f.totals, row)
	}
	return f
}

// best returns the level that suits a stretch best, and the stretch's log-likelihood at it.
func (f *fit) best(start, end int) (level int, score float64) {
	score = math.Inf(-1)
	for j, total := range f.totals[end] {
		if own := total - f.totals[start][j]; own > score {
			level, score = f.levels[j], own
		}
	}
	return level, score
}

func (f *fit) level(start, end int) int {
	level, _ := f.best(start, end)
	return level
}

func (f *fit) score(start, end int) float64 {
	_, score := f.best(start, end)
	return score
}

// typical is the median of those values of a stretch that are no outliers.
func (f *fit) typical(values []float64, start, end int) float64 {
	var ordinary []float64
	level := f.level(start, end)
	for i := start; i < end; i++ {
		if abs(f.points[i]-level) <= outlierTicks {
			ordinary = append(ordinary, values[i])
		}
	}
	if len(ordinary) == 0 {
		ordinary = append(ordinary, values[start:end]...)
	}
	return median(ordinary)
}

// evidence is the log-likelihood that a stretch gains by a cut, or less if its points disagree about it.
func (f *fit) evidence(start, cut, end int) float64 {
	return min(f.score(start, cut)+f.score(cut, end)-f.score(start, end), f.agreement(start, cut, end))
}

// agreement lets each point vote between the two levels, and is half the square of the t statistic of the votes.
// It holds where the noise was learnt badly, as when a series hops between two modes that lie far apart.
func (f *fit) agreement(start, cut, end int) float64 {
	before, after := f.level(start, cut), f.level(cut, end)
	votes := func(points []int) (count, mean, scatter float64) {
		var sum, squares float64
		for _, point := range points {
			vote := math.Log(f.noise.fresh(point-after) / f.noise.fresh(point-before))
			sum, squares = sum+vote, squares+vote*vote
		}
		count = float64(len(points))
		return count, sum / count, squares - sum*sum/count
	}
	countBefore, meanBefore, scatterBefore := votes(f.points[start:cut])
	countAfter, meanAfter, scatterAfter := votes(f.points[cut:end])
	// The 1 keeps a unanimous vote finite.
	variance := (scatterBefore + scatterAfter + 1) / (countBefore + countAfter)
	shift := meanAfter - meanBefore
	return shift * shift / (variance * (1/countBefore + 1/countAfter)) / 2
}

// locate weighs each place in a stretch as that of the step near cut, and returns the median and the range.
func (f *fit) locate(start, cut, end int) Step {
	before, after := f.level(start, cut), f.level(cut, end)
	first, last := max(start+1, FewestPoints), min(end-1, len(f.points)-FewestPoints)
	weights, top := make([]float64, last-first+1), math.Inf(-1)
	var leaning float64
	for i := range weights {
		at := first + i
		point, previous := f.points[at], f.points[at-1]
		// The likelihood does not care on which side a point falls that is wild for both. It goes with the nearer.
		if toBefore, toAfter := abs(previous-before), abs(previous-after); min(toBefore, toAfter) > outlierTicks {
			leaning += float64(toAfter-toBefore) / float64(toAfter+toBefore)
		}
		// No echo crosses a step. Otherwise the last points of the old level could pass for a spike on the new one.
		unechoed := math.Log(f.noise.fresh(point-after) / f.noise.likelihood(at, point-after, previous-after))
		weights[i] = f.score(start, at) + f.score(at, end) + leaning + unechoed
		top = max(top, weights[i])
	}
	var total float64
	for i, weight := range weights {
		total += math.Exp(weight - top)
		weights[i] = total
	}
	quantile := func(share float64) int {
		i, _ := slices.BinarySearch(weights, share*total)
		return first + i
	}
	return Step{Index: quantile(0.5), Earliest: quantile(doubt), Latest: quantile(1 - doubt)}
}
