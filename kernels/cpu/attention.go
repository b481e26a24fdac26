package cpu

import (
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/attention"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/isa"
	"github.com/kernelfarm/kernelfarm/kernels/op"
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
	register(variant, func(d planner, p P) (backend.Plan, error) { return planAttention(d, d.path, kernel, p), nil })
}

func planAttention[P op.Problem](d planner, path isa.Path, kernel func(attention.Machine, P) attention.Plan, p P) backend.Plan {
	plan := kernel(attention.Machine{Path: path, Pool: d.pool, Sizes: d.attention}, p)
	return d.repeat(path, plan.Scratch, plan.Prepare)
}

func planVanillaBackward(d planner, p *op.AttentionBackward) (backend.Plan, error) {
	if p.Stage != op.StageAll {
		return backend.Plan{}, backend.Unsupported("vanilla attention has no separate %s stage", p.Stage)
	}
	return planAttention(d, d.path, attention.VanillaBackward, p), nil
}

func planScalarAttention(d planner, p *op.AttentionForward) (backend.Plan, error) {
	return planAttention(d, isa.Portable, attention.ScalarForward, p), nil
}
