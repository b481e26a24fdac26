package search

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// model is a Gaussian process: it predicts a configuration's value, and says how sure it is.
type model struct {
	*data
	signal, noise float64
	weights       []float64
	factor        cholesky
	// alpha turns covariances into a value.
	alpha []float64
	// best is the highest value that it believes of a point that is tried or in flight.
	best float64
	// distances remembers, by axis and value, that parameter's part in the distance to each point.
	distances [][][]float64
	scratch   []float64
}

// newModel takes over d. Points in flight are taken to turn out as predicted, which leaves nothing to learn beside them.
func newModel(space *Space, d *data, s scales, pending []point) *model {
	m := &model{data: d, best: math.Inf(-1)}
	m.signal, m.noise, m.weights = s.values()
	for _, p := range pending {
		d.points, d.extraNoise = append(d.points, p), append(d.extraNoise, 0)
		for f := range space.features {
			d.levels[f] = append(d.levels[f], d.features[f].of(p))
		}
		hint := 0.0
		if last := len(space.features); d.advice != nil {
			advice := d.advice(p)
			d.levels[last], hint = append(d.levels[last], advice), d.hint(advice)
		}
		d.hints = append(d.hints, hint)
	}
	for _, a := range space.axes {
		m.distances = append(m.distances, make([][]float64, len(a.Values)))
	}
	m.scratch = make([]float64, len(d.points))
	for i, p := range d.points {
		covariances, _ := m.covariances(p, i+1)
		row := slices.Clone(covariances)
		row[i] += m.noise + d.extraNoise[i]
		m.factor = m.factor.extend(row)
	}
	m.alpha = m.factor.solve(slices.Clone(d.targets))
	for i, target := range d.targets {
		value := d.offset + d.unit*(target-(m.noise+d.extraNoise[i])*m.alpha[i])
		if d.advice != nil {
			value += adviceTrust * d.levels[len(space.features)][i]
		}
		m.best = max(m.best, value)
	}
	for _, p := range pending {
		m.best = max(m.best, m.predict(p))
	}
	return m
}

// covariances returns p's with the first n points, valid until the next call, and the advice on p.
func (m *model) covariances(p point, n int) (row []float64, advice float64) {
	row = m.scratch[:n]
	clear(row)
	for axis, index := range p {
		floats.Add(row, m.distancesOn(axis, index)[:n])
	}
	var hint float64
	for f := range m.features {
		if m.features[f].factors == nil {
			continue
		}
		level, weight := m.features[f].of(p), m.weights[f]
		if m.advice != nil && f == len(m.features)-1 {
			advice = m.advice(p)
			level, hint = advice, m.hint(advice)
		}
		for i, other := range m.levels[f][:len(row)] {
			row[i] += weight * (level - other) * (level - other)
		}
	}
	for i, squared := range row {
		value, _ := correlation(squared)
		row[i] = m.signal*value + levelVariance + hint*m.hints[i]
	}
	return row, advice
}

func (m *model) distancesOn(axis, index int) []float64 {
	if m.distances[axis][index] == nil {
		distances := make([]float64, len(m.points))
		for f := range m.features {
			if feature := &m.features[f]; feature.factors == nil && feature.axis == axis {
				for i, other := range m.levels[f] {
					distances[i] += m.weights[f] * feature.gap(feature.levels[index], other)
				}
			}
		}
		m.distances[axis][index] = distances
	}
	return m.distances[axis][index]
}

func (m *model) value(covariances []float64, advice float64) float64 {
	return m.offset + m.unit*floats.Dot(covariances[:len(m.alpha)], m.alpha) + adviceTrust*advice
}

func (m *model) predict(p point) float64 { return m.value(m.covariances(p, len(m.alpha))) }

// belief returns the mean and the standard deviation of p's value.
func (m *model) belief(p point) (mean, deviation float64) {
	row, advice := m.covariances(p, len(m.points))
	mean = m.value(row, advice)
	variance := m.signal + levelVariance + m.hint(advice)*m.hint(advice)
	m.factor.forward(row)
	return mean, m.unit * math.Sqrt(max(variance-floats.Dot(row, row), 1e-12))
}

// improvement is how far p is expected to pass the best. The margin keeps tries from going on gains too small to matter.
func (m *model) improvement(p point) float64 {
	const margin, boldness = 0.2, 1.1
	mean, deviation := m.belief(p)
	deviation *= boldness
	z := (mean - m.best - margin*m.unit) / deviation
	return deviation * max(0, z*normalBelow(z)+math.Exp(-z*z/2)/math.Sqrt(2*math.Pi))
}

// chance is how likely p is to work, by a model of successes. Limits are sharper than its smooth fit, hence the half.
func (m *model) chance(p point) float64 {
	mean, deviation := m.belief(p)
	return normalBelow((mean - 0.5) / (math.Hypot(deviation, m.unit*math.Sqrt(m.noise)) / 2))
}

func normalBelow(z float64) float64 { return math.Erfc(-z/math.Sqrt2) / 2 }
