package cuda

import (
	"fmt"
	"math"

	"github.com/kernelfarm/kernelfarm/internal/round"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/driver"
	"github.com/kernelfarm/kernelfarm/kernels/gpu"
	"github.com/kernelfarm/kernelfarm/kernels/op"
)

// The code paths that a result can name.
const (
	pathScalar   = "scalar"
	pathFMA      = "fma"
	pathDP4A     = "dp4a"
	pathMMA      = "mma"
	pathMMAF32   = "mma-3xtf32"
	pathWGMMA    = "wgmma"
	pathWGMMAF32 = "wgmma-3xtf32"
	pathCuBLAS   = "cublas"
)

const warp = 32

// program is what the GPU must do for a task, worked out before anything is compiled or allocated.
type program struct {
	path    string
	scratch gpu.Scratch
	// setUp runs once and untimed. steps is one iteration.
	setUp, steps []step
}

// step is work that can be queued once its kernel has memory.
type step interface {
	bind(k *kernel) (queue func() error, err error)
}

func (d *device) Plan(task backend.Task) (backend.Plan, error) {
	p := new(program)
	if err := d.write(p, task); err != nil {
		return backend.Plan{}, err
	}
	const gigabyte = 1e9
	if needed := task.Tensors.Size() + int64(p.scratch.Size()); needed > d.gpu.MemoryBytes {
		return backend.Plan{}, backend.Unsupported("needs %.1f GB of GPU memory, and the %s has %.1f GB",
			float64(needed)/gigabyte, d.gpu.Name, float64(d.gpu.MemoryBytes)/gigabyte)
	}
	return backend.Plan{Build: func() (backend.Kernel, error) { return d.build(p, task) }}, nil
}

func (d *device) write(p *program, task backend.Task) error {
	switch problem := task.Problem.(type) {
	case *op.AttentionForward:
		return d.writeForward(p, problem, task.Variant)
	case *op.AttentionBackward:
		return d.writeBackward(p, problem, task.Variant)
	case *op.MatMul:
		return d.writeMatMul(p, problem, task.Variant)
	}
	if decode, ok := gpu.NewDecode(task.Problem, &p.scratch); ok {
		return d.writeDecode(p, decode, task.Variant)
	}
	if task.Variant != backend.Tuned {
		return noVariant(task.Variant)
	}
	switch problem := task.Problem.(type) {
	case *op.AttentionRowSums:
		return d.writeRowSums(p, problem)
	case *op.PeakFLOPs:
		writePeakFLOPs(p, problem)
	case *op.PeakMatrixFLOPs:
		d.writePeakMatrixFLOPs(p, problem)
	case *op.ReadBandwidth:
		writeReadBandwidth(p, problem)
	default:
		return noVariant(task.Variant)
	}
	return nil
}

func noVariant(variant string) error {
	return backend.Unsupported("CUDA has no %s variant of this operation", variant)
}

// launch is one call of a kernel. Beside what driver.NewArguments takes, an argument may be a gpu.Address or a tiledView.
type launch struct {
	source    source
	entry     string
	grid      driver.Grid
	arguments []any
	// registers, if set, is what each thread must start with for the kernel to share them out.
	registers int
	// early lets the kernel start before the one ahead of it ends.
	early bool
}

func (l launch) with(arguments ...any) launch {
	l.arguments = arguments
	return l
}

// overElements is a grid with a thread for each of n elements.
func overElements(n int) driver.Grid {
	const threads = 128
	return driver.Grid{Blocks: round.Pieces(n, threads), Threads: threads}
}

func (l launch) bind(k *kernel) (func() error, error) {
	if l.grid.Blocks > math.MaxInt32 {
		return nil, backend.Unsupported("%d blocks is past CUDA's limit of %d", l.grid.Blocks, math.MaxInt32)
	}
	function, err := k.device.function(l)
	if err != nil {
		return nil, err
	}
	values := make([]any, len(l.arguments))
	for i, argument := range l.arguments {
		switch a := argument.(type) {
		case gpu.Address:
			values[i] = k.resolve(a)
		case tiledView:
			if values[i], err = k.context.MapHalves(k.resolve(a.start), a.dims, a.strides, a.box); err != nil {
				return nil, err
			}
		default:
			values[i] = a
		}
	}
	arguments, err := driver.NewArguments(values...)
	queue := k.context.Launch
	if l.early {
		queue = k.context.LaunchEarly
	}
	return func() error { return queue(function, l.grid, arguments) }, err
}

// function compiles and loads a launch's kernel, unless it has been already.
func (d *device) function(l launch) (driver.Function, error) {
	name := l.source.String()
	if _, loaded := d.modules[name]; !loaded {
		cubin, err := d.compiler.compile(l.source)
		if err != nil {
			return 0, err
		}
		module, err := d.context.Load(cubin)
		if err != nil {
			return 0, err
		}
		d.modules[name] = module
	}
	function, err := d.context.Find(d.modules[name], l.entry, l.grid.SharedBytes)
	if err != nil || l.registers == 0 {
		return function, err
	}
	// With fewer, the kernel would wait for ever for registers that its block does not have.
	registers, err := d.context.Registers(function)
	if err == nil && registers < l.registers {
		err = fmt.Errorf("NVRTC gave %s %d registers a thread, where it needs %d", l.entry, registers, l.registers)
	}
	return function, err
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
