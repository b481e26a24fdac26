package cuda

import (
	"math/bits"
	"slices"

	"github.com/kernelfarm/kernelfarm/internal/round"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/driver"
	"github.com/kernelfarm/kernelfarm/kernels/gpu"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// widestJointHead is the widest whose dK and dV fit in a warpgroup's registers together.
const widestJointHead = 128

// backward is where the operands of the backward pass are.
type backward struct {
	q, k, v, dO, lse, rowSums gpu.Address
	*op.AttentionBackward
}

// overKeys is a pass that keeps keys resident and writes the given outputs.
func (b backward) overKeys(entry string, outputs ...gpu.Address) pass {
	keys := []gpu.Address{b.k, b.v}[:residentOperands(entry)]
	return pass{entry, keys, []gpu.Address{b.q, b.dO}, []gpu.Address{b.lse, b.rowSums}, outputs}
}

func (d planner) writeBackward(p *program, problem *op.AttentionBackward, variant string) error {
	if variant != backend.Tuned && variant != backend.Vanilla {
		return noVariant(variant)
	}
	a, err := d.newAttention(problem.AttentionShape, problem.DType, problem.Q, problem.K)
	if err != nil {
		return err
	}
	b := backward{
		q: gpu.View(problem.Q), k: gpu.View(problem.K), v: gpu.View(problem.V), dO: gpu.View(problem.DO),
		lse: p.scratch.Reserve(tensor.F32, a.queries()), rowSums: p.scratch.Reserve(tensor.F32, a.queries()),
		AttentionBackward: problem,
	}
	o := p.scratch.Reserve(a.dtype, a.queries()*a.HeadDim)
	// Both variants start from the same O and log-sum-exp, which are inputs of the backward pass.
	if p.setUp, _, err = a.flashForward(&p.scratch, forward{b.q, b.k, b.v, o, b.lse}); err != nil {
		return err
	}
	if rowSums := a.rowSums(o, b.dO, b.rowSums); b.Stage == op.StageAll {
		p.steps = append(p.steps, rowSums)
	} else {
		p.setUp = append(p.setUp, rowSums)
	}
	if variant == backend.Vanilla {
		return a.writeVanillaBackward(p, b)
	}
	if line, ok := a.choosePipeline(entryAllGradients); ok && b.Stage == op.StageAll && a.fusingPays() {
		p.steps, p.path = append(p.steps, a.fusedBackward(&p.scratch, b, line)...), pathWGMMA
		return nil
	}
	steps, path, err := a.flash(&p.scratch, a.separatePasses(b)...)
	p.steps, p.path = append(p.steps, steps...), path
	return err
}

// separatePasses each form the logits again, but need no atomics.
func (a *attention) separatePasses(b backward) (passes []pass) {
	if b.Stage != op.StageDKV {
		passes = append(passes, pass{
			entryQueryGradient, []gpu.Address{b.q, b.dO}, []gpu.Address{b.k, b.v}, []gpu.Address{b.lse, b.rowSums}, []gpu.Address{gpu.View(b.DQ)},
		})
	}
	if b.Stage == op.StageDQ {
		return passes
	}
	dk, dv := gpu.View(b.DK), gpu.View(b.DV)
	_, hasKeys := a.choosePipeline(entryKeyGradient)
	_, hasValues := a.choosePipeline(entryValueGradient)
	if a.HeadDim > widestJointHead && hasKeys && hasValues {
		return append(passes, b.overKeys(entryKeyGradient, dk), b.overKeys(entryValueGradient, dv))
	}
	return append(passes, b.overKeys(entryKeyGradients, dk, dv))
}

// fusingPays weighs the two products that fusing saves against clearing and rounding the f32 sums of dQ.
func (a *attention) fusingPays() bool {
	fuse := oneIf(a.meanKeys() > 8*a.HeadDim)
	a.device.tuning.apply(entryAllGradients, map[string]*int{"use": &fuse})
	return fuse == 1
}

func (a *attention) fusedBackward(scratch *gpu.Scratch, b backward, line pipeline) []step {
	rows := a.Batch * a.Heads * round.Up(a.Seq, line.streamRows)
	sums := scratch.Reserve(tensor.F32, rows*round.Up(a.HeadDim, 16))
	p := b.overKeys(entryAllGradients, gpu.View(b.DK), gpu.View(b.DV))
	p.statistics = append(p.statistics, sums)
	sweep := a.wgmmaSteps(scratch, p, line)
	overSums := func(entry string) launch {
		return launch{source: sweep[0].(launch).source, entry: entry, grid: driver.Grid{Blocks: rows / warpgroupRows, Threads: warpgroup}}
	}
	return slices.Concat([]step{overSums("clear_query_sums").with(sums)}, sweep, []step{overSums("round_query_sums").with(sums, gpu.View(b.DQ))})
}

func (d planner) writeRowSums(p *program, r *op.AttentionRowSums) error {
	a, err := d.newAttention(r.AttentionShape, r.DType, r.O, r.O)
	if err != nil {
		return err
	}
	p.path, p.steps = pathFMA, []step{a.rowSums(gpu.View(r.O), gpu.View(r.DO), gpu.Start(r.Sums))}
	return nil
}

func (a *attention) rowSums(o, dO, sums gpu.Address) launch {
	// Each lane of a row takes about two 16-byte pieces of it.
	lanes := min(warp, 1<<bits.Len(uint(a.dtype.Bytes(a.HeadDim)/64)))
	return launch{
		source: source{"attention_row_sums.cu", a.defines.with(defines{"LANES": lanes})},
		entry:  "row_sums", grid: overElements(a.queries() * lanes),
	}.with(o, dO, sums)
}
