package op

import (
	"math/rand/v2"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// faintDeviation makes inputs so small that a norm without its epsilon fails.
const faintDeviation = 0.002

// DecodeRMSNorm is Y = X/√(mean(X²) + RMSNormEpsilon)·(1 + Weights), all f32 [Layers, Hidden].
type DecodeRMSNorm struct {
	DecodeShape
	X, Weights, Y *tensor.Tensor
}

type decodeRMSNormOp struct{ DecodeShape }

func (op *decodeRMSNormOp) Work(tensor.DType) job.Work {
	return op.overLayers(5*op.Hidden, 3*4*op.Hidden)
}

func (op *decodeRMSNormOp) Declare(set *tensor.Set, _ tensor.DType) Problem {
	return &DecodeRMSNorm{
		DecodeShape: op.DecodeShape,
		X:           set.Input("x", tensor.F32, faintDeviation, op.Layers, op.Hidden),
		Weights:     op.declareNormWeights(set, "weights"),
		Y:           set.Output("y", tensor.F32, op.Layers, op.Hidden),
	}
}

// Expect implements Problem.
func (p *DecodeRMSNorm) Expect(*rand.Rand) []Expectation {
	return expectLayers(p.Y, ToleranceF32, func(layer int) []float64 {
		return rmsNorm(readLayer(p.X, layer), readLayer(p.Weights, layer))
	})
}

// DecodeProjection is Y = Weights·X, with X f32 [Layers, Inputs], Weights Q4_K
// [Layers, Outputs, Inputs] and Y f32 [Layers, Outputs]. It is the problem of both
// decode-qkv (Hidden to QKVWidth) and decode-o-proj (QWidth to Hidden).
type DecodeProjection struct {
	DecodeShape
	Inputs, Outputs int
	X, Weights, Y   *tensor.Tensor
}

func (s DecodeShape) projectionWork(inputs, outputs int) job.Work {
	return s.overLayers(2*inputs*outputs, tensor.Q4K.Bytes(inputs*outputs)+4*(inputs+outputs))
}

func (s DecodeShape) declareProjection(set *tensor.Set, inputs, outputs int) Problem {
	return &DecodeProjection{
		DecodeShape: s, Inputs: inputs, Outputs: outputs,
		X:       set.Input("x", tensor.F32, 1, s.Layers, inputs),
		Weights: s.declareWeights(set, "weights", tensor.Q4K, 1, outputs, inputs),
		Y:       set.Output("y", tensor.F32, s.Layers, outputs),
	}
}

// Expect implements Problem.
func (p *DecodeProjection) Expect(*rand.Rand) []Expectation {
	return expectLayers(p.Y, ToleranceQuantized, func(layer int) []float64 {
		return project(p.Weights, layer, readLayer(p.X, layer))
	})
}

type decodeQKVOp struct{ DecodeShape }

func (op *decodeQKVOp) Work(tensor.DType) job.Work {
	return op.projectionWork(op.Hidden, op.QKVWidth())
}

func (op *decodeQKVOp) Declare(set *tensor.Set, _ tensor.DType) Problem {
	return op.declareProjection(set, op.Hidden, op.QKVWidth())
}

type decodeOProjOp struct{ DecodeShape }

func (op *decodeOProjOp) Work(tensor.DType) job.Work {
	return op.projectionWork(op.QWidth(), op.Hidden)
}

func (op *decodeOProjOp) Declare(set *tensor.Set, _ tensor.DType) Problem {
	return op.declareProjection(set, op.QWidth(), op.Hidden)
}

// DecodeAttend copies the key and value heads of QKV, f32 [Layers, QKVWidth], to position
// Context of the cache. Each query head then attends to all Context+1 positions:
// Y = softmax(AttentionScale·q·Keysᵀ)·Values, f32 [Layers, QWidth]. There is no rotary embedding.
type DecodeAttend struct {
	DecodeShape
	KVCache
	QKV, Y *tensor.Tensor
}

type decodeAttendOp struct{ DecodeShape }

func (op *decodeAttendOp) Work(tensor.DType) job.Work {
	return op.overLayers(4*op.QWidth()*op.Positions(), 4*(op.QKVWidth()+2*op.KVWidth()*op.Positions()+op.QWidth()))
}

func (op *decodeAttendOp) Declare(set *tensor.Set, _ tensor.DType) Problem {
	return &DecodeAttend{
		DecodeShape: op.DecodeShape,
		QKV:         set.Input("qkv", tensor.F32, 1, op.Layers, op.QKVWidth()),
		KVCache:     op.declareCache(set),
		Y:           set.Output("y", tensor.F32, op.Layers, op.QWidth()),
	}
}

// Expect implements Problem.
func (p *DecodeAttend) Expect(*rand.Rand) []Expectation {
	qkv := make([][]float64, p.Layers)
	outputs := expectLayers(p.Y, ToleranceF32, func(layer int) []float64 {
		qkv[layer] = readLayer(p.QKV, layer)
		return p.attendToCache(p.KVCache, layer, qkv[layer])
	})
	return append(p.expectAppended(p.KVCache, qkv, ToleranceF32), outputs...)
}

// DecodeResidualNormQ8 is Sum = X + Branch, then Quantized = the norm of Sum with Weights,
// as in DecodeRMSNorm. All are [Layers, Hidden]: Quantized is Q8_0, and the rest f32.
type DecodeResidualNormQ8 struct {
	DecodeShape
	X, Branch, Weights, Sum, Quantized *tensor.Tensor
}

type decodeResidualNormQ8Op struct{ DecodeShape }

func (op *decodeResidualNormQ8Op) Work(tensor.DType) job.Work {
	return op.overLayers(7*op.Hidden, 4*4*op.Hidden+tensor.Q80.Bytes(op.Hidden))
}

func (op *decodeResidualNormQ8Op) Declare(set *tensor.Set, _ tensor.DType) Problem {
	return &DecodeResidualNormQ8{
		DecodeShape: op.DecodeShape,
		X:           set.Input("x", tensor.F32, faintDeviation, op.Layers, op.Hidden),
		Branch:      set.Input("branch", tensor.F32, faintDeviation, op.Layers, op.Hidden),
		Weights:     op.declareNormWeights(set, "weights"),
		Sum:         set.Output("sum", tensor.F32, op.Layers, op.Hidden),
		Quantized:   set.Output("quantized", tensor.Q80, op.Layers, op.Hidden),
	}
}

// Expect implements Problem.
func (p *DecodeResidualNormQ8) Expect(*rand.Rand) []Expectation {
	sum := func(layer int) []float64 { return added(readLayer(p.X, layer), readLayer(p.Branch, layer)) }
	norm := func(layer int) []float64 { return rmsNorm(sum(layer), readLayer(p.Weights, layer)) }
	return append(expectLayers(p.Sum, ToleranceF32, sum), expectLayers(p.Quantized, ToleranceQuantized, norm)...)
}

// DecodeFFN is Y = Down·(gelu(Gate·X) ⊙ Up·X), with X Q8_0 and Y f32, both [Layers, Hidden].
// gelu(g) is g/2·(1 + tanh(√(2/π)·(g + 0.044715·g³))).
type DecodeFFN struct {
	DecodeShape
	FFNWeights
	X, Y *tensor.Tensor
}

type decodeFFNOp struct{ DecodeShape }

func (op *decodeFFNOp) Work(tensor.DType) job.Work {
	weights := 3 * op.Hidden * op.Intermediate
	return op.overLayers(2*weights, tensor.Q40.Bytes(weights)+tensor.Q80.Bytes(op.Hidden)+4*op.Hidden)
}

func (op *decodeFFNOp) Declare(set *tensor.Set, _ tensor.DType) Problem {
	return &DecodeFFN{
		DecodeShape: op.DecodeShape,
		X:           set.Input("x", tensor.Q80, 1, op.Layers, op.Hidden),
		FFNWeights:  op.declareFFN(set, 1),
		Y:           set.Output("y", tensor.F32, op.Layers, op.Hidden),
	}
}

// Expect implements Problem.
func (p *DecodeFFN) Expect(*rand.Rand) []Expectation {
	return expectLayers(p.Y, ToleranceQuantized, func(layer int) []float64 { return p.apply(layer, readLayer(p.X, layer)) })
}

// DecodeResidualAdd is Sum = X + Branch, all f32 [Layers, Hidden].
type DecodeResidualAdd struct {
	DecodeShape
	X, Branch, Sum *tensor.Tensor
}

type decodeResidualAddOp struct{ DecodeShape }

func (op *decodeResidualAddOp) Work(tensor.DType) job.Work {
	return op.overLayers(op.Hidden, 3*4*op.Hidden)
}

func (op *decodeResidualAddOp) Declare(set *tensor.Set, _ tensor.DType) Problem {
	return &DecodeResidualAdd{
		DecodeShape: op.DecodeShape,
		X:           set.Input("x", tensor.F32, 1, op.Layers, op.Hidden),
		Branch:      set.Input("branch", tensor.F32, 1, op.Layers, op.Hidden),
		Sum:         set.Output("sum", tensor.F32, op.Layers, op.Hidden),
	}
}

// Expect implements Problem.
func (p *DecodeResidualAdd) Expect(*rand.Rand) []Expectation {
	return expectLayers(p.Sum, ToleranceF32, func(layer int) []float64 {
		return added(readLayer(p.X, layer), readLayer(p.Branch, layer))
	})
}

// SubmissionsPerLayer is the number of steps in a layer of the token.
const SubmissionsPerLayer = 7

// DecodeDispatchOverhead is Y = X, both f32 [Layers, SubmissionsPerLayer]. Each element is copied
// by an encoder, launch or pool wake-up of its own, in order; the copy proves that it ran.
type DecodeDispatchOverhead struct {
	DecodeShape
	X, Y *tensor.Tensor
}

type decodeDispatchOverheadOp struct{ DecodeShape }

func (op *decodeDispatchOverheadOp) Work(tensor.DType) job.Work {
	return op.overLayers(0, 2*4*SubmissionsPerLayer)
}

func (op *decodeDispatchOverheadOp) Declare(set *tensor.Set, _ tensor.DType) Problem {
	return &DecodeDispatchOverhead{
		DecodeShape: op.DecodeShape,
		X:           set.Input("x", tensor.F32, 1, op.Layers, SubmissionsPerLayer),
		Y:           set.Output("y", tensor.F32, op.Layers, SubmissionsPerLayer),
	}
}

// Expect implements Problem.
func (p *DecodeDispatchOverhead) Expect(*rand.Rand) []Expectation {
	return []Expectation{expectAll(p.Y, readFloats(p.X, 0, p.X.Len()), ToleranceF32)}
}
