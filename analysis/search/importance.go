package search

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Effect is how much a parameter matters.
type Effect struct {
	Name string `json:"name"`
	// Share is its part of the variation in speed. Shares add up to 1, or are all 0 if speed did not vary.
	Share float64 `json:"share"`
	// Values has those that were tried, numbers from the least.
	Values []ValueEffect `json:"values"`
}

// ValueEffect sums up the trials that had one value.
type ValueEffect struct {
	Value    string `json:"value"`
	Tries    int    `json:"tries"`
	Failures int    `json:"failures"`
	// Best is their lowest cost, or 0 if all failed.
	Best float64 `json:"best"`
}

// Importance returns each parameter's effect, the largest first. It fits the search's model to the trials, and asks how
// far the predicted speed of a tried configuration moves when that parameter alone changes.
func Importance(trials []Trial) []Effect {
	space, err := ListSpace(configsOf(trials))
	if err != nil {
		return nil
	}
	effects := make([]Effect, len(space.axes))
	for i, a := range space.axes {
		effects[i].Name = a.Name
		for _, index := range a.order {
			effects[i].Values = append(effects[i].Values, ValueEffect{Value: a.Values[index]})
		}
	}
	observations := make([]observation, len(trials))
	for n, trial := range trials {
		o, _ := space.observe(trial)
		observations[n] = o
		for i, index := range o.point {
			value := &effects[i].Values[space.axes[i].rank[index]]
			value.Tries++
			if o.failed() {
				value.Failures++
			} else if value.Best == 0 || o.cost < value.Best {
				value.Best = o.cost
			}
		}
	}
	for i, share := range shares(space, thin(observations, mostFitted)) {
		effects[i].Share = share
	}
	slices.SortStableFunc(effects, func(a, b Effect) int { return cmp.Compare(b.Share, a.Share) })
	return effects
}

func shares(space *Space, sorted []observation) []float64 {
	const mostValues = 16
	values := make([]float64, len(sorted))
	for i, o := range working(sorted) {
		values[i] = sorted[0].cost / o.cost
	}
	if floats.Min(values) == floats.Max(values) {
		return nil
	}
	d := newData(space, sorted, values, nil)
	m := newModel(space, d, fit(d, defaultScales(space.features)), nil)
	variances := make([]float64, len(space.axes))
	for i, a := range space.axes {
		predicted := make([]float64, min(len(a.order), mostValues))
		for _, o := range sorted {
			p := slices.Clone(o.point)
			for n := range predicted {
				p[i] = a.order[n*len(a.order)/len(predicted)]
				predicted[n] = m.predict(p)
			}
			floats.AddConst(-floats.Sum(predicted)/float64(len(predicted)), predicted)
			variances[i] += floats.Dot(predicted, predicted) / float64(len(predicted))
		}
	}
	floats.Scale(1/max(floats.Sum(variances), math.SmallestNonzeroFloat32), variances)
	return variances
}
