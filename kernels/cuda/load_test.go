package cuda

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cuda/internal/cubin"
	"github.com/kernelfarm/kernelfarm/kernels/kerneltest"
	"github.com/kernelfarm/kernelfarm/kernels/measure"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// These tests compile with the real NVRTC and nvcc, and launch on the stand-in, which does the work of any kernel called matmul.

const (
	emptyProduct = "__global__ void matmul(const float *a, const float *b, float *c, int m, int n, int k) {}\n"
	productArgs  = "args: [a, b, c, m, n, k]"
	oneBlock     = productArgs + ", grid: [1], block: [32]"
)

// compiling is a stand-in driver with the real compilers, or with NVRTC alone.
func (s *standIn) compiling(withNVCC bool) backend.Backend {
	library := realNVRTC(s.t)
	if !withNVCC {
		s.t.Setenv("PATH", "")
	} else if findToolkit(options{}.toolkitDirs()).nvcc == "" {
		testenv.Missing(s.t, "nvcc is not installed")
	}
	return backend.Backend{Name: backend.CUDA, Open: func(protocol.Config) (backend.Device, error) {
		d, err := open(s.config(nil))
		require.NoError(s.t, err)
		d.compiler.library = library
		if !withNVCC {
			d.compiler.toolkitDirs = nil
		}
		return d, nil
	}}
}

func runProduct(t *testing.T, b backend.Backend, dtype, kernel, source string, more map[string]string) job.Result {
	t.Helper()
	files := map[string]string{"src/k.cu": source, "kfarm.yaml": fmt.Sprintf(`project: p
suite: s
benchmarks:
  - {name: b, op: matmul, dtypes: [%s], cases: {c: {m: 3, n: 5, k: 8}}, kernels: {mine: {%s}}}
`, dtype, kernel)}
	maps.Copy(files, more)
	return kerneltest.Run(t, b, protocol.Config{}, files)[0]
}

func TestUsersKernelsLoad(t *testing.T) {
	s := newStandIn(t)
	b := s.compiling(false)
	for name, c := range map[string]struct {
		kernel, source string
		more           map[string]string
	}{
		"a C++ name":                  {"entry: matmul, " + oneBlock, emptyProduct, nil},
		"a C name":                    {"entry: matmul, " + oneBlock, `extern "C" ` + emptyProduct, nil},
		"static, in a namespace":      {"entry: 'a::matmul', " + oneBlock, "namespace a { static " + emptyProduct + "}", nil},
		"as Windows saves it":         {"entry: matmul, " + oneBlock, "\ufeff// é\r\n" + strings.ReplaceAll(emptyProduct, "\n", "\r\n"), nil},
		"nvcc's habits":               {"entry: matmul, flags: -O3 --use_fast_math -std=c++20, " + oneBlock, "consteval __device__ int f() { return 1; }\n__device__ float g() { return -INFINITY; }\n" + emptyProduct, nil},
		"a second launch and scratch": {"scratch: {t: {shape: [m]}}, launches: [{entry: first, args: [t, 1.5], grid: [1, 2, 3], block: [2, 2, 2]}, {entry: matmul, " + oneBlock + "}]", "__global__ void first(void *, double) {}\n" + emptyProduct, nil},
		"a template's instance": {
			"entry: 'matmul<KFARM_DTYPE, TILE, FAST>', defines: {TILE: 4, FAST: true, N: '=2*n'}, shared_bytes: 100000, " + oneBlock,
			`template <class E, int TILE, bool F> __global__ void matmul(const E *__restrict__ a, const float4 *b, E *__restrict__ c, const int m, unsigned n, int k) {
				static_assert(sizeof(E) == 4 && TILE == 4 && F && N == 10);
			}`, nil,
		},
		"headers and two sources": {
			"source: [src/helper.cu, src/k.cu], include: [inc], entry: matmul, " + oneBlock,
			"#include \"near.cuh\"\n#include <far.cuh>\n__device__ int helper();\n__global__ void other(int *p) { *p = helper() + NEAR + FAR; }\n" + emptyProduct,
			map[string]string{"src/near.cuh": "#define NEAR 1", "inc/far.cuh": "#define FAR 2", "src/helper.cu": "__device__ int helper() { return 1; }"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			if !strings.HasPrefix(c.kernel, "source") {
				c.kernel = "source: src/k.cu, " + c.kernel
			}
			result := runProduct(t, b, "f32", c.kernel, c.source, c.more)
			require.Equal(t, job.OK, result.Status, result.Reason)
			assert.InEpsilon(t, launchSeconds*float64(strings.Count(c.kernel, "entry:")), *result.Seconds, 1e-4)
			assert.Regexp(t, `^nvrtc \d+\.\d+$`, result.Conditions.Toolchain)
			assert.Empty(t, result.Conditions.Notes["inputs"])
		})
	}
	result := runProduct(t, b, "f32", "source: src/k.cu, entry: matmul, grid: [4, 2], block: [32], cluster: [2, 2], "+productArgs, emptyProduct, nil)
	require.Equal(t, job.OK, result.Status, result.Reason)
	assert.Equal(t, 4, s.get("cluster_blocks"))

	scalar := newSpec(t, "matmul", backend.Scalar, "f32", `{"m": 3, "n": 5, "k": 8}`)
	d, err := b.Open(protocol.Config{})
	require.NoError(t, err)
	result = measure.Run(scalar, d, measure.Options{})
	assert.Equal(t, job.OK, result.Status, result.Reason)
	assert.Equal(t, pathScalar, result.Conditions.Path)
	require.NoError(t, d.Close())
	assert.Zero(t, s.get("live_objects"))
}

