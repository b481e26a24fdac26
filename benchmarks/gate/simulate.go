package main

import (
	"math/rand/v2"
	"slices"

	"github.com/kernelfarm/kernelfarm/analysis/abtest"
)

// quietNoise is the most noise under which a 5% slowdown must be caught.
const quietNoise = 0.03

// experiment is one way to draw trials, and the gates that all get those same trials.
type experiment struct {
	name  string
	draw  draw
	gates []gate
}

var experiments = []experiment{
	{"paired/resampled", resampledPairs, pairedGates},
	{"paired/recorded", recordedPairs, pairedGates},
	{"history/resampled", resampledSamples, historyGates},
	{"history/recorded", recordedSamples, historyGates},
	{"history/one-sitting", oneSittingSamples, historyGates},
}

// tally counts what one gate made of some runs.
type tally struct {
	runs, failedRuns, inconclusiveRuns  int
	results, inconclusive, same, rounds int
}

func (t *tally) addRun(g gate, trials []trial) {
	var changes []abtest.Change
	for _, one := range trials {
		change, rounds := g.judge(one)
		changes = append(changes, change)
		t.results++
		t.rounds += rounds
		switch change {
		case abtest.Inconclusive:
			t.inconclusive++
		case abtest.Same:
			t.same++
		}
	}
	t.runs++
	if slices.Contains(changes, abtest.Slower) {
		t.failedRuns++
	} else if slices.Contains(changes, abtest.Inconclusive) {
		t.inconclusiveRuns++
	}
}

// scores has a tally for each gate under each truth. Those of slowdowns hold
// only the slowed benchmark, so that a false alarm elsewhere is not a catch.
type scores struct {
	identical, slower10, quietSlower5, slower1 []tally
}

func (e experiment) simulate(all []series, seed uint64, runs int) scores {
	rng := rand.New(rand.NewPCG(seed, 0))
	measure := func(pool []series, benchmarks int, ratio float64) []tally {
		tallies, trials := make([]tally, len(e.gates)), make([]trial, benchmarks)
		for run := 0; run < runs && len(pool) > 0; run++ {
			for i := range trials {
				trials[i] = e.draw(rng, pool[rng.IntN(len(pool))], ratio)
			}
			for i, g := range e.gates {
				tallies[i].addRun(g, trials)
			}
		}
		return tallies
	}
	return scores{
		identical:    measure(all, benchmarksPerRun, 1),
		slower10:     measure(all, 1, 1.10),
		quietSlower5: measure(quiet(all), 1, 1.05),
		slower1:      measure(all, 1, 1.01),
	}
}

func quiet(all []series) []series {
	return slices.DeleteFunc(slices.Clone(all), func(s series) bool { return s.noise > quietNoise })
}
