package search

import (
	"cmp"
	"math"
	"slices"
)

const (
	// The candidates are the neighbours of the best few trials and the priors' leaders, made up to leastRated by draws.
	bestTrials   = 3
	priorLeaders = 20
	leastRated   = 200
	mostDraws    = 1000
	// Then the neighbours of the shortlist's members are rated, mostClimbs times at most.
	shortlistSize = 3
	mostClimbs    = 10
	// Each irregular number costs a candidate this much of its promise's logarithm.
	irregularityCost = 1.2
)

type candidate struct {
	point   point
	promise float64
	climbed bool
}

// shortlist keeps the untried points that promise most: their expected improvement times their chance of working.
type shortlist struct {
	*choice
	// success is nil while nothing has failed. It is a model apart, since the fastest configurations often lie
	// just inside a limit, and failures that counted as slow would keep the search away from them.
	speed, success *model
	rated          map[uint64]bool
	top            []*candidate
}

// mostPromising returns nil if it meets no untried point.
func (c *choice) mostPromising() point {
	c.refit(c.observations)
	sorted := thin(c.observations, mostModelled)
	worked := working(sorted)
	s := shortlist{choice: c, rated: map[uint64]bool{}}
	s.speed = newModel(c.space, newData(c.space, worked, speeds(worked), c.fitted.panel.advice()), c.fitted.speed, c.pending)
	if len(worked) < len(sorted) {
		s.success = newModel(c.space, successes(c.space, sorted), c.fitted.success, nil)
	}
	return s.find(worked)
}

func (s *shortlist) find(worked []observation) point {
	for _, o := range worked[:min(len(worked), bestTrials)] {
		s.space.neighbours(o.point, s.rate)
	}
	for _, prior := range s.fitted.panel.priors {
		for _, p := range prior.leaders[:min(len(prior.leaders), priorLeaders)] {
			s.rate(p)
		}
	}
	for draws := 0; draws < leastRated/2 || len(s.rated) < leastRated && draws < mostDraws; draws++ {
		s.rate(s.space.draw(s.random))
	}
	for range mostClimbs {
		if i := slices.IndexFunc(s.top, func(c *candidate) bool { return !c.climbed }); i >= 0 {
			s.top[i].climbed = true
			s.space.neighbours(s.top[i].point, s.rate)
		}
	}
	if len(s.top) == 0 {
		return nil
	}
	return s.top[0].point
}

func (s *shortlist) rate(p point) {
	key := p.key()
	if s.taken[key] || s.rated[key] {
		return
	}
	s.rated[key] = true
	promise := s.speed.improvement(p) * math.Exp(-irregularityCost*s.space.irregularity(p))
	if len(s.top) == shortlistSize && promise <= s.top[shortlistSize-1].promise {
		return
	}
	if s.success != nil {
		promise *= s.success.chance(p)
	}
	s.top = append(s.top, &candidate{point: slices.Clone(p), promise: promise})
	slices.SortStableFunc(s.top, func(a, b *candidate) int { return cmp.Compare(b.promise, a.promise) })
	s.top = s.top[:min(len(s.top), shortlistSize)]
}
