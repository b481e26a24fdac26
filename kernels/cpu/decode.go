package cpu

import (
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/decode"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/isa"
	"github.com/kernelfarm/kernelfarm/kernels/gpu"
	"github.com/kernelfarm/kernelfarm/kernels/op"
)

func init() {
	registerDecode[*op.DecodeRMSNorm]()
	registerDecode[*op.DecodeProjection]()
	registerDecode[*op.DecodeAttend]()
	registerDecode[*op.DecodeResidualNormQ8]()
	registerDecode[*op.DecodeFFN]()
	registerDecode[*op.DecodeResidualAdd]()
	registerDecode[*op.DecodeDispatchOverhead]()
	registerDecode[*op.DecodeToken]()
}

func registerDecode[P op.Problem]() {
	for _, variant := range []string{backend.Scalar, backend.Tuned} {
		register(variant, func(d planner, p P) (backend.Plan, error) { return d.planDecode(p, variant), nil })
	}
}

func (d planner) planDecode(problem op.Problem, variant string) backend.Plan {
	var scratch gpu.Scratch
	program, _ := gpu.NewDecode(problem, &scratch) // Only decode problems are registered.
	bytes := int64(scratch.Size()) + decode.Workspace(program.Shape, d.pool.Threads())
	return backend.Plan{HostScratch: bytes, Build: func() (backend.Kernel, error) {
		if variant == backend.Scalar {
			steps := decode.Scalar(d.pool, program.Shape, scratch.Size())
			return &kernel{once: func() { program.Emit(steps) }, details: d.details(isa.Portable)}, nil
		}
		steps := decode.NewTuned(d.path, d.pool, d.decode, program.Shape, scratch.Size())
		path, dot := steps.Path()
		details := d.details(path)
		if dot != "" {
			details.Notes = map[string]string{"dot": dot}
		}
		return &kernel{once: func() { program.Emit(steps) }, details: details}, nil
	}}
}
