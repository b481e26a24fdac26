// Package driver binds the part of the CUDA driver API that the back end uses. It needs CUDA 12.0 or later.
package driver

import (
	"errors"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/dl"
)

// LibraryName tells the driver's errors from those of other libraries.
const LibraryName = "libcuda.so.1"

// The statuses that callers tell apart.
const (
	StatusOutOfMemory         = 2
	StatusDeviceUnavailable   = 46
	StatusECCUncorrectable    = 214
	StatusNVLinkUncorrectable = 220
	StatusIllegalAddress      = 700
	StatusSystemNotReady      = 802
)

// Driver is the loaded and initialised driver.
type Driver struct {
	lib *dl.Library
	// Version is 1000·major + 10·minor of the newest CUDA that it supports.
	Version int
}

// Open loads the driver from one of dirs.
func Open(dirs []string) (*Driver, error) {
	lib, err := dl.Open(dirs, LibraryName)
	if err != nil {
		return nil, err
	}
	var errorName func(status int32, name **byte) int32
	if err := lib.Bind(&errorName, "cuGetErrorName"); err != nil {
		return nil, err
	}
	lib.Explain = func(status int) string {
		var name *byte
		if errorName(int32(status), &name) != 0 {
			return "unknown status"
		}
		return unix.BytePtrToString(name)
	}
	if err := lib.Call("cuInit", 0); err != nil {
		return nil, err
	}
	var version int32
	err = lib.Call("cuDriverGetVersion", uintptr(unsafe.Pointer(&version)))
	return &Driver{lib, int(version)}, err
}

// Count is the number of GPUs that this process may use.
func (d *Driver) Count() (int, error) {
	var count int32
	err := d.lib.Call("cuDeviceGetCount", uintptr(unsafe.Pointer(&count)))
	return int(count), err
}

// GPU describes one device.
type GPU struct {
	handle int32

	Name, PCIBusID  string
	Major, Minor    int
	Multiprocessors int
	// ClockKHz is the rated boost clock.
	ClockKHz                                int
	MemoryBytes                             int64
	L2Bytes                                 int
	SharedPerBlock, SharedPerMultiprocessor int
	ThreadsPerMultiprocessor                int
}

// Describe reads the facts of one GPU, which needs no context.
func (d *Driver) Describe(index int) (GPU, error) {
	var g GPU
	if err := d.lib.Call("cuDeviceGet", uintptr(unsafe.Pointer(&g.handle)), uintptr(index)); err != nil {
		return g, err
	}
	var errs []error
	text := func(function string) string {
		var buffer [256]byte
		errs = append(errs, d.lib.Call(function, uintptr(unsafe.Pointer(&buffer)), uintptr(len(buffer)), uintptr(g.handle)))
		return unix.ByteSliceToString(buffer[:])
	}
	g.Name, g.PCIBusID = text("cuDeviceGetName"), text("cuDeviceGetPCIBusId")
	// The keys are values of CUdevice_attribute.
	for attribute, field := range map[uintptr]*int{
		13: &g.ClockKHz, 16: &g.Multiprocessors, 38: &g.L2Bytes, 39: &g.ThreadsPerMultiprocessor, 75: &g.Major, 76: &g.Minor,
		81: &g.SharedPerMultiprocessor, 97: &g.SharedPerBlock,
	} {
		var value int32
		errs = append(errs, d.lib.Call("cuDeviceGetAttribute", uintptr(unsafe.Pointer(&value)), attribute, uintptr(g.handle)))
		*field = int(value)
	}
	errs = append(errs, d.lib.Call("cuDeviceTotalMem_v2", uintptr(unsafe.Pointer(&g.MemoryBytes)), uintptr(g.handle)))
	return g, errors.Join(errs...)
}
