package cuda

import (
	"maps"
	"strings"

	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/nvml"
)

// What one multiprocessor can do in a cycle, at most.
const (
	fmaFLOPsPerCycle = 256
	l1BytesPerCycle  = 128
	// clockHeadroom allows for cards that boost well past their rated clock.
	clockHeadroom = 1.5
)

// flopsPerCycle bounds the units that a path uses.
func (d *device) flopsPerCycle(path string) float64 {
	// Dense f16 on the tensor cores, which have doubled with each generation.
	tensor := float64(int(2048) << min(d.gpu.Major-oldestCapability, 3))
	switch path {
	case pathScalar, pathFMA:
		return fmaFLOPsPerCycle
	case pathMMAF32, pathWGMMAF32:
		return tensor / 2
	case pathNVRTC, pathNVCC:
		// A user's kernel may multiply in 8 bits.
		return 2 * tensor
	default:
		return tensor
	}
}

func (d *device) details(path string, notes map[string]string) backend.Details {
	cycles := clockHeadroom * 1e3 * float64(d.gpu.ClockKHz) * float64(d.gpu.Multiprocessors)
	details := backend.Details{
		Path: path, MaxFLOPS: cycles * d.flopsPerCycle(path), MaxBytesPerSecond: cycles * l1BytesPerCycle,
		Notes: map[string]string{"pci-bus-id": d.gpu.PCIBusID},
	}
	maps.Copy(details.Notes, notes)

	var reading nvml.Reading
	err := d.monitorError
	if err == nil {
		reading, err = d.monitor.Read()
	}
	if err != nil {
		details.Notes["nvml"] = err.Error()
	}
	if len(reading.Reasons) > 0 {
		details.Notes["clock-held-by"] = strings.Join(reading.Reasons, ", ")
	}
	details.ClockMHz, details.Celsius, details.Throttled = reading.ClockMHz, reading.Celsius, reading.Throttled
	return details
}
