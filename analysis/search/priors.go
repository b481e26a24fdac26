package search

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// mostAdvisers bounds how many priors have a say in one choice.
const mostAdvisers = 4

// prior is what another task's trials say about this space.
type prior struct {
	model  *model
	scales scales
	// leaders are its best points that this space allows, from the best.
	leaders []point
	known   map[uint64]float64
}

// newPrior returns nil for trials that say nothing about the space.
func newPrior(space *Space, trials []Trial) *prior {
	var observations []observation
	for _, trial := range trials {
		if slices.ContainsFunc(space.axes, func(a axis) bool { return trial.Config[a.Name] != "" }) {
			o, _ := space.observe(trial)
			observations = append(observations, o)
		}
	}
	observations = thin(observations, mostFitted)
	if len(observations) == 0 || observations[0].failed() {
		return nil
	}
	d := newData(space, observations, speeds(observations), nil)
	p := &prior{scales: fit(d, defaultScales(space.features)), known: map[uint64]float64{}}
	p.model = newModel(space, d, p.scales, nil)
	for _, o := range observations {
		if !o.failed() && space.holds(o.point) {
			p.leaders = append(p.leaders, o.point)
		}
	}
	return p
}

func (p *prior) predict(at point) float64 {
	const mostKnown = 1 << 16
	key := at.key()
	value, ok := p.known[key]
	if !ok {
		if len(p.known) == mostKnown {
			clear(p.known)
		}
		value = p.model.predict(at)
		p.known[key] = value
	}
	return value
}

// agreement is Kendall's tau between the prior's predictions and observations in order of cost.
func (p *prior) agreement(sorted []observation) float64 {
	var sum, pairs float64
	predicted := make([]float64, len(sorted))
	for i, o := range sorted {
		predicted[i] = p.predict(o.point)
		for j, faster := range sorted[:i] {
			if faster.cost < o.cost {
				sum, pairs = sum+float64(cmp.Compare(predicted[j], predicted[i])), pairs+1
			}
		}
	}
	return sum / max(pairs, 1)
}

// panel is the priors that agree best with this task's trials, with shares that add up to 1.
type panel struct {
	priors []*prior
	shares []float64
}

func newPanel(priors []*prior, sorted []observation) (p panel) {
	// Evidence is tau in units of its standard error. A prior that is plainly upside down has no say.
	const leastEvidence = -3
	evidence := make(map[*prior]float64, len(priors))
	for _, prior := range priors {
		evidence[prior] = 1.5 * math.Sqrt(float64(len(sorted))) * prior.agreement(sorted)
		if evidence[prior] > leastEvidence {
			p.priors = append(p.priors, prior)
		}
	}
	slices.SortStableFunc(p.priors, func(a, b *prior) int { return cmp.Compare(evidence[b], evidence[a]) })
	p.priors = p.priors[:min(len(p.priors), mostAdvisers)]
	for _, prior := range p.priors {
		p.shares = append(p.shares, math.Exp(evidence[prior]))
	}
	floats.Scale(1/floats.Sum(p.shares), p.shares)
	return p
}

// advice returns the panel's prediction, or nil if it has no members.
func (p panel) advice() func(point) float64 {
	if len(p.priors) == 0 {
		return nil
	}
	return func(at point) (value float64) {
		for i, prior := range p.priors {
			value += p.shares[i] * prior.predict(at)
		}
		return value
	}
}

// centre is where a fit starts: what mattered to the panel's tasks is likely to matter here.
func (p panel) centre(features []feature) scales {
	centre := defaultScales(features)
	if len(p.priors) == 0 {
		return centre
	}
	const inherited = 0.6
	floats.Scale(1-inherited, centre[weightsAt:])
	for i, prior := range p.priors {
		floats.AddScaled(centre[weightsAt:], inherited*p.shares[i], prior.scales[weightsAt:])
	}
	return append(centre, math.Log(adviceFeature.weight))
}
