package cuda

import (
	"math"

	"github.com/kernelfarm/kernelfarm/internal/round"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/cublas"
	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/driver"
	"github.com/kernelfarm/kernelfarm/kernels/gpu"
	"github.com/kernelfarm/kernelfarm/kernels/ops"
)

const (
	// Up to mostThinRows of A, a product is bound by reading B.
	mostThinRows = 8
	productTile  = 64
	// mostProductSide leaves kernels room to round a side up in 32 bits.
	mostProductSide = math.MaxInt32 / 2
)

// productKind is all that a tuned product is compiled for, so that a few kernels serve every shape.
type productKind struct {
	// rowsOfA is 0 for the tiled kernel, which has none of the sizes after aligned.
	rowsOfA               int
	aligned               bool
	warps, rowsOfB, depth int
}

func (d *device) chooseProduct(s ops.MatMulShape) productKind {
	kind := productKind{aligned: s.K%4 == 0}
	if s.M > mostThinRows {
		return kind
	}
	kind.rowsOfA, kind.warps, kind.rowsOfB, kind.depth = s.M, 4, 4, 5
	if s.K <= 512 {
		kind.warps, kind.depth = 2, 1
	}
	d.options.tuning.apply("matmul", map[string]*int{"warps": &kind.warps, "rows": &kind.rowsOfB, "depth": &kind.depth})
	return kind
}

func (kind productKind) path() string {
	if kind.rowsOfA == 0 {
		return pathMMAF32
	}
	return pathFMA
}

func (kind productKind) grid(s ops.MatMulShape) driver.Grid {
	if kind.rowsOfA == 0 {
		return driver.Grid{Blocks: round.Pieces(s.M, productTile) * round.Pieces(s.N, productTile), Threads: productTile / warpRows * warp}
	}
	return driver.Grid{Blocks: round.Pieces(s.N, kind.rowsOfB), Threads: kind.warps * warp}
}

func (kind productKind) launch(s ops.MatMulShape) launch {
	code := source{"matmul_tiled.cu", defines{"TILE": productTile, "ALIGNED": kind.aligned}}
	if kind.rowsOfA > 0 {
		code = source{"matmul_thin.cu", defines{
			"M": kind.rowsOfA, "WARPS": kind.warps, "B_ROWS": kind.rowsOfB, "DEPTH": kind.depth, "STEP": 1 + 3*oneIf(kind.aligned),
		}}
	}
	return launch{source: code, entry: "matmul", grid: kind.grid(s)}
}

func checkProductSides(sides ...int) error {
	for _, side := range sides {
		if side < 1 || side > mostProductSide {
			return backend.Unsupported("a side of a product must be from 1 to %d, not %d", mostProductSide, side)
		}
	}
	return nil
}

func (d *device) writeMatMul(p *program, m *ops.MatMul, variant string) error {
	if err := checkProductSides(m.M, m.N, m.K); err != nil {
		return err
	}
	arguments := []any{gpu.Start(m.A), gpu.Start(m.B), gpu.Start(m.C), m.M, m.N, m.K}
	switch variant {
	case backend.Tuned:
		kind := d.chooseProduct(m.MatMulShape)
		p.path, p.steps = kind.path(), []step{kind.launch(m.MatMulShape).with(arguments...)}
	case backend.Scalar:
		l := launch{source: source{file: "matmul_scalar.cu"}, entry: "matmul", grid: overElements(m.M * m.N)}
		p.path, p.steps = pathScalar, []step{l.with(arguments...)}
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

// vendorProduct is a step that cuBLAS takes.
type vendorProduct struct {
	library cublas.Library
	*ops.MatMul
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
	queue := func() error { return handle.Multiply(a, b, c, v.M, v.N, v.K) }
	// cuBLAS loads its kernel in the first call, which must not be one that a graph captures.
	return queue, queue()
}
