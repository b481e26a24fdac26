package cpu

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/isa"
	"github.com/kernelfarm/kernelfarm/kernels/dispatch"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
	"github.com/kernelfarm/kernelfarm/suite/conformance/conformancetest"
)

// openPath opens the CPU on one path until the test ends.
func openPath(t testing.TB, path isa.Path, threads int) backend.Device {
	device, err := Backend.Open(protocol.Config{Threads: threads, Options: map[string]string{isa.Option: string(path)}})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, device.Close()) })
	return device
}

// onEveryPath runs test once for each path that this CPU has.
func onEveryPath(t *testing.T, test func(t *testing.T, path isa.Path)) {
	for _, path := range isa.Available() {
		t.Run(string(path), func(t *testing.T) { test(t, path) })
	}
}

func TestConformance(t *testing.T) {
	// Emulation runs the short tests, and needs this one most.
	if runtime.GOARCH != "arm64" {
		testenv.Slow(t)
	}
	onEveryPath(t, func(t *testing.T, path isa.Path) {
		device := dispatch.WithCache(openPath(t, path, 0).(backend.Multiplier))
		conformancetest.Run(t, backend.CPU, device, conformancetest.Options{Placement: tensor.FlushEnd})
	})
}
