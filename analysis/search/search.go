// Package search chooses which configuration of a kernel to try next, so as to find the fastest in few tries. It only
// computes: the choice follows from the space, a seed, the trials so far, the tries in flight and other tasks' trials,
// so a tuner can rebuild it from what it has stored. The method is in docs/measurements/tuning.md.
package search

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
)

// Trial is a configuration that was tried.
type Trial struct {
	Config Config
	// Cost is above 0, and lower is better. Only ratios within one task matter. Any other cost counts as a failure.
	Cost float64
	// Failed is a wrong answer, a crash, a hang or a failed build.
	Failed bool
	// Rough is a cost from few samples, as of a try that was dropped for being slow.
	Rough bool
}

func (t Trial) succeeded() bool { return !t.Failed && t.Cost > 0 && !math.IsInf(t.Cost, 1) }

// Best returns the index of the cheapest trial that did not fail, or -1.
func Best(trials []Trial) int {
	best := -1
	for i, trial := range trials {
		if trial.succeeded() && (best < 0 || trial.Cost < trials[best].Cost) {
			best = i
		}
	}
	return best
}

func configsOf(trials []Trial) []Config {
	configs := make([]Config, len(trials))
	for i, trial := range trials {
		configs[i] = trial.Config
	}
	return configs
}

// Options say how a search starts.
type Options struct {
	Seed uint64
	// First, if not nil, is tried before all others, even if the space lacks it. It should name every parameter.
	First Config
	// Priors has the trials of other tasks, the most related first: other chips, shapes or commits. Their parameters
	// and values need not be quite the space's.
	Priors [][]Trial
}

const (
	// A model holds mostModelled trials, and its scales are fitted to mostFitted.
	mostModelled = 200
	mostFitted   = 120
)

// Search chooses tries. What it remembers between calls only saves time. It is not safe for concurrent use.
type Search struct {
	space  *Space
	seed   uint64
	first  Config
	priors []*prior
	fitted struct {
		to    []observation
		panel panel
		// speed and success are the scales of the two models.
		speed, success scales
	}
}

// New returns a search of the space.
func New(space *Space, options Options) *Search {
	s := &Search{space: space, seed: options.Seed, first: maps.Clone(options.First)}
	for _, trials := range options.Priors {
		if p := newPrior(space, trials); p != nil {
			s.priors = append(s.priors, p)
		}
	}
	return s
}

// Next returns a configuration that is neither tried nor in flight, or false if none is left. The same arguments, in
// the same order, give the same answer.
func (s *Search) Next(trials []Trial, inFlight []Config) (Config, bool) {
	isFirst := func(config Config) bool { return maps.Equal(config, s.first) }
	if s.first != nil && !slices.ContainsFunc(inFlight, isFirst) && !slices.ContainsFunc(trials, func(t Trial) bool { return isFirst(t.Config) }) {
		return maps.Clone(s.first), true
	}
	c := choice{Search: s, taken: make(map[uint64]bool, len(trials)), turn: len(trials) + len(inFlight)}
	c.random = rand.New(rand.NewPCG(s.seed, uint64(c.turn)))
	for _, trial := range trials {
		o, exact := s.space.observe(trial)
		if c.observations = append(c.observations, o); exact {
			c.taken[o.point.key()] = true
		}
	}
	for _, config := range inFlight {
		p, exact := s.space.locate(config)
		if c.pending = append(c.pending, p); exact {
			c.taken[p.key()] = true
		}
	}
	p := c.choose()
	if p == nil {
		return nil, false
	}
	return s.space.config(p), true
}

// refit brings the scales and the panel up to date. They follow from the trials up to the last of a fixed, thinning
// series of counts, so that most choices need no fit and a rebuilt search has the same one.
func (s *Search) refit(observations []observation) {
	count := 1
	for next := 1; next <= len(observations); next += 1 + min(next/12, 50) {
		count = next
	}
	f := &s.fitted
	if slices.EqualFunc(f.to, observations[:count], observation.equal) {
		return
	}
	sorted := thin(observations[:count], mostFitted)
	f.to, f.panel = observations[:count], newPanel(s.priors, sorted)
	f.speed, f.success = f.panel.centre(s.space.features), defaultScales(s.space.features)
	worked := working(sorted)
	if len(worked) > 1 {
		f.speed = fit(newData(s.space, worked, speeds(worked), f.panel.advice()), f.speed)
	}
	if len(worked) > 0 && len(worked) < len(sorted) {
		f.success = fit(successes(s.space, sorted), f.success)
	}
}
