// Package native loads C, C++ and libraries with a C interface, for the CPU.
package native

import (
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
)

// Load plans a kernel, a reference or a generator.
func Load(_ protocol.Config, _ backend.Task) (backend.Plan, error) {
	return backend.Plan{}, backend.NoTool("this runner cannot load C yet")
}
