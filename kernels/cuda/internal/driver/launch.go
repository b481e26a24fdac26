package driver

import (
	"cmp"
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

// Find returns a kernel by its symbol.
func (c *Context) Find(module Module, name string) (Function, error) {
	var function Function
	err := c.lib.Call("cuModuleGetFunction", uintptr(unsafe.Pointer(&function)), uintptr(module), uintptr(unsafe.Pointer(dl.CString(name))))
	return function, err
}

// Attributes is what the compiler decided for a kernel.
type Attributes struct {
	// MostThreads is the largest block that its registers and its launch bounds allow.
	MostThreads                  int
	Registers, LocalBytes        int
	StaticShared, AllowedDynamic int
	// Cluster is zero unless the source fixes it.
	Cluster [3]int
}

// Attributes describes a kernel.
func (c *Context) Attributes(function Function) (a Attributes, err error) {
	// The keys are values of CUfunction_attribute.
	for attribute, field := range map[uintptr]*int{
		0: &a.MostThreads, 1: &a.StaticShared, 3: &a.LocalBytes, 4: &a.Registers, 8: &a.AllowedDynamic,
		11: &a.Cluster[0], 12: &a.Cluster[1], 13: &a.Cluster[2],
	} {
		var value int32
		err = cmp.Or(err, c.lib.Call("cuFuncGetAttribute", uintptr(unsafe.Pointer(&value)), attribute, uintptr(function)))
		*field = int(value)
	}
	return a, err
}

// AllowShared lets a kernel be launched with so much dynamic shared memory.
func (c *Context) AllowShared(function Function, bytes int) error {
	const maxDynamicSharedBytes = 8
	return c.lib.Call("cuFuncSetAttribute", uintptr(function), maxDynamicSharedBytes, uintptr(bytes))
}

// AllowLargeClusters lets a kernel be launched in clusters that not every GPU can hold.
func (c *Context) AllowLargeClusters(function Function) error {
	const nonPortableClusterSize = 14
	return c.lib.Call("cuFuncSetAttribute", uintptr(function), nonPortableClusterSize, 1)
}

// ResidentBlocks is how many blocks of a launch one multiprocessor holds at once.
func (c *Context) ResidentBlocks(function Function, shape Shape) (int, error) {
	var blocks int32
	err := c.lib.Call("cuOccupancyMaxActiveBlocksPerMultiprocessor",
		uintptr(unsafe.Pointer(&blocks)), uintptr(function), uintptr(Volume(shape.Block)), uintptr(shape.SharedBytes))
	return int(blocks), err
}

// Arguments is a kernel's parameters, as a pointer to each.
type Arguments []unsafe.Pointer

// NewArguments takes values of the types Pointer, TensorMap, float32 and int, which is C's, or a value's own bytes.
func NewArguments(values ...any) (Arguments, error) {
	arguments := make(Arguments, len(values))
	for i, value := range values {
		switch v := value.(type) {
		case Pointer:
			arguments[i] = unsafe.Pointer(&v)
		case TensorMap:
			arguments[i] = unsafe.Pointer(&v)
		case []byte:
			arguments[i] = unsafe.Pointer(&v[0])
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

// Shape is the size of a launch.
type Shape struct {
	// Cluster is zero for a launch that asks for none.
	Grid, Block, Cluster [3]int
	SharedBytes          int
	// Early lets the kernel start while the one before it runs. It must itself wait for that one's results.
	Early bool
	// Together has all blocks run at once, or else the launch fails.
	Together bool
}

// Volume multiplies the axes.
func Volume(axes [3]int) int { return axes[0] * axes[1] * axes[2] }

// Grid is a flat Shape: Blocks × Slices blocks of Threads. Slices of 0 means 1.
type Grid struct{ Blocks, Slices, Threads, SharedBytes int }

// Shape gives g all its axes.
func (g Grid) Shape() Shape {
	return Shape{Grid: [3]int{g.Blocks, max(g.Slices, 1), 1}, Block: [3]int{g.Threads, 1, 1}, SharedBytes: g.SharedBytes}
}

// launchAttribute is a CUlaunchAttribute whose value is up to three ints.
type launchAttribute struct {
	id, _ int32
	value [3]uint32
	_     [52]byte
}

// launchConfig is a CUlaunchConfig.
type launchConfig struct {
	grid, block    [3]uint32
	sharedBytes    uint32
	stream         uintptr
	attributes     *launchAttribute
	attributeCount uint32
}

func narrow(axes [3]int) [3]uint32 {
	return [3]uint32{uint32(axes[0]), uint32(axes[1]), uint32(axes[2])}
}

// Launch queues a kernel.
func (c *Context) Launch(function Function, s Shape, arguments Arguments) error {
	const cooperative, clusterDimension, programmaticStreamSerialization = 2, 4, 6
	var attributes []launchAttribute
	if s.Cluster[0] > 0 {
		attributes = append(attributes, launchAttribute{id: clusterDimension, value: narrow(s.Cluster)})
	}
	if s.Early {
		attributes = append(attributes, launchAttribute{id: programmaticStreamSerialization, value: [3]uint32{1}})
	}
	if s.Together {
		attributes = append(attributes, launchAttribute{id: cooperative, value: [3]uint32{1}})
	}
	first := unsafe.SliceData(arguments)
	if attributes == nil {
		return c.lib.Call("cuLaunchKernel", uintptr(function), uintptr(s.Grid[0]), uintptr(s.Grid[1]), uintptr(s.Grid[2]),
			uintptr(s.Block[0]), uintptr(s.Block[1]), uintptr(s.Block[2]), uintptr(s.SharedBytes), c.Stream, uintptr(unsafe.Pointer(first)), 0)
	}
	config := launchConfig{narrow(s.Grid), narrow(s.Block), uint32(s.SharedBytes), c.Stream, &attributes[0], uint32(len(attributes))}
	return c.lib.Call("cuLaunchKernelEx", uintptr(unsafe.Pointer(&config)), uintptr(function), uintptr(unsafe.Pointer(first)), 0)
}
