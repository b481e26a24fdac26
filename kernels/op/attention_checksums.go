package op

import (
	"math"
	"sync"

	"github.com/kernelfarm/kernelfarm/internal/parallel"
)

// checksums test every KV head by three identities, column by column. A query's weights sum
// to 1, so Σ dV = Σ dO. Its logits' gradients sum to 0, so Σ dK = 0. And scaling a column
// of Q changes the logits as scaling that of K does, so Σ K·dK = Σ Q·dQ.
func (p *AttentionBackward) checksums(dk Expectation) []Expectation {
	overKeys := func(a, b HeadView) []float64 {
		return p.columnSums(p.Keys(), a, b, func(v HeadView, row int) int { return p.keyAt(v, row/p.Keys(), row%p.Keys()) })
	}
	overQueries := func(a, b HeadView) []float64 { return p.columnSums(p.groupLen(), a, b, p.queryAt) }
	checksum := func(name string, of HeadView, want []float64, size float64, compute func() []float64) Expectation {
		return Expectation{
			Name: name, Tensor: of.Tensor, Rows: cutRows(want, 0, p.HeadDim), Tolerance: dk.Tolerance,
			// The errors of two outputs can add up in a sum.
			Floor:    2 * size,
			Checksum: &Checksum{compute, func(sum int) int { return p.keyAt(of, sum/p.HeadDim, 0) }},
		}
	}
	var ones HeadView
	zeros := make([]float64, p.Batch*p.KVHeads*p.HeadDim)
	dkSize, dvSize := math.Sqrt(dk.TypicalSquare()*float64(p.Keys())), math.Sqrt(float64(p.groupLen()))
	sums := []Expectation{
		checksum("the sum of a head of dv", p.DV, overQueries(p.DO, ones), dvSize, func() []float64 { return overKeys(p.DV, ones) }),
		checksum("the sum of a head of dk", p.DK, zeros, dkSize, func() []float64 { return overKeys(p.DK, ones) }),
	}
	if p.Stage != StageAll {
		return sums
	}
	return append(sums, checksum("the balance of dq with a head of dk", p.DK, zeros, dkSize, func() []float64 {
		difference := overKeys(p.DK, p.K)
		addScaled(difference, -1, overQueries(p.DQ, p.Q))
		return difference
	}))
}

// columnSums adds up a·b, element by element, over each KV head's rows. A b with no tensor counts as ones.
func (s AttentionShape) columnSums(rowsEach int, a, b HeadView, at func(v HeadView, row int) int) []float64 {
	sums := newMatrix(s.Batch*s.KVHeads, s.HeadDim)
	var mutex sync.Mutex
	parallel.Ranges(s.Batch*s.KVHeads*rowsEach, 1024, func(start, end int) {
		x, y, sum := make([]float64, s.HeadDim), make([]float64, s.HeadDim), make([]float64, s.HeadDim)
		for i := range y {
			y[i] = 1
		}
		for row := start; row < end; row++ {
			a.Tensor.Read(x, at(a, row))
			if b.Tensor != nil {
				b.Tensor.Read(y, at(b, row))
			}
			for i := range sum {
				sum[i] += x[i] * y[i]
			}
			if row+1 == end || (row+1)%rowsEach == 0 {
				mutex.Lock()
				addScaled(sums.row(row/rowsEach), 1, sum)
				mutex.Unlock()
				clear(sum)
			}
		}
	})
	return sums.values
}
