//go:build !darwin

package cpu

import (
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/op"
)

func planVendorMatMul(planner, *op.MatMul) (backend.Plan, error) {
	return backend.Plan{}, backend.Unsupported("the CPU's vendor library is Accelerate, which only macOS has")
}
