package ipu

import (
	"fmt"
	"slices"

	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/native"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// graph is what the runner must build for a task, and where its tensors are on the host.
type graph struct {
	// description is the compile request, and all that the executable depends on besides the runner and target.
	description fields
	operands    []operand
	path        string
	dtype       tensor.DType
	// blocks says how flash attention is cut up.
	blocks string
	// program is set for a kernel that is not part of the runner, and users unless that is a built-in one.
	program *backend.Program
	users   bool
}

// exchanges reports whether Push and Pull move t.
func (g graph) exchanges(t *tensor.Tensor) bool { return g.users || t.IsOutput() }

// operand is a run of a host tensor's elements, under the name that the runner's graph gives it.
type operand struct {
	name   string
	tensor *tensor.Tensor
	span   tensor.Span
}

func whole(t *tensor.Tensor) operand { return operand{t.Name, t, tensor.Span{Len: t.Len()}} }

// describeGraph refuses what has no kernel, and what cannot fit in memory however Poplar lays it out.
func (d *device) describeGraph(task backend.Task) (graph, error) {
	if slices.ContainsFunc(task.Tensors.All(), func(t *tensor.Tensor) bool { return t.DType == tensor.BF16 }) {
		return graph{}, backend.Unsupported("the IPU has no bf16")
	}
	room := float64(d.usable[0].memoryBytes() - task.Tensors.Size())
	switch p := task.Problem.(type) {
	case *op.AttentionForward:
		a := attention{p.AttentionShape, p.DType, task.Variant}
		return a.graph("attention-forward", room,
			a.operand("q", p.Q), a.operand("k", p.K), a.operand("v", p.V), a.operand("o", p.O), whole(p.LSE))
	case *op.AttentionBackward:
		if p.Stage != op.StageAll {
			return graph{}, backend.Unsupported("the IPU makes dQ, dK and dV in one pass, so it has no %s stage", p.Stage)
		}
		a := attention{p.AttentionShape, p.DType, task.Variant}
		// O stays on the device from the forward pass.
		room -= float64(p.DO.Tensor.Size())
		return a.graph("attention-backward", room,
			a.operand("q", p.Q), a.operand("k", p.K), a.operand("v", p.V), a.operand("do", p.DO),
			a.operand("dq", p.DQ), a.operand("dk", p.DK), a.operand("dv", p.DV))
	case *op.AttentionRowSums:
		if task.Variant != backend.Tuned {
			return graph{}, noVariant(task.Variant)
		}
		a := attention{p.AttentionShape, p.DType, task.Variant}
		return a.graph("attention-row-sums", room, a.operand("o", p.O), a.operand("do", p.DO), whole(p.Sums))
	case *op.MatMul:
		return d.matMulGraph(p, task.Variant, room)
	default:
		return graph{}, backend.Unsupported("the IPU runs only attention and the matrix product")
	}
}

func noVariant(variant string) error {
	return backend.Unsupported("the IPU has no %s variant of this operation", variant)
}

func tooLarge(shortBytes float64) error {
	return backend.Unsupported("does not fit in the IPU's memory, by at least %.0f MB", shortBytes/1e6)
}

// matMulGraph is the vendor variant, since poplin plans and does all the work.
func (d *device) matMulGraph(p *op.MatMul, variant string, room float64) (graph, error) {
	if variant != backend.Vendor {
		return graph{}, backend.Unsupported("the IPU's matrix product is poplin's, which is the %s variant", backend.Vendor)
	}
	if room < 0 {
		return graph{}, tooLarge(-room)
	}
	tensors := []*tensor.Tensor{p.A, p.B, p.C}
	program, err := native.Builtin(d.cache.root, builtinSource, "src/matmul.cpp", "matmul", tensors)
	if err != nil {
		return graph{}, err
	}
	g, err := loadedGraph(program, tensors, false)
	g.path = "poplin"
	return g, err
}

type attention struct {
	op.AttentionShape
	dtype   tensor.DType
	variant string
}

// operand relies on each of Q, K and V being one run of elements, even when they are packed.
func (a attention) operand(name string, view op.HeadView) operand {
	return operand{name, view.Tensor, tensor.Span{Offset: view.Offset, Len: a.Batch * view.BatchStride}}
}

func (a attention) graph(operation string, room float64, operands ...operand) (graph, error) {
	g := graph{operands: operands, dtype: a.dtype}
	var cut blocking
	var err error
	switch a.variant {
	case backend.Tuned:
		if cut, err = chooseBlocking(a.AttentionShape, room); err != nil {
			return g, err
		}
		g.path, g.blocks = "flash", fmt.Sprintf("%d of queries by %d of keys", cut.queries, cut.keys)
	case backend.Vanilla:
		g.path, cut = "vanilla", blocking{1, 1}
		if logits := cut.logitBytes(a.AttentionShape); logits > room {
			return g, tooLarge(logits - room)
		}
	default:
		return g, noVariant(a.variant)
	}
	g.description = fields{
		"op": operation, "vanilla": a.variant == backend.Vanilla, "dtype": a.dtype,
		"batch": a.Batch, "kv_heads": a.KVHeads, "group": a.Group(), "seq": a.Seq, "kv_seq": a.Keys(), "head_dim": a.HeadDim,
		"causal": a.Causal, "scale": a.Scale, "sequence_major": a.Layout == op.LayoutBTHD,
		"q_blocks": cut.queries, "kv_blocks": cut.keys,
	}
	return g, nil
}
