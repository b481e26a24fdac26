package cuda

import (
	"math"

	"github.com/kernelfarm/kernelfarm/internal/round"
	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/driver"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// tiledProduct is the sizes of matmul_tiled.cu.
type tiledProduct struct {
	dtype                       tensor.DType
	aligned, outputAligned      bool
	rows, columns               int
	warps, runs, stages, blocks int
}

// chooseTiledProduct takes the tile that a model of the busiest multiprocessor gives the least time.
func (d planner) chooseTiledProduct(s op.MatMulShape, dtype tensor.DType) tiledProduct {
	// What a multiprocessor does in a cycle.
	multiplyAdds, bytes := 1000.0, 24.0
	if dtype == tensor.F32 {
		multiplyAdds = 130
	}
	t := tiledProduct{dtype: dtype, aligned: dtype.Bytes(s.K)%16 == 0, outputAligned: dtype.Bytes(s.N)%16 == 0, warps: 8, runs: 2, blocks: 1}
	least := math.Inf(1)
	for rows := 16; rows <= 128; rows *= 2 {
		for columns := 8; columns <= 128; columns *= 2 {
			waves := round.Pieces(round.Pieces(s.M, rows)*round.Pieces(s.N, columns), d.gpu.Multiprocessors)
			multiplying, loading := float64(rows*columns)/multiplyAdds, float64(dtype.Bytes(rows+columns))/bytes
			if cost := float64(waves) * math.Hypot(multiplying, loading); cost < least {
				t.rows, t.columns, least = rows, columns, cost
			}
		}
	}
	requireKept := d.tuning.apply("tiled", map[string]*int{"rows": &t.rows, "columns": &t.columns, "warps": &t.warps, "runs": &t.runs, "blocks": &t.blocks})
	t.warps = max(t.warps, t.team())
	room := min(d.gpu.SharedPerBlock, d.gpu.SharedPerMultiprocessor/t.blocks-reservedSharedBytes)
	for t.runs > 1 && 3*t.stageBytes() > room {
		t.runs /= 2
	}
	for t.warps > t.team() && 2*t.stageBytes() > room {
		t.warps /= 2
	}
	t.stages = max(2, min(mostStages, room/t.stageBytes()))
	requireKept()
	return t
}

// warpTile is the part of a block's tile that one warp makes.
func (t tiledProduct) warpTile() (rows, columns int) {
	rows = min(t.rows, 32)
	return rows, max(min(t.columns, 32), min(64, t.rows*t.columns/rows/t.warps))
}

// team is the number of warps that cover a tile once.
func (t tiledProduct) team() int {
	rows, columns := t.warpTile()
	return t.rows * t.columns / (rows * columns)
}

func (t tiledProduct) stageBytes() int {
	const runBytes, rowPadding = 64, 16
	return (t.rows + t.columns) * (t.warps/t.team()*t.runs*runBytes + rowPadding)
}

func (t tiledProduct) sharedBytes() int {
	rows, columns := t.warpTile()
	sums := tensor.F32.Bytes(rows * columns)
	if t.warps > t.team() {
		sums *= t.warps
	}
	return max(t.stages*t.stageBytes(), sums)
}

func (t tiledProduct) path() string {
	if t.dtype == tensor.F32 {
		return pathMMAF32
	}
	return pathMMA
}

func (t tiledProduct) source() source {
	rows, columns := t.warpTile()
	return source{"matmul_tiled.cu", defines{
		"ELEMENT": cTypes[t.dtype], "ALIGNED": t.aligned, "C_ALIGNED": t.outputAligned,
		"TILE_M": t.rows, "TILE_N": t.columns, "WARP_ROWS": rows, "WARP_COLUMNS": columns, "TEAMS": t.warps / t.team(),
		"RUNS": t.runs, "STAGES": t.stages, "BLOCKS_PER_SM": t.blocks, "SHARED_BYTES": t.sharedBytes(),
	}}
}

func (t tiledProduct) grid(s op.MatMulShape) driver.Grid {
	return driver.Grid{Blocks: round.Pieces(s.M, t.rows) * round.Pieces(s.N, t.columns), Threads: t.warps * warp, SharedBytes: t.sharedBytes()}
}
