package search

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
)

// choice is the making of one try.
type choice struct {
	*Search
	// turn counts the tries before this one.
	turn         int
	observations []observation
	pending      []point
	taken        map[uint64]bool
	random       *rand.Rand
}

// make returns nil if the space is exhausted.
func (c *choice) make() point {
	var p point
	opening := 6
	if len(c.priors) > 0 {
		opening = 3
	}
	if c.turn < opening || len(c.observations) < 2 || !slices.ContainsFunc(c.observations, func(o observation) bool { return !o.failed() }) {
		if p = c.leader(); p == nil {
			p = c.farthest()
		}
	} else {
		p = c.mostPromising()
	}
	if p != nil {
		return p
	}
	for p := range c.space.all {
		if !c.taken[p.key()] {
			return p
		}
	}
	return nil
}

// leader takes turns among the priors' best configurations, unless they keep failing here.
func (c *choice) leader() point {
	const mostLeaders = 4
	if len(c.priors) == 0 || len(c.observations) >= mostLeaders {
		return nil
	}
	leaders := c.priors[c.turn%len(c.priors)].leaders
	var best point
	for _, p := range leaders {
		if c.taken[p.key()] {
			continue
		}
		if best == nil {
			best = p
		}
		apart := true
		for _, o := range c.observations {
			apart = apart && differences(p, o.point) >= 2
		}
		for _, q := range c.pending {
			apart = apart && differences(p, q) >= 2
		}
		if apart {
			return p
		}
	}
	return best
}

func differences(p, q point) (n int) {
	for i := range p {
		if p[i] != q[i] {
			n++
		}
	}
	return n
}

// farthest spreads the first tries: of a few draws it takes the one that is least like any try so far.
func (c *choice) farthest() (best point) {
	others := slices.Clone(c.pending)
	for _, o := range c.observations {
		others = append(others, o.point)
	}
	most := math.Inf(-1)
	for range 20 {
		p := c.space.draw(c.random)
		nearest := len(p)
		for _, q := range others {
			nearest = min(nearest, differences(p, q))
		}
		if score := float64(nearest) - 1.0*c.oddness(p); score > most && !c.taken[p.key()] {
			best, most = p, score
		}
	}
	return best
}

// oddness counts the sizes that are no power of two.
func (c *choice) oddness(p point) (n float64) {
	for i, index := range p {
		if a := &c.space.axes[i]; a.numbers != nil && a.numbers[index] > oddFrom && !isPowerOfTwo(a.numbers[index]) {
			n++
		}
	}
	return n
}

var oddFrom = 8.0

type candidate struct {
	point   point
	promise float64
}

// mostPromising rates a sample of the space and the neighbours of the best trials, and climbs from the best of those.
func (c *choice) mostPromising() point {
	c.refit(c.observations)
	sorted := thin(c.observations, mostModelled)
	scales := slices.Clone(c.fitted.scales)
	m := newModel(c.space, newData(c.space, sorted, speeds(sorted), c.fitted.panel.advice()), scales, c.pending)

	// top has the few best candidates, from the best.
	var top []candidate
	climbers := 3
	rated := map[uint64]bool{}
	odd := 0.0
	rate := func(p point) {
		key := p.key()
		if c.taken[key] || rated[key] {
			return
		}
		rated[key] = true
		if promise := m.promise(p) * math.Exp(-odd*c.oddness(p)); len(top) < climbers || promise > top[climbers-1].promise {
			top = append(top, candidate{slices.Clone(p), promise})
			slices.SortStableFunc(top, func(a, b candidate) int { return cmp.Compare(b.promise, a.promise) })
			top = top[:min(len(top), climbers)]
		}
	}
	for _, o := range sorted[:min(len(sorted), 3)] {
		c.space.neighbours(o.point, rate)
	}
	for _, prior := range c.fitted.panel.priors {
		for _, p := range prior.leaders[:min(len(prior.leaders), 20)] {
			rate(p)
		}
	}
	for range 150 {
		rate(c.space.draw(c.random))
	}
	climbed := map[uint64]bool{}
	for range 10 {
		i := slices.IndexFunc(top, func(c candidate) bool { return !climbed[c.point.key()] })
		if i < 0 {
			break
		}
		climbed[top[i].point.key()] = true
		c.space.neighbours(top[i].point, rate)
	}
	if len(top) == 0 {
		return nil
	}
	return top[0].point
}
