package search

import (
	"math"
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

// How much each kind of feature is expected to matter. Pairs share theirs.
const (
	sizeWeight       = 0.9
	choiceWeight     = 0.5
	identityWeight   = 0.04
	powerOfTwoWeight = 0.2
	pairsWeight      = 0.8
	productWeight    = 1.3
)

// featuresOf describes a space by its values alone. Names say nothing that holds from one kernel to the next.
func featuresOf(s *Space) (features []feature) {
	var sizes []int
	for i := range s.axes {
		features = append(features, s.axes[i].features(i)...)
		if s.axes[i].isSize() {
			sizes = append(sizes, i)
		}
	}
	// Threads, registers and shared memory go by products of sizes.
	const mostPaired = 10
	if len(sizes) <= mostPaired {
		for n, i := range sizes {
			for _, j := range sizes[:n] {
				features = append(features, product(s, pairsWeight/float64(len(sizes)-1), i, j))
			}
		}
	}
	if len(sizes) > 2 {
		features = append(features, product(s, productWeight, sizes...))
	}
	// More parameters must not put every configuration far from every other.
	for i := range features {
		features[i].weight *= min(1, 8/float64(len(s.axes)))
	}
	return features
}

func (a *axis) features(at int) (features []feature) {
	add := func(weight float64, nominal bool, level func(index int) float64) {
		levels := make([]float64, len(a.Values))
		for index := range levels {
			levels[index] = level(index)
		}
		if low, high := slices.Min(levels), slices.Max(levels); low < high {
			for index := range levels {
				levels[index] = (levels[index] - low) / (high - low)
			}
			features = append(features, feature{axis: at, levels: levels, nominal: nominal, weight: weight})
		}
	}
	rank := func(index int) float64 { return float64(a.rank[index]) }
	switch {
	case a.numbers == nil || len(a.Values) <= 2:
		add(choiceWeight, true, rank)
		return features
	case a.isSize():
		add(sizeWeight, false, func(index int) float64 { return math.Log(a.numbers[index]) })
	default:
		add(sizeWeight, false, rank)
	}
	add(powerOfTwoWeight, false, func(index int) float64 { return oneIf(isIrregular(a.numbers[index])) })
	add(identityWeight, true, rank)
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

// isIrregular is true of a whole number above 2 that is no power of two.
func isIrregular(n float64) bool {
	fraction, _ := math.Frexp(n)
	return n > 2 && n == math.Trunc(n) && fraction != 0.5
}

// irregularity counts a point's irregular numbers above 8. Hardware favours powers of two, so they are tried sooner.
// Smaller numbers tend to count work, for which 3 is as good as 4.
func (s *Space) irregularity(p point) (count float64) {
	for i, index := range p {
		if numbers := s.axes[i].numbers; numbers != nil && numbers[index] > 8 && isIrregular(numbers[index]) {
			count++
		}
	}
	return count
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
