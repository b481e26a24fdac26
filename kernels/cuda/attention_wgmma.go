package cuda

import (
	"github.com/kernelfarm/kernelfarm/internal/round"
	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/driver"
	"github.com/kernelfarm/kernelfarm/kernels/gpu"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

const (
	warpgroup, warpgroupRows = 4 * warp, 64
	// The copy engine and wgmma work in panels of this many columns, of which a head may have two.
	panelColumns, widestWGMMAHead = 64, 128

	registersPerMultiprocessor               = 64 << 10
	producerRegisters, mostConsumerRegisters = 24, 240
	// The driver keeps this much shared memory for itself in each block.
	reservedSharedBytes = 1 << 10
	mostStages          = 8
)

// pipeline is how attention_pipeline.cuh runs a pass. Its switches are 0 or 1.
type pipeline struct {
	warpgroups, blocks         int
	streamRows, residentStages int
	overlap, fold              int
}

func (p pipeline) blockRows() int { return p.warpgroups * warpgroupRows }

// startingRegisters is what the compiler gives each thread, before the producer hands most of its own over.
func (p pipeline) startingRegisters() int {
	return registersPerMultiprocessor / (p.blocks * (p.warpgroups + 1) * warpgroup) / 8 * 8
}

func (p pipeline) consumerRegisters() int {
	return min(mostConsumerRegisters, (p.startingRegisters()*(p.warpgroups+1)-producerRegisters)/p.warpgroups/8*8)
}

// fastestPipeline holds the sizes that won a sweep on an H100.
func (a *attention) fastestPipeline(entry string) pipeline {
	p := pipeline{warpgroups: 2, blocks: 1, streamRows: 64, residentStages: 2, overlap: 1}
	wide := a.HeadDim > panelColumns
	short := a.Seq <= 2*warpgroupRows
	switch {
	case entry == entryForward && wide:
		p.streamRows, p.residentStages = 128, 1
	case entry == entryForward && short:
		// There is little to share between warpgroups, and small blocks reach more multiprocessors.
		p.warpgroups, p.blocks, p.streamRows = 1, 2, 128
	case entry == entryForward:
		// A narrow head spends as long on exponentials as on products, and four warpgroups hide most of either.
		p.blocks, p.overlap = 2, 0
	case wide:
		p.residentStages, p.overlap = 1, oneIf(entry == entryQueryGradient)
	}
	return p
}

func (a *attention) choosePipeline(entry string, resident side) pipeline {
	p := a.fastestPipeline(entry)
	tuning := a.device.options.tuning
	tuning.apply(entry, map[string]*int{
		"warpgroups": &p.warpgroups, "blocks": &p.blocks, "stream-rows": &p.streamRows,
		"resident-stages": &p.residentStages, "overlap": &p.overlap,
	})
	tiles := a.Batch * resident.heads * round.Pieces(a.Seq, p.blockRows())
	p.fold = oneIf(a.Causal && tiles > p.blocks*a.device.gpu.Multiprocessors)
	tuning.apply(entry, map[string]*int{"fold": &p.fold})
	return p
}

// tiledView is a kernel's argument that describes an operand to the copy engine.
type tiledView struct {
	start   gpu.Address
	dims    [4]uint64
	strides [3]uint64
	box     [4]uint32
}

func (a *attention) tiledViews(operands []gpu.Address, s side, rows int) (views []any) {
	const halfBytes = 2
	for _, start := range operands {
		views = append(views, tiledView{
			start:   start,
			dims:    [4]uint64{uint64(a.HeadDim), uint64(a.Seq), uint64(s.heads), uint64(a.Batch)},
			strides: [3]uint64{halfBytes * s.strides.Row, halfBytes * s.strides.Head, halfBytes * s.strides.Batch},
			box:     [4]uint32{panelColumns, uint32(rows), 1, 1},
		})
	}
	return views
}

// wgmmaLaunch reports false where the pass must take the portable kernel.
func (a *attention) wgmmaLaunch(p pass) (launch, bool) {
	// The copy engine needs rows that start on 16 bytes.
	if !a.device.useWGMMA() || a.dtype != tensor.F16 || a.HeadDim%8 != 0 || a.HeadDim > widestWGMMAHead {
		return launch{}, false
	}
	resident, streamed := a.sides(p.keysResident())
	line := a.choosePipeline(p.entry, resident)
	withinChunks := func(s side, rows int) bool { return s.chunk == a.Seq || s.chunk%rows == 0 }
	stages, sharedBytes := a.fitStages(line, p)
	if !withinChunks(resident, line.blockRows()) || !withinChunks(streamed, line.streamRows) ||
		stages < 2 || line.streamRows < warpgroupRows || line.startingRegisters() > line.consumerRegisters() {
		return launch{}, false
	}

	units := a.Batch * resident.heads * round.Pieces(round.Pieces(a.Seq, line.blockRows()), 1+line.fold)
	blocks := min(units, line.blocks*a.device.gpu.Multiprocessors)
	l := launch{
		source: source{"attention_wgmma.cu", a.defines.with(defines{
			"BUILD_" + p.entry: true, "KEYS_RESIDENT": p.keysResident(), "RESIDENT_OPERANDS": len(p.resident),
			"WARPGROUPS": line.warpgroups, "BLOCKS_PER_SM": line.blocks, "STREAM_ROWS": line.streamRows,
			"STAGES": stages, "RESIDENT_STAGES": line.residentStages, "SHARED_BYTES": sharedBytes,
			"OVERLAP": line.overlap, "FOLD": line.fold,
			"PRODUCER_REGISTERS": producerRegisters, "CONSUMER_REGISTERS": line.consumerRegisters(),
		})},
		entry:     p.entry,
		grid:      driver.Grid{Blocks: blocks, Threads: (line.warpgroups + 1) * warpgroup, SharedBytes: sharedBytes},
		arguments: a.tiledViews(p.resident, resident, line.blockRows()),
		registers: line.startingRegisters(),
	}
	l.arguments = append(l.arguments, a.tiledViews(p.streamed, streamed, line.streamRows)...)
	l.arguments = append(l.arguments, p.rest...)
	return l, true
}

// fitStages gives the streamed ring what the resident one leaves of a block's shared memory.
func (a *attention) fitStages(line pipeline, p pass) (stages, sharedBytes int) {
	const barrierBytes, statisticsPerRow = 16, 8
	rowBytes := a.dtype.Bytes(round.Up(a.HeadDim, panelColumns))
	residentBytes := line.residentStages * (len(p.resident)*line.blockRows()*rowBytes + barrierBytes)
	stageBytes := line.streamRows*(len(p.streamed)*rowBytes+oneIf(p.keysResident())*statisticsPerRow) + barrierBytes
	available := a.device.gpu.SharedPerMultiprocessor/line.blocks - reservedSharedBytes
	stages = min(mostStages, (available-residentBytes)/stageBytes)
	return stages, residentBytes + stages*stageBytes
}
