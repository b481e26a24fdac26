package cuda

import (
	"math"

	"github.com/kernelfarm/kernelfarm/internal/round"
	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/driver"
	"github.com/kernelfarm/kernelfarm/kernels/gpu"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

const (
	warpgroup, warpgroupRows = 4 * warp, 64
	// The copy engine and wgmma work in panels of this many columns and bytes a row.
	panelColumns, panelRowBytes = 64, 128
	// widestWGMMA is the most columns that one instruction makes.
	widestWGMMA = 256

	registersPerMultiprocessor               = 64 << 10
	producerRegisters, mostConsumerRegisters = 24, 240
	// The driver keeps this much shared memory for itself in each block.
	reservedSharedBytes = 1 << 10
	mostStages          = 8
	barrierPairBytes    = 16
)

// pipeline is how attention_pipeline.cuh runs a pass. Its switches are 0 or 1.
type pipeline struct {
	warpgroups, blocks         int
	streamRows, residentStages int
	overlap, turns, fold       int
	splits                     int
	// The forward pass alone has these.
	valueRing, splitKeys int
	// The fused backward pass alone has these.
	slots, staged int

	stages, exchangeBytes, sharedBytes int
}

func (p pipeline) blockRows() int { return p.warpgroups * warpgroupRows }

// startingRegisters is what the compiler gives each thread, before the producer hands most of its own over.
func (p pipeline) startingRegisters() int {
	return registersPerMultiprocessor / (p.blocks * (p.warpgroups + 1) * warpgroup) / 8 * 8
}

func (p pipeline) consumerRegisters() int {
	return min(mostConsumerRegisters, (p.startingRegisters()*(p.warpgroups+1)-producerRegisters)/p.warpgroups/8*8)
}

// fastestPipeline holds the sizes that won sweeps on an H100 and an H200.
func (a *attention) fastestPipeline(entry string) pipeline {
	p := pipeline{warpgroups: 2, blocks: 1, streamRows: 64, residentStages: 1, overlap: 1, splits: 1}
	panels := round.Pieces(a.HeadDim, panelColumns)
	switch {
	case entry == entryForward && panels > 1:
		p.valueRing, p.turns = 1, oneIf(a.HeadDim != 2*panelColumns)
		if panels == 2 {
			// A second tile of queries hides the start of each, which tells where sweeps are short.
			p.streamRows, p.residentStages = 128, 1+oneIf(a.meanKeys() < 2048 && a.queries() > p.blockRows()*a.device.gpu.Multiprocessors)
		} else if panels == 3 && a.KVChunks == 1 {
			p.streamRows = 112
		}
	case entry == entryForward && a.Keys() <= 2*warpgroupRows:
		// There is little to share between warpgroups, and small blocks reach more multiprocessors.
		p.warpgroups, p.blocks, p.streamRows, p.residentStages = 1, 2, 128, 2
	case entry == entryForward:
		p = a.narrowForward()
	case entry == entryAllGradients && panels == 1:
		p.streamRows, p.residentStages, p.slots = 128, 2, 3
	case entry == entryAllGradients:
		p.slots, p.staged, p.overlap = 2, 1, 0
	case panels == 1:
		p.residentStages = 2
	case panels == 2:
		p.overlap = oneIf(entry == entryQueryGradient)
	default:
		p.overlap = oneIf(entry == entryValueGradient)
		if panels == 4 {
			p.streamRows = 48
		}
	}
	return p
}

// narrowForward is for heads of one panel, which spend as long on exponentials as on products. More warpgroups
// hide more of either, but make larger tiles, so it takes the way that wastes least on this shape.
func (a *attention) narrowForward() (best pipeline) {
	least := math.Inf(1)
	for _, way := range []struct {
		pipeline
		// teraFLOPs is its rate on long sweeps, and each tile also costs as much as so many keys.
		teraFLOPs, startKeys int
	}{
		{pipeline{warpgroups: 2, blocks: 2, streamRows: 64}, 488, 64},
		{pipeline{warpgroups: 4, blocks: 1, streamRows: 64, overlap: 1, turns: 1}, 515, 64},
		{pipeline{warpgroups: 3, blocks: 1, streamRows: 128, overlap: 1, turns: 1}, 528, 192},
		{pipeline{warpgroups: 2, blocks: 1, streamRows: 128, overlap: 1, turns: 1}, 478, 192},
	} {
		rows, slots := way.blockRows(), way.blocks*a.device.gpu.Multiprocessors
		tiles, keys := round.Pieces(a.Seq, rows), round.Up(a.Keys(), way.streamRows)+way.startKeys
		if a.folds(a.Batch*a.Heads*tiles, slots) && tiles > 1 {
			tiles, keys = round.Pieces(tiles, 2), (tiles+1)*rows+2*(a.Past()+way.startKeys)
		}
		time := float64(round.Pieces(a.Batch*a.Heads*tiles, slots)*way.blocks*rows) * float64(keys) / float64(way.teraFLOPs)
		if time < least && (least == math.Inf(1) || a.QChunks*a.KVChunks == 1) {
			best, least = way.pipeline, time
		}
	}
	best.residentStages, best.splits = 2, 1
	return best
}

// folds is true where tiles differ much in cost, and are enough to be dealt out in pairs.
func (a *attention) folds(tiles, slots int) bool {
	return a.Causal && tiles > slots && a.Past() < a.Seq
}

// hasWGMMA is true of the heads that Hopper's own kernels take. The copy engine needs rows that start on 16 bytes.
func (a *attention) hasWGMMA() bool {
	return a.device.useWGMMA() && a.dtype != tensor.F32 && a.HeadDim%8 == 0 && a.HeadDim <= widestWGMMA
}

// choosePipeline reports false where the pass must take a portable kernel.
func (a *attention) choosePipeline(entry string) (pipeline, bool) {
	p, fits := a.fitPipeline(entry, a.device.tuning)
	if _, fitsUntuned := a.fitPipeline(entry, new(tuning)); fitsUntuned && !fits {
		a.device.tuning.refuse(entry)
	}
	return p, fits
}

func (a *attention) fitPipeline(entry string, tuning *tuning) (pipeline, bool) {
	p := a.fastestPipeline(entry)
	resident, streamed := a.sides(entry)
	requireKept := tuning.apply(entry, map[string]*int{
		"warpgroups": &p.warpgroups, "blocks": &p.blocks, "stream_rows": &p.streamRows, "resident_stages": &p.residentStages,
		"overlap": &p.overlap, "turns": &p.turns, "value_ring": &p.valueRing, "slots": &p.slots, "staged": &p.staged,
	})
	tiles, slots := a.Batch*resident.heads*round.Pieces(resident.length, p.blockRows()), p.blocks*a.device.gpu.Multiprocessors
	if keysResident(entry) {
		p.splits = a.splitGroup(tiles, slots)
	}
	p.fold = oneIf(a.folds(tiles*p.splits, slots))
	tuning.apply(entry, map[string]*int{"fold": &p.fold})
	if entry == entryForward && p.fold == 0 {
		p.splits, p.splitKeys = a.splitKeys(tiles, slots, p.streamRows)
	}
	p.turns *= oneIf(p.warpgroups > 1)
	requireKept()
	a.fitStages(&p, entry)

	withinChunks := func(s side, rows int) bool { return s.chunk == s.length || s.chunk%rows == 0 }
	wholePieces := entry != entryAllGradients || (p.streamRows%warpgroupRows == 0 && p.streamRows <= p.blockRows())
	inRegisters := a.HeadDim <= widestJointHead || (entry != entryKeyGradients && entry != entryAllGradients)
	return p, a.hasWGMMA() && inRegisters && withinChunks(resident, p.blockRows()) && withinChunks(streamed, p.streamRows) &&
		wholePieces && p.stages >= 2 && p.startingRegisters() <= p.consumerRegisters()
}

// fitStages gives the streamed ring what everything else leaves of a block's shared memory.
func (a *attention) fitStages(p *pipeline, entry string) {
	const statisticsPerRow = 8
	rowBytes := round.Pieces(a.HeadDim, panelColumns) * panelRowBytes
	p.exchangeBytes = p.blockRows() * (p.slots*halfBytes*p.streamRows + p.staged*tensor.F32.Bytes(round.Up(a.HeadDim, 16)))
	fixed := p.residentStages*(residentOperands(entry)*p.blockRows()*rowBytes+barrierPairBytes) + p.exchangeBytes + mostStages*barrierPairBytes
	stageBytes := p.streamRows*(2*rowBytes+oneIf(keysResident(entry))*statisticsPerRow) + barrierPairBytes
	available := a.device.gpu.SharedPerMultiprocessor/p.blocks - reservedSharedBytes
	p.stages = min(mostStages, (available-fixed)/stageBytes)
	p.sharedBytes = fixed + p.stages*stageBytes
}

// tiledView is a kernel's argument that describes an operand to the copy engine.
type tiledView struct {
	start gpu.Address
	driver.Tiling
}

const halfBytes = 2

// tiling takes an operand as words of so many bytes.
func (a *attention) tiling(s side, wordBytes, boxWords, boxRows int) driver.Tiling {
	size := uint64(a.dtype.Bytes(1))
	return driver.Tiling{
		Dims:    [4]uint64{uint64(a.dtype.Bytes(a.HeadDim) / wordBytes), uint64(s.length), uint64(s.heads), uint64(a.Batch)},
		Strides: [3]uint64{size * s.strides.Row, size * s.strides.Head, size * s.strides.Batch},
		Box:     [4]uint32{uint32(boxWords), uint32(boxRows), 1, 1},
		Plain:   wordBytes != halfBytes,
	}
}

func (a *attention) tiledViews(operands []gpu.Address, s side, rows int) (views []any) {
	for _, start := range operands {
		views = append(views, tiledView{start, a.tiling(s, halfBytes, panelColumns, rows)})
	}
	return views
}

func (a *attention) wgmmaLaunch(p pass, line pipeline) launch {
	resident, streamed := a.sides(p.entry)
	units := line.splits * a.Batch * resident.heads * round.Pieces(round.Pieces(resident.length, line.blockRows()), 1+line.fold)
	blocks := min(units, line.blocks*a.device.gpu.Multiprocessors)
	file := "attention_wgmma.cu"
	if p.entry == entryAllGradients {
		file = "attention_fused.cu"
	}
	l := launch{
		source: source{file, a.defines.with(defines{
			"BUILD_" + p.entry: true, "KEYS_RESIDENT": keysResident(p.entry), "RESIDENT_OPERANDS": len(p.resident),
			"WARPGROUPS": line.warpgroups, "BLOCKS_PER_SM": line.blocks, "STREAM_ROWS": line.streamRows,
			"STAGES": line.stages, "RESIDENT_STAGES": line.residentStages, "SHARED_BYTES": line.sharedBytes,
			"OVERLAP": line.overlap, "TAKE_TURNS": line.turns, "FOLD": line.fold, "VALUE_RING": line.valueRing,
			"SPLITS": line.splits, "SPLIT_KEYS": line.splitKeys,
			"GRADIENT_SLOTS": line.slots, "STAGED": line.staged, "EXCHANGE_BYTES": line.exchangeBytes,
			"PRODUCER_REGISTERS": producerRegisters, "CONSUMER_REGISTERS": line.consumerRegisters(),
		})},
		entry:     p.entry,
		grid:      driver.Grid{Blocks: blocks, Threads: (line.warpgroups + 1) * warpgroup, SharedBytes: line.sharedBytes},
		arguments: a.tiledViews(p.resident, resident, line.blockRows()),
		registers: line.startingRegisters(),
	}
	l.arguments = append(l.arguments, a.tiledViews(p.streamed, streamed, line.streamRows)...)
	l.arguments = append(l.arguments, asArguments(p.statistics, p.outputs)...)
	return l
}

// wgmmaSteps is a pass and, where it makes dK or dV in parts, the launches that add them up.
func (a *attention) wgmmaSteps(scratch *gpu.Scratch, p pass, line pipeline) []step {
	var sums []step
	if keysResident(p.entry) && line.splits > 1 {
		elements, outputs := a.Batch*a.KVHeads*a.Keys()*a.HeadDim, p.outputs
		sum := launch{source: source{"attention_sum_splits.cu", a.defines.with(defines{"SPLITS": line.splits})}, entry: "sum_splits", grid: overElements(elements / 4)}
		p.outputs = nil
		for _, output := range outputs {
			parts := scratch.Reserve(tensor.F32, line.splits*elements)
			p.outputs, sums = append(p.outputs, parts), append(sums, sum.with(parts, output))
		}
	}
	return append([]step{a.wgmmaLaunch(p, line)}, sums...)
}
