// Package cuda is the back end for NVIDIA GPUs from sm_80 on. It loads the driver,
// NVRTC, NVML and cuBLAS at run time, so the binary needs none of them to start.
package cuda

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/cublas"
	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/dl"
	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/driver"
	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/nvml"
	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/nvrtc"
)

// Backend opens one NVIDIA GPU.
var Backend = backend.Backend{Name: backend.CUDA, Open: func(config protocol.Config) (backend.Device, error) {
	d, err := open(config)
	if err != nil {
		return nil, err
	}
	return d, nil
}}

const (
	oldestCUDA       = 12
	oldestCapability = 8
	hopper           = 9
)

type device struct {
	options  options
	driver   *driver.Driver
	gpu      driver.GPU
	compiler *compiler

	// A GPU works without NVML, and its results then say why they lack a clock.
	monitor      *nvml.Monitor
	monitorError error

	// context is made on first use, which takes a good part of a second.
	context *driver.Context
	modules map[string]*module
	staging staging
	// products keeps the product kernels that Multiply has used.
	products map[productKernel]driver.Function
}

func open(config protocol.Config) (*device, error) {
	if runtime.GOOS != "linux" {
		return nil, backend.NoDevice("CUDA needs Linux")
	}
	options, err := parseOptions(config.Options)
	if err != nil {
		return nil, backend.NoDevice("%w", err)
	}
	d := &device{options: options, modules: map[string]*module{}, products: map[productKernel]driver.Function{}}
	if d.driver, err = driver.Open(options.driverDirs()); err != nil {
		classified := classify(err)
		if status, _ := backend.Outcome(classified); status == job.Lost {
			return nil, classified
		}
		return nil, backend.NoDevice("no working NVIDIA driver: %w", err)
	}
	if d.gpu, err = d.chooseGPU(); err != nil {
		return nil, backend.NoDevice("%w", err)
	}
	library, err := nvrtc.Open(options.toolkitDirs(), d.toolkitNames("libnvrtc"))
	if err != nil {
		return nil, backend.NoDevice("the %s needs NVRTC to compile its kernels; install it, or name its directory in %s: %w",
			d.gpu.Name, optionLibraries, err)
	}
	if err := d.requireKnownTo(library); err != nil {
		return nil, err
	}
	d.compiler = newCompiler(library, d, config.CacheDir)
	d.monitor, d.monitorError = nvml.Open(options.driverDirs(), d.gpu.PCIBusID)
	return d, nil
}

func (d *device) chooseGPU() (gpu driver.GPU, err error) {
	if d.driver.Version < 1000*oldestCUDA {
		return gpu, fmt.Errorf("the NVIDIA driver supports CUDA %s, and %d.0 or later is needed", d.cudaVersion(), oldestCUDA)
	}
	count, err := d.driver.Count()
	if err != nil {
		return gpu, err
	}
	if d.options.index >= count {
		return gpu, fmt.Errorf("there is no GPU %d (%s): the NVIDIA driver sees %d", d.options.index, optionDevice, count)
	}
	if gpu, err = d.driver.Describe(d.options.index); err == nil && gpu.Major < oldestCapability {
		err = fmt.Errorf("the %s has compute capability %d.%d, and %d.0 or later is needed", gpu.Name, gpu.Major, gpu.Minor, oldestCapability)
	}
	return gpu, err
}

// requireKnownTo blames the machine for a compiler that is older than its GPU, which would fail every commit's kernels.
func (d *device) requireKnownTo(library *nvrtc.Compiler) error {
	known, err := library.Architectures()
	if err == nil && !slices.Contains(known, int32(10*d.gpu.Major+d.gpu.Minor)) {
		err = errors.New("it is too old for that GPU; install a newer one")
	}
	if err != nil {
		return backend.NoDevice("NVRTC %s cannot compile for the %s, of compute capability %d.%d: %w", library.Version, d.gpu.Name, d.gpu.Major, d.gpu.Minor, err)
	}
	return nil
}

