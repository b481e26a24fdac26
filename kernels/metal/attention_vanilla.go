package metal

import (
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/gpu"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// requireScoresFit refuses a score matrix whose size could not even be worked out. Plan refuses the merely large.
func (a attention) requireScoresFit() error {
	const mostScores = 1 << 44
	if a.queries() > mostScores/a.Keys() {
		return backend.Unsupported("vanilla attention would need more than 2^44 scores")
	}
	return nil
}

func (a attention) reserveScores(scratch *gpu.Scratch) gpu.Address {
	return scratch.Reserve(tensor.F32, a.queries()*a.Keys())
}

func (a attention) vanillaForward(scratch *gpu.Scratch, o, lse gpu.Address, in attentionInputs) []launch {
	scores := a.reserveScores(scratch)
	return []launch{
		a.vanillaProduct("vanilla_products", a.Heads, a.Seq, scores, in.q, in.k),
		a.vanillaRows("vanilla_softmax", scores, lse),
		a.unscaled().vanillaProduct("vanilla_sum_over_keys", a.Heads, a.Seq, o, scores, in.v),
	}
}

func (a attention) vanillaBackward(scratch *gpu.Scratch, problem *op.AttentionBackward, in backwardInputs) []launch {
	scores, gradients := a.reserveScores(scratch), a.reserveScores(scratch)
	launches := []launch{
		a.vanillaProduct("vanilla_products", a.Heads, a.Seq, scores, in.q, in.k),
		a.vanillaProduct("vanilla_products", a.Heads, a.Seq, gradients, in.dOut, in.v),
		a.vanillaRows("vanilla_gradients", scores, gradients, in.lse, in.rowSums),
	}
	if problem.Stage != op.StageDKV {
		launches = append(launches, a.vanillaProduct("vanilla_sum_over_keys", a.Heads, a.Seq, gpu.View(problem.DQ), gradients, in.k))
	}
	if problem.Stage != op.StageDQ {
		launches = append(launches,
			a.vanillaProduct("vanilla_sum_over_queries", a.KVHeads, a.Keys(), gpu.View(problem.DK), gradients, in.q),
			a.unscaled().vanillaProduct("vanilla_sum_over_queries", a.KVHeads, a.Keys(), gpu.View(problem.DV), scores, in.dOut))
	}
	return launches
}

// unscaled is for the sums that the logits' scale does not multiply: O and dV.
func (a attention) unscaled() attention {
	a.arguments.Scale = 1
	return a
}

func (a attention) vanillaProduct(name string, heads, rows int, operands ...gpu.Address) launch {
	return a.vanillaLaunch(name, side{heads, rows, 1}.blocks(a.Batch, attentionSIMDs*simdRows), a.productFLOPs(), 1, operands)
}

// vanillaRows launches a kernel that gives each row of scores a SIMD group.
func (a attention) vanillaRows(name string, operands ...gpu.Address) launch {
	const passes = 4
	return a.vanillaLaunch(name, a.blocks(attentionSIMDs), 0, passes, operands)
}

// vanillaLaunch allows for so many passes over a score matrix.
func (a attention) vanillaLaunch(name string, groups int, flops float64, passes int, operands []gpu.Address) launch {
	l := a.launch(a.tiling("vanilla", "attention_vanilla.metal", 1, 1).kernel(name), groups, tunedPace, flops, operands...)
	l.seconds += float64(passes*tensor.F32.Bytes(a.queries()*a.Keys())) / slowestBytesPerSecond
	return l
}
