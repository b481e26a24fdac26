package metal

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/measure"
	"github.com/kernelfarm/kernelfarm/kernels/metal/metaltest"
)

func requireNoDevice(t *testing.T, library, reason string) {
	t.Helper()
	_, err := Backend.Open(configFor(library))
	require.ErrorContains(t, err, reason)
	_, fault := backend.Outcome(err)
	require.Equal(t, job.FaultNoDevice, fault)
}

func TestNoDeviceHasItsReason(t *testing.T) {
	t.Run("not a Mac", func(t *testing.T) {
		if runtime.GOOS == "darwin" {
			t.Skip("this is a Mac")
		}
		requireNoDevice(t, "", "this machine runs linux, and Metal needs macOS")
	})
	t.Run("no such library", func(t *testing.T) { requireNoDevice(t, filepath.Join(t.TempDir(), "absent.so"), "absent.so") })
	for reason, knobs := range map[string]map[string]int{
		"macOS lists no Metal device":        {"default-device": 0, "listed-devices": 0},
		"lacks the SIMD-group matrices":      {"apple-family": 5},
		"Metal 3, which comes with macOS 13": {"macos": 12},
	} {
		t.Run(reason, func(t *testing.T) {
			standIn := metaltest.NewStandIn(t)
			for knob, value := range knobs {
				standIn.Set(knob, value)
			}
			requireNoDevice(t, standIn.Path, reason)
		})
	}
}

func TestUnknownOptionIsRefused(t *testing.T) {
	_, err := Backend.Open(protocol.Config{Options: map[string]string{"metal.path": "x", "cpu.path": "portable"}})
	require.EqualError(t, err, `unknown option "metal.path" (known: metal.library)`)
}

func TestListedDeviceServesWhereThereIsNoDefault(t *testing.T) {
	standIn := metaltest.NewStandIn(t)
	standIn.Set("default-device", 0)
	standIn.Set("listed-devices", 2)
	requireOK(t, smallJob(t), openLibrary(t, standIn.Path))
}

func smallJob(t *testing.T) job.Spec { return conformanceJob(t, "read-bandwidth", backend.Tuned) }

func TestInfoDescribesTheGPU(t *testing.T) {
	info := openDevice(t).Info()
	require.Equal(t, runtime.GOOS != "darwin" || validating() || strings.Contains(info.Chip, "Paravirtual"), info.Emulated)
	require.Contains(t, info.Driver, "MSL 3.0 on ")
	if runtime.GOOS != "darwin" {
		require.Equal(t, map[string]string{"gpu-family": "apple9", "gpu-cores": "10"}, info.Labels)
	} else if !info.Emulated {
		require.Regexp(t, `^Apple [MA]\d`, info.Chip)
		require.Regexp(t, `^[1-9]\d*$`, info.Labels["gpu-cores"])
	}
}

func TestTimedJobIsSampledByTheClockItAsksFor(t *testing.T) {
	d := openDevice(t)
	for _, timer := range []job.Timer{job.TimerDevice, job.TimerWall} {
		spec := conformanceJob(t, "d7-grouped/forward", backend.Tuned)
		spec.Timer, spec.Budget = timer, job.Budget{WarmUp: 0.01, MinSampling: 0.05, MaxSampling: 0.2}
		result := requireOK(t, spec, d)
		if isVirtual(d.gpu) {
			continue
		}
		require.Equal(t, timer, result.Timer)
		require.Positive(t, *result.DeviceSeconds)
		require.LessOrEqual(t, *result.DeviceSeconds, *result.WallSeconds)
		require.Equal(t, d.info.Emulated, result.Conditions.Emulated)
		require.Equal(t, pathMatrix, result.Conditions.Path)
		require.Equal(t, d.info.Labels["gpu-cores"], result.Conditions.Notes["gpu_cores"])
	}
}

