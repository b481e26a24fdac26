package op

import (
	"math"
	"math/rand/v2"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// DecodeToken chains the parts through all layers. Layer 0 starts from x = X, and layer l from x = Y[l−1]:
//
//	normed    = norm(x, AttentionNorm[l])           as DecodeRMSNorm
//	qkv       = QKVWeights[l]·normed                as DecodeProjection
//	attended  = append to KVCache[l] and attend     as DecodeAttend
//	branch    = OWeights[l]·attended                as DecodeProjection
//	sum       = x + branch                          as DecodeResidualNormQ8,
//	quantized = Q8_0(norm(sum, FFNNorm[l]))           which does both
//	branch    = FFNWeights[l] applied to quantized  as DecodeFFN
//	Y[l]      = sum + branch                        as DecodeResidualAdd
//
// The values between steps are the back end's own scratch.
type DecodeToken struct {
	DecodeShape
	KVCache
	FFNWeights
	// X is f32 [Hidden], the one tensor without a layer axis.
	X *tensor.Tensor
	// AttentionNorm and FFNNorm are f32 [Layers, Hidden].
	AttentionNorm, FFNNorm *tensor.Tensor
	// QKVWeights is Q4_K [Layers, QKVWidth, Hidden], and OWeights is Q4_K [Layers, Hidden, QWidth].
	QKVWeights, OWeights *tensor.Tensor
	// Y is f32 [Layers, Hidden]: the state after each layer.
	Y *tensor.Tensor
}

const (
	// residualDeviation is far from 1, so that a norm changes what it is given.
	residualDeviation = 3
	// branchDeviation is about what each attention or FFN adds to the residual. At a tenth of
	// it, rounding to 8 bits stays well inside the tolerance, and a missing branch well outside.
	branchDeviation = 0.1 * residualDeviation
)

type decodeTokenOp struct{ DecodeShape }

func (op *decodeTokenOp) Work(dtype tensor.DType) (total job.Work) {
	s := op.DecodeShape
	for _, part := range []Operation{
		&decodeRMSNormOp{s}, &decodeQKVOp{s}, &decodeAttendOp{s}, &decodeOProjOp{s},
		&decodeResidualNormQ8Op{s}, &decodeFFNOp{s}, &decodeResidualAddOp{s},
	} {
		work := part.Work(dtype)
		total.FLOPs += work.FLOPs
		total.Bytes += work.Bytes
	}
	return total
}

func (op *decodeTokenOp) Declare(set *tensor.Set, _ tensor.DType) Problem {
	// A softmax over n logits of deviation 1 averages about 1 + n/e values.
	attendedDeviation := 1 / math.Sqrt(1+float64(op.Context)/math.E)
	// Gate and up each carry the size of the normed input.
	const normedSquare = 1 + normWeightDeviation*normWeightDeviation
	return &DecodeToken{
		DecodeShape:   op.DecodeShape,
		X:             set.Input("x", tensor.F32, residualDeviation, op.Hidden),
		AttentionNorm: op.declareNormWeights(set, "attention-norm"),
		QKVWeights:    op.declareWeights(set, "qkv-weights", tensor.Q4K, 1, op.QKVWidth(), op.Hidden),
		KVCache:       op.declareCache(set),
		OWeights:      op.declareWeights(set, "o-weights", tensor.Q4K, branchDeviation/attendedDeviation, op.Hidden, op.QWidth()),
		FFNNorm:       op.declareNormWeights(set, "ffn-norm"),
		FFNWeights:    op.declareFFN(set, branchDeviation/normedSquare),
		Y:             set.Output("y", tensor.F32, op.Layers, op.Hidden),
	}
}

// Expect implements Problem. It quantizes no activation.
func (p *DecodeToken) Expect(*rand.Rand) []Expectation {
	x, qkv := readFloats(p.X, 0, p.Hidden), make([][]float64, p.Layers)
	states := expectLayers(p.Y, ToleranceQuantized, func(layer int) []float64 {
		qkv[layer] = project(p.QKVWeights, layer, rmsNorm(x, readLayer(p.AttentionNorm, layer)))
		sum := added(x, project(p.OWeights, layer, p.attendToCache(p.KVCache, layer, qkv[layer])))
		x = added(sum, p.apply(layer, rmsNorm(sum, readLayer(p.FFNNorm, layer))))
		return x
	})
	return append(states, p.expectAppended(p.KVCache, qkv, ToleranceQuantized)...)
}
