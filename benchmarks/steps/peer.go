package main

import (
	"math"
	"slices"

	"github.com/kernelfarm/kernelfarm/analysis/steps"
	"github.com/kernelfarm/kernelfarm/internal/stats"
)

// partition is the peer: optimal partitioning of the logarithms, with the squared loss capped at 3σ, a penalty of
// 6·ln n and the same least change. Each of the values is tried as a level.
func partition(values []float64) (found []steps.Step) {
	n := len(values)
	logs, differences := make([]float64, n), make([]float64, n)
	for i, value := range values {
		logs[i] = math.Log(value)
		differences[i] = math.Abs(logs[i] - logs[max(0, i-1)])
	}
	sigma, penalty := max(1e-9, 1.4826*stats.Median(differences[1:])/math.Sqrt2), 6*math.Log(float64(n))

	loss, entered, lastCut := make([]float64, n), make([]int, n), make([]int, n+1)
	for i, point := range logs {
		for j, level := range logs {
			z := (point - level) / sigma
			loss[j] += min(9, z*z)
		}
		least := slices.Min(loss)
		lastCut[i+1] = entered[slices.Index(loss, least)]
		for j := range loss {
			if least+penalty < loss[j] {
				loss[j], entered[j] = least+penalty, i+1
			}
		}
	}
	for end := n; lastCut[end] > 0; end = lastCut[end] {
		cut := lastCut[end]
		if math.Abs(stats.Median(logs[cut:end])-stats.Median(logs[lastCut[cut]:cut])) >= steps.LeastChange {
			found = slices.Insert(found, 0, steps.Step{Index: cut, Earliest: cut, Latest: cut})
		}
	}
	return found
}
