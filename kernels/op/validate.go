package op

import (
	"fmt"
	"slices"

	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// maxElements is far beyond any machine's memory and keeps all index arithmetic inside an int.
const maxElements = 1 << 44

// dimension is a size under the name that a suite file gives it.
type dimension struct {
	name string
	size int
}

// requireDimensions refuses sizes below 1, and sizes whose product is absurd.
func requireDimensions(dimensions ...dimension) error {
	product := 1.0
	for _, d := range dimensions {
		if d.size < 1 {
			return fmt.Errorf("%s must be at least 1, not %d", d.name, d.size)
		}
		if product *= float64(d.size); product > maxElements {
			return fmt.Errorf("%s of %d takes the shape past the limit of 2^44 elements", d.name, d.size)
		}
	}
	return nil
}

func requireDType(dtype tensor.DType, allowed ...tensor.DType) error {
	if !slices.Contains(allowed, dtype) {
		return fmt.Errorf("dtype must be one of %v for this operation, not %q", allowed, dtype)
	}
	return nil
}

func requireMultiple(d dimension, factor int) error {
	if d.size%factor != 0 {
		return fmt.Errorf("%s must be a multiple of %d, not %d", d.name, factor, d.size)
	}
	return nil
}
