package cuda

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/dl"
	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/driver"
	"github.com/kernelfarm/kernelfarm/kernels/measure"
)

func TestOpenSaysWhatIsMissing(t *testing.T) {
	const statusNoDevice = 100
	for name, c := range map[string]struct {
		arrange func(s *standIn)
		options map[string]string
		want    string
	}{
		"no GPU":          {arrange: func(s *standIn) { s.fail("cuInit", statusNoDevice) }, want: "no working NVIDIA driver: cuInit: CUDA_ERROR_PLANTED (100)"},
		"old driver":      {arrange: func(s *standIn) { s.set("version", 11080) }, want: "supports CUDA 11.8, and 12.0 or later is needed"},
		"old GPU":         {arrange: func(s *standIn) { s.set("major", 7) }, want: "compute capability 7.0, and 8.0 or later is needed"},
		"no NVRTC":        {arrange: func(s *standIn) { s.fail("nvrtcVersion", 1) }, want: "needs NVRTC"},
		"GPU not there":   {options: map[string]string{optionDevice: "2"}, want: "there is no GPU 2 (cuda.device): the NVIDIA driver sees 2"},
		"negative GPU":    {options: map[string]string{optionDevice: "-1"}, want: `cuda.device must be a GPU's number, from 0, not "-1"`},
		"misspelt option": {options: map[string]string{"cuda.devices": "1"}, want: `unknown option "cuda.devices"`},
		"unknown path":    {options: map[string]string{optionPath: "wmma"}, want: `cuda.path must be auto or mma, not "wmma"`},
		"old NVRTC":       {arrange: func(s *standIn) { s.set("newest_architecture", 80) }, want: "NVRTC 13.0 cannot compile for the Stand-in GPU 0, of compute capability 9.0"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStandIn(t)
			if c.arrange != nil {
				c.arrange(s)
			}
			_, err := Backend.Open(s.config(c.options))
			require.ErrorContains(t, err, c.want)
			_, fault := backend.Outcome(err)
			assert.Equal(t, job.FaultNoDevice, fault)
		})
	}
}

func TestUnreadyFabricIsTriedAgain(t *testing.T) {
	s := newStandIn(t)
	s.fail("cuInit", driver.StatusSystemNotReady)
	_, err := Backend.Open(s.config(nil))
	require.ErrorContains(t, err, "the GPU is not available now: cuInit")
	_, fault := backend.Outcome(err)
	assert.Equal(t, job.FaultTransient, fault)
}

func TestMissingLibraryIsNamed(t *testing.T) {
	_, err := dl.Open([]string{t.TempDir()}, "libnvrtc.so.13", "libnvrtc.so.12")
	require.ErrorContains(t, err, "cannot load libnvrtc.so.13 or libnvrtc.so.12")
}

func TestOptionChoosesTheGPU(t *testing.T) {
	s := newStandIn(t)
	d := s.open(map[string]string{optionDevice: "1", "cpu.path": "ignored"})
	assert.Equal(t, "Stand-in GPU 1", d.Info().Chip)
	assert.Equal(t, "580.1, CUDA 13.0, NVRTC 13.0", d.Info().Driver)
	assert.Nil(t, d.context, "looking at a GPU must not take memory on it")

	result := measure.Run(smallProduct(t), d, measure.Options{})
	require.Equal(t, job.OK, result.Status, result.Reason)
	assert.InDelta(t, 51, result.Conditions.Celsius, 0, "the temperature must be that of the chosen GPU")
	assert.InDelta(t, 1755, result.Conditions.ClockMHz, 0)
}

func TestThrottlingIsMarked(t *testing.T) {
	for bits, want := range map[int]struct {
		reasons   string
		throttled bool
	}{
		0x01: {"", false},
		0x04: {"power-cap", false},
		0x24: {"power-cap, software-thermal", true},
		0x88: {"hardware-slowdown, power-brake", true},
	} {
		s := newStandIn(t)
		s.set("clock_reasons", bits)
		conditions := measure.Run(smallProduct(t), s.open(nil), measure.Options{}).Conditions
		assert.Equal(t, want.reasons, conditions.Notes["clock-held-by"])
		assert.Equal(t, want.throttled, conditions.Throttled, want.reasons)
	}
}

func TestResultSaysWhyItHasNoClock(t *testing.T) {
	for _, function := range []string{"nvmlInit_v2", "nvmlDeviceGetHandleByPciBusId_v2", "nvmlDeviceGetCurrentClocksThrottleReasons"} {
		s := newStandIn(t)
		s.fail(function, 3)
		result := measure.Run(smallProduct(t), s.open(nil), measure.Options{})
		assert.Equal(t, job.OK, result.Status, result.Reason)
		assert.Contains(t, result.Conditions.Notes["nvml"], function)
	}
}