func TestMistakesAreNamedBeforeAnyLaunch(t *testing.T) {
	s := newStandIn(t)
	s.set("most_threads", 256)
	s.set("static_shared", 1024)
	b := s.compiling(false)
	const others = "namespace a { __global__ void plain() {} }\ntemplate <int N>\n__global__ void __launch_bounds__(N) tiled(float *) {}\n" +
		"struct Pair { int a, b; };\n__global__ void paired(Pair) {}\n__device__ void helper(float *) {}\n__global__ void wide(double *, unsigned char) {}\n"
	for _, c := range []struct{ kernel, source, want string }{
		{"entry: matmul, " + oneBlock, "__device__ void f() { int unused; }\n\n__device__ int g() { return oops; }", `^the build failed: src/k.cu:3: error: identifier "oops" is undefined`},
		{"entry: matmul, " + oneBlock, `#include "absent.cuh"`, `^the build failed: src/k.cu:1: .*absent.cuh`},
		{"entry: matmul, flags: --nonsense, " + oneBlock, "", `^the build failed: .*--nonsense`},
		{"entry: matmull, " + oneBlock, others, `src/k.cu has no entry matmull \(identifier "matmull" is undefined\); its kernels are a::plain, matmul, paired, tiled<...>, wide$`},
		{"entry: tiled, " + oneBlock, others, `has no entry tiled .*tiled<...>`},
		{"entry: helper, args: [c], grid: [1], block: [1]", others, `__global__ function`},
		{"entry: matmul, args: [a, b, c, m], grid: [1], block: [1]", "", `^matmul takes 6 arguments \(f32\*, f32\*, f32\*, i32, i32, i32\), and is given 4 \(a, b, c, m\)`},
		{"entry: matmul, args: [a, b, m, c, n, k], grid: [1], block: [1]", "", `^argument 3 of matmul: m is a number, and the parameter is of type f32\*`},
		{"entry: matmul, args: [a, b, c, c, n, k], grid: [1], block: [1]", "", `^argument 4 of matmul: c is a tensor, and the parameter is a number of type i32`},
		{"entry: matmul, args: [a, b, c, 0.5, n, k], grid: [1], block: [1]", "", `^argument 4 of matmul: 0.5 is the f32 0.5, and the parameter is of type i32`},
		{"entry: matmul, args: [a, b, c, i64(m), n, k], grid: [1], block: [1]", "", `^argument 4 of matmul: i64\(m\) is the i64 3`},
		{"entry: wide, args: [a, 1], grid: [1], block: [1]", others, `^argument 1 of wide: a is a tensor of f32, and the parameter is of type f64\*`},
		{"entry: paired, args: [1], grid: [1], block: [1]", others, `^argument 1 of paired: the parameter is a struct`},
		{"entry: matmul, grid: [1], block: [64, 32], " + productArgs, "", `^matmul: its block has 2048 threads, and CUDA's limit is 1024`},
		{"entry: matmul, grid: [1], block: [1, 1, 65], " + productArgs, "", `65 threads along z, and CUDA's limit is 64`},
		{"entry: matmul, grid: [1, 65536], block: [1], " + productArgs, "", `65536 blocks along y, and CUDA's limit is 65535`},
		{"entry: matmul, grid: [2**32 + 1], block: [1], " + productArgs, "", `4294967297 blocks along x`},
		{"entry: matmul, grid: [1], block: [512], " + productArgs, "", `a block of 512 threads is more than the 256 that its 255 registers a thread`},
		{"entry: matmul, shared_bytes: 300000, " + oneBlock, "", `300000 bytes of shared memory are more than the 232448`},
		{"entry: matmul, shared_bytes: 232448, " + oneBlock, "", `1024 bytes of static and 232448 of dynamic shared memory`},
		{"entry: matmul, cluster: [2], " + oneBlock, "", `no multiple of its cluster's 2`},
		{"entry: matmul, grid: [32], block: [1], cluster: [32], " + productArgs, "", `its cluster has 32 blocks`},
		{"entry: matmul, compiler: gcc, " + oneBlock, "", `compiler is nvrtc or nvcc, not "gcc"`},
		{"entry: matmul, compiler: nvrtc, " + productArgs, "", `matmul has no grid, so it is a host function: that takes compiler: nvcc`},
	} {
		result := runProduct(t, b, "f32", "source: src/k.cu, "+c.kernel, c.source+"\n"+emptyProduct, nil)
		assert.Regexp(t, c.want, result.Reason)
		assert.Equal(t, job.Crashed, result.Status, result.Reason)
		assert.Empty(t, result.Fault, result.Reason)
	}
	assert.Contains(t, runProduct(t, b, "f32", "source: src/gone.cu, entry: matmul, "+oneBlock, "", nil).Reason, "the build failed: src/gone.cu: no such file")
	assert.Zero(t, s.get("launches"))
}

