package op

import (
	"math"
	"math/rand/v2"

	"github.com/kernelfarm/kernelfarm/internal/parallel"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// AttentionRowSums is the first stage of the backward pass: the dot product of each row of O and dO.
type AttentionRowSums struct {
	AttentionShape
	DType tensor.DType
	O, DO HeadView
	// Sums is f32 [batch, heads, seq].
	Sums *tensor.Tensor
}

type attentionRowSumsOp struct{ AttentionShape }

func (op *attentionRowSumsOp) Work(dtype tensor.DType) job.Work {
	return job.Work{FLOPs: 2 * float64(op.HeadDim) * op.queryRows(), Bytes: op.bytesOf(dtype, 2, 0, 1)}
}

func (op *attentionRowSumsOp) Declare(set *tensor.Set, dtype tensor.DType) Problem {
	return &AttentionRowSums{
		AttentionShape: op.AttentionShape,
		DType:          dtype,
		O:              op.declareLikeQ(inputsOf(set, dtype), "o"),
		DO:             op.declareLikeQ(inputsOf(set, dtype), "do"),
		Sums:           set.Output("sums", tensor.F32, op.Batch, op.Heads, op.Seq),
	}
}

// Expect implements Problem.
func (p *AttentionRowSums) Expect(*rand.Rand) []Expectation {
	sums := make([]float64, p.Sums.Len())
	parallel.Ranges(len(sums), 1024, func(start, end int) {
		out, dOut := make([]float64, p.HeadDim), make([]float64, p.HeadDim)
		for query := start; query < end; query++ {
			p.readQuery(out, p.O, query)
			p.readQuery(dOut, p.DO, query)
			sums[query] = dot(out, dOut)
		}
	})
	e := expectAll(p.Sums, sums, min(attentionTolerance(p.DType), ToleranceF16))
	e.Floor = cancellationFloor * math.Sqrt(float64(p.HeadDim))
	return []Expectation{e}
}
