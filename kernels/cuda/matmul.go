package cuda

import (
	"math"

	"github.com/kernelfarm/kernelfarm/internal/round"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/cublas"
	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/driver"
	"github.com/kernelfarm/kernelfarm/kernels/gpu"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

const (
	// Up to mostThinRows of A, an f32 product is bound by reading B.
	mostThinRows = 8
	// mostProductSide leaves kernels room to round a side up in 32 bits.
	mostProductSide = math.MaxInt32 / 2
)

// productKernel is all that a portable product is compiled for, so that a few kernels serve every shape. It can be a map's key.
type productKernel interface {
	path() string
	source() source
	grid(s op.MatMulShape) driver.Grid
}

func productLaunch(kernel productKernel, s op.MatMulShape) launch {
	return launch{source: kernel.source(), entry: "matmul", grid: kernel.grid(s)}
}

func (d planner) chooseProduct(s op.MatMulShape, dtype tensor.DType) productKernel {
	if s.M > mostThinRows || dtype != tensor.F32 {
		return d.chooseTiledProduct(s, dtype)
	}
	thin := thinProduct{rowsOfA: s.M, aligned: s.K%4 == 0, warps: 4, rowsOfB: 4, depth: 5}
	if s.K <= 512 {
		thin.warps, thin.depth = 2, 1
	}
	d.tuning.apply("matmul", map[string]*int{"warps": &thin.warps, "rows": &thin.rowsOfB, "depth": &thin.depth})
	return thin
}

// thinProduct is the sizes of matmul_thin.cu.
type thinProduct struct {
	aligned                        bool
	rowsOfA, warps, rowsOfB, depth int
}

func (thinProduct) path() string { return pathFMA }

func (t thinProduct) source() source {
	return source{"matmul_thin.cu", defines{"M": t.rowsOfA, "WARPS": t.warps, "B_ROWS": t.rowsOfB, "DEPTH": t.depth, "STEP": 1 + 3*oneIf(t.aligned)}}
}

func (t thinProduct) grid(s op.MatMulShape) driver.Grid {
	return driver.Grid{Blocks: round.Pieces(s.N, t.rowsOfB), Threads: t.warps * warp}
}

func checkProductSides(sides ...int) error {
	for _, side := range sides {
		if side < 1 || side > mostProductSide {
			return backend.Unsupported("a side of a product must be from 1 to %d, not %d", mostProductSide, side)
		}
	}
	return nil
}

func (d planner) writeMatMul(p *program, m *op.MatMul, variant string) error {
	if err := checkProductSides(m.M, m.N, m.K); err != nil {
		return err
	}
	arguments := []any{gpu.Start(m.A), gpu.Start(m.B), gpu.Start(m.C), m.M, m.N, m.K}
	switch variant {
	case backend.Tuned:
		if l, ok := d.wgmmaProduct(m); ok {
			p.path, p.steps = pathWGMMA, []step{l}
			break
		}
		if steps, ok := d.splitProduct(&p.scratch, m); ok {
			p.path, p.steps = pathWGMMAF32, steps
			break
		}
		kernel := d.chooseProduct(m.MatMulShape, m.DType)
		p.path, p.steps = kernel.path(), []step{productLaunch(kernel, m.MatMulShape).with(arguments...)}
	case backend.Scalar:
		p.path = pathScalar
		return d.writeScalarProduct(p, m)
	case backend.Vendor:
		library, err := cublas.Open(d.options.toolkitDirs(), d.toolkitNames("libcublas"))
		if err != nil {
			return backend.NoDevice("the vendor variant needs cuBLAS: %w", err)
		}
		p.path, p.steps = pathCuBLAS, []step{vendorProduct{library, m}}
	default:
		return noVariant(variant)
	}
	return nil
}

// writeScalarProduct describes its kernel as a suite describes a user's.
func (d planner) writeScalarProduct(p *program, m *op.MatMul) error {
	code, err := d.compiler.builtIn(source{"matmul_scalar.cu", defines{"ELEMENT": cTypes[m.DType]}})
	if err != nil {
		return err
	}
	shape := overElements(m.M * m.N).Shape()
	if err := requireSupported(shape); err != nil {
		return err
	}
	side := func(n int) backend.Arg { return backend.Arg{Type: tensor.I32, Value: float64(n)} }
	code.Launches = []backend.Launch{{
		Entry: "matmul", Grid: shape.Grid, Block: shape.Block,
		Args: []backend.Arg{{Tensor: m.A}, {Tensor: m.B}, {Tensor: m.C}, side(m.M), side(m.N), side(m.K)},
	}}
	return d.writeCalls(p, code)
}

// vendorProduct is a step that cuBLAS takes.
type vendorProduct struct {
	library cublas.Library
	*op.MatMul
}

func (v vendorProduct) bind(k *kernel) (func() error, error) {
	workspace, err := k.allocate(cublas.WorkspaceBytes)
	if err != nil {
		return nil, err
	}
	handle, err := v.library.NewHandle(k.context.Stream, workspace)
	if err != nil {
		return nil, err
	}
	k.onRelease(handle.Close)
	k.notes["cublas"] = handle.Version
	a, b, c := k.resolve(gpu.Start(v.A)), k.resolve(gpu.Start(v.B)), k.resolve(gpu.Start(v.C))
	queue := func() error { return handle.Multiply(v.DType, a, b, c, v.M, v.N, v.K) }
	// cuBLAS loads its kernel in the first call, which must not be one that a graph captures.
	return queue, queue()
}
