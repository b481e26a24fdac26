package cuda

import (
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/driver"
	"github.com/kernelfarm/kernelfarm/kernels/gpu"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// A decode iteration is one graph, and a kernel counts a vector's elements in 32 bits.
const mostDecodeLayers, mostDecodeWidth = 1 << 12, 1 << 24

func (d planner) writeDecode(p *program, problem op.Problem, decode gpu.Decode, variant string) error {
	s := decode.Shape
	if widest := max(s.Hidden, s.Intermediate, s.QKVWidth(), s.Positions()); s.Layers > mostDecodeLayers || widest > mostDecodeWidth {
		return backend.Unsupported("CUDA decodes up to %d layers, with widths and context up to %d", mostDecodeLayers, mostDecodeWidth)
	}
	if variant == backend.Tuned && d.writeLayers(p, s, problem) {
		return nil
	}
	plain := &scalarDecode{DecodeShape: s, program: p, defines: modelDefines(s), work: p.scratch.Reserve(tensor.F32, max(s.Hidden, s.Intermediate))}
	switch variant {
	case backend.Scalar:
		p.path = pathScalar
		decode.Emit(plain)
		return nil
	case backend.Tuned:
		p.path = pathFMA
		tuned := newTunedDecode(d, plain)
		decode.Emit(tuned)
		return tuned.refusal
	}
	return noVariant(variant)
}

func modelDefines(s op.DecodeShape) defines {
	return defines{
		"HIDDEN": s.Hidden, "INTERMEDIATE": s.Intermediate, "HEADS": s.Heads, "KV_HEADS": s.KVHeads,
		"HEAD_DIM": s.HeadDim, "CONTEXT": s.Context, "SCALE": s.AttentionScale(), "EPSILON": op.RMSNormEpsilon,
	}
}

// scalarDecode implements gpu.DecodeSteps with decode_scalar.cu.
type scalarDecode struct {
	op.DecodeShape
	program *program
	defines defines
	// work holds what passes between the launches of one step.
	work gpu.Address
	// early lets a kernel fetch its weights while the one before it runs. An iteration's first never starts early.
	early bool
}

func (s *scalarDecode) add(file string, sizes defines, entry string, grid driver.Grid, arguments ...any) {
	s.program.steps = append(s.program.steps, launch{
		source: source{file, s.defines.with(sizes).with(defines{"EARLY": s.early})},
		entry:  entry, grid: grid, arguments: arguments, early: s.early && len(s.program.steps) > 0,
	})
}

func (s *scalarDecode) each(outputs int, entry string, arguments ...any) {
	s.add("decode_scalar.cu", nil, entry, overElements(outputs), arguments...)
}

func (s *scalarDecode) RMSNorm(y, x, weights gpu.Address) {
	s.each(s.Hidden, "rms_norm", y, x, weights)
}

func (s *scalarDecode) Project(y, x, weights gpu.Address, outputs, inputs int) {
	s.each(outputs, "project", y, x, weights, outputs, inputs)
}

func (s *scalarDecode) Attend(y, keys, values, qkv gpu.Address) {
	s.each(s.KVWidth(), "append", keys, values, qkv)
	s.each(s.QWidth(), "attend", y, keys, values, qkv)
}

func (s *scalarDecode) ResidualNormQ8(sum, quantized, x, branch, weights gpu.Address) {
	s.ResidualAdd(sum, x, branch)
	s.RMSNorm(s.work, sum, weights)
	s.each(s.Hidden/tensor.Q80Len, "quantize", quantized, s.work)
}

func (s *scalarDecode) FFN(y, quantized, gate, up, down gpu.Address) {
	s.each(s.Intermediate, "gate_and_up", s.work, quantized, gate, up)
	s.each(s.Hidden, "down", y, s.work, down)
}

func (s *scalarDecode) ResidualAdd(sum, x, branch gpu.Address) {
	s.each(s.Hidden, "residual_add", sum, x, branch)
}

func (s *scalarDecode) Copy(y, x gpu.Address) {
	// What is timed is a whole launch, so none overlaps another.
	s.early = false
	s.add("decode_scalar.cu", nil, "copy", driver.Grid{Blocks: 1, Threads: 1}, y, x)
}
