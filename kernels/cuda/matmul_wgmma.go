package cuda

import (
	"math"

	"github.com/kernelfarm/kernelfarm/internal/round"
	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/driver"
	"github.com/kernelfarm/kernelfarm/kernels/gpu"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// hopperProduct is how matmul_wgmma.cu cuts a product. Its switches are 0 or 1.
type hopperProduct struct {
	op.MatMulShape
	warpgroups, columns, splits, panels int
	paired, staged                      int
}

func (h hopperProduct) rows() int { return h.warpgroups * warpgroupRows }

// rowsOfA is how many rows of A a stage holds.
func (h hopperProduct) rowsOfA() int { return min(h.rows(), round.Up(h.M, 8)) }

func (h hopperProduct) cluster() int { return (1 + h.paired) * h.splits }

// blocksNeeded counts a block for each tile and split.
func (h hopperProduct) blocksNeeded() int {
	return round.Pieces(h.M, (1+h.paired)*h.rows()) * round.Pieces(h.N, h.columns) * h.cluster()
}

func (h hopperProduct) possible() bool {
	return h.columns%(8*h.splits) == 0 && h.splits <= round.Pieces(h.K, h.panels*panelColumns) && (h.splits == 1 || h.paired == 0)
}

// canStage is true where C can leave through the copy engine.
func (h hopperProduct) canStage() bool {
	return h.splits == 1 && h.columns%panelColumns == 0 && h.N%8 == 0
}

// cycles models the time of the busiest multiprocessor, with figures from an H200.
func (h hopperProduct) cycles(multiprocessors int) float64 {
	const bytesPerCycle, leastStep, tileCycles, clusterCycles = 72, 130, 1500, 1000
	// A warpgroup's 64 rows by one panel take 2 cycles a column, unless reading the operands takes longer.
	multiplying := float64(h.warpgroups * max(2*h.columns, warpgroupRows+h.columns))
	loading := float64((h.rowsOfA()+h.columns/(1+h.paired))*panelRowBytes) / bytesPerCycle
	if h.K%panelColumns != 0 {
		// Each row of a panel then straddles two cache lines.
		loading *= 2
	}
	step := (max(multiplying, loading, leastStep) + min(multiplying, loading)/8) * (1 + 0.05*float64(h.paired))
	ending, outputs := tileCycles+h.paired*2*clusterCycles, h.rowsOfA()*h.columns
	if h.splits > 1 {
		ending += clusterCycles + outputs*4/9
	} else if !h.canStage() {
		ending += outputs / 10
	}
	return float64(round.Pieces(h.blocksNeeded(), multiprocessors)) * (float64(round.Pieces(h.K, h.splits*panelColumns))*step + float64(ending))
}

func (d planner) chooseHopperProduct(s op.MatMulShape) (best hopperProduct) {
	least := math.Inf(1)
	for warpgroups := 1; warpgroups <= 2; warpgroups++ {
		for columns := 16; columns <= widestWGMMA; columns += 16 {
			for _, way := range []struct{ splits, paired int }{{1, 0}, {1, 1}, {2, 0}, {4, 0}, {8, 0}} {
				h := hopperProduct{MatMulShape: s, warpgroups: warpgroups, columns: columns, splits: way.splits, paired: way.paired, panels: 1}
				// Large clusters leave some multiprocessors out.
				oneWave := h.splits == 1 || h.blocksNeeded() <= d.gpu.Multiprocessors*(4-oneIf(h.splits > 2))/4
				if cost := h.cycles(d.gpu.Multiprocessors); h.possible() && oneWave && cost < least {
					best, least = h, cost
				}
			}
		}
	}
	// Small stages would spend their time on barriers.
	if panelBytes := (best.rowsOfA() + best.columns) * panelRowBytes; panelBytes <= 24<<10 && best.paired == 0 {
		best.panels = 2 << oneIf(panelBytes <= 8<<10)
	}
	best.panels, best.staged = min(best.panels, max(1, s.K/panelColumns/best.splits)), 1
	requireKept := d.tuning.apply("product", map[string]*int{
		"warpgroups": &best.warpgroups, "columns": &best.columns, "splits": &best.splits, "panels": &best.panels,
		"paired": &best.paired, "staged": &best.staged,
	})
	best.staged *= oneIf(best.canStage())
	requireKept()
	return best
}

func matrixView(t *tensor.Tensor, boxRows int) tiledView {
	return rowsView(gpu.Start(t), t.Dims[0], t.DType.Bytes(t.Dims[1]), boxRows)
}

// rowsView describes a matrix of any type. The copy engine only moves bits, so it may take an f32 for two halves.
func rowsView(start gpu.Address, rows, rowBytes, boxRows int) tiledView {
	pitch, size := uint64(rowBytes), uint64(rows*rowBytes)
	return tiledView{start, driver.Tiling{
		Dims: [4]uint64{pitch / halfBytes, uint64(rows), 1, 1}, Strides: [3]uint64{pitch, size, size}, Box: [4]uint32{panelColumns, uint32(boxRows), 1, 1},
	}}
}

// wgmmaProduct reports false where the product must take a portable kernel.
func (d planner) wgmmaProduct(m *op.MatMul) (launch, bool) {
	const mostProductStages = 16
	// The copy engine needs rows that start on 16 bytes.
	if !d.useWGMMA() || m.DType == tensor.F32 || m.K%8 != 0 {
		return launch{}, false
	}
	h := d.chooseHopperProduct(m.MatMulShape)
	fixedBytes, blocks := h.staged*2*h.rows()*panelRowBytes, min(h.blocksNeeded(), d.gpu.Multiprocessors/h.cluster()*h.cluster())
	if h.splits > 1 {
		fixedBytes, blocks = tensor.F32.Bytes(round.Up(h.rowsOfA(), warpRows)*h.columns), h.blocksNeeded()
	}
	stageBytes := h.panels*(h.rowsOfA()+h.columns)*panelRowBytes + barrierPairBytes
	stages := min(mostProductStages, (d.gpu.SharedPerBlock-fixedBytes)/stageBytes)
	grid := driver.Grid{Blocks: blocks, Threads: h.warpgroups*warpgroup + warp, SharedBytes: fixedBytes + stages*stageBytes}
	// A kernel that does not stage C ignores this view, which a C with odd rows could not have.
	c := matrixView(m.A, warpRows)
	if h.staged == 1 {
		c = matrixView(m.C, warpRows)
	}
	fits := h.possible() && stages >= 2
	if !fits {
		d.tuning.refuse("product")
	}
	return launch{
		source: source{"matmul_wgmma.cu", defines{
			"ELEMENT": cTypes[m.DType], "SIDE_M": m.M, "SIDE_N": m.N, "SIDE_K": m.K, "WARPGROUPS": h.warpgroups, "TILE_N": h.columns, "STAGE_M": h.rowsOfA(),
			"SPLITS": h.splits, "PANELS": h.panels, "PAIRED": h.paired, "STAGED": h.staged, "STAGES": stages, "SHARED_BYTES": grid.SharedBytes,
		}},
		entry: "product", grid: grid,
	}.with(matrixView(m.A, h.rowsOfA()), matrixView(m.B, h.columns/(1+h.paired)), c, gpu.Start(m.C)), fits
}