// toolkitNames lists the versions of a library that the driver can run, newest first.
func (d *device) toolkitNames(library string) (names []string) {
	for major := d.driver.Version / 1000; major >= oldestCUDA; major-- {
		names = append(names, fmt.Sprintf("%s.so.%d", library, major))
	}
	return names
}

func (d *device) cudaVersion() string {
	return fmt.Sprintf("%d.%d", d.driver.Version/1000, d.driver.Version%1000/10)
}

// isHopper is true of the one generation that has wgmma.
func (d *device) isHopper() bool { return d.gpu.Major == hopper && d.gpu.Minor == 0 }

func (d *device) useWGMMA() bool { return d.isHopper() && !d.options.portable }

// launchesEarly is true where a kernel may start before the one ahead of it ends. Graphs allow that from CUDA 12.3.
func (d *device) launchesEarly() bool {
	const cuda123 = 12030
	return d.useWGMMA() && d.driver.Version >= cuda123
}

// architecture includes, from Hopper on, the instructions that only this generation has.
func (d *device) architecture() string {
	if d.gpu.Major >= hopper {
		return fmt.Sprintf("sm_%d%da", d.gpu.Major, d.gpu.Minor)
	}
	return fmt.Sprintf("sm_%d%d", d.gpu.Major, d.gpu.Minor)
}

func (d *device) Info() protocol.Info {
	version := "CUDA " + d.cudaVersion()
	if d.monitor != nil {
		version = d.monitor.DriverVersion + ", " + version
	}
	return protocol.Info{
		Chip: d.gpu.Name, Driver: version + ", NVRTC " + d.compiler.library.Version, FlushesCache: true,
		Labels: map[string]string{
			"cuda-capability": fmt.Sprintf("%d.%d", d.gpu.Major, d.gpu.Minor),
			"gpu-cores":       strconv.Itoa(d.gpu.Multiprocessors),
			"gpu-memory-gb":   strconv.FormatInt(d.gpu.MemoryBytes>>30, 10),
		},
	}
}

// do runs work in the device's context, and says how an error ends the job.
func (d *device) do(work func() error) (err error) {
	if d.context == nil {
		if d.context, err = d.driver.NewContext(d.gpu); err != nil {
			return classify(err)
		}
	}
	return classify(d.context.Do(work))
}

// classify leaves an illegal address, and any status that it does not know, as a crash of the kernel.
func classify(err error) error {
	failure, ok := errors.AsType[*dl.Error](err)
	if ok && cublas.LacksMemory(failure) {
		return backend.Transient("other programs leave too little GPU memory for cuBLAS: %w", err)
	}
	if !ok || failure.Library != driver.LibraryName {
		return err
	}
	switch failure.Status {
	case driver.StatusOutOfMemory:
		// What would not fit an idle GPU was refused before it came to allocating.
		return backend.Transient("other programs leave too little GPU memory: %w", err)
	case driver.StatusDeviceUnavailable, driver.StatusSystemNotReady:
		return backend.Transient("the GPU is not available now: %w", err)
	case driver.StatusIllegalAddress:
		return fmt.Errorf("the kernel used an address outside its tensors and its shared memory: %w", err)
	case driver.StatusECCUncorrectable, driver.StatusNVLinkUncorrectable:
		return backend.Broken("the GPU has a hardware fault: %w", err)
	}
	return err
}

func (d *device) Close() (err error) {
	if d.context != nil {
		err = d.do(func() error {
			err := d.staging.free(d.context)
			for _, module := range d.modules {
				err = cmp.Or(err, module.unload(d.context))
			}
			return err
		})
		err = cmp.Or(err, d.context.Close())
	}
	if d.monitor != nil {
		err = cmp.Or(err, d.monitor.Close())
	}
	return cmp.Or(err, d.compiler.close())
}
