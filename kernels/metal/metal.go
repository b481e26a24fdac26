// Package metal is the back end for Apple Silicon's GPU. Its kernels are the
// Metal source in msl/, compiled on the machine that runs them.
package metal

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelfarm/kernelfarm/internal/host"
	"github.com/kernelfarm/kernelfarm/internal/macos"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/metal/mtl"
)

// Backend opens the Mac's GPU.
var Backend = backend.Backend{Name: backend.Metal, Open: open}

// LibraryOption names a stand-in to load instead of Apple's frameworks. Its results are marked as emulated.
const LibraryOption = "metal.library"

type device struct {
	gpu    *mtl.Device
	info   protocol.Info
	newest mtl.Version
	// cores is 0 if the system does not tell.
	cores int
	// longestCommands bounds the estimated seconds of one command buffer.
	longestCommands float64

	compiled *compiler
	// staging carries the activations and results of Multiply.
	staging *mtl.Buffer
}

func open(config protocol.Config) (backend.Device, error) {
	for key := range config.Options {
		if strings.HasPrefix(key, backend.Metal+".") && key != LibraryOption {
			return nil, fmt.Errorf("unknown option %q (known: %s)", key, LibraryOption)
		}
	}
	if err := relaxWatchdog(); err != nil {
		return nil, err
	}
	standIn := config.Options[LibraryOption]
	gpu, err := mtl.Open(standIn)
	if err != nil {
		return nil, backend.NoDevice("no Metal device: %w", err)
	}
	if err := requireFeatures(gpu); err != nil {
		gpu.Release()
		return nil, backend.NoDevice("no usable Metal device: %w", err)
	}
	d := &device{gpu: gpu, newest: gpu.NewestVersion(), longestCommands: watchdogSeconds, compiled: newCompiler(gpu)}
	d.info = protocol.Info{
		Chip: gpu.Name(),
		// The driver and the compiler are part of the system, and change only with it.
		Driver:   fmt.Sprintf("MSL %s on %s", builtinOptions.Version, host.OS()),
		Emulated: standIn != "" || isEmulated(gpu),
		Labels:   map[string]string{"gpu-family": newestFamily(gpu)},
	}
	// A GPU whose cores cannot be counted still works.
	if mac, err := macos.Open(standIn); err == nil {
		d.cores = mac.GPUCores()
	}
	if d.cores > 0 {
		d.info.Labels["gpu-cores"] = strconv.Itoa(d.cores)
	}
	return d, nil
}

// isVirtual reports a virtual Mac's GPU on Apple Silicon. It claims an old family, but runs what its host can.
func isVirtual(gpu *mtl.Device) bool {
	return strings.Contains(gpu.Name(), "Paravirtual") && (runtime.GOARCH == "arm64" || runtime.GOOS != "darwin")
}

// isEmulated reports that times say nothing of the chip, and so stay out of history.
func isEmulated(gpu *mtl.Device) bool { return isVirtual(gpu) || validating() }

// validating reports whether one of Metal's validation or capture layers is on. They slow every kernel down.
func validating() bool {
	return slices.ContainsFunc([]string{"MTL_DEBUG_LAYER", "METAL_DEVICE_WRAPPER_TYPE", "MTL_SHADER_VALIDATION", "MTL_CAPTURE_ENABLED"}, func(name string) bool {
		return os.Getenv(name) != "" && os.Getenv(name) != "0"
	})
}

// watchdogVariable gives a command buffer longer before macOS ends it for keeping the display waiting.
const watchdogVariable = "AGX_RELAX_CDM_CTXSTORE_TIMEOUT"

// relaxWatchdog must come before the driver loads.
func relaxWatchdog() error {
	if _, set := os.LookupEnv(watchdogVariable); set {
		return nil
	}
	return os.Setenv(watchdogVariable, "1")
}

func requireFeatures(gpu *mtl.Device) error {
	if !gpu.Supports(mtl.FamilyApple7) && !isVirtual(gpu) {
		return fmt.Errorf("%s lacks the SIMD-group matrices of an M1 or later; Intel Macs have none", gpu.Name())
	}
	if gpu.NewestVersion() < builtinOptions.Version {
		return errors.New("the kernels need Metal 3, which comes with macOS 13")
	}
	return nil
}

func newestFamily(gpu *mtl.Device) string {
	family := mtl.FamilyApple1
	for gpu.Supports(family + 1) {
		family++
	}
	return fmt.Sprintf("apple%d", family-mtl.FamilyApple1+1)
}

func (d *device) Info() protocol.Info { return d.info }

func (d *device) Close() error {
	if d.staging != nil {
		d.staging.Release()
	}
	d.compiled.release()
	d.gpu.Release()
	return nil
}

// These only catch a broken timer or skipped work, so they leave room for chips to come. A core has 128
// lanes, which at 1.5 GHz is 0.4 TFLOP/s without matrix units, and reads its own cache at about 0.1 TB/s.
const (
	mostFLOPSPerCore = 20e12
	mostBytesPerCore = 2e12
	mostCores        = 256
)

func (d *device) details(path string) backend.Details {
	cores := float64(cmp.Or(d.cores, mostCores))
	details := backend.Details{
		Path: path, MaxFLOPS: cores * mostFLOPSPerCore, MaxBytesPerSecond: cores * mostBytesPerCore,
		Notes: map[string]string{},
	}
	if d.cores > 0 {
		details.Notes["gpu_cores"] = strconv.Itoa(d.cores)
	}
	if retries := d.compiled.retries(); retries > 0 {
		details.Notes["compile_retries"] = strconv.Itoa(retries)
	}
	return details
}

// blame marks the errors that are no fault of the kernel, so that the job is tried again.
func blame(err error) error {
	switch failure, ok := errors.AsType[*mtl.Error](err); {
	case ok && failure.YieldedToDisplay():
		return backend.Transient("%w; macOS does this only while a display is on", err)
	case ok && failure.Passing():
		return backend.Transient("%w", err)
	default:
		return err
	}
}