// The stand-in gives this GPU no clock either, which is the worst that it may do.
func TestVirtualMacRunsKernelsAsEmulated(t *testing.T) {
	standIn := metaltest.NewStandIn(t).Strict()
	standIn.Set("paravirtual", 1)
	d := openLibrary(t, standIn.Path)
	require.Equal(t, "apple5", d.info.Labels["gpu-family"])
	spec := conformanceJob(t, "d7-grouped/forward", backend.Tuned)
	spec.Timer, spec.Budget = job.TimerDevice, job.Budget{MaxSampling: 0.01}
	require.Equal(t, job.TimerWall, requireOK(t, spec, d).Timer)
	require.True(t, isEmulated(d.gpu))
}

func TestResultsUnderAValidationLayerAreEmulated(t *testing.T) {
	d, _ := openStandIn(t)
	for _, name := range []string{"MTL_DEBUG_LAYER", "MTL_SHADER_VALIDATION", "METAL_DEVICE_WRAPPER_TYPE"} {
		t.Setenv(name, "1")
		require.True(t, isEmulated(d.gpu), name)
		t.Setenv(name, "0")
		require.False(t, isEmulated(d.gpu), name)
	}
}

func TestDriverSeesTheRelaxedWatchdogUnlessTheUserSaysNo(t *testing.T) {
	t.Setenv(watchdogVariable, "0")
	_, standIn := openStandIn(t)
	require.Zero(t, standIn.Get("relaxed-watchdog"))
	require.NoError(t, os.Unsetenv(watchdogVariable))
	openLibrary(t, standIn.Path)
	require.Equal(t, 1, standIn.Get("relaxed-watchdog"))
}

func TestMatrixCeilingOfAnM5IsNotThePeak(t *testing.T) {
	d, standIn := openStandIn(t)
	jobs := conformanceJobs(t)
	matrix := jobs[slices.IndexFunc(jobs, func(spec job.Spec) bool { return spec.Op == "peak-matrix-flops" })]
	require.NotContains(t, requireOK(t, matrix, d).Conditions.Notes, job.NoteNotPeak)
	standIn.Set("apple-family", 10)
	require.Contains(t, requireOK(t, matrix, d).Conditions.Notes, job.NoteNotPeak)
	require.NotContains(t, requireOK(t, smallJob(t), d).Conditions.Notes, job.NoteNotPeak)
}

func TestLostCompilerIsAskedAgain(t *testing.T) {
	testenv.Slow(t)
	d, standIn := openStandIn(t)
	standIn.Set("lost-libraries", 2)
	standIn.Set("lost-pipelines", 1)
	start := time.Now()
	require.Equal(t, "3", requireOK(t, smallJob(t), d).Conditions.Notes["compile_retries"])
	require.GreaterOrEqual(t, time.Since(start), 3*500*time.Millisecond)
}

// Each case also leaves no object behind, and a device that still works.
func TestFailuresAreBlamedOnTheRightParty(t *testing.T) {
	testenv.Slow(t)
	for _, c := range []struct {
		knob   string
		count  int
		status job.Status
		fault  job.Fault
		reason string
	}{
		{"lost-libraries", 3, job.Lost, job.FaultTransient, "compiling ceilings.metal: after 3 tries: Compilation failed due to an interrupted connection"},
		{"unreachable-compilers", 3, job.Lost, job.FaultTransient, "after 3 tries: Unable to reach MTLCompilerService"},
		{"lost-pipelines", 3, job.Lost, job.FaultTransient, "compiling read_bandwidth of ceilings.metal: after 3 tries"},
		{"refused-buffers", 1, job.Lost, job.FaultTransient, "the device refused to map"},
		{"discarded-commands", 1, job.Lost, job.FaultTransient, "a command buffer failed: Discarded (victim of GPU error/recovery)"},
		{"interrupted-commands", 1, job.Lost, job.FaultTransient, "macOS does this only while a display is on"},
		{"timed-out-commands", 1, job.Crashed, "", "kIOGPUCommandBufferCallbackErrorTimeout) (MTLCommandBufferErrorDomain 2)"},
	} {
		t.Run(c.knob, func(t *testing.T) {
			d, standIn := openStandIn(t)
			standIn.Set(c.knob, c.count)
			result := measure.Run(smallJob(t), d, measure.Options{})
			require.Equal(t, []any{c.status, c.fault}, []any{result.Status, result.Fault}, result.Reason)
			require.Contains(t, result.Reason, c.reason)
			requireOK(t, smallJob(t), d)
		})
	}
}

