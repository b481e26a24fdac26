package main

import (
	"math"

	"golang.org/x/perf/benchmath"

	"github.com/kernelfarm/kernelfarm/analysis/abtest"
	"github.com/kernelfarm/kernelfarm/internal/stats"
)

const (
	benchmarksPerRun = 20
	// usualRounds is what benchstat's manual asks for at least.
	usualRounds = 10
	// correctedLevel is one benchmark's share of a 1% chance that a run fails.
	correctedLevel = 0.01 / benchmarksPerRun
	minRatio       = 1 + abtest.DefaultMinEffect
	alarmScore     = 3
)

// gate is a way to judge a trial. Most can only fail or pass it, and a pass counts as the same.
type gate struct {
	name  string
	judge func(trial) (change abtest.Change, rounds int)
}

var rule = abtest.Rule{Family: benchmarksPerRun}

var pairedGates = []gate{
	{"kernelfarm", kernelfarmPaired},
	{"Signed-rank test, three looks", threeLooks},
	{"Threshold: medians 3% apart", threshold},
	{"z-score of the means above 3", zScore},
	{"benchstat, p < 0.05", benchstat(usualRounds, benchmath.DefaultThresholds.CompareAlpha, 1)},
	{"benchstat, p < 0.001 and 3%", benchstat(abtest.DefaultMaxRounds, 2*correctedLevel, minRatio)},
}

var historyGates = []gate{
	{"kernelfarm", kernelfarmHistory},
	{"Threshold: 3% over the last time", historyThreshold},
	{"z-score in the history above 3", historyZScore},
}

func kernelfarmPaired(t trial) (abtest.Change, int) {
	for n := rule.NextLook(0); ; n = rule.NextLook(n) {
		if f := rule.Judge(t.pairs[:n]); f.Done {
			return f.Change, n
		}
	}
}

func kernelfarmHistory(t trial) (abtest.Change, int) {
	for n := 1; ; n++ {
		if f, _ := rule.Screen(t.history, t.samples[:n]); f.Change == abtest.Same {
			return f.Change, n
		} else if f.Done {
			change, rounds := kernelfarmPaired(t)
			return change, n + rounds
		}
	}
}

func threshold(t trial) (abtest.Change, int) {
	base, head := sides(t.pairs[:usualRounds])
	return slowerIf(stats.Median(head) >= minRatio*stats.Median(base)), usualRounds
}

func zScore(t trial) (abtest.Change, int) {
	base, head := sides(t.pairs[:usualRounds])
	baseMean, baseVariance := moments(base)
	headMean, headVariance := moments(head)
	return slowerIf(headMean-baseMean > alarmScore*math.Sqrt((baseVariance+headVariance)/usualRounds)), usualRounds
}

// benchstat fails a head whose difference is significant, and whose median is over ratio times the base's.
func benchstat(rounds int, level, ratio float64) func(trial) (abtest.Change, int) {
	return func(t trial) (abtest.Change, int) {
		base, head := sides(t.pairs[:rounds])
		if stats.Median(head) <= ratio*stats.Median(base) {
			return abtest.Same, rounds
		}
		thresholds := &benchmath.DefaultThresholds
		comparison := benchmath.AssumeNothing.Compare(benchmath.NewSample(base, thresholds), benchmath.NewSample(head, thresholds))
		return slowerIf(comparison.P < level), rounds
	}
}

func historyThreshold(t trial) (abtest.Change, int) {
	return slowerIf(t.samples[0] >= minRatio*t.history[len(t.history)-1]), 1
}

func historyZScore(t trial) (abtest.Change, int) {
	mean, variance := moments(t.history)
	return slowerIf(t.samples[0]-mean > alarmScore*math.Sqrt(variance)), 1
}

func slowerIf(alarm bool) abtest.Change {
	if alarm {
		return abtest.Slower
	}
	return abtest.Same
}

func sides(pairs []abtest.Pair) (base, head []float64) {
	for _, p := range pairs {
		base, head = append(base, p.Base), append(head, p.Head)
	}
	return base, head
}

func moments(times []float64) (mean, variance float64) {
	n := float64(len(times))
	for _, t := range times {
		mean += t / n
	}
	for _, t := range times {
		variance += (t - mean) * (t - mean) / (n - 1)
	}
	return mean, variance
}
