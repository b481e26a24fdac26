package cuda

import (
	"math"

	"github.com/kernelfarm/kernelfarm/internal/round"
	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/driver"
	"github.com/kernelfarm/kernelfarm/kernels/gpu"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// splitProduct is the steps of matmul_tf32.cu. It reports false where a portable kernel is needed, or is as fast.
func (d planner) splitProduct(scratch *gpu.Scratch, m *op.MatMul) ([]step, bool) {
	const mostRows, mostSplitStages, warpgroups = 128, 16, 2
	blocksOf := func(rows int) int { return round.Pieces(m.M, rows) * round.Pieces(m.N, warpgroupRows) }
	// A block's time goes with what it loads: 64 rows of B, and both halves of its rows of A.
	rows, least := 0, math.MaxInt
	for r := 16; r <= mostRows; r += 16 {
		if cost := round.Pieces(blocksOf(r), d.gpu.Multiprocessors) * (warpgroupRows + 2*r); cost < least {
			rows, least = r, cost
		}
	}
	use := oneIf(m.M > mostThinRows && m.K >= 256 && blocksOf(rows) > d.gpu.Multiprocessors/2)
	d.tuning.apply("tf32", map[string]*int{"use": &use, "rows": &rows})
	// The copy engine needs rows that start on 16 bytes.
	if use == 0 || !d.useWGMMA() || m.DType != tensor.F32 || m.K%4 != 0 {
		return nil, false
	}

	stageBytes := (warpgroupRows+2*rows)*panelRowBytes + barrierPairBytes
	stages := min(mostSplitStages, d.gpu.SharedPerBlock/stageBytes) / warpgroups * warpgroups
	grid := driver.Grid{Blocks: blocksOf(rows), Threads: warpgroups*warpgroup + warp, SharedBytes: stages * stageBytes}
	code := source{"matmul_tf32.cu", defines{
		"ELEMENT": cTypes[m.DType], "SIDE_M": m.M, "SIDE_N": m.N, "SIDE_K": m.K, "TILE_M": rows,
		"WARPGROUPS": warpgroups, "STAGES": stages, "SHARED_BYTES": grid.SharedBytes, "EARLY": d.launchesEarly(),
	}}
	high := scratch.Reserve(tensor.F32, 2*m.A.Len())
	low := gpu.Address{Offset: high.Offset + m.A.Size()}
	half := func(start gpu.Address) tiledView { return rowsView(start, m.M, tensor.F32.Bytes(m.K), rows) }
	return []step{
		launch{source: code, entry: "split_operand", grid: overElements(m.A.Len() / 4)}.with(gpu.Start(m.A), high),
		launch{source: code, entry: "product", grid: grid, early: d.launchesEarly()}.
			with(half(high), half(low), matrixView(m.B, warpgroupRows), gpu.Start(m.C)),
	}, true
}
