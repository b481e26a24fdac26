package cuda

import (
	"math/bits"

	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/gpu"
	"github.com/kernelfarm/kernelfarm/kernels/ops"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// The three passes of flash attention, by the names of their kernels.
const (
	entryForward       = "forward"
	entryQueryGradient = "query_gradient"
	entryKeyGradients  = "key_gradients"
)

// attention plans the kernels of one shape, each of which is compiled for it alone.
type attention struct {
	ops.AttentionShape
	device  *device
	dtype   tensor.DType
	layout  gpu.AttentionArguments
	defines defines
}

func (d *device) newAttention(shape ops.AttentionShape, dtype tensor.DType, queries, keys ops.HeadView) (*attention, error) {
	// Kernels multiply minus infinity by the scale, which must not round to 0.
	const smallestScale = 1e-30
	if shape.Scale < smallestScale {
		return nil, backend.Unsupported("a scale of %g is below CUDA's limit of %g", shape.Scale, smallestScale)
	}
	layout, err := gpu.NewAttentionArguments(shape, queries, keys)
	element := "float"
	if dtype == tensor.F16 {
		element = "half"
	}
	return &attention{AttentionShape: shape, device: d, dtype: dtype, layout: layout, defines: defines{
		"ELEMENT": element, "BATCH": shape.Batch, "HEADS": shape.Heads, "KV_HEADS": shape.KVHeads,
		"SEQ": shape.Seq, "DIM": shape.HeadDim, "CAUSAL": shape.Causal, "SCALE": shape.Scale,
		"MULTIPROCESSORS": d.gpu.Multiprocessors, "Q_CHUNK": layout.QChunk, "KV_CHUNK": layout.KVChunk,
		"Q_BATCH_STRIDE": layout.Queries.Batch, "Q_HEAD_STRIDE": layout.Queries.Head, "Q_ROW_STRIDE": layout.Queries.Row,
		"KV_BATCH_STRIDE": layout.Keys.Batch, "KV_HEAD_STRIDE": layout.Keys.Head, "KV_ROW_STRIDE": layout.Keys.Row,
	}}, err
}

func (a *attention) queries() int { return a.Batch * a.Heads * a.Seq }

// side is the queries of attention, or its keys.
type side struct {
	heads, chunk int
	strides      gpu.Strides
}

func (a *attention) querySide() side { return side{a.Heads, int(a.layout.QChunk), a.layout.Queries} }
func (a *attention) keySide() side   { return side{a.KVHeads, int(a.layout.KVChunk), a.layout.Keys} }

// pass is a flash kernel. It keeps rows of some operands on chip while those of two others stream past.
type pass struct {
	entry              string
	resident, streamed []gpu.Address
	// rest follows them in the kernel's parameters.
	rest []any
}

func (p pass) keysResident() bool { return p.entry == entryKeyGradients }

func (a *attention) sides(keysResident bool) (resident, streamed side) {
	if keysResident {
		return a.keySide(), a.querySide()
	}
	return a.querySide(), a.keySide()
}

// addFlash appends the best kernel for each pass to steps, and returns the path of the last.
func (a *attention) addFlash(steps *[]step, passes ...pass) (path string, err error) {
	for _, p := range passes {
		l, ok := a.wgmmaLaunch(p)
		path = pathWGMMA
		if !ok {
			if l, err = a.mmaLaunch(p); err != nil {
				return "", err
			}
			path = a.mmaPath()
		}
		*steps = append(*steps, l)
	}
	return path, nil
}

func forwardPass(q, k, v, o, lse gpu.Address) pass {
	return pass{entryForward, []gpu.Address{q}, []gpu.Address{k, v}, []any{o, lse}}
}

func (d *device) writeForward(p *program, f *ops.AttentionForward, variant string) error {
	a, err := d.newAttention(f.AttentionShape, f.DType, f.Q, f.K)
	if err != nil {
		return err
	}
	q, k, v, o, lse := gpu.View(f.Q), gpu.View(f.K), gpu.View(f.V), gpu.View(f.O), gpu.Start(f.LSE)
	switch variant {
	case backend.Tuned:
		p.path, err = a.addFlash(&p.steps, forwardPass(q, k, v, o, lse))
	case backend.Vanilla:
		err = a.writeVanillaForward(p, q, k, v, o, lse)
	case backend.Scalar:
		p.path = pathScalar
		p.steps = []step{launch{source: source{"attention_scalar.cu", a.defines}, entry: entryForward, grid: overElements(a.queries())}.
			with(q, k, v, o, lse)}
	default:
		err = noVariant(variant)
	}
	return err
}

// backward is where the operands of the backward pass are.
type backward struct {
	q, k, v, dO, lse, rowSums gpu.Address
	*ops.AttentionBackward
}

func (d *device) writeBackward(p *program, problem *ops.AttentionBackward, variant string) error {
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
	if _, err := a.addFlash(&p.setUp, forwardPass(b.q, b.k, b.v, o, b.lse)); err != nil {
		return err
	}
	if rowSums := a.rowSums(o, b.dO, b.rowSums); b.Stage == ops.StageAll {
		p.steps = append(p.steps, rowSums)
	} else {
		p.setUp = append(p.setUp, rowSums)
	}
	if variant == backend.Vanilla {
		return a.writeVanillaBackward(p, b)
	}

	// Two kernels form the logits twice, but need no atomics, so results repeat bit for bit.
	queries, keys := []gpu.Address{b.q, b.dO}, []gpu.Address{b.k, b.v}
	var passes []pass
	if b.Stage != ops.StageDKV {
		passes = append(passes, pass{entryQueryGradient, queries, keys, []any{b.lse, b.rowSums, gpu.View(b.DQ)}})
	}
	if b.Stage != ops.StageDQ {
		passes = append(passes, pass{entryKeyGradients, keys, queries, []any{b.lse, b.rowSums, gpu.View(b.DK), gpu.View(b.DV)}})
	}
	p.path, err = a.addFlash(&p.steps, passes...)
	return err
}

func (d *device) writeRowSums(p *program, r *ops.AttentionRowSums) error {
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
