package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/cuda"
)

func TestCUDARunLeavesHistory(t *testing.T) {
	device, err := cuda.Backend.Open(protocol.Config{})
	if err != nil {
		t.Skipf("needs an NVIDIA GPU: %v", err)
	}
	chip := device.Info().Chip
	require.NoError(t, device.Close())

	farm := farmtest.Serve(t)
	farm.AddWorker("gpu")
	outcome := farmtest.JSON[farmtest.Outcome](farm.Host, 0, "run", "smoke", "--backend", "cuda")
	require.NotEmpty(t, outcome.Results)
	rows := farm.SQL("select chip, timer, tflops from tflops_history where backend = 'cuda'")
	require.Len(t, rows, len(outcome.Results))
	for _, row := range rows {
		require.Equal(t, chip, row["chip"])
		require.Equal(t, string(job.TimerDevice), row["timer"])
		require.Positive(t, row["tflops"])
	}
}

func TestCUDAJobWithNoDeviceIsIncomplete(t *testing.T) {
	host := farmtest.NewHost(t)
	// This hides the GPUs of a machine that has some.
	host.Setenv("CUDA_VISIBLE_DEVICES", "")
	outcome := farmtest.JSON[farmtest.Outcome](host, 4, "bench", "smoke", "--backend", "cuda")
	require.NotEmpty(t, outcome.Results)
	for _, result := range outcome.Results {
		require.Equal(t, job.FaultNoDevice, result.Fault)
		require.Regexp(t, "no working NVIDIA driver|CUDA needs Linux", result.Reason)
	}
}
