package op

import (
	"math/rand/v2"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// AttentionForward is O = softmax(scale·QKᵀ)·V.
type AttentionForward struct {
	AttentionShape
	DType      tensor.DType
	Q, K, V, O HeadView
	// LSE is the natural log-sum-exp of each query's scaled logits: f32 [batch, heads, seq].
	LSE *tensor.Tensor
}

type attentionForwardOp struct{ AttentionShape }

func (op *attentionForwardOp) Work(dtype tensor.DType) job.Work {
	return job.Work{
		FLOPs:    4 * float64(op.HeadDim) * op.pairs(),
		Bytes:    op.bytesOf(dtype, 2, 2, 1),
		Elements: op.queryRows() * float64(op.HeadDim),
	}
}

func (op *attentionForwardOp) Declare(set *tensor.Set, dtype tensor.DType) Problem {
	p := &AttentionForward{AttentionShape: op.AttentionShape, DType: dtype}
	p.Q, p.K, p.V = op.declareQKV(inputsOf(set, dtype), "")
	p.O = op.declareLikeQ(outputsOf(set, dtype), "o")
	p.LSE = set.Output("lse", tensor.F32, op.Batch, op.Heads, op.Seq)
	p.LSE.Optional = true
	if op.checksRowMeans(outProducts) {
		set.AfterFill = func() { p.level(p.V, p.valueMean()) }
	}
	return p
}

// Expect implements Problem.
func (p *AttentionForward) Expect(rng *rand.Rand) []Expectation {
	r := attentionReference{AttentionShape: p.AttentionShape, q: p.Q, k: p.K, v: p.V}
	queries := r.chooseQueries(rng, outProducts)
	outRows, lseRows := make([]Row, len(queries)), make([]Row, len(queries))
	r.inBatches(queries, func(first int, batch []int) {
		weights, outs := make([]runningSoftmax, len(batch)), newMatrix(len(batch), p.HeadDim)
		r.eachPair(batch, func(i, _ int, logit float64, _, value []float64) {
			weights[i].addRow(outs.row(i), logit, value)
		})
		for i, query := range batch {
			scale(outs.row(i), 1/weights[i].total)
			outRows[first+i] = Row{r.queryAt(p.O, query), outs.row(i)}
			lseRows[first+i] = Row{query, []float64{weights[i].logSum()}}
		}
	})
	tolerance := attentionTolerance(p.DType)
	expected := []Expectation{
		{Name: "o", Tensor: p.O.Tensor, Rows: outRows, Tolerance: tolerance},
		// An error in a logarithm is already a relative error in its argument. Logits are f32 sums in bf16 too.
		{Name: "lse", Tensor: p.LSE, Rows: lseRows, Tolerance: min(tolerance, ToleranceF16), Floor: 1, Auxiliary: true},
	}
	if p.checksRowMeans(outProducts) {
		expected = append(expected, p.rowMeans(expected[0], p.O, p.valueMean()))
	}
	return expected
}
