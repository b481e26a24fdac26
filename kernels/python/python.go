// Package python loads functions in NumPy, PyTorch, Triton and MLX, on whichever device their framework reaches.
package python

import (
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// Load plans a kernel, a reference or a generator on the device of the named back end.
func Load(_ protocol.Config, _ string, _ backend.Task) (backend.Plan, error) {
	return backend.Plan{}, backend.NoTool("this runner cannot load Python yet")
}

// OpenModule imports an operation that is a PyTorch module, and declares its tensors, which are allocated as Shared later.
func OpenModule(_ protocol.Config, _ string, _ backend.Files, _ *op.Declared, _ tensor.DType, _ *tensor.Set) (op.Oracle, error) {
	return nil, backend.NoTool("this runner cannot load Python yet")
}
