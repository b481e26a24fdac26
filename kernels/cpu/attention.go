package cpu

import (
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/attention"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/isa"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

func init() {
	register(backend.Scalar, planScalarAttention)
	registerAttention(backend.Tuned, attention.Forward)
	registerAttention(backend.Tuned, attention.RowSums)
	registerAttention(backend.Tuned, attention.Backward)
	registerAttention(backend.Vanilla, attention.VanillaForward)
	register(backend.Vanilla, planVanillaBackward)
}

func registerAttention[P op.Problem](variant string, kernel func(attention.Machine, P) attention.Plan) {
	register(variant, func(d *device, p P) (backend.Plan, error) { return planAttention(d, d.path, kernel, p), nil })
}

func planAttention[P op.Problem](d *device, path isa.Path, kernel func(attention.Machine, P) attention.Plan, p P) backend.Plan {
	plan := kernel(attention.Machine{Path: path, Pool: d.pool}, p)
	return d.repeat(path, plan.Scratch, plan.Prepare)
}

func planVanillaBackward(d *device, p *op.AttentionBackward) (backend.Plan, error) {
	if p.Stage != op.StageAll {
		return backend.Plan{}, backend.Unsupported("vanilla attention has no separate %s stage", p.Stage)
	}
	return planAttention(d, d.path, attention.VanillaBackward, p), nil
}

func planScalarAttention(d *device, p *op.AttentionForward) (backend.Plan, error) {
	if p.DType != tensor.F32 {
		return backend.Plan{}, backend.Unsupported("the CPU's scalar attention is f32 only")
	}
	return planAttention(d, isa.Portable, attention.ScalarForward, p), nil
}
