package metal

import (
	"github.com/kernelfarm/kernelfarm/internal/round"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/gpu"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// These match msl/attention*.
const (
	attentionSIMDs   = 4
	attentionThreads = attentionSIMDs * simdWidth
	simdRows         = 8
	rowSumsBlockRows = 16
)

// attentionArguments mirrors Attention in msl/attention.h.
type attentionArguments struct {
	gpu.AttentionArguments
	allHeads, keys, spans, span uint32
}

// attention makes the launches for one shape.
type attention struct {
	op.AttentionShape
	dtype     tensor.DType
	arguments attentionArguments
	sizes     *sizes
}

// attentionInputs is Q, K and V.
type attentionInputs struct{ q, k, v gpu.Address }

func (p *program) newAttention(shape op.AttentionShape, dtype tensor.DType, queries, keys op.HeadView) (attention, error) {
	shared, err := gpu.NewAttentionArguments(shape, queries, keys)
	arguments := attentionArguments{AttentionArguments: shared, allHeads: uint32(shape.Batch * shape.Heads), keys: uint32(shape.Keys())}
	return attention{shape, dtype, arguments, p.sizes}, err
}

func (p *program) attentionForward(problem *op.AttentionForward, variant string) error {
	a, err := p.newAttention(problem.AttentionShape, problem.DType, problem.Q, problem.K)
	if err != nil {
		return err
	}
	in := attentionInputs{gpu.View(problem.Q), gpu.View(problem.K), gpu.View(problem.V)}
	o, lse := gpu.View(problem.O), gpu.Start(problem.LSE)
	switch variant {
	case backend.Scalar:
		p.path, p.iteration = pathScalar, []launch{a.scalarForward(o, lse, in)}
	case backend.Tuned:
		if a.hasFewQueries() {
			p.path, p.iteration = pathSIMD, a.fewQueries(&p.scratch, o, lse, in)
		} else {
			p.path, p.iteration = pathMatrix, []launch{a.flashForward(o, lse, in)}
		}
	case backend.Vanilla:
		if err := a.requireScoresFit(); err != nil {
			return err
		}
		p.path, p.iteration = pathMatrix, a.vanillaForward(&p.scratch, o, lse, in)
	default:
		return lacks(variant)
	}
	return nil
}

func (p *program) attentionRowSums(problem *op.AttentionRowSums, variant string) error {
	if variant != backend.Tuned {
		return lacks(variant)
	}
	a, err := p.newAttention(problem.AttentionShape, problem.DType, problem.O, op.HeadView{})
	p.path, p.iteration = pathSIMD, []launch{a.rowSums(gpu.Start(problem.Sums), gpu.View(problem.O), gpu.View(problem.DO))}
	return err
}

// backwardInputs is what the gradients are made from.
type backwardInputs struct {
	attentionInputs
	dOut, lse, rowSums gpu.Address
}

// attentionBackward starts both variants from the same forward pass. The rounding of a large
// log-sum-exp scales a whole row of the softmax, by more than they may differ.
func (p *program) attentionBackward(problem *op.AttentionBackward, variant string) error {
	a, err := p.newAttention(problem.AttentionShape, problem.DType, problem.Q, problem.K)
	if err != nil {
		return err
	}
	o := p.scratch.Reserve(a.dtype, a.queries()*a.HeadDim)
	in := backwardInputs{
		attentionInputs: attentionInputs{gpu.View(problem.Q), gpu.View(problem.K), gpu.View(problem.V)},
		dOut:            gpu.View(problem.DO),
		lse:             p.scratch.Reserve(tensor.F32, a.queries()),
		rowSums:         p.scratch.Reserve(tensor.F32, a.queries()),
	}
	p.path, p.setup = pathMatrix, []launch{a.flashForward(o, in.lse, in.attentionInputs)}
	if rowSums := a.rowSums(in.rowSums, o, in.dOut); problem.Stage == op.StageAll {
		p.iteration = append(p.iteration, rowSums)
	} else {
		p.setup = append(p.setup, rowSums)
	}
	switch variant {
	case backend.Tuned:
		p.iteration = append(p.iteration, a.flashBackward(problem, in)...)
	case backend.Vanilla:
		if err := a.requireScoresFit(); err != nil {
			return err
		}
		p.iteration = append(p.iteration, a.vanillaBackward(&p.scratch, problem, in)...)
	default:
		return lacks(variant)
	}
	return nil
}

func (a attention) queries() int { return a.Batch * a.Heads * a.Seq }

// productFLOPs is the cost of one product with the whole score matrix. It ignores
// the mask: a launch is cut evenly, and its heaviest piece may see every key.
func (a attention) productFLOPs() float64 {
	return 2 * float64(a.queries()) * float64(a.Keys()) * float64(a.HeadDim)
}

// blocks counts the threadgroups that cover the queries of every head, so many to each.
func (a attention) blocks(rows int) int { return a.Batch * a.Heads * round.Pieces(a.Seq, rows) }

func (a attention) macros() map[string]int {
	macros := elementMacros(a.dtype)
	macros["HEAD_DIM"], macros["SIMD_GROUPS"] = a.HeadDim, attentionSIMDs
	return macros
}

func (a attention) launch(kernel entry, groups int, rate pace, flops float64, operands ...gpu.Address) launch {
	bytes := float64(len(operands) * a.dtype.Bytes(max(a.queries(), a.Batch*a.KVHeads*a.Keys())*a.HeadDim))
	return launch{
		entry: kernel, arguments: bytesOf(a.arguments), operands: operands,
		groups: groups, threads: attentionThreads, seconds: rate.seconds(flops, bytes),
	}
}

func (a attention) scalarForward(o, lse gpu.Address, in attentionInputs) launch {
	return a.launch(newLibrary("attention_scalar.metal", a.macros()).kernel("scalar_forward"),
		a.blocks(attentionThreads), scalarPace, 2*a.productFLOPs(), o, lse, in.q, in.k, in.v)
}

func (a attention) flashForward(o, lse gpu.Address, in attentionInputs) launch {
	return a.tiled("flash_forward", a.tiling("forward", "attention_forward.metal", 1, 1), a.querySide(), 2, o, lse, in.q, in.k, in.v)
}

func (a attention) rowSums(sums, o, dOut gpu.Address) launch {
	return a.launch(newLibrary("attention_row_sums.metal", a.macros()).kernel("backward_row_sums"),
		a.blocks(rowSumsBlockRows), tunedPace, 0, sums, o, dOut)
}

func (a attention) flashBackward(problem *op.AttentionBackward, in backwardInputs) (launches []launch) {
	inputs := []gpu.Address{in.q, in.k, in.v, in.dOut, in.lse, in.rowSums}
	if problem.Stage != op.StageDKV {
		launches = append(launches, a.tiled("flash_backward_dq", a.tiling("query_gradient", "attention_backward.metal", 2, 1), a.querySide(), 3,
			append([]gpu.Address{gpu.View(problem.DQ)}, inputs...)...))
	}
	if problem.Stage != op.StageDQ {
		launches = append(launches, a.tiled("flash_backward_dkv", a.tiling("key_gradients", "attention_backward.metal", 2, 2), a.keySide(), 4,
			append([]gpu.Address{gpu.View(problem.DK), gpu.View(problem.DV)}, inputs...)...))
	}
	return launches
}
