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
	device   *device
	splits   int
	partials gpu.Address
	// refusal is set by a step that is too large for its kernel.
	refusal error
}

func newTunedDecode(d *device, plain *scalarDecode) *tunedDecode {
	t := &tunedDecode{scalarDecode: plain, device: d, splits: min(mostSplits, max(1, plain.Positions()/positionsPerSplit))}
	t.partials = t.program.scratch.Reserve(tensor.F32, t.Heads*t.splits*t.partialFloats())
	return t
}

// partialFloats is a head, its peak and its total, padded to 16 bytes.
func (t *tunedDecode) partialFloats() int { return t.HeadDim + 4 }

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
	sizes := defines{"WARPS": attendWarps, "SPLITS": t.splits, "PARTIAL_BYTES": tensor.F32.Bytes(t.partialFloats())}
	t.add(file, sizes, "attend", driver.Grid{Blocks: t.Heads, Slices: t.splits, Threads: attendWarps * warp}, y, t.partials, keys, values, qkv)
	if t.splits > 1 {
		t.add(file, sizes, "merge_splits", driver.Grid{Blocks: t.Heads, Threads: min(mostThreads/2, round.Up(t.HeadDim, warp))}, y, t.partials)
	}
}

// matvec is a product for decode_matvec.cu. A block has so many warps, and a warp so many rows.
type matvec struct {
	name            string
	input, weight   tensor.DType
	outputs, inputs int
	warps, rows     int
	// A product that leads lets the next start early, and one that follows fetches its weights meanwhile.
	leads, follows bool
}

var cTypes = map[tensor.DType]string{tensor.F32: "float", tensor.Q40: "BlockQ40", tensor.Q80: "BlockQ80", tensor.Q4K: "BlockQ4K"}

func (t *tunedDecode) Project(y, x, weights gpu.Address, outputs, inputs int) {
	t.multiply(matvec{name: "project", input: tensor.F32, weight: tensor.Q4K, outputs: outputs, inputs: inputs, warps: 10, rows: 1}, y, x, weights)
}

func (t *tunedDecode) FFN(y, quantized, gate, up, down gpu.Address) {
	overlap := t.device.launchesEarly()
	t.multiply(matvec{
		name: "gate_and_up", input: tensor.Q80, weight: tensor.Q40, outputs: t.Intermediate, inputs: t.Hidden, warps: 20, rows: 1, leads: overlap,
	}, t.work, quantized, gate, up)
	t.multiply(matvec{
		name: "down", input: tensor.F32, weight: tensor.Q40, outputs: t.Hidden, inputs: t.Intermediate, warps: 10, rows: 2, follows: overlap,
	}, y, t.work, down)
}

func (m matvec) sharedBytes(matrices int) int {
	const bytesPerRun, slack = tensor.Q80Len + 8, 32
	staged := round.Up(m.rows*m.weight.Bytes(m.inputs), 16) + slack
	return round.Up(m.inputs/tensor.Q80Len*bytesPerRun+m.warps*matrices*staged, 16)
}

func (t *tunedDecode) multiply(m matvec, y, x gpu.Address, matrices ...gpu.Address) {
	t.device.options.tuning.apply(m.name, map[string]*int{"warps": &m.warps, "rows": &m.rows})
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
	grid := driver.Grid{Blocks: round.Pieces(m.outputs, m.warps*m.rows), Threads: m.warps * warp, SharedBytes: m.sharedBytes(len(matrices))}
	t.program.path = pathDP4A
	l := t.launch("decode_matvec.cu", defines{
		"INPUT": cTypes[m.input], "WEIGHT": cTypes[m.weight], "OUTPUTS": m.outputs, "INPUTS": m.inputs, "MATRICES": len(matrices),
		"ROW_BYTES": m.weight.Bytes(m.inputs), "WARPS": m.warps, "ROWS": m.rows, "SHARED_BYTES": grid.SharedBytes,
		"LEADS": m.leads, "FOLLOWS": m.follows,
	}, "matvec", grid).with(y, x, matrices[0], matrices[len(matrices)-1])
	l.early = m.follows
	t.program.steps = append(t.program.steps, l)
}
