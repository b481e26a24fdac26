package backend

import (
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// RequireF32 refuses a product of another type, in the name of who.
func RequireF32(who string, p *op.MatMul) error {
	if p.DType != tensor.F32 {
		return Unsupported("%s has no matrix product in %s", who, p.DType)
	}
	return nil
}
