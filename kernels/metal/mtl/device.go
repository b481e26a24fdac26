// Package mtl is the part of Apple's Metal API that compute kernels need. Each
// object that it returns must be released, and used by one goroutine at a time.
package mtl

import (
	"errors"
	"fmt"
	"runtime"
	"unsafe"

	"github.com/kernelfarm/kernelfarm/internal/objc"
)

// Family is MTLGPUFamily.
type Family int

const (
	// FamilyApple1 is the first generation of Apple GPUs. Later ones count up from it.
	FamilyApple1 Family = 1001
	// FamilyApple7 is the M1, the first Mac with SIMD-group matrices.
	FamilyApple7 Family = 1007
	// FamilyApple10 is the M5, the first with tensor units.
	FamilyApple10 Family = 1010
)

// size is MTLSize.
type size struct{ width, height, depth uint64 }

// systemVersion is NSOperatingSystemVersion.
type systemVersion struct{ major, minor, patch int64 }

// Device is a GPU with one command queue.
type Device struct {
	objc          *objc.Runtime
	device, queue objc.ID
	standIn       string

	// One prototype of objc_msgSend for each signature that objc.Runtime.Send cannot call.
	sendForSeconds func(objc.ID, objc.Selector) float64
	sendForPointer func(objc.ID, objc.Selector) unsafe.Pointer
	isAtLeast      func(objc.ID, objc.Selector, systemVersion) bool
	newFromTwo     func(_ objc.ID, _ objc.Selector, first, second objc.ID, failure *objc.ID) objc.ID
	newPipeline    func(_ objc.ID, _ objc.Selector, function objc.ID, options uint64, reflection, failure *objc.ID) objc.ID
	newBufferOver  func(_ objc.ID, _ objc.Selector, bytes unsafe.Pointer, length, options uint64, deallocator uintptr) objc.ID
	setBytes       func(_ objc.ID, _ objc.Selector, bytes unsafe.Pointer, length, index uint64)
	dispatch       func(_ objc.ID, _ objc.Selector, groups, threads size)
}

// Open finds the system's GPU. If standIn is not empty, that library takes the place of Apple's frameworks.
func Open(standIn string) (*Device, error) {
	if standIn == "" && runtime.GOOS != "darwin" {
		return nil, fmt.Errorf("this machine runs %s, and Metal needs macOS", runtime.GOOS)
	}
	// Without CoreGraphics, a command-line program gets no default device.
	rt, err := objc.Load(standIn, "CoreGraphics", "Metal")
	if err != nil {
		return nil, fmt.Errorf("loading Metal: %w", err)
	}
	d := &Device{objc: rt, standIn: standIn}
	rt.BindSend(&d.sendForSeconds, &d.sendForPointer, &d.isAtLeast, &d.newFromTwo, &d.newPipeline, &d.newBufferOver, &d.setBytes, &d.dispatch)

	defer rt.Pool()()
	if d.device, err = findDevice(rt); err != nil {
		return nil, err
	}
	if d.queue = rt.Send(d.device, "newCommandQueue"); d.queue == 0 {
		rt.Release(d.device)
		return nil, errors.New("the Metal device gave no command queue")
	}
	return d, nil
}

func findDevice(rt *objc.Runtime) (objc.ID, error) {
	var createDefault, copyAll func() objc.ID
	if err := errors.Join(rt.Bind(&createDefault, "MTLCreateSystemDefaultDevice"), rt.Bind(&copyAll, "MTLCopyAllDevices")); err != nil {
		return 0, fmt.Errorf("loading Metal: %w", err)
	}
	if device := createDefault(); device != 0 {
		return device, nil
	}
	// A process outside a login session may have no default device, and still see the list.
	all := copyAll()
	defer rt.Release(all)
	if rt.Int(all, "count") == 0 {
		return 0, errors.New("macOS lists no Metal device for this process; a sandbox, a virtual machine or a daemon with nobody logged in may have none")
	}
	return rt.Retain(rt.Send(all, "objectAtIndex:", 0)), nil
}

// Release lets go of the device and its queue.
func (d *Device) Release() {
	d.release(&d.queue)
	d.release(&d.device)
}

// release clears the reference, so that a second release is harmless.
func (d *Device) release(object *objc.ID) {
	defer d.objc.Pool()()
	d.objc.Release(*object)
	*object = 0
}

// Name is the chip's, such as "Apple M3 Max".
func (d *Device) Name() string {
	defer d.objc.Pool()()
	return d.objc.Text(d.objc.Send(d.device, "name"))
}

// Supports reports whether the GPU and the system have all the features of a family.
func (d *Device) Supports(family Family) bool {
	defer d.objc.Pool()()
	return d.objc.Bool(d.device, "supportsFamily:", uintptr(family))
}

// WorkingSet is how many bytes the GPU can use at once without slowing down.
func (d *Device) WorkingSet() int {
	defer d.objc.Pool()()
	return d.objc.Int(d.device, "recommendedMaxWorkingSetSize")
}

// ThreadgroupMemory is the most bytes that one threadgroup can have.
func (d *Device) ThreadgroupMemory() int {
	defer d.objc.Pool()()
	return d.objc.Int(d.device, "maxThreadgroupMemoryLength")
}

// LargestBuffer is the limit on one buffer, in bytes.
func (d *Device) LargestBuffer() int {
	defer d.objc.Pool()()
	return d.objc.Int(d.device, "maxBufferLength")
}
