package metal

import (
	"cmp"

	"github.com/kernelfarm/kernelfarm/internal/round"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/gpu"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// These match msl/matmul.metal.
const (
	matMulThreads    = 128
	thinRows         = 8
	thinGroupColumns = 16
	matMulTile       = 64
)

var (
	matMulLibrary = newLibrary("matmul.metal", map[string]int{"ELEMENT_BYTES": 4})
	matMulThin    = matMulLibrary.kernel("matmul_thin")
	matMulTiled   = matMulLibrary.kernel("matmul_tiled")
)

func (p *program) matMul(problem *op.MatMul, variant string) error {
	l, path, err := productLaunch(problem.MatMulShape, variant)
	l.operands = []gpu.Address{gpu.Start(problem.C), gpu.Start(problem.A), gpu.Start(problem.B)}
	p.path, p.iteration = path, []launch{l}
	return err
}

// productLaunch leaves the operands, C, A and B, to the caller.
func productLaunch(s op.MatMulShape, variant string) (l launch, path string, err error) {
	rate := tunedPace
	switch {
	case variant == backend.Scalar:
		l.entry, l.groups, path, rate = matMulLibrary.kernel("matmul_scalar"), s.M*round.Pieces(s.N, matMulThreads), pathScalar, scalarPace
	case variant != backend.Tuned:
		return l, "", lacks(variant)
	case s.M <= thinRows:
		l.entry, l.groups, path = matMulThin, round.Pieces(s.N, thinGroupColumns), pathSIMD
	default:
		l.entry, l.groups, path = matMulTiled, round.Pieces(s.M, matMulTile)*round.Pieces(s.N, matMulTile), pathMatrix
	}
	work := s.Work(tensor.F32)
	l.arguments = bytesOf([3]uint32{uint32(s.M), uint32(s.N), uint32(s.K)})
	l.threads, l.seconds = matMulThreads, rate.seconds(work.FLOPs, work.Bytes)
	return l, path, cmp.Or(requireCountable(max(s.M, s.N, s.K), "rows or columns"), requireCountable(l.groups, "threadgroups"))
}
