// Package registry links the back ends into a runner. Code that only needs to know of them uses package kernels.
package registry

import (
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cpu"
	"github.com/kernelfarm/kernelfarm/kernels/cuda"
	"github.com/kernelfarm/kernelfarm/kernels/dispatch"
	"github.com/kernelfarm/kernelfarm/kernels/ipu"
	"github.com/kernelfarm/kernelfarm/kernels/metal"
)

// Backends lists every back end of this build.
func Backends() []backend.Backend {
	return dispatch.Extend([]backend.Backend{
		cpu.Backend,
		ipu.Backend,
		cuda.Backend,
		metal.Backend,
	}...)
}
