package cuda

import (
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
		outs, statistics, merge := a.merge(scratch, f, split.splits*split.keyWarps)
		return []step{a.splitLaunch(split).with(f.q, f.k, f.v, outs, statistics), merge}, a.mmaPath(), nil
	}
	if hasPipeline && line.splits > 1 {
		outs, statistics, merge := a.merge(scratch, f, line.splits)
		return []step{a.wgmmaLaunch(into(outs, statistics), line), merge}, pathWGMMA, nil
	}
	return a.flash(scratch, into(f.o, f.lse))
}

// keySplit is how attention_split.cu cuts a problem.
type keySplit struct {
	rowWarps, keyWarps, warpKeys int
	stages, splits, tiles        int
	sharedBytes                  int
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

	rowBytes := a.dtype.Bytes(round.Up(a.HeadDim, 16)) + rowPadding
	for {
		s.sharedBytes = (s.rowWarps*warpRows + 2*s.stages*s.keyWarps*s.warpKeys) * rowBytes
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

func (a *attention) splitLaunch(s keySplit) launch {
	return launch{
		source: source{"attention_split.cu", a.defines.with(defines{
			"ROW_WARPS": s.rowWarps, "KEY_WARPS": s.keyWarps, "WARP_KEYS": s.warpKeys, "STAGES": s.stages, "SPLITS": s.splits,
			"WIDTH": round.Up(a.HeadDim, 16), "SHARED_BYTES": s.sharedBytes, "EARLY": a.device.launchesEarly(),
		})},
		entry: entryForward,
		grid:  driver.Grid{Blocks: s.tiles * s.splits, Threads: s.rowWarps * s.keyWarps * warp, SharedBytes: s.sharedBytes},
	}
}

// merge reserves room for so many parts of each query's output, and gives the launch that joins them.
func (a *attention) merge(scratch *gpu.Scratch, f forward, parts int) (outs, statistics gpu.Address, l launch) {
	const partsPerTeam = 8
	outs, statistics = scratch.Reserve(tensor.F32, a.queries()*parts*a.HeadDim), scratch.Reserve(tensor.F32, a.queries()*parts*2)
	columns := 1 + 3*oneIf(a.HeadDim%4 == 0)
	team := a.HeadDim / columns
	teams := min(round.Pieces(parts, partsPerTeam), mostThreads/2/team)
	early := a.device.launchesEarly()
	return outs, statistics, launch{
		source: source{"attention_merge.cu", a.defines.with(defines{"PARTS": parts, "TEAMS": teams, "STEP": columns, "EARLY": early})},
		entry:  "merge", grid: driver.Grid{Blocks: a.queries(), Threads: round.Up(teams*team, warp)}, early: early,
	}.with(outs, statistics, f.o, f.lse)
}
