package gpu

import (
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// DecodeSteps is a GPU's way to do each part of one layer, as package ops defines
// it. Outputs come first. A step may be several launches, with work space of its
// own. It may fetch its weights early, but touches nothing else until the one before has ended.
type DecodeSteps interface {
	RMSNorm(y, x, weights Address)
	// Project multiplies x by Q4_K weights [outputs, inputs].
	Project(y, x, weights Address, outputs, inputs int)
	// Attend appends to one layer's cache, and attends to it.
	Attend(y, keys, values, qkv Address)
	ResidualNormQ8(sum, quantized, x, branch, weights Address)
	FFN(y, quantized, gate, up, down Address)
	ResidualAdd(sum, x, branch Address)
	// Copy moves one f32 in an encoder or launch of its own.
	Copy(y, x Address)
}

// Decode is one iteration of a decode part, or of the token.
type Decode struct {
	Shape op.DecodeShape
	layer func(steps DecodeSteps, layer int)
}

// Emit calls steps in the order in which the GPU must run them.
func (d Decode) Emit(steps DecodeSteps) {
	for layer := range d.Shape.Layers {
		d.layer(steps, layer)
	}
}

// NewDecode reports whether problem is a decode problem, and reserves in scratch what passes between its steps.
func NewDecode(problem op.Problem, scratch *Scratch) (Decode, bool) {
	switch p := problem.(type) {
	case *op.DecodeRMSNorm:
		return Decode{p.DecodeShape, func(s DecodeSteps, l int) {
			s.RMSNorm(Layer(p.Y, l), Layer(p.X, l), Layer(p.Weights, l))
		}}, true
	case *op.DecodeProjection:
		return Decode{p.DecodeShape, func(s DecodeSteps, l int) {
			s.Project(Layer(p.Y, l), Layer(p.X, l), Layer(p.Weights, l), p.Outputs, p.Inputs)
		}}, true
	case *op.DecodeAttend:
		return Decode{p.DecodeShape, func(s DecodeSteps, l int) {
			s.Attend(Layer(p.Y, l), Layer(p.Keys, l), Layer(p.Values, l), Layer(p.QKV, l))
		}}, true
	case *op.DecodeResidualNormQ8:
		return Decode{p.DecodeShape, func(s DecodeSteps, l int) {
			s.ResidualNormQ8(Layer(p.Sum, l), Layer(p.Quantized, l), Layer(p.X, l), Layer(p.Branch, l), Layer(p.Weights, l))
		}}, true
	case *op.DecodeFFN:
		return Decode{p.DecodeShape, func(s DecodeSteps, l int) {
			s.FFN(Layer(p.Y, l), Layer(p.X, l), Layer(p.Gate, l), Layer(p.Up, l), Layer(p.Down, l))
		}}, true
	case *op.DecodeResidualAdd:
		return Decode{p.DecodeShape, func(s DecodeSteps, l int) {
			s.ResidualAdd(Layer(p.Sum, l), Layer(p.X, l), Layer(p.Branch, l))
		}}, true
	case *op.DecodeDispatchOverhead:
		return Decode{p.DecodeShape, func(s DecodeSteps, l int) {
			for i := range op.SubmissionsPerLayer {
				offset := tensor.F32.Bytes(l*op.SubmissionsPerLayer + i)
				s.Copy(Address{p.Y, offset}, Address{p.X, offset})
			}
		}}, true
	case *op.DecodeToken:
		return newToken(p, scratch), true
	}
	return Decode{}, false
}

func newToken(p *op.DecodeToken, scratch *Scratch) Decode {
	var (
		normed    = scratch.Reserve(tensor.F32, p.Hidden)
		qkv       = scratch.Reserve(tensor.F32, p.QKVWidth())
		attended  = scratch.Reserve(tensor.F32, p.QWidth())
		branch    = scratch.Reserve(tensor.F32, p.Hidden)
		sum       = scratch.Reserve(tensor.F32, p.Hidden)
		quantized = scratch.Reserve(tensor.Q80, p.Hidden)
	)
	return Decode{p.DecodeShape, func(s DecodeSteps, l int) {
		x := Start(p.X)
		if l > 0 {
			x = Layer(p.Y, l-1)
		}
		s.RMSNorm(normed, x, Layer(p.AttentionNorm, l))
		s.Project(qkv, normed, Layer(p.QKVWeights, l), p.QKVWidth(), p.Hidden)
		s.Attend(attended, Layer(p.Keys, l), Layer(p.Values, l), qkv)
		s.Project(branch, attended, Layer(p.OWeights, l), p.Hidden, p.QWidth())
		s.ResidualNormQ8(sum, quantized, x, branch, Layer(p.FFNNorm, l))
		s.FFN(branch, quantized, Layer(p.Gate, l), Layer(p.Up, l), Layer(p.Down, l))
		s.ResidualAdd(Layer(p.Y, l), sum, branch)
	}}
}
