// Package kernels registers the back ends.
package kernels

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
