package mtl

import (
	"fmt"
	"unsafe"

	"github.com/kernelfarm/kernelfarm/internal/objc"
)

// storageShared is MTLResourceStorageModeShared, with the default caching and hazard tracking.
const storageShared = 0

// Buffer is memory that the CPU and the GPU both see.
type Buffer struct {
	device *Device
	id     objc.ID
	// Bytes is the content. It may be touched only while no command buffer that uses it is running.
	Bytes []byte
}

// NewBuffer allocates a positive number of bytes.
func (d *Device) NewBuffer(length int) (*Buffer, error) {
	defer d.objc.Pool()()
	id := d.objc.Send(d.device, "newBufferWithLength:options:", uintptr(length), storageShared)
	if id == 0 {
		return nil, fmt.Errorf("the device refused a buffer of %d bytes", length)
	}
	return &Buffer{d, id, unsafe.Slice((*byte)(d.sendForPointer(id, d.objc.Selector("contents"))), length)}, nil
}

// Wrap shows the GPU whole pages from mmap, without a copy. They must stay mapped until Release.
func (d *Device) Wrap(pages []byte) (*Buffer, error) {
	const noDeallocator = 0
	defer d.objc.Pool()()
	id := d.newBufferOver(d.device, d.objc.Selector("newBufferWithBytesNoCopy:length:options:deallocator:"),
		unsafe.Pointer(unsafe.SliceData(pages)), uint64(len(pages)), storageShared, noDeallocator)
	if id == 0 {
		return nil, fmt.Errorf("the device refused to map %d bytes of host memory", len(pages))
	}
	return &Buffer{d, id, pages}, nil
}

// Release lets go of the buffer.
func (b *Buffer) Release() {
	b.Bytes = nil
	b.device.release(&b.id)
}
