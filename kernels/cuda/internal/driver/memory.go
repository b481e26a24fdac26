package driver

import (
	"unsafe"
)

// Pointer is an address in device memory.
type Pointer uint64

// Plus is the address so many bytes further on.
func (p Pointer) Plus(bytes int) Pointer { return p + Pointer(bytes) }

// Allocate returns device memory that starts on at least 256 bytes.
func (c *Context) Allocate(bytes int) (Pointer, error) {
	var pointer Pointer
	err := c.lib.Call("cuMemAlloc_v2", uintptr(unsafe.Pointer(&pointer)), uintptr(bytes))
	return pointer, err
}

// Free releases what Allocate returned.
func (c *Context) Free(pointer Pointer) error { return c.lib.Call("cuMemFree_v2", uintptr(pointer)) }

// AllocatePinned returns host memory that the device copies to and from directly.
func (c *Context) AllocatePinned(bytes int) ([]byte, error) {
	var start *byte
	if err := c.lib.Call("cuMemAllocHost_v2", uintptr(unsafe.Pointer(&start)), uintptr(bytes)); err != nil {
		return nil, err
	}
	return unsafe.Slice(start, bytes), nil
}

// FreePinned releases what AllocatePinned returned.
func (c *Context) FreePinned(memory []byte) error {
	return c.lib.Call("cuMemFreeHost", uintptr(unsafe.Pointer(&memory[0])))
}

// Upload queues a copy to the device. Memory that is not pinned is read before it returns.
func (c *Context) Upload(to Pointer, from []byte) error {
	return c.lib.Call("cuMemcpyHtoDAsync_v2", uintptr(to), uintptr(unsafe.Pointer(&from[0])), uintptr(len(from)), c.Stream)
}

// Download copies from the device, after all queued work, and waits.
func (c *Context) Download(to []byte, from Pointer) error {
	if err := c.lib.Call("cuMemcpyDtoHAsync_v2", uintptr(unsafe.Pointer(&to[0])), uintptr(from), uintptr(len(to)), c.Stream); err != nil {
		return err
	}
	return c.Wait()
}

// Copy queues a copy within the device.
func (c *Context) Copy(to, from Pointer, bytes int) error {
	return c.lib.Call("cuMemcpyDtoDAsync_v2", uintptr(to), uintptr(from), uintptr(bytes), c.Stream)
}

// Fill queues the setting of device memory to one byte.
func (c *Context) Fill(to Pointer, value byte, bytes int) error {
	return c.lib.Call("cuMemsetD8Async", uintptr(to), uintptr(value), uintptr(bytes), c.Stream)
}

// TensorMap describes a tensor to Hopper's copy engine.
type TensorMap [128]byte

// Tiling describes a 4-D tensor and the boxes that are copied from it. Axes are innermost first, and strides, in bytes, start at the second.
type Tiling struct {
	Dims    [4]uint64
	Strides [3]uint64
	Box     [4]uint32
	// Plain boxes are of 8-byte words and keep their order. Others are of 16-bit values, and get the 128-byte swizzle.
	Plain bool
}

// Map describes the tensor at start to the copy engine.
func (c *Context) Map(start Pointer, t Tiling) (TensorMap, error) {
	const word64, float16, noInterleave, noSwizzle, swizzle128, promote128, fillWithZeros, alignment = 4, 6, 0, 0, 3, 2, 0, 64
	var element, swizzle uintptr = float16, swizzle128
	if t.Plain {
		element, swizzle = word64, noSwizzle
	}
	var room [len(TensorMap{}) + alignment]byte
	aligned := room[-uintptr(unsafe.Pointer(&room))%alignment:]
	elementStrides := [4]uint32{1, 1, 1, 1}
	err := c.lib.Call("cuTensorMapEncodeTiled", uintptr(unsafe.Pointer(&aligned[0])), element, uintptr(len(t.Dims)), uintptr(start),
		uintptr(unsafe.Pointer(&t.Dims)), uintptr(unsafe.Pointer(&t.Strides)), uintptr(unsafe.Pointer(&t.Box)),
		uintptr(unsafe.Pointer(&elementStrides)), noInterleave, swizzle, promote128, fillWithZeros)
	return TensorMap(aligned), err
}
