package cuda

import (
	"cmp"
	"fmt"
	"math"

	"github.com/kernelfarm/kernelfarm/internal/round"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/driver"
	"github.com/kernelfarm/kernelfarm/kernels/gpu"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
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
	// A user's kernel is named after its compiler.
	pathNVRTC = "nvrtc"
	pathNVCC  = "nvcc"
)

const warp = 32

// program is what the GPU must do for a task, worked out before anything is compiled or allocated.
type program struct {
	path    string
	scratch gpu.Scratch
	// setUp runs once and untimed. steps is one iteration.
	setUp, steps []step
	// onHost is set if a step is a user's host function.
	onHost bool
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
	return d.accept(p, task)
}

// accept refuses a task that the GPU's memory could never hold.
func (d *device) accept(p *program, task backend.Task) (backend.Plan, error) {
	const gigabyte = 1e9
	needed := task.Tensors.Size() + int64(p.scratch.Size())
	for _, t := range task.Tensors.All() {
		needed += int64(oneIf(t.Role == tensor.InPlace) * t.Size())
	}
	if needed > d.gpu.MemoryBytes {
		return backend.Plan{}, backend.Unsupported("needs %.1f GB of GPU memory, and the %s has %.1f GB",
			float64(needed)/gigabyte, d.gpu.Name, float64(d.gpu.MemoryBytes)/gigabyte)
	}
	// A host function could reach the timer, as a child's code can, so its times too are held against the caller's clock.
	return backend.Plan{Child: p.onHost, Build: func() (backend.Kernel, error) { return d.build(p, task) }}, nil
}

// planner chooses the launches of a built-in kernel.
type planner struct {
	*device
	tuning *tuning
}

func (d *device) write(p *program, task backend.Task) error {
	given, err := newTuning(task.Defines)
	if err != nil {
		return err
	}
	err = planner{d, given}.writeProblem(p, task)
	return cmp.Or(given.misfit, err)
}

func (d planner) writeProblem(p *program, task backend.Task) error {
	switch problem := task.Problem.(type) {
	case *op.AttentionForward:
		return d.writeForward(p, problem, task.Variant)
	case *op.AttentionBackward:
		return d.writeBackward(p, problem, task.Variant)
	case *op.MatMul:
		return d.writeMatMul(p, problem, task.Variant)
	}
	if decode, ok := gpu.NewDecode(task.Problem, &p.scratch); ok {
		return d.writeDecode(p, task.Problem, decode, task.Variant)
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
	// together is for a kernel whose blocks wait for each other.
	together bool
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

func (l launch) shape() driver.Shape {
	shape := l.grid.Shape()
	shape.Early, shape.Together = l.early, l.together
	return shape
}

// requireSupported passes over a case that is too large for a built-in kernel's grid.
func requireSupported(shape driver.Shape) error {
	if blocks := shape.Grid[0]; blocks > math.MaxInt32 {
		return backend.Unsupported("%d blocks is past CUDA's limit of %d", blocks, math.MaxInt32)
	}
	return nil
}

func (l launch) bind(k *kernel) (func() error, error) {
	f, err := l.function(k.device)
	if err != nil {
		return nil, err
	}
	return k.launcher(f, l.arguments)
}

// function compiles and loads a launch's kernel, unless it has been already.
func (l launch) function(d *device) (function, error) {
	if err := requireSupported(l.shape()); err != nil {
		return function{}, err
	}
	m, err := d.builtIn(l.source)
	if err != nil {
		return function{}, err
	}
	f, err := d.function(m, l.entry, l.entry, l.shape())
	// With fewer, the kernel would wait for ever for registers that its block does not have.
	if err == nil && f.Registers < l.registers {
		err = fmt.Errorf("NVRTC gave %s %d registers a thread, where it needs %d", l.entry, f.Registers, l.registers)
	}
	return f, err
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
