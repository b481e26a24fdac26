package metal

import (
	"cmp"

	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/gpu"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

const (
	// mostLayers bounds the list of launches, which is made before a job is known to fit in memory.
	mostLayers = 1024
	// longestDecodeHead bounds the registers of the tuned attention, and the time to compile it.
	longestDecodeHead = 1024
)

var decodeVectors = newLibrary("decode_vectors.metal", nil)

func (p *program) decode(decode gpu.Decode, variant string, isToken bool) error {
	if err := requireDecodable(decode.Shape); err != nil {
		return err
	}
	steps := &decodeSteps{DecodeShape: decode.Shape, program: p, spaces: map[string]gpu.Address{}}
	switch variant {
	case backend.Scalar:
		p.path, steps.pace = pathScalar, scalarPace
		decode.Emit(scalarDecode{steps})
	case backend.Tuned:
		p.path, steps.pace = pathSIMD, tunedPace
		decode.Emit(newTunedDecode(steps, isToken))
	default:
		return lacks(variant)
	}
	return nil
}

func requireDecodable(s op.DecodeShape) error {
	if s.Layers > mostLayers {
		return backend.Unsupported("%d layers is past the Metal back end's limit of %d", s.Layers, mostLayers)
	}
	if s.HeadDim > longestDecodeHead {
		return backend.Unsupported("head_dim %d is past the Metal back end's limit of %d", s.HeadDim, longestDecodeHead)
	}
	return cmp.Or(
		requireCountable(s.Hidden*max(s.Intermediate, s.QKVWidth()), "weights in a matrix"),
		requireCountable(s.Positions(), "positions"),
		requireCountable(s.QWidth()*s.Positions(), "head elements × positions"),
	)
}

// decodeSteps is what the two variants share.
type decodeSteps struct {
	op.DecodeShape
	program *program
	pace    pace
	spaces  map[string]gpu.Address
}

// space is f32 scratch inside a step, which every layer uses in turn.
func (s *decodeSteps) space(name string, elements int) gpu.Address {
	if _, ok := s.spaces[name]; !ok {
		s.spaces[name] = s.program.scratch.Reserve(tensor.F32, elements)
	}
	return s.spaces[name]
}

// call is a kernel's arguments, with the cost that they imply.
type call struct {
	arguments    []byte
	flops, bytes int
}

func (s *decodeSteps) emit(kernel entry, groups, threads int, c call, operands ...gpu.Address) {
	s.program.iteration = append(s.program.iteration, launch{
		entry: kernel, arguments: c.arguments, operands: operands, groups: groups, threads: threads,
		seconds: s.pace.seconds(float64(c.flops), float64(c.bytes)),
	})
}

// The arguments match the structs in msl/decode.h.

func (s *decodeSteps) norm() call {
	type norm struct {
		size    uint32
		epsilon float32
	}
	return call{bytesOf(norm{uint32(s.Hidden), op.RMSNormEpsilon}), 0, tensor.F32.Bytes(5 * s.Hidden)}
}

func (s *decodeSteps) addition() call {
	return call{bytesOf(uint32(s.Hidden)), 0, tensor.F32.Bytes(3 * s.Hidden)}
}

// projection is for so many matrices of one shape. Q4_0 and Q4_K take the same room.
func projection(matrices, outputs, inputs int) call {
	type projection struct {
		outputs, inputs uint32
		epsilon         float32
	}
	weights := matrices * outputs * inputs
	return call{bytesOf(projection{uint32(outputs), uint32(inputs), op.RMSNormEpsilon}), 2 * weights, tensor.Q40.Bytes(weights)}
}

// cache is for a kernel that passes so many times over the keys or the values.
func (s *decodeSteps) cache(passes, spans, span int) call {
	type cache struct {
		heads, group, headDim, positions, spans, span uint32
		scale                                         float32
	}
	arguments := cache{
		uint32(s.Heads), uint32(s.Group()), uint32(s.HeadDim), uint32(s.Positions()),
		uint32(spans), uint32(span), float32(s.AttentionScale()),
	}
	return call{bytesOf(arguments), 2 * passes * s.QWidth() * s.Positions(), tensor.F32.Bytes(passes * s.KVWidth() * s.Positions())}
}

// Copy implements gpu.DecodeSteps.
func (s *decodeSteps) Copy(y, x gpu.Address) {
	s.program.iteration = append(s.program.iteration, launch{
		entry: decodeVectors.kernel("copy_one"), operands: []gpu.Address{y, x},
		groups: 1, threads: simdWidth, seconds: encoderSeconds, ownEncoder: true,
	})
}
