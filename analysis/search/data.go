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

// working drops the failures from observations in order of cost.
func working(sorted []observation) []observation {
	if i := slices.IndexFunc(sorted, observation.failed); i >= 0 {
		return sorted[:i]
	}
	return sorted
}

// speeds returns each speed as a share of the best, for observations in order of cost. That spreads out the fast
// ones. How slow the slowest are is not worth learning, so they are made alike, and failures with them.
func speeds(sorted []observation) []float64 {
	const distinct = 0.7
	speeds := make([]float64, len(sorted))
	for i, o := range sorted {
		if i == 0 || !o.failed() && float64(i-1) < distinct*float64(len(sorted)-1) {
			speeds[i] = sorted[0].cost / o.cost
		} else {
			speeds[i] = speeds[i-1]
		}
	}
	return speeds
}

// successes is the data for a model of what works: 1 for a trial that did, else 0.
func successes(space *Space, observations []observation) *data {
	values := make([]float64, len(observations))
	for i, o := range observations {
		values[i] = oneIf(!o.failed())
	}
	d := newData(space, observations, values, nil)
	clear(d.extraNoise)
	return d
}

const (
	// A speed is expected to move by adviceTrust, give or take adviceDoubt, times the speed that other tasks predict.
	adviceTrust = 0.9
	adviceDoubt = 0.4
	// adviceError keeps a few trials that happen to agree with the advice from making the model sure of it.
	adviceError = 0.12
)

var adviceFeature = feature{factors: []factor{}, weight: 0.7}

// data is what a model learns from.
type data struct {
	features []feature
	points   []point
	// levels is by feature, then by point.
	levels [][]float64
	// A point's value is offset + unit*target + adviceTrust*advice.
	targets, extraNoise []float64
	offset, unit        float64
	// advice is what other tasks expect of a point, or nil. It is the last feature, and hints has it scaled for use as a trend.
	advice      func(point) float64
	hints       []float64
	adviceLevel float64
}

func newData(space *Space, observations []observation, values []float64, advice func(point) float64) *data {
	n := len(observations)
	d := &data{features: space.features, advice: advice, targets: slices.Clone(values), hints: make([]float64, n)}
	for _, o := range observations {
		d.points = append(d.points, o.point)
		d.extraNoise = append(d.extraNoise, roughVariance*oneIf(o.rough))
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
		d.adviceLevel = floats.Sum(advised) / float64(n)
		floats.AddScaled(d.targets, -adviceTrust, advised)
	}
	d.offset = floats.Sum(d.targets) / float64(n)
	floats.AddConst(-d.offset, d.targets)
	d.unit = max(floats.Norm(d.targets, 2)/math.Sqrt(float64(n)), 1e-6)
	if advice != nil {
		d.unit = math.Hypot(d.unit, adviceError/math.Sqrt(float64(n)))
	}
	floats.Scale(1/d.unit, d.targets)
	for i, level := range advised {
		d.hints[i] = d.hint(level)
	}
	return d
}

func (d *data) hint(advice float64) float64 { return adviceDoubt * (advice - d.adviceLevel) / d.unit }
