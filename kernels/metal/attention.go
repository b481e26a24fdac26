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
	attentionThreads = 128
	blockRows        = 32
	rowSumsBlockRows = 16
)

// attention makes the launches for one shape.
type attention struct {
	op.AttentionShape
	dtype     tensor.DType
	arguments gpu.AttentionArguments
}

// attentionInputs is Q, K and V.
type attentionInputs struct{ q, k, v gpu.Address }

func newAttention(shape op.AttentionShape, dtype tensor.DType, queries, keys op.HeadView) (attention, error) {
	arguments, err := gpu.NewAttentionArguments(shape, queries, keys)
	return attention{shape, dtype, arguments}, err
}

func (p *program) attentionForward(problem *op.AttentionForward, variant string) error {
	a, err := newAttention(problem.AttentionShape, problem.DType, problem.Q, problem.K)
	if err != nil {
		return err
	}
	in := attentionInputs{gpu.View(problem.Q), gpu.View(problem.K), gpu.View(problem.V)}
	o, lse := gpu.View(problem.O), gpu.Start(problem.LSE)
	switch variant {
	case backend.Scalar:
		p.path, p.iteration = pathScalar, []launch{a.scalarForward(o, lse, in)}
	case backend.Tuned:
		p.path, p.iteration = pathMatrix, []launch{a.flashForward(o, lse, in)}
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
	a, err := newAttention(problem.AttentionShape, problem.DType, problem.O, op.HeadView{})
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
	a, err := newAttention(problem.AttentionShape, problem.DType, problem.Q, problem.K)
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
	return 2 * float64(a.queries()) * float64(a.Seq) * float64(a.HeadDim)
}

// blocks counts the threadgroups that cover so many heads of each batch, none of which straddles a chunk.
func (a attention) blocks(heads, chunks, rows int) int {
	return a.Batch * heads * chunks * round.Pieces(a.Seq/chunks, rows)
}

func (a attention) macros() map[string]int {
	return map[string]int{"HEAD_DIM": a.HeadDim, "ELEMENT_BYTES": a.dtype.Bytes(1)}
}

// tiledLibrary sizes the tiles of a kernel in which a lane keeps so many operands' rows, and so many f32 sums.
func (a attention) tiledLibrary(file string, operands, sums int) library {
	const (
		// Two tiles of this size leave room for a second threadgroup on a core.
		tileBytes = 8 << 10
		// A thread has 512 bytes of registers, and the scores and addresses need the rest.
		registerBytes = 320
		// Four lanes share a row.
		lanesARow = 4
	)
	padded := round.Pieces(a.HeadDim, 8) * 8
	macros := a.macros()
	macros["TILE_ROWS"] = min(32, max(8, tileBytes/a.dtype.Bytes(padded)/8*8))
	macros["ROWS_IN_REGISTERS"] = 0
	if (operands*a.dtype.Bytes(padded)+sums*tensor.F32.Bytes(padded))/lanesARow <= registerBytes {
		macros["ROWS_IN_REGISTERS"] = 1
	}
	return newLibrary(file, macros)
}

func (a attention) launch(kernel entry, groups int, rate pace, flops float64, operands ...gpu.Address) launch {
	bytes := float64(len(operands) * a.dtype.Bytes(a.queries()*a.HeadDim))
	return launch{
		entry: kernel, arguments: bytesOf(a.arguments), operands: operands,
		groups: groups, threads: attentionThreads, seconds: rate.seconds(flops, bytes),
	}
}

func (a attention) scalarForward(o, lse gpu.Address, in attentionInputs) launch {
	return a.launch(newLibrary("attention_scalar.metal", a.macros()).kernel("scalar_forward"),
		a.blocks(a.Heads, 1, attentionThreads), scalarPace, 2*a.productFLOPs(), o, lse, in.q, in.k, in.v)
}

func (a attention) flashForward(o, lse gpu.Address, in attentionInputs) launch {
	return a.launch(a.tiledLibrary("attention_forward.metal", 1, 1).kernel("flash_forward"),
		a.blocks(a.Heads, a.QChunks, blockRows), tunedPace, 2*a.tiledFLOPs(), o, lse, in.q, in.k, in.v)
}

// tiledFLOPs is productFLOPs with the padding of a short head or short chunks, which costs as much as real rows.
func (a attention) tiledFLOPs() float64 {
	padded := func(chunks int) float64 { return float64(chunks * round.Pieces(a.Seq/chunks, blockRows) * blockRows) }
	return 2 * float64(a.Batch*a.Heads) * padded(a.QChunks) * padded(a.KVChunks) * float64(max(a.HeadDim, blockRows))
}

func (a attention) rowSums(sums, o, dOut gpu.Address) launch {
	return a.launch(newLibrary("attention_row_sums.metal", a.macros()).kernel("backward_row_sums"),
		a.blocks(a.Heads, 1, rowSumsBlockRows), tunedPace, 0, sums, o, dOut)
}

func (a attention) flashBackward(problem *op.AttentionBackward, in backwardInputs) (launches []launch) {
	inputs := []gpu.Address{in.q, in.k, in.v, in.dOut, in.lse, in.rowSums}
	if problem.Stage != op.StageDKV {
		launches = append(launches, a.launch(a.tiledLibrary("attention_backward.metal", 2, 1).kernel("flash_backward_dq"),
			a.blocks(a.Heads, a.QChunks, blockRows), tunedPace, 3*a.tiledFLOPs(),
			append([]gpu.Address{gpu.View(problem.DQ)}, inputs...)...))
	}
	if problem.Stage != op.StageDQ {
		launches = append(launches, a.launch(a.tiledLibrary("attention_backward.metal", 2, 2).kernel("flash_backward_dkv"),
			a.blocks(a.KVHeads, a.KVChunks, blockRows), tunedPace, 4*a.tiledFLOPs(),
			append([]gpu.Address{gpu.View(problem.DK), gpu.View(problem.DV)}, inputs...)...))
	}
	return launches
}
