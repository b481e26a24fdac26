// Package backend is what a device must offer for the farm to check and time
// its kernels. A back end only computes: inputs, right answers, sampling and
// FLOP counts belong to the caller.
package backend

import (
	"io"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// The back ends that other code has to know by name. Package kernels lists them all.
const (
	CPU   = "cpu"
	Metal = "metal"
	IPU   = "ipu"
	CUDA  = "cuda"
)

// Variants lists the built-in kernels' names.
var Variants = []string{Scalar, Tuned, Vendor, Vanilla, Auto, Plain}

// The variants of an operation.
const (
	Scalar  = "scalar"
	Tuned   = "tuned"
	Vendor  = "vendor"
	Vanilla = "vanilla"
	Auto    = "auto"
	Plain   = "plain-c"
)

// Backend is one kind of device.
type Backend struct {
	Name string
	// Open returns an error made by NoDevice where the device is absent. Workers
	// call it to learn what they have, so it leaves slow set-up to Plan.Build.
	Open func(protocol.Config) (Device, error)
}

// Device is an open back end. It is used from one goroutine at a time.
type Device interface {
	Info() protocol.Info
	// Plan says how task would run, or returns an error made by Unsupported. The
	// tensors have shapes but no data yet, so a refusal costs nothing.
	Plan(task Task) (Plan, error)
	// Load is Plan for a task with a Program in the back end's own language.
	Load(task Task) (Plan, error)
	io.Closer
}

// Task is a problem and the way to run it.
type Task struct {
	Problem op.Problem
	Tensors *tensor.Set
	// Variant names a built-in kernel, unless Program is set.
	Variant string
	Program *Program
	// Defines replace a built-in kernel's own choice of sizes.
	Defines job.Defines
	// Timer is TimerWall when each iteration must be a synchronous call;
	// otherwise iterations may be queued back to back.
	Timer job.Timer
	// Cold asks for the device's cache to be flushed, untimed, before each iteration.
	Cold bool
	Pass Pass
}

// Plan is a kernel that has been accepted but not yet built.
type Plan struct {
	// HostScratch is the host memory that the kernel needs beyond its tensors, in bytes.
	HostScratch int64
	// Child is set if the kernel runs in a process of its own. Its tensors are then kept in files which that process
	// can map, and its times are held against the caller's clock, since the user's code could reach its timer.
	Child bool
	// Build runs once the tensors have data. It compiles, uploads and does all other untimed set-up.
	Build func() (Kernel, error)
}

// Kernel is a task that is ready to run.
type Kernel interface {
	// Push makes the device see the host's output tensors, or for a Program all tensors, fences included.
	Push() error
	// Run does the whole task the given number of times and waits for the end.
	// Every iteration leaves the same outputs, so it starts, untimed, by giving
	// the tensors that are updated in place the values that were last pushed.
	Run(iterations int) (Elapsed, error)
	// Pull is the reverse of Push.
	Pull() error
	// Details is asked for straight after the last Run.
	Details() Details
	io.Closer
}

// Elapsed is the time of all iterations of one Run. Zero means not measured.
type Elapsed struct {
	// Wall replaces the caller's own reading, for a kernel that does untimed work inside Run.
	Wall job.Seconds
	// Device is by the device's clock. A device that counts Cycles gives both.
	Device job.Seconds
	Cycles uint64
	// Untimed is what a Child spent between iterations, as on flushing a cache.
	Untimed job.Seconds
}

// Details is what a kernel knows about how it ran.
type Details struct {
	// Path is the code path, such as "avx2" or "wgmma".
	Path    string
	Threads int
	// Toolchain is the compiler or framework of a Program, with its version.
	Toolchain string
	// Emulated marks a kernel of a real device that also used an emulated one.
	Emulated bool
	// MaxFLOPS and MaxBytesPerSecond are rates that the hardware in use cannot
	// reach, even from its caches. A result beyond either is rejected.
	MaxFLOPS, MaxBytesPerSecond float64
	// ClockMHz, Celsius and Throttled describe a device other than the host's CPU.
	ClockMHz, Celsius float64
	Throttled         bool
	Facts             job.Facts
	// Code is a digest of the machine code and the launches, which comments and line numbers do not change.
	Code    string
	Notes   map[string]string
	Metrics map[string]float64
}

// SharedMemory gives Push and Pull to a kernel that works in the host's tensors.
type SharedMemory struct{}

// Push implements Kernel.
func (SharedMemory) Push() error { return nil }

// Pull implements Kernel.
func (SharedMemory) Pull() error { return nil }
