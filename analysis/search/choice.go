package search

import (
	"math"
	"math/rand/v2"
	"slices"
)

// A search opens with so many tries before it follows its model.
const (
	coldOpening = 8
	warmOpening = 3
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

// choose returns nil if the space is exhausted.
func (c *choice) choose() (p point) {
	opening := coldOpening
	if len(c.priors) > 0 {
		opening = warmOpening
	}
	anyWorked := slices.ContainsFunc(c.observations, func(o observation) bool { return !o.failed() })
	if c.turn >= opening && len(c.observations) > 1 && anyWorked {
		p = c.mostPromising()
	} else if p = c.leader(); p == nil {
		p = c.farthest()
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

// leader takes turns among the priors' best configurations, unless they keep failing here. It passes over the
// neighbours of earlier tries, which the model will come to anyway.
func (c *choice) leader() point {
	if len(c.priors) == 0 || len(c.observations) > warmOpening {
		return nil
	}
	for _, p := range c.priors[c.turn%len(c.priors)].leaders {
		if !c.taken[p.key()] && c.novelty(p) > 1 {
			return p
		}
	}
	return nil
}

// farthest spreads the first tries: of a few draws it takes a regular one that is unlike any try so far.
func (c *choice) farthest() (best point) {
	const draws = 20
	// While nothing works, powers of two may be the reason.
	aversion := 3 * oneIf(c.turn < coldOpening)
	most := math.Inf(-1)
	for range draws {
		p := c.space.draw(c.random)
		if score := float64(c.novelty(p)) - aversion*c.space.irregularity(p); score > most && !c.taken[p.key()] {
			best, most = p, score
		}
	}
	return best
}

// novelty is the number of parameters in which p differs from the nearest try.
func (c *choice) novelty(p point) int {
	least := len(p) + 1
	compare := func(q point) {
		differences := 0
		for i := range p {
			if p[i] != q[i] {
				differences++
			}
		}
		least = min(least, differences)
	}
	for _, o := range c.observations {
		compare(o.point)
	}
	for _, q := range c.pending {
		compare(q)
	}
	return least
}
