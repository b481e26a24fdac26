package op

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// Stage is the part of the backward pass that is timed.
type Stage string

const (
	// StageAll is row sums, dQ, dK and dV, fused or not as a back end sees fit.
	StageAll Stage = "all"
	// StageDQ is dQ alone, from row sums made beforehand.
	StageDQ Stage = "dq"
	// StageDKV is dK and dV alone, from row sums made beforehand.
	StageDKV Stage = "dkv"
)

// AttentionBackward is the gradient of AttentionForward. The back end gets O and
// the log-sum-exp from its own forward pass while it builds the kernel, untimed.
// The views of gradients outside the stage have no tensor.
type AttentionBackward struct {
	AttentionShape
	DType       tensor.DType
	Stage       Stage
	Q, K, V, DO HeadView
	DQ, DK, DV  HeadView
}

type attentionBackwardOp struct {
	AttentionShape
	Stage Stage `json:"stage"`
}

func (op *attentionBackwardOp) Normalize(dtype tensor.DType) error {
	op.Stage = cmp.Or(op.Stage, StageAll)
	if op.Stage != StageAll && op.Stage != StageDQ && op.Stage != StageDKV {
		return fmt.Errorf("stage must be all, dq or dkv, not %q", op.Stage)
	}
	return op.AttentionShape.Normalize(dtype)
}

// Work counts five products for the whole pass. A stage alone has to form the
// logits and dP again, so dQ is three products, and dK with dV four.
func (op *attentionBackwardOp) Work(dtype tensor.DType) job.Work {
	product := 2 * float64(op.HeadDim) * op.pairs()
	switch op.Stage {
	case StageDQ:
		return job.Work{FLOPs: 3 * product, Bytes: op.bytesOf(dtype, 3, 2, 2)}
	case StageDKV:
		return job.Work{FLOPs: 4 * product, Bytes: op.bytesOf(dtype, 2, 4, 2)}
	default:
		return job.Work{FLOPs: 5 * product, Bytes: op.bytesOf(dtype, 4, 4, 1)}
	}
}

func (op *attentionBackwardOp) Declare(set *tensor.Set, dtype tensor.DType) Problem {
	p := &AttentionBackward{AttentionShape: op.AttentionShape, DType: dtype, Stage: op.Stage}
	p.Q, p.K, p.V = op.declareQKV(inputsOf(set, dtype), "")
	p.DO = op.declareLikeQ(inputsOf(set, dtype), "do")
	outputs := outputsOf(set, dtype)
	switch op.Stage {
	case StageDQ:
		p.DQ = op.declareLikeQ(outputs, "dq")
	case StageDKV:
		p.DK, p.DV = op.declareLikeK(outputs, "dk"), op.declareLikeK(outputs, "dv")
	default:
		p.DQ, p.DK, p.DV = op.declareQKV(outputs, "d")
	}
	if p.checksDQMeans() {
		set.AfterFill = func() { p.level(p.K, 0) }
	}
	return p
}

func (p *AttentionBackward) checksDQMeans() bool {
	return p.Stage != StageDKV && p.checksRowMeans(queryGradientProducts)
}

// cancellationFloor applies where dQ and dK cancel to under this share of their
// terms, as they do wholly for a single key. No built-in case comes that low.
const cancellationFloor = 0.1

// Expect implements Problem.
func (p *AttentionBackward) Expect(rng *rand.Rand) []Expectation {
	r := attentionReference{p.AttentionShape, p.Q, p.K, p.V, p.DO}
	tolerance := cancellingTolerance(p.DType)
	dq := Expectation{Name: "dq", Tensor: p.DQ.Tensor, Tolerance: tolerance}
	dk := Expectation{Name: "dk", Tensor: p.DK.Tensor, Tolerance: tolerance}
	dv := Expectation{Name: "dv", Tensor: p.DV.Tensor, Tolerance: attentionTolerance(p.DType)}
	// This may rewrite queries, so it comes first.
	if p.Stage != StageDQ {
		dk.Rows, dv.Rows = r.keyGradients(rng, p.DK, p.DV)
	}
	var termSquares float64
	dq.Rows, termSquares = r.queryGradients(rng, p.DQ)
	dq.Floor = cancellationFloor * math.Sqrt(termSquares)
	dk.Floor = dq.Floor * math.Sqrt(float64(p.Group()*p.Seq)/float64(p.Keys()))

	expected := map[Stage][]Expectation{StageAll: {dq, dk, dv}, StageDQ: {dq}, StageDKV: {dk, dv}}[p.Stage]
	sampled := len(dq.Rows) < int(p.queryRows()) || len(dk.Rows) < p.Batch*p.KVHeads*p.Keys()
	if sampled && p.Stage != StageDQ {
		expected = append(expected, p.checksums(dk)...)
	}
	if p.checksDQMeans() {
		expected = append(expected, p.rowMeans(dq, p.DQ, 0))
	}
	return expected
}
