package metal

import (
	"github.com/kernelfarm/kernelfarm/internal/round"
	"github.com/kernelfarm/kernelfarm/kernels/gpu"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// hasFewQueries reports that a tile would be mostly empty. backend.yaml has the same condition.
func (a attention) hasFewQueries() bool {
	return a.Seq <= simdRows && a.Past() > 0 && a.QChunks == 1 && a.KVChunks == 1
}

// fewQueries launches msl/attention_few.metal.
func (a attention) fewQueries(scratch *gpu.Scratch, o, lse gpu.Address, in attentionInputs) []launch {
	const (
		// So many threads keep the largest GPU's memory busy.
		wantedThreads = 1 << 16
		// A span's sums are written and read again, and that should be little beside its keys.
		shortest = 32
		// A lane has this many vectors of four floats for its queries, and as many for its sums.
		mostVectors = 8
		// The estimate for products without matrices.
		vectorPace = tunedPace / 4
	)
	vectors, kvRows := round.Pieces(a.HeadDim, 4), a.Group()*a.Seq
	lanes := 4
	for lanes < simdWidth && 2*lanes < vectors {
		lanes *= 2
	}
	lanes = a.sizes.or("few_lanes", lanes)
	rows := a.sizes.or("few_rows", max(1, min(4, kvRows, mostVectors/round.Pieces(vectors, lanes))))
	blocks := a.Batch * a.KVHeads * round.Pieces(kvRows, rows)
	span := max(shortest, round.Pieces(a.Keys(), round.Pieces(wantedThreads, blocks*lanes)))
	spans := round.Pieces(a.Keys(), a.sizes.or("few_span", span))
	a.arguments.spans, a.arguments.span = uint32(spans), uint32(round.Pieces(a.Keys(), spans))
	if err := requireCountable(blocks*spans, "spans"); err != nil {
		a.sizes.refuse("%w", err)
	}

	macros := a.macros()
	macros["ROWS"], macros["TEAM_LANES"] = rows, lanes
	kernels := newLibrary("attention_few.metal", macros)
	sums, weights := scratch.Reserve(tensor.F32, a.queries()*spans*vectors*4), scratch.Reserve(tensor.F32, a.queries()*spans*2)
	merge := a.launch(kernels.kernel("merge_few_queries"), a.queries()*round.Pieces(vectors, attentionSIMDs), tunedPace, 0, o, lse, sums, weights)
	merge.seconds = tunedPace.seconds(0, float64(tensor.F32.Bytes(a.queries()*max(spans, simdWidth)*vectors*4)))
	return []launch{
		a.launch(kernels.kernel("few_queries"), round.Pieces(blocks*spans*lanes, attentionThreads), vectorPace, 2*a.productFLOPs(), sums, weights, in.q, in.k, in.v),
		merge,
	}
}
