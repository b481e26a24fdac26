package metal

import (
	"cmp"

	"github.com/kernelfarm/kernelfarm/internal/round"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/gpu"
	"github.com/kernelfarm/kernelfarm/kernels/metal/mtl"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// These match msl/matmul.metal.
const (
	matMulSIMDs = 4
	thinRows    = 8
	thinColumns = 4
	matMulTile  = 64
)

// productRows has a number of rows for each kernel that the default sizes lead to.
var productRows = []int{thinRows, matMulTile / 2, matMulTile}

func (p *program) matMul(problem *op.MatMul, variant string) error {
	l, path, err := productLaunch(problem.MatMulShape, problem.DType, variant, p.sizes)
	l.operands = []gpu.Address{gpu.Start(problem.C), gpu.Start(problem.A), gpu.Start(problem.B)}
	p.path, p.iteration = path, []launch{l}
	return err
}

// productLaunch leaves the operands, C, A and B, to the caller.
func productLaunch(s op.MatMulShape, dtype tensor.DType, variant string, given *sizes) (l launch, path string, err error) {
	rate, simds, operand := tunedPace, matMulSIMDs, operandOf(dtype)
	rows, columns, depth := matMulTile, matMulTile, 64/operand.Bytes(1)
	switch {
	case variant == backend.Vendor && dtype == tensor.BF16:
		// It would end the process.
		return l, "", backend.Unsupported("MPSMatrixMultiplication does not take bf16")
	case variant == backend.Vendor:
		l.vendor, l.groups, path = &mtl.ProductShape{M: s.M, N: s.N, K: s.K, Half: dtype == tensor.F16}, 1, pathMPS
	case variant == backend.Scalar:
		l.name, l.groups, path, rate = "matmul_scalar", s.M*round.Pieces(s.N, simds*simdWidth), pathScalar, scalarPace
	case variant != backend.Tuned:
		return l, "", lacks(variant)
	case s.M <= thinRows:
		simds = given.or("thin_simd_groups", simds)
		l.name, l.groups, path = "matmul_thin", round.Pieces(s.N, simds*thinColumns), pathSIMD
	default:
		if s.M <= rows/2 {
			rows /= 2
		}
		rows, columns, depth = given.or("tiled_rows", rows), given.or("tiled_columns", columns), given.or("tiled_depth", depth)
		given.requireThreadgroupMemory("tiled", (rows+columns)*(operand.Bytes(depth)+rowPadding))
		l.name, l.groups, path = "matmul_tiled", round.Pieces(s.M, rows)*round.Pieces(s.N, columns), pathMatrix
	}
	if l.vendor == nil {
		macros := elementMacros(dtype)
		macros["SIMD_GROUPS"], macros["TILE_ROWS"], macros["TILE_COLUMNS"], macros["DEPTH"] = simds, rows, columns, depth
		l.library = newLibrary("matmul.metal", macros)
	}
	work := s.Work(dtype)
	l.arguments = bytesOf([3]uint32{uint32(s.M), uint32(s.N), uint32(s.K)})
	l.threads, l.seconds = simds*simdWidth, rate.seconds(work.FLOPs, work.Bytes)
	return l, path, cmp.Or(requireCountable(max(s.M, s.N, s.K), "rows or columns"), requireCountable(l.groups, "threadgroups"))
}
