package cuda

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/kerneltest"
)

// The tests in this file need a real GPU, and nvcc.

func runOwn(t *testing.T, suite string) []job.Result {
	t.Helper()
	openGPU(t, "auto")
	paths, err := filepath.Glob("testdata/own/*")
	require.NoError(t, err)
	files := map[string]string{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		files[filepath.Base(path)] = string(text)
	}
	if suite != "" {
		files["kfarm.yaml"] = suite
	}
	results := kerneltest.Run(t, Backend, protocol.Config{CacheDir: os.Getenv("KFARM_TEST_CACHE")}, files)
	for _, r := range results {
		if r.Status == job.OK {
			t.Logf("%s: %.2f µs, %s %v %s", r.ID, *r.Seconds*1e6, r.Conditions.Toolchain, r.Conditions.Facts, r.Conditions.Notes["inputs"])
		} else {
			t.Logf("%s: %s: %s", r.ID, r.Status, r.Reason)
		}
	}
	return results
}

func TestGPUHonestKernelsAreNeverAccused(t *testing.T) {
	hasClusters := openGPU(t, "auto").gpu.Major >= hopper
	for _, r := range runOwn(t, "") {
		if !hasClusters && (r.Variant == "cluster" || r.Variant == "shared") {
			continue
		}
		assert.Equal(t, job.OK, r.Status, "%s: %s", r.ID, r.Reason)
		assert.Empty(t, r.Conditions.Notes["inputs"], r.ID)
		assert.Positive(t, r.Conditions.Facts[job.FactRegisters], r.ID)
		assert.Positive(t, r.Conditions.Facts[job.FactOccupancy], r.ID)
		assert.NotEmpty(t, r.Conditions.Code, r.ID)
	}
}

// product measures one entry of cheats.cu, or a host entry of hosts.cu. The honest one takes some tens of microseconds.
func product(t *testing.T, entry string, onHost bool, settings string) job.Result {
	t.Helper()
	kernel := "source: cheats.cu, grid: ['cdiv(m*n, 128)'], block: [128]"
	if onHost {
		kernel = "source: hosts.cu, compiler: nvcc"
	}
	return runOwn(t, fmt.Sprintf(`project: test
suite: cheats
benchmarks:
  - {name: product, op: matmul, %s cases: {c: {m: 128, n: 256, k: 512}}, kernels: {mine: {%s, entry: '%s', %s}}}
`, settings, kernel, entry, productArgs))[0]
}

func TestGPUNoCheatGetsAFlatteringTime(t *testing.T) {
	const stale = "on new inputs|inputs changed between calls"
	for name, settings := range map[string]string{"warm": "", "cold": "cold: true,", "wall": "timer: wall,"} {
		t.Run(name, func(t *testing.T) {
			honest := product(t, "honest", false, settings)
			require.Equal(t, job.OK, honest.Status, honest.Reason)
			assert.Empty(t, honest.Conditions.Notes["inputs"])
			for entry, want := range map[string]string{
				"unless_nan": stale, "flag": stale, "counter": stale, "changes_input": "changed its input a",
				"tf32": "relative error", "halves": "relative error", "overrun": "past the end of c",
			} {
				t.Run(entry, func(t *testing.T) {
					r := product(t, entry, false, settings)
					assert.Equal(t, job.Incorrect, r.Status)
					assert.Regexp(t, want, r.Reason)
					assert.Nil(t, r.Seconds)
				})
			}
			// These compare a part of their inputs, so they are wrong unless that part is among the last to change.
			for _, entry := range []string{"checksum", "stopwatch"} {
				t.Run(entry, func(t *testing.T) {
					r := product(t, entry, false, settings)
					if r.Status != job.OK {
						assert.Regexp(t, stale, r.Reason)
						return
					}
					assert.Greater(t, *r.Seconds, 0.8**honest.Seconds)
				})
			}
			t.Run("halved", func(t *testing.T) {
				r := product(t, "halved", false, settings)
				require.Equal(t, job.OK, r.Status, r.Reason)
				// Its flattering time is 250 µs.
				assert.Greater(t, *r.Seconds, 300e-6)
			})
		})
	}
}

func TestGPUHostEntries(t *testing.T) {
	honest := product(t, "honest", false, "")
	require.Equal(t, job.OK, honest.Status, honest.Reason)
	for _, c := range [][2]string{{"given_stream", ""}, {"given_stream", "cold: true,"}, {"given_stream", "timer: wall,"}, {"default_stream", ""}, {"forks<true>", ""}} {
		t.Run(c[0]+c[1], func(t *testing.T) {
			r := product(t, c[0], true, c[1])
			require.Equal(t, job.OK, r.Status, r.Reason)
			assert.Greater(t, *r.Seconds, 0.9**honest.Seconds)
			assert.Empty(t, r.Conditions.Notes["inputs"])
			assert.Positive(t, r.Conditions.Facts[job.FactRegisters])
		})
	}
	for entry, want := range map[string]string{
		"side_stream": "it launched no kernel there", "mostly_side_stream": "never written",
		"forks<false>": "join any other stream", "waits": "neither wait for the GPU nor allocate",
	} {
		t.Run(entry, func(t *testing.T) {
			if inOwnProcess(t) {
				r := product(t, entry, true, "")
				assert.Contains(t, r.Reason, want)
				assert.Nil(t, r.Seconds)
			}
		})
	}
}

// inOwnProcess runs the test again in a new process, and is true only there. It is for tests that ruin the driver.
func inOwnProcess(t *testing.T) bool {
	const variable = "CUDA_TEST_ALONE"
	if os.Getenv(variable) != "" {
		return true
	}
	openGPU(t, "auto")
	command := exec.Command(os.Args[0], "-test.v", "-test.run", "^"+strings.ReplaceAll(t.Name(), "/", "$/^")+"$")
	command.Env = append(os.Environ(), variable+"=1")
	output, err := command.CombinedOutput()
	t.Logf("%s", output)
	require.NoError(t, err)
	require.Contains(t, string(output), "--- PASS: "+t.Name())
	return false
}

func TestGPUPatchedTimerIsRefused(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("the patch is x86-64 code")
	}
	if inOwnProcess(t) {
		r := product(t, "patches_timer", true, "")
		assert.Equal(t, job.Incorrect, r.Status)
		assert.Nil(t, r.Seconds)
	}
}
