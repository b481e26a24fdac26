package cpu

import (
	"runtime"

	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/isa"
	"github.com/kernelfarm/kernelfarm/kernels/native"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// matrixUnitGain bounds how far Intel's AMX, or Apple's matrix unit, outruns a core's vector units.
const matrixUnitGain = 16

func (d *device) Load(task backend.Task) (backend.Plan, error) {
	plan, err := native.Load(d.config, task)
	if err != nil {
		return plan, err
	}
	build := plan.Build
	plan.Build = func() (backend.Kernel, error) {
		k, err := build()
		return loaded{k, task.Program.DType}, err
	}
	return plan, nil
}

// loaded is a compiled kernel with the ceilings of the whole CPU, since it may start threads and choose instructions by itself.
type loaded struct {
	backend.Kernel
	dtype tensor.DType
}

func (k loaded) Details() backend.Details {
	widest, _ := isa.Choose("") // Only a named path can be refused.
	details, cores := k.Kernel.Details(), float64(runtime.NumCPU())
	details.MaxFLOPS, details.MaxBytesPerSecond = cores*widest.MaxFLOPS(), cores*isa.MaxBytesPerSecond
	if k.dtype != tensor.F32 || runtime.GOOS == "darwin" {
		details.MaxFLOPS *= matrixUnitGain
	}
	return details
}
