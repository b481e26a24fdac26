package op

import (
	"math"

	"github.com/kernelfarm/kernelfarm/internal/parallel"
)

// With inputs of no structure, nothing can be said of a row of O or dQ without its logits. But a row of O is an average of
// rows of V, and one of dQ a weighted sum of rows of K. So where the reference samples queries, every row of V is
// made to have one mean, and every row of K a mean of zero. Each row of the output must then have that mean too.
// This finds a wrong element or a lost factor anywhere. It is blind to wrong weights, which only the sampled rows show.

const (
	// The reference's products for a pair.
	outProducts, queryGradientProducts = 2, 4
	// leastLevelledDim keeps nearly all of a row random.
	leastLevelledDim = 16
)

func (s AttentionShape) checksRowMeans(products float64) bool {
	all := int(s.queryRows())
	return s.HeadDim >= leastLevelledDim && !choosesAll(all, affordableSlices(all, s.queryCost(products)))
}

// valueMean is about that of an average of all values, so it hides no errors, and a row of zeros does not have it.
func (s AttentionShape) valueMean() float64 { return 2 / math.Sqrt(float64(s.Keys()*s.HeadDim)) }

// level shifts each row of K or V to the given mean.
func (s AttentionShape) level(v HeadView, mean float64) {
	parallel.Ranges(s.Batch*s.KVHeads*s.Keys(), 1024, func(start, end int) {
		row, dtype := make([]float64, s.HeadDim), v.Tensor.DType
		for i := start; i < end; i++ {
			at := s.keyAt(v, i/s.Keys(), i%s.Keys())
			v.Tensor.Read(row, at)
			shift := mean - meanOf(row)
			for d := range row {
				row[d] += shift
			}
			dtype.Encode(v.Tensor.Bytes()[dtype.Bytes(at):dtype.Bytes(at+len(row))], row)
		}
	})
}

func meanOf(x []float64) (mean float64) {
	for _, value := range x {
		mean += value
	}
	return mean / float64(len(x))
}

// rowMeans expects each row of an output to have the given mean. A row's miss is scaled to the relative error that
// its elements would have if they were independent, so the sampled rows' tolerance holds for it.
func (s AttentionShape) rowMeans(sampled Expectation, v HeadView, mean float64) Expectation {
	queries, typical, dim := int(s.queryRows()), sampled.TypicalSquare(), float64(s.HeadDim)
	misses := func() []float64 {
		misses := make([]float64, queries)
		parallel.Ranges(queries, 1024, func(start, end int) {
			row := make([]float64, s.HeadDim)
			for query := start; query < end; query++ {
				s.readQuery(row, v, query)
				misses[query] = (meanOf(row) - mean) * dim / math.Sqrt(max(dot(row, row), typical*dim))
			}
		})
		return misses
	}
	return Expectation{
		Name: "the mean of a row of " + sampled.Name, Tensor: v.Tensor, Rows: []Row{{Want: make([]float64, queries)}}, RowLen: 1, Tolerance: sampled.Tolerance,
		// One number scatters more than the error of a whole row does.
		Floor:    2,
		Checksum: &Checksum{misses, func(query int) int { return s.queryAt(v, query) }},
	}
}
