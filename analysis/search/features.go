package search

import (
	"math"
	"math/bits"
	"slices"
)

// feature is one respect in which two configurations can be alike.
type feature struct {
	// axis is the parameter that it describes, by a level for each value. A product has factors instead.
	axis    int
	levels  []float64
	factors []factor
	// nominal levels are only the same or not.
	nominal bool
	// weight is how much it is expected to matter, before any trial.
	weight float64
}

// factor is a size's part in the scaled logarithm of a product.
type factor struct {
	axis int
	logs []float64
}

func (f *feature) of(p point) (level float64) {
	if f.factors == nil {
		return f.levels[p[f.axis]]
	}
	for _, factor := range f.factors {
		level += factor.logs[p[factor.axis]]
	}
	return level
}

// gap is the squared distance between two levels, from 0 to about 1.
func (f *feature) gap(a, b float64) float64 {
	if f.nominal && a != b {
		return 1
	}
	return (a - b) * (a - b)
}

// featuresOf describes a space by its values alone. Names say nothing that holds from one kernel to the next.
func featuresOf(s *Space) (features []feature) {
	var sizes []int
	for i := range s.axes {
		a := &s.axes[i]
		add := func(weight float64, nominal bool, level func(index int) float64) {
			levels := make([]float64, len(a.Values))
			for index := range levels {
				levels[index] = level(index)
			}
			if low, high := slices.Min(levels), slices.Max(levels); low < high {
				for index := range levels {
					levels[index] = (levels[index] - low) / (high - low)
				}
				features = append(features, feature{axis: i, levels: levels, nominal: nominal, weight: weight})
			}
		}
		rank := func(index int) float64 { return float64(a.rank[index]) }
		if a.numbers == nil || len(a.Values) <= 2 {
			add(0.3, true, rank)
			continue
		}
		add(0.05, true, rank)
		if !a.isSize() {
			add(0.7, false, rank)
			continue
		}
		sizes = append(sizes, i)
		add(0.7, false, func(index int) float64 { return math.Log(a.numbers[index]) })
		if slices.ContainsFunc(a.numbers, func(n float64) bool { return !isPowerOfTwo(n) }) {
			add(0.15, false, func(index int) float64 { return oneIf(isPowerOfTwo(a.numbers[index])) })
			if 0.1 > 0 {
				add(0.1, false, func(index int) float64 { return float64(bits.TrailingZeros64(uint64(a.numbers[index]))) })
			}
		}
	}
	// Threads, registers and shared memory go by products of sizes.
	const mostPaired = 10
	if w := 0.5; len(sizes) <= mostPaired && w > 0 {
		for n, i := range sizes {
			for _, j := range sizes[:n] {
				features = append(features, product(s, w/float64(len(sizes)-1), i, j))
			}
		}
	}
	if w := 0.5; len(sizes) > 2 && w > 0 {
		features = append(features, product(s, w, sizes...))
	}
	// More parameters must not put every configuration far from every other.
	for i := range features {
		features[i].weight *= 1.0 * min(1, 8/float64(len(s.axes)))
	}
	return features
}

func product(s *Space, weight float64, axes ...int) feature {
	f := feature{weight: weight}
	var span float64
	for _, i := range axes {
		width := math.Log(slices.Max(s.axes[i].numbers) / slices.Min(s.axes[i].numbers))
		span = math.Hypot(span, width)
	}
	for _, i := range axes {
		logs := make([]float64, len(s.axes[i].numbers))
		for index, number := range s.axes[i].numbers {
			logs[index] = math.Log(number) / max(span, 1e-9)
		}
		f.factors = append(f.factors, factor{i, logs})
	}
	return f
}

func isPowerOfTwo(n float64) bool { return bits.OnesCount64(uint64(n)) == 1 }

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
