package cpu

import (
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/linear/blas"
	"github.com/kernelfarm/kernelfarm/kernels/op"
)

func planVendorMatMul(_ planner, p *op.MatMul) (backend.Plan, error) { return blas.Accelerate.Plan(p) }
