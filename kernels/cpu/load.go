package cpu

import (
	"embed"
	"runtime"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/child"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/isa"
	"github.com/kernelfarm/kernelfarm/kernels/native"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// matrixUnitGain bounds how far Intel's AMX, or Apple's matrix unit, outruns a core's vector units.
const matrixUnitGain = 16

//go:embed src
var builtinSource embed.FS

// planPlainMatMul loads a built-in kernel as a user's is. No run depends on a compiler for it.
func (d *device) planPlainMatMul(p *op.MatMul, task backend.Task) (plan backend.Plan, err error) {
	if task.Program, err = native.Builtin(d.config.CacheDir, builtinSource, "src/matmul.c", "matmul", []*tensor.Tensor{p.A, p.B, p.C}, p.M, p.N, p.K); err != nil {
		return plan, err
	}
	plan, err = d.Load(task)
	if _, fault := backend.Outcome(err); fault == job.FaultNoDevice {
		return plan, backend.Unsupported("%v", err)
	}
	return plan, err
}

func (d *device) Load(task backend.Task) (backend.Plan, error) {
	plan, err := native.Load(d.config, task)
	if err != nil {
		return plan, err
	}
	build := plan.Build
	plan.Build = func() (backend.Kernel, error) {
		k, err := build()
		if err != nil {
			return nil, err
		}
		return loaded{k.(*child.Process), task.Program.DType}, nil
	}
	return plan, nil
}

// loaded is a compiled kernel with the ceilings of the whole CPU, since it may start threads and choose instructions by itself.
type loaded struct {
	*child.Process
	dtype tensor.DType
}

func (k loaded) Details() backend.Details {
	widest, _ := isa.Choose("") // Only a named path can be refused.
	details, cores := k.Process.Details(), float64(runtime.NumCPU())
	details.MaxFLOPS, details.MaxBytesPerSecond = cores*widest.MaxFLOPS(), cores*isa.MaxBytesPerSecond
	if k.dtype != tensor.F32 || runtime.GOOS == "darwin" {
		details.MaxFLOPS *= matrixUnitGain
	}
	return details
}
