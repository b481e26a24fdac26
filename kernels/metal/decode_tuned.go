package metal

import (
	"github.com/kernelfarm/kernelfarm/internal/round"
	"github.com/kernelfarm/kernelfarm/kernels/gpu"
)

// These match msl/decode_vectors.metal, decode_matvec.metal and decode_attend.metal.
const (
	vectorThreads = 256
	matVecRows    = 4
	attendSIMDs   = 2
)

// A span's result is a row to write and read again, so spans are neither very short nor very many.
const (
	shortestSpan = 16
	mostSpans    = 128
)

// tunedDecode can fold two small steps of a token into their neighbours: a launch costs more than their work.
type tunedDecode struct {
	*decodeSteps
	fusesNorm, fusesAddition bool
	// held has the operands of the step that the next one will take in.
	held []gpu.Address
}

func newTunedDecode(steps *decodeSteps, isToken bool) *tunedDecode {
	sizes := steps.program.sizes
	return &tunedDecode{decodeSteps: steps, fusesNorm: isToken && sizes.or("fuse_norm", 1) == 1, fusesAddition: isToken && sizes.or("fuse_addition", 1) == 1}
}

func (s *tunedDecode) RMSNorm(y, x, weights gpu.Address) {
	if s.fusesNorm {
		s.held = []gpu.Address{x, weights}
		return
	}
	s.emit(decodeVectors.kernel("rms_norm"), 1, vectorThreads, s.norm(), y, x, weights)
}

func (s *tunedDecode) ResidualNormQ8(sum, quantized, x, branch, weights gpu.Address) {
	s.emit(decodeVectors.kernel("residual_norm_q8"), 1, vectorThreads, s.norm(), sum, quantized, x, branch, weights)
}

func (s *tunedDecode) ResidualAdd(sum, x, branch gpu.Address) {
	if s.held != nil {
		s.matVec("down", "ffn_down_add", 1, s.Hidden, s.Intermediate, sum, s.held[0], s.held[1], x)
		s.held = nil
		return
	}
	s.emit(decodeVectors.kernel("residual_add"), round.Pieces(s.Hidden/4, vectorThreads), vectorThreads, s.addition(), sum, x, branch)
}

// matVec launches a kernel whose sizes are named after stage.
func (s *tunedDecode) matVec(stage, name string, matrices, outputs, inputs int, operands ...gpu.Address) {
	simds := s.program.sizes.or(stage+"_simd_groups", 2)
	if outputs%(simds*matVecRows) != 0 {
		s.program.sizes.refuse("%s_simd_groups=%d does not divide %d outputs, at %d each", stage, simds, outputs, matVecRows)
	}
	s.emit(newLibrary("decode_matvec.metal", map[string]int{"SIMD_GROUPS": simds}).kernel(name),
		outputs/(simds*matVecRows), simds*simdWidth, projection(matrices, outputs, inputs), operands...)
}

func (s *tunedDecode) Project(y, x, weights gpu.Address, outputs, inputs int) {
	if s.held != nil {
		s.matVec("project", "norm_project_q4k", 1, outputs, inputs, y, s.held[0], s.held[1], weights)
		s.held = nil
		return
	}
	s.matVec("project", "project_q4k", 1, outputs, inputs, y, x, weights)
}

func (s *tunedDecode) FFN(y, quantized, gate, up, down gpu.Address) {
	activated := s.space("activated", s.Intermediate)
	s.matVec("gate_and_up", "ffn_gate_up", 2, s.Intermediate, s.Hidden, activated, quantized, gate, up)
	if s.fusesAddition {
		s.held = []gpu.Address{activated, down}
		return
	}
	s.matVec("down", "ffn_down", 1, s.Hidden, s.Intermediate, y, activated, down)
}

func (s *tunedDecode) Attend(y, keys, values, qkv gpu.Address) {
	// More than two heads at once would not fit in registers.
	headsAtOnce := 2 - s.Group()%2
	kernels := newLibrary("decode_attend.metal", map[string]int{"HEAD_DIM": s.HeadDim, "HEADS_AT_ONCE": headsAtOnce})
	span := max(s.program.sizes.or("attend_span", shortestSpan), round.Pieces(s.Positions(), mostSpans))
	spans := round.Pieces(s.Positions(), span)

	outputs, logSums := y, s.space("log-sums", s.Heads*spans)
	if spans > 1 {
		outputs = s.space("span outputs", s.QWidth()*spans)
	}
	s.emit(kernels.kernel("attend_spans"), round.Pieces(s.Heads/headsAtOnce*spans, attendSIMDs), attendSIMDs*simdWidth,
		s.cache(2, spans, span), outputs, logSums, keys, values, qkv)
	if spans > 1 {
		s.emit(kernels.kernel("merge_spans"), s.QWidth()/4/attendSIMDs, attendSIMDs*simdWidth, s.cache(0, spans, span), y, outputs, logSums)
	}
}
