package main

import (
	"math"
	"slices"

	"github.com/kernelfarm/kernelfarm/analysis/abtest"
)

// signedRankLook holds how many Walsh averages lie outside each of its bounds.
type signedRankLook struct{ rounds, alarmTrim, missTrim int }

var signedRankLooks = []signedRankLook{newSignedRankLook(15), newSignedRankLook(30), newSignedRankLook(60)}

// newSignedRankLook spends a third of the budgets that kernelfarm has.
func newSignedRankLook(rounds int) signedRankLook {
	return signedRankLook{rounds, criticalRankSum(rounds, correctedLevel/3), criticalRankSum(rounds, 0.025/3)}
}

// criticalRankSum is the largest sum of negative ranks that is significant at level, or -1.
func criticalRankSum(n int, level float64) int {
	chances := make([]float64, n*(n+1)/2+1)
	chances[0] = math.Ldexp(1, -n)
	for rank := 1; rank <= n; rank++ {
		for sum := len(chances) - 1; sum >= rank; sum-- {
			chances[sum] += chances[sum-rank]
		}
	}
	return slices.IndexFunc(chances, func(chance float64) bool {
		level -= chance
		return level < 0
	}) - 1
}

// threeLooks is Wilcoxon's test on the log ratios, with kernelfarm's meanings of slower, faster and same.
func threeLooks(t trial) (abtest.Change, int) {
	margin := math.Log(minRatio)
	for _, look := range signedRankLooks {
		averages := walshAverages(t.pairs[:look.rounds])
		last := len(averages) - 1
		shift := (averages[last/2] + averages[(last+1)/2]) / 2
		switch {
		case averages[look.alarmTrim] > 0 && shift >= margin:
			return abtest.Slower, look.rounds
		case averages[last-look.alarmTrim] < 0 && shift <= -margin:
			return abtest.Faster, look.rounds
		case averages[look.missTrim] > -margin && averages[last-look.missTrim] < margin:
			return abtest.Same, look.rounds
		}
	}
	return abtest.Inconclusive, abtest.DefaultMaxRounds
}

// walshAverages are the sorted means of every two log ratios, each with itself too.
func walshAverages(pairs []abtest.Pair) []float64 {
	var ratios, averages []float64
	for _, p := range pairs {
		ratio := math.Log(p.Head / p.Base)
		ratios = append(ratios, ratio)
		for _, other := range ratios {
			averages = append(averages, (ratio+other)/2)
		}
	}
	slices.Sort(averages)
	return averages
}
