package cuda

import (
	"github.com/kernelfarm/kernelfarm/internal/round"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/driver"
	"github.com/kernelfarm/kernelfarm/kernels/gpu"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

const (
	mostThreads = 1024
	// The norms keep a vector in registers, and attention keeps a head for each warp in shared memory.
	widestTunedNorm, widestTunedHead = 1 << 15, 1 << 10
	attendWarps                      = 8
	// Attention is split over blocks once each would have this many positions.
	positionsPerSplit, mostSplits = 32, 32
)

// tunedDecode implements gpu.DecodeSteps. The residual's addition and the copy are as fast as can be already.
type tunedDecode struct {
	*scalarDecode
	device   planner
	splits   int
	partials gpu.Address
	// refusal is set by a step that is too large for its kernel.
	refusal error
}

func newTunedDecode(d planner, plain *scalarDecode) *tunedDecode {
	t := &tunedDecode{scalarDecode: plain, device: d, splits: min(mostSplits, max(1, plain.Positions()/positionsPerSplit))}
	t.early = d.launchesEarly()
	t.partials = t.program.scratch.Reserve(tensor.F32, t.Heads*t.splits*partialFloats(t.HeadDim))
	return t
}

// partialFloats is a head, its peak and its total, padded to 16 bytes.
func partialFloats(headDim int) int { return headDim + 4 }

func (t *tunedDecode) norm(entry string, arguments ...any) {
	if t.Hidden > widestTunedNorm {
		t.refusal = backend.Unsupported("hidden of %d is past the tuned norm's limit of %d", t.Hidden, widestTunedNorm)
	}
	threads := min(mostThreads, t.Hidden/4)
	t.add("decode_norms.cu", defines{"THREADS": threads}, entry, driver.Grid{Blocks: 1, Threads: threads}, arguments...)
}

func (t *tunedDecode) RMSNorm(y, x, weights gpu.Address) { t.norm("rms_norm", y, x, weights) }

func (t *tunedDecode) ResidualNormQ8(sum, quantized, x, branch, weights gpu.Address) {
	t.norm("residual_norm_q8", sum, quantized, x, branch, weights)
}

func (t *tunedDecode) Attend(y, keys, values, qkv gpu.Address) {
	if t.HeadDim > widestTunedHead {
		t.refusal = backend.Unsupported("head_dim of %d is past tuned attention's limit of %d", t.HeadDim, widestTunedHead)
	}
	const file = "decode_attend.cu"
	sizes := defines{"WARPS": attendWarps, "SPLITS": t.splits, "PARTIAL_BYTES": tensor.F32.Bytes(partialFloats(t.HeadDim))}
	t.add(file, sizes, "attend", driver.Grid{Blocks: t.Heads, Slices: t.splits, Threads: attendWarps * warp}, y, t.partials, keys, values, qkv)
	if t.splits > 1 {
		t.add(file, sizes, "merge_splits", driver.Grid{Blocks: t.Heads, Threads: min(mostThreads/2, round.Up(t.HeadDim, warp))}, y, t.partials)
	}
}

func (t *tunedDecode) Project(y, x, weights gpu.Address, outputs, inputs int) {
	if !t.early {
		t.multiply(matvec{name: "project", input: tensor.F32, weight: tensor.Q4K, outputs: outputs, inputs: inputs, warps: 10, rows: 1}, y, x, weights)
		return
	}
	// bytesPerCycle is about a multiprocessor's share of the memory's bandwidth.
	const mostWarps, bytesPerCycle, longestStagger = 16, 20, 3000
	// A warp takes a block of columns at a time, and each should have as many.
	columnBlocks := inputs / tensor.Q4KLen
	warps, tiles, blocks := round.Pieces(columnBlocks, round.Pieces(columnBlocks, mostWarps)), 2, 2
	requireKept := t.device.tuning.apply("project", map[string]*int{"tiles": &tiles, "blocks": &blocks})
	tiles = min(tiles, 2*warps)
	blocks = max(1, min(blocks, 5*mostWarps/2/(warps*tiles)))
	requireKept()
	stagger := tensor.Q4K.Bytes(outputs*inputs) / (t.device.gpu.Multiprocessors * bytesPerCycle)
	t.program.path = pathMMA
	t.add("decode_project.cu", defines{
		"OUTPUTS": outputs, "INPUTS": inputs, "WARPS": warps, "TILES": tiles,
		"BLOCKS_PER_SM": blocks, "STAGGER": stagger * oneIf(stagger <= longestStagger),
	}, "project", driver.Grid{Blocks: round.Pieces(outputs, tiles*warpRows), Threads: warps * warp}, y, x, weights)
}

// matvec is a product for decode_matvec.cu. A block has so many warps, and a warp so many rows.
type matvec struct {
	name            string
	input, weight   tensor.DType
	outputs, inputs int
	warps, rows     int
	// blocks is how many should fit on a multiprocessor, which caps registers.
	blocks int
}

func (t *tunedDecode) FFN(y, quantized, gate, up, down gpu.Address) {
	t.multiply(matvec{
		name: "gate_and_up", input: tensor.Q80, weight: tensor.Q40, outputs: t.Intermediate, inputs: t.Hidden, warps: 20, rows: 1, blocks: 3,
	}, t.work, quantized, gate, up)
	t.multiply(matvec{
		name: "down", input: tensor.F32, weight: tensor.Q40, outputs: t.Hidden, inputs: t.Intermediate, warps: 10, rows: 2, blocks: 1,
	}, y, t.work, down)
}

func (m matvec) sharedBytes(matrices int) int {
	const bytesPerRun, slack = tensor.Q80Len + 8, 32
	staged := round.Up(m.rows*m.weight.Bytes(m.inputs), 16) + slack
	return round.Up(m.inputs/tensor.Q80Len*bytesPerRun+m.warps*matrices*staged, 16)
}

func (t *tunedDecode) multiply(m matvec, y, x gpu.Address, matrices ...gpu.Address) {
	requireKept := t.device.tuning.apply(m.name, map[string]*int{"warps": &m.warps, "rows": &m.rows, "blocks": &m.blocks})
	const fewestWarps = 2
	for m.sharedBytes(len(matrices)) > t.device.gpu.SharedPerBlock {
		switch {
		case m.rows > 1:
			m.rows /= 2
		case m.warps > fewestWarps:
			m.warps--
		default:
			t.refusal = backend.Unsupported("rows of %d weights do not fit in the GPU's shared memory", m.inputs)
			return
		}
	}
	requireKept()
	grid := driver.Grid{Blocks: round.Pieces(m.outputs, m.warps*m.rows), Threads: m.warps * warp, SharedBytes: m.sharedBytes(len(matrices))}
	t.program.path = pathDP4A
	t.add("decode_matvec.cu", defines{
		"INPUT": cTypes[m.input], "WEIGHT": cTypes[m.weight], "OUTPUTS": m.outputs, "INPUTS": m.inputs, "MATRICES": len(matrices),
		"ROW_BYTES": m.weight.Bytes(m.inputs), "WARPS": m.warps, "ROWS": m.rows, "SHARED_BYTES": grid.SharedBytes,
		"BLOCKS_PER_SM": m.blocks,
	}, "matvec", grid, y, x, matrices[0], matrices[len(matrices)-1])
}
