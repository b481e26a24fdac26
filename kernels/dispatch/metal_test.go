package dispatch_test

import (
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cpu"
	"github.com/kernelfarm/kernelfarm/kernels/cpu/cputest"
	"github.com/kernelfarm/kernelfarm/kernels/dispatch"
	"github.com/kernelfarm/kernelfarm/kernels/measure"
	"github.com/kernelfarm/kernelfarm/kernels/metal"
	"github.com/kernelfarm/kernelfarm/kernels/metal/metaltest"
	"github.com/kernelfarm/kernelfarm/kernels/op"
)

func TestTheCPUCalibratesAgainstEmulatedMetal(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles Metal kernels")
	}
	config := protocol.Config{CacheDir: t.TempDir(), Options: map[string]string{metal.LibraryOption: metaltest.NewStandIn(t).Path}}
	device, err := dispatch.Extend(cpu.Backend, metal.Backend)[0].Open(config)
	require.NoError(t, err)
	defer func() { require.NoError(t, device.Close()) }()
	shape := op.MatMulShape{M: 6, N: 256, K: 256}

	routed := measure.Run(cputest.Spec(t, "dispatch-calibrate", backend.Auto, shape, 1), device, measure.Options{})
	require.Equal(t, job.OK, routed.Status, routed.Reason)
	require.True(t, routed.Conditions.Emulated)
	require.Equal(t, "cpu", routed.Conditions.Notes["route"])
	require.Positive(t, routed.Metrics["max_cpu_gpu_difference"], "the two sum in different orders")
	cached, err := os.ReadDir(config.CacheDir)
	require.NoError(t, err)
	require.False(t, slices.ContainsFunc(cached, func(entry os.DirEntry) bool { return entry.Name() == "dispatch" }))

	plain := measure.Run(cputest.Spec(t, "matmul", backend.Tuned, shape, 1), device, measure.Options{})
	require.Equal(t, job.OK, plain.Status, plain.Reason)
	require.False(t, plain.Conditions.Emulated)
}
