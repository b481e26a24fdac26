package metal

import (
	"github.com/kernelfarm/kernelfarm/internal/round"
	"github.com/kernelfarm/kernelfarm/kernels/gpu"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// scalarDecodeThreads matches msl/decode_scalar.metal.
const scalarDecodeThreads = 64

var decodeScalar = newLibrary("decode_scalar.metal", nil)

type scalarDecode struct{ *decodeSteps }

// spread launches at least so many threads.
func (s scalarDecode) spread(name string, threads int, c call, operands ...gpu.Address) {
	s.emit(decodeScalar.kernel(name), round.Pieces(threads, scalarDecodeThreads), scalarDecodeThreads, c, operands...)
}

func (s scalarDecode) RMSNorm(y, x, weights gpu.Address) {
	s.spread("scalar_rms_norm", s.Hidden/tensor.Q80Len, s.norm(), y, x, weights)
}

func (s scalarDecode) ResidualNormQ8(sum, quantized, x, branch, weights gpu.Address) {
	s.spread("scalar_residual_norm_q8", s.Hidden/tensor.Q80Len, s.norm(), sum, quantized, x, branch, weights)
}

func (s scalarDecode) ResidualAdd(sum, x, branch gpu.Address) {
	s.spread("scalar_residual_add", s.Hidden, s.addition(), sum, x, branch)
}

func (s scalarDecode) Project(y, x, weights gpu.Address, outputs, inputs int) {
	s.spread("scalar_project_q4k", outputs, projection(1, outputs, inputs), y, x, weights)
}

func (s scalarDecode) FFN(y, quantized, gate, up, down gpu.Address) {
	activated := s.space("activated", s.Intermediate)
	s.spread("scalar_ffn_gate_up", s.Intermediate, projection(2, s.Intermediate, s.Hidden), activated, quantized, gate, up)
	s.spread("scalar_ffn_down", s.Hidden, projection(1, s.Hidden, s.Intermediate), y, activated, down)
}

func (s scalarDecode) Attend(y, keys, values, qkv gpu.Address) {
	logits := s.space("logits", s.Heads*s.Positions())
	s.spread("scalar_append", s.KVWidth(), s.cache(0, 1, s.Positions()), keys, values, qkv)
	s.spread("scalar_logits", s.Heads*s.Positions(), s.cache(1, 1, s.Positions()), logits, keys, qkv)
	s.spread("scalar_weighted_values", s.QWidth(), s.cache(1, 1, s.Positions()), y, logits, values)
}
