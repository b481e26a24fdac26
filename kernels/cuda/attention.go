package cuda

import (
	"slices"

	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/gpu"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// The passes of flash attention, by the names of their kernels.
const (
	entryForward       = "forward"
	entryQueryGradient = "query_gradient"
	entryKeyGradients  = "key_gradients"
	// Only Hopper has these: dK alone, dV alone, and all three gradients at once.
	entryKeyGradient   = "key_gradient"
	entryValueGradient = "value_gradient"
	entryAllGradients  = "all_gradients"
)

// attention plans the kernels of one shape, each of which is compiled for it alone.
type attention struct {
	op.AttentionShape
	device  planner
	dtype   tensor.DType
	layout  gpu.AttentionArguments
	defines defines
}

func (d planner) newAttention(shape op.AttentionShape, dtype tensor.DType, queries, keys op.HeadView) (*attention, error) {
	// Kernels multiply minus infinity by the scale, which must not round to 0.
	const smallestScale = 1e-30
	if shape.Scale < smallestScale {
		return nil, backend.Unsupported("a scale of %g is below CUDA's limit of %g", shape.Scale, smallestScale)
	}
	layout, err := gpu.NewAttentionArguments(shape, queries, keys)
	return &attention{AttentionShape: shape, device: d, dtype: dtype, layout: layout, defines: defines{
		"ELEMENT": cTypes[dtype], "BATCH": shape.Batch, "HEADS": shape.Heads, "KV_HEADS": shape.KVHeads,
		"SEQ": shape.Seq, "KV_SEQ": shape.Keys(), "DIM": shape.HeadDim, "CAUSAL": shape.Causal, "SCALE": shape.Scale,
		"MULTIPROCESSORS": d.gpu.Multiprocessors, "Q_CHUNK": layout.QChunk, "KV_CHUNK": layout.KVChunk,
		"Q_BATCH_STRIDE": layout.Queries.Batch, "Q_HEAD_STRIDE": layout.Queries.Head, "Q_ROW_STRIDE": layout.Queries.Row,
		"KV_BATCH_STRIDE": layout.Keys.Batch, "KV_HEAD_STRIDE": layout.Keys.Head, "KV_ROW_STRIDE": layout.Keys.Row,
	}}, err
}

func (a *attention) queries() int { return a.Batch * a.Heads * a.Seq }

// side is the queries of attention, or its keys.
type side struct {
	heads, length, chunk int
	strides              gpu.Strides
}

func (a *attention) querySide() side {
	return side{a.Heads, a.Seq, int(a.layout.QChunk), a.layout.Queries}
}
func (a *attention) keySide() side {
	return side{a.KVHeads, a.Keys(), int(a.layout.KVChunk), a.layout.Keys}
}

// pass is a flash kernel. It keeps rows of some operands on chip while those of two others stream past.
type pass struct {
	entry              string
	resident, streamed []gpu.Address
	// These follow them in the kernel's parameters.
	statistics, outputs []gpu.Address
}

func asArguments(lists ...[]gpu.Address) (arguments []any) {
	for _, address := range slices.Concat(lists...) {
		arguments = append(arguments, address)
	}
	return arguments
}

func keysResident(entry string) bool { return entry != entryForward && entry != entryQueryGradient }

func residentOperands(entry string) int {
	return 2 - oneIf(entry == entryForward || entry == entryValueGradient)
}

func (a *attention) sides(entry string) (resident, streamed side) {
	if keysResident(entry) {
		return a.keySide(), a.querySide()
	}
	return a.querySide(), a.keySide()
}

// flash gives the best kernel for each pass, and the path of the last.
func (a *attention) flash(scratch *gpu.Scratch, passes ...pass) (steps []step, path string, err error) {
	for _, p := range passes {
		if line, ok := a.choosePipeline(p.entry); ok {
			steps, path = append(steps, a.wgmmaSteps(scratch, p, line)...), pathWGMMA
			continue
		}
		l, err := a.mmaLaunch(p)
		if err != nil {
			return nil, "", err
		}
		steps, path = append(steps, l), a.mmaPath()
	}
	return steps, path, nil
}