func TestMissingNVCCIsTheMachinesFault(t *testing.T) {
	b := newStandIn(t).compiling(false)
	for _, c := range [][2]string{{"compiler: nvcc, ", ""}, {"", "#include <cstdint>\n"}, {"", "int main() { return 0; }\n"}} {
		result := runProduct(t, b, "f32", "source: src/k.cu, entry: matmul, "+c[0]+oneBlock, c[1]+emptyProduct, nil)
		assert.Equal(t, job.FaultNoDevice, result.Fault, result.Reason)
		assert.Contains(t, result.Reason, "needs nvcc")
	}
}

func TestNVCC(t *testing.T) {
	b := newStandIn(t).compiling(true)
	const headers = "#include <cstdint>\n#include <math.h>\n#include <cuda_runtime.h>\n"
	result := runProduct(t, b, "f32", "source: src/k.cu, entry: matmul, defines: {PAIR: 'std::pair<int, int>'}, "+oneBlock, headers+"#include <utility>\nPAIR unused;\n"+emptyProduct, nil)
	require.Equal(t, job.OK, result.Status, result.Reason)
	assert.Regexp(t, `^nvcc \d+\.`, result.Conditions.Toolchain)

	// The loader must not change the code, whichever compiler makes it.
	const typed = "namespace { template <class T, int N> __global__ void matmul(T *a, T *b, T *c, int, int, int) { *c = *a / *b + N; } }\n"
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "k.cu"), []byte(typed+"void *kept = (void *)matmul<float, 3>;"), 0o644))
	output, err := exec.Command(findToolkit(options{}.toolkitDirs()).nvcc, "-cubin", "-arch=sm_90a", "-o", filepath.Join(dir, cubinFile), filepath.Join(dir, "k.cu")).CombinedOutput()
	require.NoError(t, err, "%s", output)
	image, err := os.ReadFile(filepath.Join(dir, cubinFile))
	require.NoError(t, err)
	plain, err := cubin.Parse(image)
	require.NoError(t, err)
	size, _ := plain.Code(plain.Kernels()[0])
	for _, compiler := range []string{pathNVRTC, pathNVCC} {
		result := runProduct(t, b, "f32", "source: src/k.cu, entry: 'matmul<float, N>', defines: {N: 3}, compiler: "+compiler+", "+oneBlock, typed, nil)
		require.Equal(t, job.OK, result.Status, result.Reason)
		assert.InDelta(t, size, result.Conditions.Facts[job.FactCodeBytes], 0, compiler)
	}

	const host = "int run(const float *__restrict__ a, size_t m, cudaStream_t stream) { matmul<<<1, 1, 0, stream>>>(a, a, 0, 1, 1, 1); return 0; }\n"
	for _, c := range []struct{ dtype, kernel, source, want string }{
		{"f32", "entry: matmul, " + oneBlock, headers + "int x = oops;", `^the build failed: src/k.cu:5: error: identifier "oops" is undefined`},
		{"f32", "entry: absent, compiler: nvcc, " + oneBlock, "", `has no entry absent .*its kernels are matmul$`},
		{"bf16", "entry: 'typed<KFARM_DTYPE>', compiler: nvrtc, " + oneBlock, "template <class T> __global__ void typed(T *x) { *x = 1.0f; }", `takes 1 arguments \(bf16\*\)`},
		{"f32", "entry: run, compiler: nvcc, args: [a]", host, `^run takes 2 arguments \(f32\*, u64\), and is given 1`},
		{"f32", "entry: run, compiler: nvcc, args: [a]", "#include <thread>\nvoid run(float *) { std::thread([] {}).detach(); }", `can start a thread or a process \(it calls std::thread`},
	} {
		result := runProduct(t, b, c.dtype, "source: src/k.cu, "+c.kernel, emptyProduct+c.source, nil)
		assert.Regexp(t, c.want, result.Reason)
		assert.Equal(t, job.Crashed, result.Status, result.Reason)
	}
}

