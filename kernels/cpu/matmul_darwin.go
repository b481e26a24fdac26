package cpu

import (
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/linear/blas"
	"github.com/kernelfarm/kernelfarm/kernels/ops"
)

func planVendorMatMul(_ *device, p *ops.MatMul) (backend.Plan, error) { return blas.Accelerate.Plan(p) }
