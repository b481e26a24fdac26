package ops

import (
	"math/rand/v2"

	"github.com/kernelfarm/kernelfarm/internal/job"
	"github.com/kernelfarm/kernelfarm/internal/parallel"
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
	p.O = op.declareView(outputsOf(set, dtype), "o", op.Heads)
	p.LSE = set.Output("lse", tensor.F32, op.Batch, op.Heads, op.Seq)
	return p
}

// Expect implements Problem. Chosen queries are spread over all heads.
func (p *AttentionForward) Expect(rng *rand.Rand) []Expectation {
	queries := chooseSlices(rng, int(p.queryRows()), 2*float64(p.HeadDim)*p.pairs()/p.queryRows())
	var headStarts []int
	for i, query := range queries {
		if i == 0 || query/p.Seq != queries[i-1]/p.Seq {
			headStarts = append(headStarts, i)
		}
	}
	headStarts = append(headStarts, len(queries))

	outRows, lseRows := make([]Row, len(queries)), make([]Row, len(queries))
	parallel.For(len(headStarts)-1, func(n int) {
		first, end := headStarts[n], headStarts[n+1]
		batch, head := queries[first]/p.Seq/p.Heads, queries[first]/p.Seq%p.Heads
		visible := p.Visible(queries[end-1] % p.Seq)
		keys := p.readHead(p.K, batch, head/p.Group(), visible)
		values := p.readHead(p.V, batch, head/p.Group(), visible)
		weights, q := make([]float64, visible), make([]float64, p.HeadDim)
		for i := first; i < end; i++ {
			row, out := queries[i]%p.Seq, make([]float64, p.HeadDim)
			p.Q.Tensor.Read(q, p.Q.At(batch, head, row))
			lse := attend(out, weights[:p.Visible(row)], q, keys, values, p.Scale)
			outRows[i] = Row{p.O.At(batch, head, row), out}
			lseRows[i] = Row{queries[i], []float64{lse}}
		}
	})
	return []Expectation{
		{Name: "o", Tensor: p.O.Tensor, Rows: outRows, Tolerance: toleranceOf(p.DType)},
		// An error in a logarithm is already a relative error in its argument.
		{Name: "lse", Tensor: p.LSE, Rows: lseRows, Tolerance: toleranceOf(p.DType), Floor: 1, Auxiliary: true},
	}
}
