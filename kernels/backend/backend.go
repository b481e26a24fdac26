// Package backend is what a device must offer for the farm to check and time
// its kernels. A back end only computes: inputs, right answers, sampling and
// FLOP counts belong to the caller.
package backend

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// The back ends.
const (
	CPU   = "cpu"
	Metal = "metal"
	IPU   = "ipu"
	CUDA  = "cuda"
)

// Names lists the back ends that a suite or a filter may name.
var Names = []string{CPU, Metal, IPU, CUDA}

// CheckName refuses a name that is not in Names.
func CheckName(name string) error {
	if !slices.Contains(Names, name) {
		return fmt.Errorf("unknown back end %q (known: %s)", name, strings.Join(Names, ", "))
	}
	return nil
}

// Variants lists the variants that a suite or a filter may name.
var Variants = []string{Scalar, Tuned, Vendor, Vanilla, Auto}

// The variants of an operation.
const (
	Scalar  = "scalar"
	Tuned   = "tuned"
	Vendor  = "vendor"
	Vanilla = "vanilla"
	Auto    = "auto"
)

// Backend is one kind of device.
type Backend struct {
	Name string
	// Open returns an error made by NoDevice where the device is absent. Workers
	// call it to learn what they have, so it leaves slow set-up to Plan.Build.
	Open func(Config) (Device, error)
}

// Config is what the machine's owner has set.
type Config struct {
	// CacheDir keeps compiled kernels and calibrations between jobs.
	CacheDir string `json:"cache_dir"`
	// Threads is the number of CPU threads; 0 means all cores.
	Threads int `json:"threads,omitempty"`
	// Options are settings for one back end, named like "cpu.path" or "cuda.device".
	Options map[string]string `json:"options,omitempty"`
}

// Device is an open back end. It is used from one goroutine at a time.
type Device interface {
	Info() Info
	// Plan says how task would run, or returns an error made by Unsupported. The
	// tensors have shapes but no data yet, so a refusal costs nothing.
	Plan(task Task) (Plan, error)
	io.Closer
}

// Info describes a device.
type Info struct {
	// Chip is the hardware class, such as "Apple M3 Max".
	Chip   string `json:"chip"`
	Driver string `json:"driver,omitempty"`
	// Emulated marks a stand-in, whose times mean nothing.
	Emulated bool `json:"emulated,omitempty"`
	// Untimed marks a simulator that is good only for checking answers.
	Untimed bool `json:"untimed,omitempty"`
	// FlushesCache reports whether the device honours Task.Cold.
	FlushesCache bool `json:"flushes_cache,omitempty"`
	// Labels are facts that machines can be selected by, such as "gpu-cores".
	Labels map[string]string `json:"labels,omitempty"`
}

// Task is a problem and the way to run it.
type Task struct {
	Problem op.Problem
	Tensors *tensor.Set
	Variant string
	// Timer is TimerWall when each iteration must be a synchronous call;
	// otherwise iterations may be queued back to back.
	Timer job.Timer
	// Cold asks for the device's cache to be flushed, untimed, before each iteration.
	Cold bool
}

// Plan is a kernel that has been accepted but not yet built.
type Plan struct {
	// HostScratch is the host memory that the kernel needs beyond its tensors, in bytes.
	HostScratch int64
	// Build runs once the tensors have data. It compiles, uploads and does all other untimed set-up.
	Build func() (Kernel, error)
}

// Kernel is a task that is ready to run.
type Kernel interface {
	// Push makes the device see the host's output tensors, fences included.
	Push() error
	// Run does the whole task the given number of times and waits for the end.
	// Every iteration leaves the same outputs.
	Run(iterations int) (Elapsed, error)
	// Pull makes the host see the device's output tensors, fences included.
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
}

// Details is what a kernel knows about how it ran.
type Details struct {
	// Path is the code path, such as "avx2" or "wgmma".
	Path    string
	Threads int
	// Emulated marks a kernel of a real device that also used an emulated one.
	Emulated bool
	// MaxFLOPS and MaxBytesPerSecond are rates that the hardware in use cannot
	// reach, even from its caches. A result beyond either is rejected.
	MaxFLOPS, MaxBytesPerSecond float64
	// ClockMHz, Celsius and Throttled describe a device other than the host's CPU.
	ClockMHz, Celsius float64
	Throttled         bool
	Notes             map[string]string
	Metrics           map[string]float64
}

// SharedMemory gives Push and Pull to a kernel that works in the host's tensors.
type SharedMemory struct{}

// Push implements Kernel.
func (SharedMemory) Push() error { return nil }

// Pull implements Kernel.
func (SharedMemory) Pull() error { return nil }
