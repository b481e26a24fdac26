package attention

import (
	"github.com/kernelfarm/kernelfarm/kernels/op"
)

// backwardData is the tensors of a backward pass.
type backwardData struct {
	forwardData
	dOut, dq, dk, dv operand
	rowSums          []float32
}

// saved makes what earlier work in a training step would have left for the backward pass: the
// log-sum-exps, and the output for the whole pass or the row sums for one stage.
type saved struct {
	problem *op.AttentionBackward
	// For a stage these two cover one head at a time, so that the whole output never exists.
	forward *forward
	rowSums *rowSums
}

func newSaved(m Machine, p *op.AttentionBackward) saved {
	shape := p.AttentionShape
	if p.Stage != op.StageAll {
		shape.Batch, shape.Heads, shape.KVHeads, shape.Layout = 1, 1, 1, op.LayoutBHTD
	}
	return saved{p, newForward(m, shape, p.DType), newRowSums(m, shape)}
}

func (s saved) queries() int { return s.problem.Batch * s.problem.Heads * s.problem.Seq }

func (s saved) outBytes() int {
	return s.problem.DType.Bytes(s.forward.Batch * s.forward.Heads * s.forward.Seq * s.forward.HeadDim)
}

func (s saved) scratch() int64 {
	return int64(s.outBytes()+2*4*s.queries()) + s.forward.crew.scratch() + s.rowSums.crew.scratch()
}

// prepare also returns a function that makes the row sums, for the whole pass.
func (s saved) prepare() (data backwardData, sumRows func()) {
	p := s.problem
	data = backwardData{
		forwardData: forwardData{q: operandOf(p.Q), k: operandOf(p.K), v: operandOf(p.V), logSums: make([]float32, s.queries())},
		dOut:        operandOf(p.DO), dq: operandOf(p.DQ), dk: operandOf(p.DK), dv: operandOf(p.DV),
		rowSums: make([]float32, s.queries()),
	}
	out := operand{p.DO, make([]byte, s.outBytes()), formatOf(p.DType)}
	attend, sumRows := s.forward.prepare(), s.rowSums.prepare()
	if p.Stage == op.StageAll {
		data.out = out
		s.forward.forwardData, s.rowSums.rowSumsData = data.forwardData, rowSumsData{out, data.dOut, data.rowSums}
		attend()
		return data, sumRows
	}
	out.view = op.HeadView{RowStride: p.HeadDim}
	for n := range p.Batch * p.Heads {
		batch, head := n/p.Heads, n%p.Heads
		kvHead, first := head/p.Group(), p.RowIndex(batch, head, 0)
		s.forward.forwardData = forwardData{data.q.head(batch, head), data.k.head(batch, kvHead), data.v.head(batch, kvHead), out, data.logSums[first:]}
		s.rowSums.rowSumsData = rowSumsData{out, data.dOut.head(batch, head), data.rowSums[first:]}
		attend()
		sumRows()
	}
	return data, nil
}
