package e2e

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/kerneltest"
	"github.com/kernelfarm/kernelfarm/kernels/metal"
	"github.com/kernelfarm/kernelfarm/kernels/metal/metaltest"
)

const metalSuite = `suite: metal-sample
description: One small case of each kind of Metal kernel.
benchmarks:
  - name: forward
    op: attention-forward
    dtypes: [f16]
    twin: {variant: vanilla, max_abs: 1e-2}
    params: {batch: 1, heads: 2, seq: 24, head_dim: 64, causal: true, layout: packed, q_chunks: 2, kv_chunks: 3}
  - name: token
    op: decode-token
    params: {layers: 2, hidden: 256, intermediate: 32, heads: 4, head_dim: 64, context: 5}
  - name: cache-hot
    op: dispatch-cache
    timer: wall
    params: {m: 6, n: 37, k: 70, use: hot}
`

func TestMetalRunThroughAWorker(t *testing.T) {
	farm := farmtest.Serve(t)
	library := metaltest.Library(t)
	flags := []string{"--option", metal.LibraryOption + "=" + library}
	if library != "" {
		flags = append(flags, "--allow-read", filepath.Dir(library))
	}
	farm.AddWorker("mac", flags...)
	labels := farm.Machine("mac").Labels
	if library == "" && labels["metal"] == "" {
		testenv.Missing(t, "this Mac has no GPU that can run the kernels")
	}
	// A virtual Mac counts as emulated too, and has no cores to count.
	devices := farm.Machine("mac").Devices
	emulated := devices[slices.IndexFunc(devices, func(d protocol.Device) bool { return d.Backend == metal.Backend.Name })].Emulated
	require.True(t, emulated || library == "" && labels["gpu-cores"] != "")

	suite := farm.WriteFile("metal.yaml", metalSuite)
	outcome := farmtest.JSON[farmtest.Outcome](farm.Host, 0, "run", suite, "--backend", "metal", "--seed", "1")
	require.Len(t, outcome.Results, 3)
	for _, result := range outcome.Results {
		require.Equal(t, job.OK, result.Status, result.Reason)
		require.Equal(t, "mac", result.Machine)
		require.Equal(t, labels["metal"], result.Conditions.Device)
		require.Equal(t, emulated, result.Conditions.Emulated)
		require.Positive(t, *result.Seconds)
	}
	require.Equal(t, 3, farm.Count("all_results where backend = 'metal'"))
	inHistory := 3
	if emulated {
		inHistory = 0
	}
	require.Equal(t, inHistory, farm.Count("tflops_history"))

	testenv.Tool(t, "cc")
	dir := t.TempDir()
	for name, content := range kerneltest.Example(t, "softmax") {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	own := farmtest.JSON[farmtest.Outcome](farm.Host, 0, "run", filepath.Join(dir, "kfarm.yaml"), "--backend", "metal", "--case", "ragged/*").Results
	require.Len(t, own, 1)
	require.Equal(t, []any{job.OK, "simd", emulated}, []any{own[0].Status, own[0].Variant, own[0].Conditions.Emulated})
	require.EqualValues(t, 32, own[0].Conditions.Facts[job.FactSIMDWidth])
}

func TestMetalJobWithNoDeviceIsIncomplete(t *testing.T) {
	if runtime.GOOS == "darwin" {
		t.Skip("this is a Mac")
	}
	outcome := farmtest.JSON[farmtest.Outcome](farmtest.NewHost(t), 4, "bench", "smoke", "--backend", "metal")
	require.NotEmpty(t, outcome.Results)
	for _, result := range outcome.Results {
		require.Equal(t, job.FaultNoDevice, result.Fault)
		require.Contains(t, result.Reason, "Metal needs macOS")
	}
}
