package driver

import (
	"fmt"
	"math"
	"unsafe"

	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/dl"
)

// Module is loaded machine code.
type Module uintptr

// Function is one of a module's kernels.
type Function uintptr

// Load loads a cubin.
func (c *Context) Load(cubin []byte) (Module, error) {
	var module Module
	err := c.lib.Call("cuModuleLoadData", uintptr(unsafe.Pointer(&module)), uintptr(unsafe.Pointer(&cubin[0])))
	return module, err
}

// Unload releases a module.
func (c *Context) Unload(module Module) error { return c.lib.Call("cuModuleUnload", uintptr(module)) }

// Find returns a kernel that may use so much dynamic shared memory.
func (c *Context) Find(module Module, name string, sharedBytes int) (Function, error) {
	const maxDynamicSharedBytes = 8
	var function Function
	err := c.lib.Call("cuModuleGetFunction", uintptr(unsafe.Pointer(&function)), uintptr(module), uintptr(unsafe.Pointer(dl.CString(name))))
	if err != nil || sharedBytes == 0 {
		return function, err
	}
	return function, c.lib.Call("cuFuncSetAttribute", uintptr(function), maxDynamicSharedBytes, uintptr(sharedBytes))
}

// Registers is how many registers each thread of a kernel starts with.
func (c *Context) Registers(function Function) (int, error) {
	const numberOfRegisters = 4
	var count int32
	err := c.lib.Call("cuFuncGetAttribute", uintptr(unsafe.Pointer(&count)), numberOfRegisters, uintptr(function))
	return int(count), err
}

// Arguments is a kernel's parameters, as a pointer to each.
type Arguments []unsafe.Pointer

// NewArguments takes values of the types Pointer, TensorMap, float32 and int, which is C's.
func NewArguments(values ...any) (Arguments, error) {
	arguments := make(Arguments, len(values))
	for i, value := range values {
		switch v := value.(type) {
		case Pointer:
			arguments[i] = unsafe.Pointer(&v)
		case TensorMap:
			arguments[i] = unsafe.Pointer(&v)
		case float32:
			arguments[i] = unsafe.Pointer(&v)
		case int:
			if v < math.MinInt32 || v > math.MaxInt32 {
				return nil, fmt.Errorf("argument %d, %d, does not fit in 32 bits", i, v)
			}
			arguments[i] = unsafe.Pointer(new(int32(v)))
		default:
			return nil, fmt.Errorf("argument %d is a %T, which a kernel cannot take", i, value)
		}
	}
	return arguments, nil
}

// Grid is the size of a launch: Blocks × Slices blocks of Threads.
type Grid struct{ Blocks, Slices, Threads, SharedBytes int }

// Launch queues a kernel. Slices of 0 means 1.
func (c *Context) Launch(function Function, grid Grid, arguments Arguments) error {
	return c.lib.Call("cuLaunchKernel", uintptr(function), uintptr(grid.Blocks), uintptr(max(grid.Slices, 1)), 1,
		uintptr(grid.Threads), 1, 1, uintptr(grid.SharedBytes), c.Stream, uintptr(unsafe.Pointer(&arguments[0])), 0)
}

// launchAttribute is a CUlaunchAttribute whose value is an int.
type launchAttribute struct {
	id, _ int32
	value int32
	_     [60]byte
}

// launchConfig is a CUlaunchConfig.
type launchConfig struct {
	grid, block    [3]uint32
	sharedBytes    uint32
	stream         uintptr
	attributes     *launchAttribute
	attributeCount uint32
}

// LaunchEarly queues a kernel that may start while the one before it runs, and must itself wait for that one's results.
func (c *Context) LaunchEarly(function Function, grid Grid, arguments Arguments) error {
	const programmaticStreamSerialization = 6
	config := launchConfig{
		grid:        [3]uint32{uint32(grid.Blocks), uint32(max(grid.Slices, 1)), 1},
		block:       [3]uint32{uint32(grid.Threads), 1, 1},
		sharedBytes: uint32(grid.SharedBytes), stream: c.Stream,
		attributes: &launchAttribute{id: programmaticStreamSerialization, value: 1}, attributeCount: 1,
	}
	return c.lib.Call("cuLaunchKernelEx", uintptr(unsafe.Pointer(&config)), uintptr(function), uintptr(unsafe.Pointer(&arguments[0])), 0)
}
