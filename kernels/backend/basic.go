package backend

import (
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// RequireBasic is for a back end whose products are f32, and whose attention is f32
// or f16 with as many keys as queries. It refuses any other, in the name of device.
func RequireBasic(device string, problem op.Problem) error {
	var shape op.AttentionShape
	var dtype tensor.DType
	switch p := problem.(type) {
	case *op.MatMul:
		if p.DType != tensor.F32 {
			return Unsupported("%s has no matrix product in %s", device, p.DType)
		}
	case *op.AttentionForward:
		shape, dtype = p.AttentionShape, p.DType
	case *op.AttentionBackward:
		shape, dtype = p.AttentionShape, p.DType
	case *op.AttentionRowSums:
		shape, dtype = p.AttentionShape, p.DType
	}
	switch {
	case dtype == tensor.BF16:
		return Unsupported("%s has no attention in %s", device, dtype)
	case shape.Past() > 0:
		return Unsupported("%s has no attention with more keys than queries", device)
	}
	return nil
}
