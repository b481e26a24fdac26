package cuda

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/testenv/seeded"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/dispatch"
	"github.com/kernelfarm/kernelfarm/kernels/measure"
	"github.com/kernelfarm/kernelfarm/kernels/runner"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
	"github.com/kernelfarm/kernelfarm/suite/conformance/conformancetest"
	"github.com/kernelfarm/kernelfarm/worker/supervise"
)

// The tests in this file need a real GPU.

// runnerVariable makes the test binary a runner, with a wild kernel if it is "wild". Runners are given CUDA_ variables.
const runnerVariable = "CUDA_TEST_RUNNER"

func TestMain(m *testing.M) {
	if kind := os.Getenv(runnerVariable); kind != "" {
		runner.Main([]backend.Backend{{Name: backend.CUDA, Open: func(config protocol.Config) (backend.Device, error) {
			d, err := open(config)
			if err == nil && kind == "wild" {
				d.compiler.files = edited("matmul_thin.cu", "c[row * (i64)n + column]", "c[(1ll << 40) + column]")
			}
			return d, err
		}}})
	}
	os.Exit(m.Run())
}

// openGPU keeps kernels in KFARM_TEST_CACHE, if that is set, which spares repeated runs their compiling.
func openGPU(t *testing.T, path string) *device {
	t.Helper()
	d, err := open(protocol.Config{CacheDir: os.Getenv("KFARM_TEST_CACHE"), Options: map[string]string{optionPath: path}})
	if err != nil {
		t.Skipf("needs an NVIDIA GPU: %v", err)
	}
	d.compiler.warn = func(p *backend.Program, log string) { t.Errorf("%s %s: %s", p.Sources, p.Flags, log) }
	t.Cleanup(func() { require.NoError(t, d.Close()) })
	return d
}

// eachPath runs test on Hopper's own kernels, if the GPU has them, and on the portable ones.
func eachPath(t *testing.T, test func(t *testing.T, d *device)) {
	for _, path := range []string{"auto", pathMMA} {
		t.Run(path, func(t *testing.T) { test(t, openGPU(t, path)) })
	}
}

// With tensors flush against an end of their allocations, compute-sanitizer sees stray reads too.
var placements = map[string]tensor.Placement{"guarded": tensor.Guarded, "flush-end": tensor.FlushEnd, "flush-start": tensor.FlushStart}

func TestGPUConformance(t *testing.T) {
	eachPath(t, func(t *testing.T, d *device) {
		for name, placement := range placements {
			t.Run(name, func(t *testing.T) {
				conformancetest.Run(t, backend.CUDA, dispatch.WithCache(d), conformancetest.Options{Placement: placement})
			})
		}
	})
}

func checkJobs(t *testing.T, d *device, specs []job.Spec) {
	for _, spec := range specs {
		t.Run(spec.Name+"/"+spec.DType, func(t *testing.T) {
			spec.Timer, spec.Seed = job.TimerNone, seeded.Seed(t)
			result := measure.Run(spec, d, measure.Options{Placement: tensor.FlushEnd})
			assert.Equal(t, job.OK, result.Status, result.Reason)
		})
	}
}

func TestGPUShapes(t *testing.T) {
	eachPath(t, func(t *testing.T, d *device) { checkJobs(t, d, suiteJobs(t, "testdata/shapes.yaml")) })
}

func TestGPUFlashAgreesWithVanilla(t *testing.T) {
	eachPath(t, func(t *testing.T, d *device) { checkJobs(t, d, suiteJobs(t, "chunked")) })
}

func TestGPUPlantedFaultsAreCaught(t *testing.T) {
	const shape = `{"batch": 1, "heads": 2, "seq": 200, "head_dim": 64, "causal": true}`
	for name, c := range map[string]struct{ dtype, file, old, replacement, want string }{
		"a query sees the next key": {"f16", "softmax.cuh", "fragment_row(2 * r) + 1)", "fragment_row(2 * r) + 2)", "relative error"},
		"f32 is rounded to TF32":    {"f32", "mma.cuh", "x - __uint_as_float(high[i])", "0.0f", "relative error"},
		"a row is left out":         {"f16", "fragment.cuh", "fragment_row(i) < rows", "fragment_row(i) < rows - 1", "never written"},
		"a row too many":            {"f16", "fragment.cuh", "fragment_row(i) < rows", "fragment_row(i) <= rows", "past the end of o"},
	} {
		t.Run(name, func(t *testing.T) {
			d := openGPU(t, "auto")
			d.compiler.files = edited(c.file, c.old, c.replacement)
			require.NotNil(t, d.compiler.files, "the text to replace has gone")
			spec := newSpec(t, "attention-forward", backend.Tuned, c.dtype, shape)
			spec.Timer = job.TimerDevice
			result := measure.Run(spec, d, measure.Options{})
			assert.Equal(t, job.Incorrect, result.Status)
			assert.Contains(t, result.Reason, c.want)
			assert.Nil(t, result.Seconds)
		})
	}
}

func TestGPUIllegalAccessCostsOneJob(t *testing.T) {
	openGPU(t, "auto")
	self, err := os.Executable()
	require.NoError(t, err)
	supervisor := &supervise.Supervisor{Runner: self, LockFile: filepath.Join(t.TempDir(), "lock")}
	run := func(kind string) job.Result {
		t.Setenv(runnerVariable, kind)
		result, _, err := supervisor.Run(t.Context(), smallProduct(t))
		require.NoError(t, err)
		return result
	}
	wild := run("wild")
	assert.Equal(t, job.Crashed, wild.Status)
	assert.Contains(t, wild.Reason, "CUDA_ERROR_ILLEGAL_ADDRESS")
	next := run("sound")
	assert.Equal(t, job.OK, next.Status, next.Reason)
}

func TestGPUResultHasItsConditions(t *testing.T) {
	d := openGPU(t, "auto")
	for _, cold := range []bool{false, true} {
		spec := smallProduct(t)
		spec.Timer, spec.Cold = job.TimerDevice, cold
		result := measure.Run(spec, d, measure.Options{})
		require.Equal(t, job.OK, result.Status, result.Reason)
		assert.Equal(t, job.TimerDevice, result.Timer)
		assert.Contains(t, result.Conditions.Driver, "CUDA")
		assert.Empty(t, result.Conditions.Notes["nvml"])
		assert.Positive(t, result.Conditions.Celsius)
	}
}
