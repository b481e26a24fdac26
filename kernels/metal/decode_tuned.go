package metal

import (
	"github.com/kernelfarm/kernelfarm/internal/round"
	"github.com/kernelfarm/kernelfarm/kernels/gpu"
)

// These match msl/decode_vectors.metal, decode_matvec.metal and decode_attend.metal.
const (
	vectorThreads   = 256
	matVecThreads   = 2 * simdWidth
	matVecGroupRows = 8
	attendSIMDs     = 2
)

// A span's result is a row to write and read again, so spans are neither very short nor very many.
const (
	shortestSpan = 16
	mostSpans    = 128
)

var decodeMatVec = newLibrary("decode_matvec.metal", nil)

type tunedDecode struct{ *decodeSteps }

func (s tunedDecode) RMSNorm(y, x, weights gpu.Address) {
	s.emit(decodeVectors.kernel("rms_norm"), 1, vectorThreads, s.norm(), y, x, weights)
}

func (s tunedDecode) ResidualNormQ8(sum, quantized, x, branch, weights gpu.Address) {
	s.emit(decodeVectors.kernel("residual_norm_q8"), 1, vectorThreads, s.norm(), sum, quantized, x, branch, weights)
}

func (s tunedDecode) ResidualAdd(sum, x, branch gpu.Address) {
	s.emit(decodeVectors.kernel("residual_add"), round.Pieces(s.Hidden/4, vectorThreads), vectorThreads, s.addition(), sum, x, branch)
}

func (s tunedDecode) matVec(name string, matrices, outputs, inputs int, operands ...gpu.Address) {
	s.emit(decodeMatVec.kernel(name), outputs/matVecGroupRows, matVecThreads, projection(matrices, outputs, inputs), operands...)
}

func (s tunedDecode) Project(y, x, weights gpu.Address, outputs, inputs int) {
	s.matVec("project_q4k", 1, outputs, inputs, y, x, weights)
}

func (s tunedDecode) FFN(y, quantized, gate, up, down gpu.Address) {
	activated := s.space("activated", s.Intermediate)
	s.matVec("ffn_gate_up", 2, s.Intermediate, s.Hidden, activated, quantized, gate, up)
	s.matVec("ffn_down", 1, s.Hidden, s.Intermediate, y, activated, down)
}

func (s tunedDecode) Attend(y, keys, values, qkv gpu.Address) {
	// More than two heads at once would not fit in registers.
	headsAtOnce := 2 - s.Group()%2
	kernels := newLibrary("decode_attend.metal", map[string]int{"HEAD_DIM": s.HeadDim, "HEADS_AT_ONCE": headsAtOnce})
	span := max(shortestSpan, round.Pieces(s.Positions(), mostSpans))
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
