// Package gpu is the host side that is the same for any GPU: where operands lie,
// attention's arguments, and the order of decode's steps. It launches nothing.
package gpu

import (
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// Address is a place in one of a job's tensors or, if Tensor is nil, in its
// scratch: one block of device memory that only kernels touch. It can be worked
// out while planning, before any memory exists.
type Address struct {
	Tensor *tensor.Tensor
	// Offset counts bytes from the start of the data.
	Offset int
}

// Start is the address of t's first element.
func Start(t *tensor.Tensor) Address { return Address{Tensor: t} }

// View is the address of an attention operand's first row.
func View(v op.HeadView) Address { return Address{v.Tensor, v.Tensor.DType.Bytes(v.Offset)} }

// Layer is the address of one slice of t along its first axis.
func Layer(t *tensor.Tensor, layer int) Address { return Address{t, t.Size() / t.Dims[0] * layer} }

// scratchAlignment suits the widest load of any GPU, and keeps pieces in separate cache lines.
const scratchAlignment = 256

// Scratch lays out a job's scratch. The zero value is empty.
type Scratch struct{ size int }

// Reserve sets aside room for a number of elements.
func (s *Scratch) Reserve(dtype tensor.DType, elements int) Address {
	address := Address{Offset: s.size}
	s.size += (dtype.Bytes(elements) + scratchAlignment - 1) / scratchAlignment * scratchAlignment
	return address
}

// Size is the number of bytes to allocate.
func (s *Scratch) Size() int { return s.size }