func TestJobsLeaveNothingButTheirPipelines(t *testing.T) {
	d, standIn := openStandIn(t)
	spec := conformanceJob(t, "d7-grouped/backward", backend.Tuned)
	requireOK(t, spec, d)
	live := standIn.Get("live-objects")
	require.Equal(t, 2+len(d.compiled.libraries)+2*len(d.compiled.pipelines), live, "with the device, its queue and the pipelines' functions")
	requireOK(t, spec, d)
	require.Equal(t, live, standIn.Get("live-objects"))
}

func TestWhatDoesNotFitIsRefusedInPlan(t *testing.T) {
	forward := conformanceJob(t, "d64-ragged/forward", backend.Tuned)
	vanilla := conformanceJob(t, "d64-ragged/forward", backend.Vanilla)
	token := conformanceJob(t, "decode-small/token", backend.Tuned)
	d, standIn := openStandIn(t)
	standIn.Set("working-set", 3e9)
	standIn.Set("largest-buffer", 2e9)
	for reason, spec := range map[string]job.Spec{
		"the tensor q needs 2.56 GB, and the GPU's largest buffer is 2 GB": reshaped(t, forward, map[string]any{"seq": 1000, "batch": 10000}),
		"needs 4.11 GB, and the GPU's working set is 3 GB":                 reshaped(t, forward, map[string]any{"seq": 1000, "batch": 4000}),
		"the scratch needs 3.6 GB":                                         reshaped(t, vanilla, map[string]any{"seq": 30000}),
		"more than 2^44 scores":                                            reshaped(t, vanilla, map[string]any{"seq": 1<<31 - 1}),
		"queries in all is past a GPU's limit":                             reshaped(t, forward, map[string]any{"seq": 1 << 31}),
		"rows or columns is past":                                          reshaped(t, conformanceJob(t, "1x1x1/matmul", backend.Tuned), map[string]any{"k": 1 << 32}),
		"2000 layers is past the Metal back end's limit of 1024":           reshaped(t, token, map[string]any{"layers": 2000}),
		"head_dim 2048 is past the Metal back end's limit of 1024":         reshaped(t, token, map[string]any{"head_dim": 2048}),
		"weights in a matrix is past":                                      reshaped(t, token, map[string]any{"intermediate": 1 << 24}),
	} {
		_, err := d.Plan(taskOf(t, spec))
		require.ErrorContains(t, err, reason)
		status, fault := backend.Outcome(err)
		require.Equal(t, []any{job.Unsupported, job.Fault("")}, []any{status, fault})
	}
}

func TestThreadgroupBeyondThePipelinesLimitIsUnsupported(t *testing.T) {
	d, standIn := openStandIn(t)
	standIn.Set("max-threads", 128)
	result := measure.Run(smallJob(t), d, measure.Options{})
	require.Equal(t, job.Unsupported, result.Status)
	require.Contains(t, result.Reason, "read_bandwidth needs 256 threads in SIMD groups of 32, and this GPU gives it 128")
}

func TestDeclaredThreadgroupLimitHolds(t *testing.T) {
	result := requireOK(t, conformanceJob(t, "d7-grouped/forward", backend.Tuned), openDevice(t))
	require.EqualValues(t, attentionThreads, result.Conditions.Facts[job.FactLargestThreadgroup])
}

func TestVendorProductIsTimedInOneCommandBuffer(t *testing.T) {
	d, standIn := openStandIn(t)
	spec := conformanceJob(t, "7x33x131/matmul", backend.Vendor)
	spec.Timer = job.TimerDevice
	k := buildKernel(t, d, spec)
	_, err := k.Run(5)
	require.NoError(t, err)
	require.Equal(t, [3]int{1, 5, 5}, [3]int{standIn.Get("command-buffers"), standIn.Get("encoders"), standIn.Get("dispatches")})
	require.Equal(t, pathMPS, k.Details().Path)

	standIn.Set("mps", 0)
	result := measure.Run(spec, d, measure.Options{})
	require.Equal(t, job.Unsupported, result.Status)
	require.Contains(t, result.Reason, "this GPU has no Metal Performance Shaders")
}
