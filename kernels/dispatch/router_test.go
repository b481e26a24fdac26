package dispatch

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
)

func (m *machine) calibrate(t *testing.T) job.Result {
	return m.run(t, backend.CPU, "dispatch-calibrate", backend.Auto, `{"m":2,"n":3,"k":4}`)
}

// auto routes a product of 2000·m FLOPs.
func (m *machine) auto(t *testing.T, rows int) job.Result {
	return m.run(t, backend.CPU, "matmul", backend.Auto, fmt.Sprintf(`{"m":%d,"n":20,"k":50}`, rows))
}

func (m *machine) storedFiles(t *testing.T) []string {
	files, err := filepath.Glob(filepath.Join(m.config.CacheDir, "dispatch", "*"))
	require.NoError(t, err)
	return files
}

func TestCalibrationFindsTheCrossoverAndAutoFollowsIt(t *testing.T) {
	m := newMachine(t)
	m.gpu.bias = 1e-5
	result := requireOK(t, m.calibrate(t))
	require.InEpsilon(t, scriptedCrossover, result.Metrics["crossover_flops"], 1e-3)
	require.InEpsilon(t, 1e-5, result.Metrics["max_cpu_gpu_difference"], 0.05)
	require.Equal(t, "measured and stored", result.Conditions.Notes["calibration"])
	require.EqualValues(t, 2*6*512*512, m.gpu.largestFLOPs, "three wins in a row end the climb")

	m.gpu.uploads = 0
	below := requireOK(t, m.auto(t, 49))
	require.Equal(t, "cpu", below.Conditions.Notes["route"])
	require.Equal(t, "stored earlier", below.Conditions.Notes["calibration"])
	require.InEpsilon(t, 5e-6+98e-6, *below.Seconds, 1e-3)
	require.Zero(t, m.gpu.uploads)

	m.gpu.bias = 1.5e-5
	above := requireOK(t, m.auto(t, 51))
	require.Equal(t, "gpu", above.Conditions.Notes["route"])
	require.Equal(t, "scripted GPU", above.Conditions.Path)
	require.InEpsilon(t, 80e-6+102e-6/4, *above.Seconds, 1e-3)
	require.InEpsilon(t, 1.5e-5, above.Metrics["max_cpu_gpu_difference"], 0.05)
	require.Equal(t, 1, m.gpu.uploads)
	require.False(t, above.Conditions.Emulated)
	require.Equal(t, 3, m.gpu.closed)
}

func TestAStoredCalibrationHoldsOnlyForItsDevices(t *testing.T) {
	m := newMachine(t)
	origin := func(result job.Result) string { return requireOK(t, result).Conditions.Notes["calibration"] }
	require.Equal(t, "measured and stored", origin(m.auto(t, 1)))
	require.Equal(t, "stored earlier", origin(m.auto(t, 1)))
	require.Equal(t, "measured and stored", origin(m.calibrate(t)))

	for _, damage := range []string{`{"probes": [`, `{}`} {
		require.NoError(t, os.WriteFile(m.storedFiles(t)[0], []byte(damage), 0o600))
		require.Equal(t, "measured and stored", origin(m.auto(t, 1)))
	}
	m.gpu.info.Driver = "newer"
	require.Equal(t, "measured and stored", origin(m.auto(t, 1)))
	require.Len(t, m.storedFiles(t), 2)
}

func TestACacheDirectoryThatCannotBeWritten(t *testing.T) {
	m := newMachine(t)
	require.NoError(t, os.WriteFile(filepath.Join(m.config.CacheDir, "dispatch"), nil, 0o600))
	require.Contains(t, requireOK(t, m.auto(t, 1)).Conditions.Notes["calibration"], "not a directory")
	result := m.calibrate(t)
	require.Equal(t, job.Lost, result.Status)
	require.Contains(t, result.Reason, "storing the calibration")
}

func TestWithNoGPUAutoRoutesToTheCPUAndSaysSo(t *testing.T) {
	m := newMachine(t)
	m.gpuAbsent = backend.NoDevice("no driver")
	for _, result := range []job.Result{m.auto(t, 500), m.calibrate(t)} {
		require.Equal(t, map[string]string{"route": "cpu", "route_reason": "this machine has no GPU"}, requireOK(t, result).Conditions.Notes)
		require.NotContains(t, result.Metrics, "crossover_flops")
	}
	require.Empty(t, m.storedFiles(t))
}

func TestAFailingGPUIsNotTakenForAnAbsentOne(t *testing.T) {
	m := newMachine(t)
	m.gpuAbsent = backend.Transient("the driver is restarting")
	result := m.auto(t, 1)
	require.Equal(t, job.FaultTransient, result.Fault)
	require.Equal(t, "opening cuda to route to: the driver is restarting", result.Reason)
	requireOK(t, m.run(t, backend.CPU, "matmul", backend.Tuned, `{"m":1,"n":1,"k":1}`))
}

func TestAWrongGPUIsNeverCalibrated(t *testing.T) {
	for _, bias := range []float32{1e-3, float32(math.NaN())} {
		m := newMachine(t)
		m.gpu.bias = bias
		result := m.calibrate(t)
		require.Equal(t, job.Incorrect, result.Status)
		require.Contains(t, result.Reason, "calibrating at 6×16×16: the CPU and the GPU differ")
		require.Empty(t, m.storedFiles(t))
	}
}

func TestAnEmulatedGPUMarksTheJobAndLeavesNoCalibration(t *testing.T) {
	m := newMachine(t)
	m.gpu.info.Emulated = true
	for _, result := range []job.Result{m.calibrate(t), m.auto(t, 500)} {
		require.True(t, requireOK(t, result).Conditions.Emulated)
		require.Equal(t, "measured, not stored: the GPU is emulated", result.Conditions.Notes["calibration"])
		require.Equal(t, "the GPU was still slower at 1.23e+04 FLOPs", result.Conditions.Notes["route_reason"])
	}
	require.EqualValues(t, 2*6*32*32, m.gpu.largestFLOPs)
	require.Empty(t, m.storedFiles(t))
}

func TestAnEmulatedGPUThatWinsStillGetsOnlyTinyProducts(t *testing.T) {
	m := newMachine(t)
	m.gpu.info.Emulated, m.gpu.perCall = true, 0
	tiny := requireOK(t, m.auto(t, 6))
	require.Equal(t, "gpu", tiny.Conditions.Notes["route"])
	require.True(t, tiny.Conditions.Emulated)
	require.Equal(t, "an emulated GPU gets at most 1.23e+04 FLOPs", requireOK(t, m.auto(t, 7)).Conditions.Notes["route_reason"])
}

func TestCrossoverFromProbes(t *testing.T) {
	for _, c := range []struct {
		gpuLeads []float64
		want     float64
	}{
		{[]float64{-1, -1, -1}, math.Inf(1)},
		{[]float64{1, 1, -1}, math.Inf(1)},
		{[]float64{1, 2, 3}, 0},
		{[]float64{-1, 3, 5}, 125},
		{[]float64{-1, 1, -1, 1}, 350},
	} {
		var probes []probe
		for i, lead := range c.gpuLeads {
			probes = append(probes, probe{FLOPs: 100 * float64(i+1), CPUSeconds: 10, GPUSeconds: 10 - lead})
		}
		require.Equal(t, c.want, calibration{probes}.crossover(), c.gpuLeads)
	}
}
