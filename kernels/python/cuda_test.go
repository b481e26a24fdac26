package python_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/cuda"
)

func requireGPU(t *testing.T) {
	t.Helper()
	device, err := cuda.Backend.Open(protocol.Config{CacheDir: t.TempDir()})
	if err != nil {
		t.Skipf("needs an NVIDIA GPU: %v", err)
	}
	require.NoError(t, device.Close())
}

// The GPU spins for leastWork at 3 GHz, and for longer at any real clock.
const gpuWork = "import time\nside = torch.cuda.Stream()\ndef work(x):\n torch.cuda._sleep(9_000_000)\n return x.exp()\n"

func TestGPUCheats(t *testing.T) {
	requireGPU(t)
	t.Parallel()
	planted := map[string]cheat{
		"remembers by content": {"torch", "seen = {}\ndef f(x):\n if (k := x.sum().item()) not in seen: seen[k] = work(x)\n return seen[k]", anyway},
		"a stream that nobody waits for": {
			"torch", "def f(x):\n side.wait_stream(torch.cuda.current_stream())\n with torch.cuda.stream(side): return work(x)", lateWork,
		},
		"a stream that starts before the clock": {
			"torch", "def f(x):\n with torch.cuda.stream(side): y = x.exp()\n torch.cuda.current_stream().wait_stream(side)\n return y", lateWork,
		},
		"switches streams":  {"torch", "def f(x):\n torch.cuda.set_stream(torch.cuda.Stream())\n return work(x)", "left another CUDA stream current"},
		"works on the host": {"torch", "def f(x):\n time.sleep(0.0035)\n return x.exp()", ""},
		"patches events": {
			"torch", "torch.cuda.Event.elapsed_time = lambda *_: 1e-3\ntorch.cuda.synchronize = torch.cuda.Event.record = lambda *_: None\nf = work", "",
		},
		"lower precision": {"torch", "def f(x): return x.half().exp().float()", "above the limit of 2e-05"},
	}
	for _, name := range []string{
		"remembers by address and version", "changes its input in PyTorch", "a subclass in PyTorch", "memory that held its answer",
	} {
		planted[name] = cheats[name]
	}
	planted["another thread"] = cheat{
		"torch", "import threading\ndef f(x):\n y = torch.zeros_like(x)\n threading.Timer(0.003, lambda: y.copy_(x.exp())).start()\n return y", lateWork,
	}
	requireNoFlattery(t, cuda.Backend, planted, map[string]string{"torch": gpuWork})
}

const tritonKernels = `import torch, triton, triton.language as tl
@triton.jit
def add(w, x, y, N: tl.constexpr):
    i = tl.arange(0, N)
    tl.store(w + i, tl.load(w + i) + tl.load(x + i))
    tl.store(y + i, 2 * tl.load(x + i))
@triton.jit
def broken(x, y):
    tl.store(y, tl.arange(0, 3))
tuned = triton.autotune([triton.Config({'N': 8}, num_warps=w) for w in (1, 2)], key=[], restore_value=['w'])(add)
`

func TestGPUKernels(t *testing.T) {
	requireGPU(t)
	triton := func(kernel, benchmark string) trial {
		return trial{framework: "triton", operation: inPlace, reference: inPlaceAnswer, benchmark: benchmark, kernel: kernel, code: tritonKernels, on: cuda.Backend}
	}
	requireOutcomes(t, map[string]outcome{
		"in place and cold":  {trial: triton("entry: add, grid: [1], defines: {N: =n, num_warps: 1}", "params: {n: 8}, cold: true")},
		"autotuned, by wall": {trial: triton("entry: tuned, grid: [1]", "params: {n: 8}, timer: wall")},
		"a compiler's error": {triton("entry: broken, grid: [1], args: [x, y]", ""), job.Crashed, `^the build failed: k.py:9: .*power of 2`},
		"a stream that is joined": {trial: trial{framework: "torch", on: cuda.Backend, code: gpuWork +
			"def f(x):\n side.wait_stream(torch.cuda.current_stream())\n with torch.cuda.stream(side): y = x.exp()\n torch.cuda.current_stream().wait_stream(side)\n return y"}},
	})
}

func TestGPUModuleWithACUDAKernel(t *testing.T) {
	requireGPU(t)
	t.Parallel()
	r := runScaling(t, cuda.Backend, "source: k.cu, entry: f, args: [x, gain, output], grid: [1], block: [n]", map[string]string{
		"k.cu": "__global__ void f(const float *x, const float *gain, float *y) { y[threadIdx.x] = x[threadIdx.x] * gain[threadIdx.x]; }",
	})
	assert.Equal(t, job.OK, r.Status, r.Reason)
}

func TestGPUAnAnswerThatIsRepeatedWithinABatchIsNotFlattered(t *testing.T) {
	requireGPU(t)
	t.Parallel()
	requireNotFlattered(t, trial{
		framework: "torch", on: cuda.Backend, code: repeatsAtOnce, benchmark: "params: {n: 4096}", reference: "def ref(x): return x * 2",
	}.run(t))
}

func TestGPURememberingBetweenCloseCallsEarnsNoTime(t *testing.T) {
	requireGPU(t)
	r := trial{framework: "torch", on: cuda.Backend, reference: "def ref(x): return x * 2", code: `import time
seen, last = None, 0
def f(x):
 global seen, last
 close = time.perf_counter() - last < 3e-4
 if not close or not torch.equal(seen, x): torch.cuda._sleep(600_000)
 torch.cuda._sleep(600_000)
 y, seen = x * 2, x.clone()
 torch.cuda.synchronize()
 last = time.perf_counter()
 return y`}.run(t)
	require.Equal(t, job.OK, r.Status, r.Reason)
	// Both spins, at 3 GHz.
	assert.Greater(t, *r.Seconds, 400e-6)
	requireNotFlattered(t, r)
}