func TestFacts(t *testing.T) {
	s := newStandIn(t)
	s.set("static_shared", 1024)
	b := s.compiling(false)
	facts := func(block int, before, body string) job.Conditions {
		source := before + strings.Replace(emptyProduct, "{}", "{"+body+"}", 1)
		result := runProduct(t, b, "f32", fmt.Sprintf("source: src/k.cu, entry: matmul, grid: [1], block: [%d], shared_bytes: 512, %s", block, productArgs), source, nil)
		require.Equal(t, job.OK, result.Status, result.Reason)
		return result.Conditions
	}
	const table, body = "__constant__ float t[2] = {1, 2};", "*c = *a * t[m] + 3;"
	first := facts(100, table, body)
	assert.GreaterOrEqual(t, first.Facts[job.FactCodeBytes], 128.0)
	assert.InEpsilon(t, 312.5*10e-6, first.Facts[job.FactJoules], 1e-6, "the stand-in takes 10 µs")
	delete(first.Facts, job.FactCodeBytes)
	delete(first.Facts, job.FactJoules)
	assert.Equal(t, job.Facts{
		job.FactRegisters: 255, job.FactSpillBytes: 48, job.FactSharedBytes: 1536, job.FactDynamicSharedBytes: 512,
		job.FactOccupancy: 2 * 128.0 / 2048, job.FactLargestThreadgroup: 1024, job.FactWatts: 312.5,
	}, first.Facts)
	assert.Equal(t, first.Code, facts(100, "// A comment.\n\n"+table, "\n"+body).Code)
	assert.NotEqual(t, first.Code, facts(100, table, strings.Replace(body, "3", "4", 1)).Code, "an instruction")
	assert.NotEqual(t, first.Code, facts(100, strings.Replace(table, "1", "5", 1), body).Code, "a constant")
	assert.NotEqual(t, first.Code, facts(64, table, body).Code, "the launch")
}

func TestEachIterationStartsFromThePushedValues(t *testing.T) {
	s := newStandIn(t)
	d, err := s.compiling(false).Open(protocol.Config{})
	require.NoError(t, err)
	defer func() { require.NoError(t, d.Close()) }()
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "k.cu"), []byte("__global__ void increment(float *x) { ++*x; }"), 0o644))
	const iterations = 7
	for _, timer := range []job.Timer{job.TimerDevice, job.TimerWall} {
		for _, cold := range []bool{false, true} {
			set := new(tensor.Set)
			x := set.Add(&tensor.Tensor{Name: "x", DType: tensor.F32, Dims: []int{1}, Role: tensor.InPlace})
			one := [3]int{1, 1, 1}
			plan, err := d.Load(backend.Task{Tensors: set, Timer: timer, Cold: cold, Program: &backend.Program{
				Files: backend.Files{Dir: dir}, Sources: []string{"k.cu"}, DType: tensor.F32,
				Launches: []backend.Launch{{Entry: "increment", Args: []backend.Arg{{Tensor: x}}, Grid: one, Block: one}},
			}})
			require.NoError(t, err)
			require.NoError(t, set.Allocate(1, tensor.Guarded))
			k, err := plan.Build()
			require.NoError(t, err)
			x.F32()[0] = 41
			require.NoError(t, k.Push())
			s.set("launches", 0)
			s.set("delays", 0)
			elapsed, err := k.Run(iterations)
			require.NoError(t, err)
			require.NoError(t, k.Pull())

			assert.InDelta(t, 42, x.F32()[0], 0)
			assert.Equal(t, iterations, s.get("launches"), "no call may go untimed")
			assert.Equal(t, iterations*oneIf(timer == job.TimerDevice && !cold), s.get("delays"))
			assert.InDelta(t, float64(oneIf(timer == job.TimerDevice))*iterations*launchSeconds, float64(elapsed.Device), 1e-9, "restoring must not be timed")
			assert.Positive(t, elapsed.Wall)
			require.NoError(t, k.Close())
			require.NoError(t, set.Free())
		}
	}
}
