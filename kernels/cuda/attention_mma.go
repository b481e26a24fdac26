package cuda

import (
	"github.com/kernelfarm/kernelfarm/internal/round"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/driver"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

const (
	warpRows = 16
	// A head wider than widestSlice is made in slices of narrowSlice columns.
	widestSlice, narrowSlice = 128, 64
)

// mmaTiles is how attention_tiles.cuh cuts a problem.
type mmaTiles struct {
	warps, streamRows, stages int
	// blocks is how many should fit on a multiprocessor, which caps registers.
	blocks       int
	width, slice int
	sharedBytes  int
}

func (a *attention) mmaPath() string {
	if a.dtype == tensor.F32 {
		return pathMMAF32
	}
	return pathMMA
}

// chooseMMATiles starts from the best sizes for a kernel, and shrinks them until they fit in shared memory.
func (a *attention) chooseMMATiles(entry string, residentOperands int) (mmaTiles, error) {
	t := mmaTiles{warps: 4, streamRows: 64, stages: 2, blocks: 1, width: round.Up(a.HeadDim, 16)}
	if t.slice = t.width; t.width > widestSlice {
		t.width, t.slice = round.Up(a.HeadDim, narrowSlice), narrowSlice
	}
	if a.dtype == tensor.F32 || (entry == entryKeyGradients && t.slice > narrowSlice) {
		t.streamRows = 32
	}
	requireKept := a.device.tuning.apply(entry, map[string]*int{"warps": &t.warps, "stream_rows": &t.streamRows, "blocks": &t.blocks})

	const rowPadding, statisticsPerRow = 16, 8
	rowBytes := a.dtype.Bytes(t.width) + rowPadding
	for {
		t.sharedBytes = residentOperands*t.warps*warpRows*rowBytes + t.stages*t.streamRows*(2*rowBytes+statisticsPerRow)
		switch {
		case t.sharedBytes <= a.device.gpu.SharedPerBlock:
			requireKept()
			return t, nil
		case t.streamRows > 16:
			t.streamRows = round.Up(t.streamRows/2, 16)
		case t.warps > 1:
			t.warps /= 2
		case t.stages > 1:
			t.stages--
		default:
			return t, backend.Unsupported("a head of %d needs %d bytes of shared memory, and the GPU has %d",
				a.HeadDim, t.sharedBytes, a.device.gpu.SharedPerBlock)
		}
	}
}

func (t mmaTiles) defines() defines {
	return defines{
		"WARPS": t.warps, "STREAM_ROWS": t.streamRows, "STAGES": t.stages, "BLOCKS_PER_SM": t.blocks,
		"WIDTH": t.width, "SLICE": t.slice, "SHARED_BYTES": t.sharedBytes,
	}
}

// mmaGrid has a block for each tile of the resident side and each slice of a head.
func (a *attention) mmaGrid(t mmaTiles, resident side) driver.Grid {
	tiles := resident.length / resident.chunk * round.Pieces(resident.chunk, t.warps*warpRows)
	return driver.Grid{Blocks: a.Batch * resident.heads * tiles, Slices: t.width / t.slice, Threads: t.warps * warp, SharedBytes: t.sharedBytes}
}

func (a *attention) mmaLaunch(p pass) (launch, error) {
	tiles, err := a.chooseMMATiles(p.entry, len(p.resident))
	if err != nil {
		return launch{}, err
	}
	resident, _ := a.sides(p.entry)
	l := launch{
		source: source{"attention_mma.cu", a.defines.with(tiles.defines()).with(defines{"BUILD_" + p.entry: true})},
		entry:  p.entry, grid: a.mmaGrid(tiles, resident),
	}
	l.arguments = asArguments(p.resident, p.streamed, p.statistics, p.outputs)
	return l, nil
}
