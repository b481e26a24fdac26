package cuda

import (
	"math/bits"

	"github.com/kernelfarm/kernelfarm/internal/round"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/driver"
	"github.com/kernelfarm/kernelfarm/kernels/gpu"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// forward is where the operands of the forward pass are.
type forward struct{ q, k, v, o, lse gpu.Address }

func (d planner) writeForward(p *program, problem *op.AttentionForward, variant string) error {
	a, err := d.newAttention(problem.AttentionShape, problem.DType, problem.Q, problem.K)
	if err != nil {
		return err
	}
	f := forward{gpu.View(problem.Q), gpu.View(problem.K), gpu.View(problem.V), gpu.View(problem.O), gpu.Start(problem.LSE)}
	switch variant {
	case backend.Tuned:
		p.steps, p.path, err = a.flashForward(&p.scratch, f)
	case backend.Vanilla:
		err = a.writeVanillaForward(p, f)
	case backend.Scalar:
		p.path = pathScalar
		p.steps = []step{launch{source: source{"attention_scalar.cu", a.defines}, entry: entryForward, grid: overElements(a.queries())}.
			with(f.q, f.k, f.v, f.o, f.lse)}
	default:
		err = noVariant(variant)
	}
	return err
}

func (a *attention) flashForward(scratch *gpu.Scratch, f forward) (steps []step, path string, err error) {
	into := func(o, lse gpu.Address) pass {
		return pass{entryForward, []gpu.Address{f.q}, []gpu.Address{f.k, f.v}, nil, []gpu.Address{o, lse}}
	}
	line, hasPipeline := a.choosePipeline(entryForward)
	fewTiles := a.queries() < a.device.gpu.Multiprocessors*warpgroupRows
	if split, fits := a.chooseKeySplit(); fits && (a.Seq < warpgroupRows || (fewTiles && !hasPipeline)) {
		return a.splitSteps(scratch, f, split), a.mmaPath(), nil
	}
	if hasPipeline && line.splits > 1 {
		p := a.reserveParts(scratch, line.splits)
		return []step{a.wgmmaLaunch(into(p.outs, p.statistics), line), a.merge(p, f)}, pathWGMMA, nil
	}
	return a.flash(scratch, into(f.o, f.lse))
}

// keySplit is how attention_split.cu cuts a problem.
type keySplit struct {
	rowWarps, keyWarps, warpKeys int
	stages, splits, tiles        int
	rowBytes, sharedBytes        int
}

// chooseKeySplit reports false for self-attention, for chunks, and for a head too wide for shared memory.
func (a *attention) chooseKeySplit() (keySplit, bool) {
	const warps, rowPadding = 4, 16
	rows := a.Group() * a.Seq
	s := keySplit{rowWarps: 1, stages: 3}
	for s.rowWarps < warps && s.rowWarps*warpRows < rows {
		s.rowWarps *= 2
	}
	s.keyWarps, s.warpKeys = warps/s.rowWarps, 32<<oneIf(s.rowWarps == warps)
	blocks := 1
	if s.rowWarps > 1 {
		// More rows are more arithmetic, which takes more warps to hide.
		s.stages, blocks = 2, 3
	}
	requireKept := a.device.tuning.apply("split", map[string]*int{"warps": &s.keyWarps, "keys": &s.warpKeys, "stages": &s.stages, "blocks": &blocks})

	s.rowBytes = a.dtype.Bytes(round.Up(a.HeadDim, 16)) + rowPadding
	for {
		s.sharedBytes = (s.rowWarps*warpRows+2*s.stages*s.keyWarps*s.warpKeys)*s.rowBytes + s.stages*barrierPairBytes
		switch {
		case s.sharedBytes <= a.device.gpu.SharedPerBlock:
			blocks = max(1, min(blocks, a.device.gpu.SharedPerMultiprocessor/(s.sharedBytes+reservedSharedBytes)))
			requireKept()
			s.tiles = a.Batch * a.KVHeads * round.Pieces(rows, s.rowWarps*warpRows)
			slots, tileKeys := blocks*a.device.gpu.Multiprocessors, s.keyWarps*s.warpKeys
			s.splits = bestSplit(s.tiles, slots, min(slots, a.Keys()/tileKeys), 0, func(splits int) int {
				return round.Up(round.Pieces(a.Keys(), splits), tileKeys) + tileKeys
			})
			return s, a.Past() > 0 && a.QChunks == 1 && a.KVChunks == 1
		case s.warpKeys > 16:
			s.warpKeys /= 2
		case s.keyWarps > 1:
			s.keyWarps /= 2
		default:
			return s, false
		}
	}
}

func (a *attention) splitSteps(scratch *gpu.Scratch, f forward, s keySplit) []step {
	const wordBytes, widestBox = 8, 256
	var k, v any = f.k, f.v
	engine := a.device.useWGMMA() && a.dtype.Bytes(a.HeadDim)%16 == 0 && s.rowBytes <= widestBox*wordBytes
	if engine {
		// A box is wider than the head, so its rows arrive padded with zeros.
		tiling := a.tiling(a.keySide(), wordBytes, s.rowBytes/wordBytes, s.warpKeys)
		k, v = tiledView{f.k, tiling}, tiledView{f.v, tiling}
	}
	p, blocks, threads := a.reserveParts(scratch, s.splits*s.keyWarps), s.tiles*s.splits, s.rowWarps*s.keyWarps*warp
	// Blocks join their own parts if they all run at once, and that takes them few rounds.
	pieces := min(a.Group()*a.Seq, s.rowWarps*warpRows) * a.HeadDim / p.columns
	joins := engine && blocks <= a.device.gpu.Multiprocessors && pieces <= 2*s.splits*threads
	l := launch{
		source: source{"attention_split.cu", a.defines.with(p.defines(s.splits * threads / pieces)).with(defines{
			"ROW_WARPS": s.rowWarps, "KEY_WARPS": s.keyWarps, "WARP_KEYS": s.warpKeys, "STAGES": s.stages, "SPLITS": s.splits,
			"WIDTH": round.Up(a.HeadDim, 16), "SHARED_BYTES": s.sharedBytes, "COPY_ENGINE": engine, "JOINS": joins,
			"EARLY": a.device.launchesEarly() && !joins,
		})},
		entry: entryForward, together: joins,
		grid: driver.Grid{Blocks: blocks, Threads: threads + oneIf(engine)*warp, SharedBytes: s.sharedBytes},
	}.with(f.q, k, v, p.outs, p.statistics, f.o, f.lse, scratch.Reserve(tensor.F32, blocks))
	if joins {
		return []step{l}
	}
	return []step{l, a.merge(p, f)}
}

// parts is room for so many parts of each query's output, which are joined in pieces of so many columns.
type parts struct {
	count, columns   int
	outs, statistics gpu.Address
}

func (a *attention) reserveParts(scratch *gpu.Scratch, count int) parts {
	return parts{
		count, 1 + 3*oneIf(a.HeadDim%4 == 0),
		scratch.Reserve(tensor.F32, a.queries()*count*a.HeadDim), scratch.Reserve(tensor.F32, a.queries()*count*2),
	}
}

// sharers is how many lanes share out a piece's parts, if so many are to spare.
func (p parts) sharers(spare int) int {
	return 1 << (bits.Len(uint(max(1, min(spare, p.count, warp)))) - 1)
}

func (p parts) defines(spare int) defines {
	return defines{"PARTS": p.count, "PIECE_COLUMNS": p.columns, "SHARERS": p.sharers(spare)}
}

func (a *attention) merge(p parts, f forward) launch {
	const partsPerLane = 4
	spare, early := p.count/partsPerLane, a.device.launchesEarly()
	return launch{
		source: source{"attention_merge.cu", a.defines.with(p.defines(spare)).with(defines{"EARLY": early})},
		entry:  "merge", grid: overElements(a.queries() * a.HeadDim / p.columns * p.sharers(spare)), early: early,
	}.with(p.outs, p.statistics, f.o, f.lse)
}
