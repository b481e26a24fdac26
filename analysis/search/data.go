package search

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// observation is a trial in a space's own terms. A failure costs +Inf.
type observation struct {
	point point
	cost  float64
	rough bool
}

func (o observation) failed() bool { return math.IsInf(o.cost, 1) }

func (o observation) equal(p observation) bool {
	return o.cost == p.cost && o.rough == p.rough && slices.Equal(o.point, p.point)
}

func (s *Space) observe(trial Trial) (o observation, exact bool) {
	o.point, exact = s.locate(trial.Config)
	o.cost, o.rough = trial.Cost, trial.Rough || !exact
	if !trial.succeeded() {
		o.cost = math.Inf(1)
	}
	return o, exact
}

func byCost(observations []observation) []observation {
	sorted := slices.Clone(observations)
	slices.SortStableFunc(sorted, func(a, b observation) int { return cmp.Compare(a.cost, b.cost) })
	return sorted
}

// thin bounds a model's work. It keeps the best, the latest, so that a poor guess is not made again and again, and an
// even spread of the others, in order of cost.
func thin(observations []observation, most int) []observation {
	if len(observations) <= most {
		return byCost(observations)
	}
	latest := len(observations) - most/4
	sorted := byCost(observations[:latest])
	kept := slices.Concat(sorted[:most/4], observations[latest:])
	for i, others, room := 0, sorted[most/4:], most-len(kept); i < room; i++ {
		kept = append(kept, others[i*len(others)/room])
	}
	return byCost(kept)
}

// speeds returns each speed as a share of the best, for observations in order of cost. That spreads out the fast ones,
// and makes all very slow ones alike. A failure counts as the slowest.
func speeds(sorted []observation) []float64 {
	speeds := make([]float64, len(sorted))
	for i, o := range sorted {
		if !o.failed() {
			speeds[i] = math.Pow(sorted[0].cost/o.cost, 1.0)
		} else if i > 0 {
			speeds[i] = speeds[i-1]
		}
	}
	return speeds
}

// data is what a model learns from.
type data struct {
	features []feature
	points   []point
	// levels is by feature, then by point.
	levels [][]float64
	// A point's value is offset + unit*target + trust*advice.
	targets, extraNoise, failures []float64
	offset, unit                  float64
	// advice is what other tasks expect of a point, or nil. It is the last feature, and hints has it scaled for use as a trend.
	advice             func(point) float64
	hints              []float64
	trust, adviceLevel float64
}

func newData(space *Space, observations []observation, values []float64, advice func(point) float64) *data {
	n := len(observations)
	d := &data{features: space.features, advice: advice, targets: slices.Clone(values), hints: make([]float64, n)}
	for _, o := range observations {
		d.points = append(d.points, o.point)
		d.extraNoise = append(d.extraNoise, roughVariance*oneIf(o.rough))
		d.failures = append(d.failures, oneIf(o.failed()))
	}
	for f := range d.features {
		levels := make([]float64, n)
		for i, p := range d.points {
			levels[i] = d.features[f].of(p)
		}
		d.levels = append(d.levels, levels)
	}
	var advised []float64
	if advice != nil {
		for _, p := range d.points {
			advised = append(advised, advice(p))
		}
		d.features, d.levels = append(slices.Clip(d.features), adviceFeature), append(d.levels, advised)
		d.trust, d.adviceLevel = 0.5, floats.Sum(advised)/float64(n)
		floats.AddScaled(d.targets, -d.trust, advised)
	}
	d.offset = floats.Sum(d.targets) / float64(n)
	floats.AddConst(-d.offset, d.targets)
	d.unit = max(floats.Norm(d.targets, 2)/math.Sqrt(float64(n)), 1e-6)
	if advice != nil {
		d.unit = math.Hypot(d.unit, 0.1/math.Sqrt(float64(n)))
	}
	floats.Scale(1/d.unit, d.targets)
	for i, level := range advised {
		d.hints[i] = d.hint(level)
	}
	return d
}

var adviceFeature = feature{factors: []factor{}, weight: 1.0}
var hintK = 0.4

func (d *data) hint(advice float64) float64 { return hintK * (advice - d.adviceLevel) / d.unit }
