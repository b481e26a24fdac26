package cuda

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/driver"
	"github.com/kernelfarm/kernelfarm/kernels/measure"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// The stand-in's clock advances this much in a launch, and a hundred times as much in a flush.
const launchSeconds = 10e-6

const smallModel = `{"layers": 3, "hidden": 256, "intermediate": 32, "heads": 4, "head_dim": 64}`

func TestOperandsAreFoundInAnyPlacement(t *testing.T) {
	d := newStandIn(t).open(nil)
	for _, placement := range []tensor.Placement{tensor.Guarded, tensor.FlushEnd, tensor.FlushStart} {
		for _, spec := range []job.Spec{smallProduct(t), newSpec(t, "decode-dispatch-overhead", backend.Tuned, "f32", smallModel)} {
			result := measure.Run(spec, d, measure.Options{Placement: placement})
			assert.Equal(t, job.OK, result.Status, result.Reason)
		}
	}
}

func TestOverrunOnTheDeviceIsSeen(t *testing.T) {
	s := newStandIn(t)
	s.set("overrun", 1)
	result := measure.Run(smallProduct(t), s.open(nil), measure.Options{})
	assert.Equal(t, job.Incorrect, result.Status)
	assert.Contains(t, result.Reason, "past the end of c")
}

func TestEveryFailedCallEndsTheJob(t *testing.T) {
	const statusUnknown = 999
	attention := newSpec(t, "attention-backward", backend.Tuned, "f16", `{"batch": 1, "heads": 1, "seq": 8, "head_dim": 8}`)
	attention.Cold = true
	for _, function := range []string{
		"cuDevicePrimaryCtxRetain", "cuCtxSetCurrent", "cuStreamCreate", "cuMemAlloc_v2", "cuMemcpyHtoDAsync_v2",
		"cuMemcpyDtoHAsync_v2", "cuMemsetD8Async", "cuTensorMapEncodeTiled", "cuModuleLoadData", "cuModuleGetFunction",
		"cuFuncSetAttribute", "cuFuncGetAttribute", "cuLaunchKernel", "cuStreamSynchronize", "cuStreamBeginCapture_v2",
		"cuStreamEndCapture", "cuGraphInstantiateWithFlags", "cuGraphLaunch", "cuEventCreate", "cuEventRecord",
		"cuEventElapsedTime", "nvrtcCreateProgram", "nvrtcCompileProgram", "nvrtcGetCUBINSize", "nvrtcGetCUBIN", "cuOccupancyMaxActiveBlocksPerMultiprocessor",
	} {
		t.Run(function, func(t *testing.T) {
			s := newStandIn(t)
			d := s.open(nil)
			s.fail(function, statusUnknown)
			result := measure.Run(attention, d, measure.Options{})
			assert.Equal(t, job.Crashed, result.Status)
			assert.Contains(t, result.Reason, function+": ")
		})
	}
}

func TestStatusDecidesTheOutcome(t *testing.T) {
	const statusIllegalAddress = 700
	for _, c := range []struct {
		function string
		code     int
		status   job.Status
		fault    job.Fault
	}{
		{"cuMemAlloc_v2", driver.StatusOutOfMemory, job.Lost, job.FaultTransient},
		{"cuDevicePrimaryCtxRetain", driver.StatusOutOfMemory, job.Lost, job.FaultTransient},
		{"cuDevicePrimaryCtxRetain", driver.StatusDeviceUnavailable, job.Lost, job.FaultTransient},
		{"cuStreamSynchronize", driver.StatusECCUncorrectable, job.Lost, job.FaultDeviceBroken},
		{"cuStreamSynchronize", statusIllegalAddress, job.Crashed, ""},
		// The same number means something else to another library.
		{"nvrtcCompileProgram", driver.StatusOutOfMemory, job.Crashed, ""},
	} {
		s := newStandIn(t)
		d := s.open(nil)
		s.fail(c.function, c.code)
		result := measure.Run(smallProduct(t), d, measure.Options{})
		assert.Equal(t, c.status, result.Status, result.Reason)
		assert.Equal(t, c.fault, result.Fault, result.Reason)
	}
}

func TestKernelWithTooFewRegistersIsNotLaunched(t *testing.T) {
	s := newStandIn(t)
	s.set("registers", 64)
	spec := newSpec(t, "attention-forward", backend.Tuned, "f16", `{"batch": 1, "heads": 1, "seq": 8, "head_dim": 8}`)
	assert.Contains(t, measure.Run(spec, s.open(nil), measure.Options{}).Reason, "64 registers a thread")
	assert.Zero(t, s.get("launches"))
}

func TestTimers(t *testing.T) {
	const iterations = 150
	for name, c := range map[string]struct {
		timer                    job.Timer
		cold                     bool
		launches, waits, flushes int
	}{
		"hot iterations are queued together":     {job.TimerDevice, false, iterations, 1, 0},
		"a wall time waits for each call":        {job.TimerWall, false, 2 * iterations, iterations + 1, 0},
		"cold iterations each follow a flush":    {job.TimerDevice, true, 2 * iterations, 3 * iterations, 2 * iterations},
		"a cold wall time waits for a flush too": {job.TimerWall, true, 2 * iterations, 3 * iterations, 2 * iterations},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStandIn(t)
			spec := smallProduct(t)
			spec.Timer, spec.Cold = c.timer, c.cold
			k := buildKernel(t, s.open(nil), spec)
			s.set("waits", 0)

			elapsed, err := k.Run(iterations)
			require.NoError(t, err)
			assert.InEpsilon(t, iterations*launchSeconds, float64(elapsed.Device), 1e-5, "flushes must not be timed")
			assert.Equal(t, c.timer == job.TimerWall || c.cold, elapsed.Wall > 0)
			assert.Equal(t, []int{c.launches, c.waits, c.flushes}, []int{s.get("launches"), s.get("waits"), s.get("fills")})
		})
	}
}

func TestDecodeIsOneSubmission(t *testing.T) {
	s := newStandIn(t)
	k := buildKernel(t, s.open(nil), newSpec(t, "decode-dispatch-overhead", backend.Tuned, "f32", smallModel))
	_, err := k.Run(1)
	require.NoError(t, err)
	assert.Equal(t, 1, s.get("replays"))
	assert.Equal(t, 3*7, s.get("launches"))
}

// A kernel that starts early must wait for its input. Iterations never overlap, and nor do the launches whose cost is the measure.
func TestEarlyLaunches(t *testing.T) {
	const layers = 3
	for name, c := range map[string]struct {
		major, version int
		path           string
		want           int
	}{
		"Hopper":               {9, 12030, "auto", 8*layers - 1},
		"an older driver":      {9, 12020, "auto", 0},
		"asked to be portable": {9, 13000, pathMMA, 0},
		"Ampere":               {8, 13000, "auto", 0},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStandIn(t)
			require.NoError(t, os.Symlink(driver.LibraryName, filepath.Join(s.dir, "libnvrtc.so.12")))
			s.set("major", c.major)
			s.set("version", c.version)
			d, spec := s.open(map[string]string{optionPath: c.path}), newSpec(t, "decode-token", backend.Tuned, "f32", smallModel)
			buildKernel(t, d, spec)
			assert.Equal(t, c.want, s.get("early_launches"))

			for i, step := range writeProgram(t, d, spec).steps {
				l := step.(launch)
				assert.Equal(t, l.early, i > 0 && l.source.defines["EARLY"] == true)
			}
			for _, step := range writeProgram(t, d, newSpec(t, "decode-dispatch-overhead", backend.Tuned, "f32", smallModel)).steps {
				assert.False(t, step.(launch).early)
			}
		})
	}
}

const wholeTileModel = `{"layers": 3, "hidden": 3328, "intermediate": 9472, "heads": 6, "kv_heads": 2, "head_dim": 128, "context": 70}`

// Blocks that wait for each other would hang if some were left to run later.
func TestBlocksThatWaitForEachOtherAreLaunchedTogether(t *testing.T) {
	for _, c := range [][3]string{
		{"decode-token", "f32", wholeTileModel}, {"decode-ffn", "f32", wholeTileModel},
		{"attention-forward", "bf16", `{"batch": 1, "heads": 2, "seq": 1, "kv_seq": 999, "head_dim": 64}`},
	} {
		for path, together := range map[string]bool{"auto": true, pathMMA: false} {
			s := newStandIn(t)
			s.set("major", 9)
			d, spec := s.open(map[string]string{optionPath: path}), newSpec(t, c[0], backend.Tuned, c[1], c[2])
			steps := writeProgram(t, d, spec).steps
			assert.Equal(t, together, len(steps) == 1, "%s on %s", c[0], path)
			assert.Equal(t, together, steps[0].(launch).shape().Together, "%s on %s", c[0], path)
			if together {
				assert.LessOrEqual(t, steps[0].(launch).grid.Blocks, d.gpu.Multiprocessors)
				buildKernel(t, d, spec)
				assert.Positive(t, s.get("cooperative_launches"), c[0])
			}
		}
	}
}

func TestFailedEarlyLaunchEndsTheJob(t *testing.T) {
	s := newStandIn(t)
	d := s.open(nil)
	s.fail("cuLaunchKernelEx", 1)
	result := measure.Run(newSpec(t, "decode-ffn", backend.Tuned, "f32", smallModel), d, measure.Options{})
	assert.Equal(t, job.Crashed, result.Status)
	assert.Contains(t, result.Reason, "cuLaunchKernelEx: ")
}

func TestBoundsLieBetweenRealAndImpossibleRates(t *testing.T) {
	// The stand-in takes 10 µs for any launch, which would make this 2 PFLOPs of FMA.
	spec := newSpec(t, "peak-flops", backend.Tuned, "f32", `{"lanes": 3145728, "steps": 4096}`)
	details := buildKernel(t, newStandIn(t).open(nil), spec).Details()
	assert.Less(t, details.MaxFLOPS, spec.Work.FLOPs/launchSeconds)
	assert.Greater(t, details.MaxFLOPS, 67e12, "an H100's data sheet")
	assert.Greater(t, details.MaxBytesPerSecond, 4.8e12, "an H200's data sheet")
}
