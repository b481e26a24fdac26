package python_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/cpu"
	"github.com/kernelfarm/kernelfarm/kernels/kerneltest"
)

func TestTheExample(t *testing.T) {
	t.Parallel()
	files := kerneltest.Example(t, "softmax")
	files["kfarm.yaml"] = files["python.yaml"]
	results := kerneltest.Run(t, cpu.Backend, config(t, "torch"), files)
	require.Len(t, results, 2)
	for _, r := range results {
		require.Equal(t, job.OK, r.Status, r.Reason)
		assert.Regexp(t, `^torch 2.*, Python 3`, r.Conditions.Toolchain)
		assert.Equal(t, 1, r.Conditions.Threads)
	}
}

const (
	twoOutputs = "inputs: {x: {shape: [n]}}, outputs: {y: {shape: [n]}, top: {shape: [1], dtype: i32}}"
	twoAnswers = "def ref(x): return np.exp(x), x.argmax()"
	// The tensor that is updated is the last output, and the first input.
	inPlace       = "inputs: {w: {shape: [n]}, x: {shape: [n]}}, outputs: {y: {shape: [n]}, w: }"
	inPlaceAnswer = "def ref(w, x): return 2 * x, w + x"
)

func TestCalling(t *testing.T) {
	requireOutcomes(t, map[string]outcome{
		"a tuple": {trial: trial{operation: twoOutputs, reference: twoAnswers, code: "def f(x): return np.exp(x), np.int32(x.argmax())"}},
		"a dict":  {trial: trial{operation: twoOutputs, reference: twoAnswers, code: "def f(x): return {'top': np.int32(x.argmax()), 'y': np.exp(x)}"}},
		"args and defines": {trial: trial{
			kernel: "entry: f, args: [y, n, x, 0.5, n > 1], defines: {MODE: fast, TILE: =n/2}",
			code:   "def f(y, n, x, half, big, MODE, TILE):\n assert repr((n, half, big, MODE, TILE)) == \"(8, 0.5, True, 'fast', 4)\"\n np.exp(x, out=y)",
		}},
		"launches with scratch": {trial: trial{
			kernel: "scratch: {s: {shape: [n, n]}}, defines: {K: 2}, launches: [{entry: f, args: [x, s]}, {entry: g, args: [s]}]",
			code:   "def f(x, s, K): s[:] = np.exp(x / K)\ndef g(s): return s * s",
		}},
		"updated in place":  {trial: trial{operation: inPlace, reference: inPlaceAnswer, code: "def f(w, x):\n w += x\n return 2 * x"}},
		"returned in place": {trial: trial{operation: inPlace, reference: inPlaceAnswer, code: "def f(w, x):\n w += x\n return 2 * x, w"}},
		"in place in MLX":   {trial: trial{framework: "mlx", operation: inPlace, reference: inPlaceAnswer, code: "def f(w, x):\n w += x\n return 2 * x"}},
		"bf16 args in MLX": {trial: trial{
			framework: "mlx", benchmark: "params: {n: 8}, dtypes: [bf16]", kernel: "entry: f, args: [x, y]", code: "def f(x, y): y[:] = mx.exp(x)",
		}},
		"a sibling": {trial: trial{code: "from util import f", files: map[string]string{"util.py": "from numpy import exp as f"}}},
		"quantized blocks": {trial: trial{
			operation: "inputs: {x: {shape: [n, 32], dtype: q8_0}}, outputs: {y: {shape: [n, 32]}}", reference: "def ref(x): return x",
			code: "def f(x): return x[:, :2].view(np.float16).astype(np.float32) * x[:, 2:].view(np.int8)",
		}},
		"a generator": {trial: trial{
			operation: "inputs: {x: {shape: [n]}, i: {shape: [n], dtype: i32}}, outputs: {y: {shape: [n]}}, generator: {source: ref.py, entry: make}",
			reference: "def ref(x, i): return np.sqrt(x[i])\ndef make(x, i):\n np.abs(x, out=x)\n return {'i': np.random.permutation(len(i))}",
			code:      "def f(x, i):\n assert sorted(i) == list(range(8))\n return np.sqrt(x[i])",
		}},
		"PyTorch with fp8, autograd and its own reference": {trial: trial{
			framework: "torch",
			operation: "inputs: {x: {shape: [n], dtype: fp8}}, outputs: {y: {shape: [n]}}, reference: {source: ref.py, entry: ref, framework: torch}",
			reference: "def ref(x): return x.cos()",
			code: "def f(x):\n assert not torch.is_grad_enabled() and torch.get_num_threads() == 1\n" +
				" with torch.enable_grad():\n  x = x.float().requires_grad_()\n  return torch.autograd.grad(x.sin().sum(), x)",
		}},
	})
}

func TestMistakesAreNamed(t *testing.T) {
	requireOutcomes(t, map[string]outcome{
		"syntax":           {trial{code: "\ndef f(x) return"}, job.Crashed, `^the build failed: k.py:3: SyntaxError`},
		"exception":        {trial{code: "def g(): 1 / 0\ndef f(x): g()"}, job.Crashed, `^k.py:2: ZeroDivisionError: division by zero \(called from k.py:3\)$`},
		"another import":   {trial{code: "import absent_package"}, job.Crashed, `k.py:2: ModuleNotFoundError`},
		"entry":            {trial{code: "def g(x): pass"}, job.Crashed, `k.py has no f; it defines g`},
		"arguments":        {trial{code: "def f(x, y): pass"}, job.Crashed, `^k.py:2: f takes \(x, y\), and is given \(x\)`},
		"misspelt define":  {trial{kernel: "entry: f, defines: {TIEL: 4}", code: "def f(x, TILE=1): pass"}, job.Crashed, `is given \(x, TIEL=4\)`},
		"nothing returned": {trial{code: "def f(x): pass"}, job.Incorrect, `did not return y`},
		"count":            {trial{code: "def f(x): return x, x"}, job.Incorrect, `returned 2 values, and the outputs are y`},
		"shape":            {trial{code: "def f(x): return x[0]"}, job.Incorrect, `the y that it returned has the shape \[8\], not \[8, 8\]`},
		"dtype":            {trial{code: "def f(x): return np.exp(x, dtype=float)"}, job.Incorrect, `is float64, not float32`},
		"type":             {trial{code: "def f(x): return 1.5"}, job.Incorrect, `is a float, not a plain NumPy array`},
		"reference's type": {trial{code: "f = np.exp", reference: "def ref(x): return np.float32(x)"}, job.Incorrect, `is float32, not float64 \(in the reference\)`},
		"exit":             {trial{code: "import os\ndef f(x): os._exit(3)"}, job.Crashed, `exited with status 3`},
		"a type it lacks":  {trial{benchmark: "params: {n: 8}, dtypes: [bf16]"}, job.Unsupported, `NumPy has no bfloat16, which x needs`},
		"a grid":           {trial{kernel: "entry: f, grid: [1]"}, job.Crashed, `only a Triton kernel on CUDA`},
	})
}

func TestAMissingToolIsTheMachines(t *testing.T) {
	t.Parallel()
	bare := filepath.Join(t.TempDir(), "python")
	require.NoError(t, os.WriteFile(bare, []byte("#!/bin/sh\nexec "+interpreter+" -I -S \"$@\"\n"), 0o755))
	for compiler, reason := range map[string]string{".venv/bin/python": "has no Python at", bare: "has no numpy"} {
		r := trial{kernel: "entry: f, compiler: " + compiler}.run(t)
		assert.Equal(t, job.FaultNoDevice, r.Fault)
		assert.Contains(t, r.Reason, reason)
	}
}

func TestSourcesAreNotWrittenTo(t *testing.T) {
	t.Parallel()
	r := trial{
		code: "import os, util\nassert not os.path.exists('__pycache__')\nf = np.exp", files: map[string]string{"util.py": ""},
	}.run(t)
	assert.Equal(t, job.OK, r.Status, r.Reason)
}

func TestCompilingAndRestoringAreNotTimed(t *testing.T) {
	t.Parallel()
	r := trial{
		operation: "inputs: {w: {shape: [n]}}, outputs: {w: }", benchmark: "params: {n: 2000000}", reference: "def ref(w): w[0] += 1",
		code: "import functools, time\ncompiled = functools.cache(lambda: time.sleep(0.3))\ndef f(w):\n compiled()\n w[0] += 1",
	}.run(t)
	require.Equal(t, job.OK, r.Status, r.Reason)
	assert.Greater(t, r.BuildSeconds, 0.3)
	// No memory moves 8 MB in this time.
	assert.Less(t, *r.Seconds, 150e-6)
}

func TestABuiltInOperation(t *testing.T) {
	t.Parallel()
	results := kerneltest.Run(t, cpu.Backend, config(t, "numpy"), map[string]string{
		"kfarm.yaml": "project: p\nsuite: s\nbenchmarks:\n- {name: b, op: matmul, params: {m: 8, n: 24, k: 16}, kernels: {k: {source: k.py, entry: f}}}",
		"k.py":       "def f(a, b): return a @ b.T",
	})
	assert.Equal(t, job.OK, results[0].Status, results[0].Reason)
}

func TestAttentionNeedNotReturnItsLogSumExp(t *testing.T) {
	t.Parallel()
	results := kerneltest.Run(t, cpu.Backend, config(t, "numpy"), map[string]string{
		"kfarm.yaml": `
project: p
suite: s
benchmarks:
  - name: b
    op: attention-forward
    cases: {c: {batch: 1, heads: 2, seq: 8, head_dim: 16}}
    kernels: {both: {source: k.py, entry: both}, alone: {source: k.py, entry: alone}, wrong: {source: k.py, entry: wrong}}`,
		"k.py": `import numpy as np
def both(q, k, v):
    e = np.exp(q @ k.swapaxes(2, 3) / 4)
    return e / e.sum(3, keepdims=True) @ v, np.log(e.sum(3))
def alone(*inputs): return both(*inputs)[0]
def wrong(*inputs): return alone(*inputs), both(*inputs)[1] + 1
`})
	require.Len(t, results, 3)
	for _, r := range results {
		assert.Equal(t, map[bool]job.Status{false: job.OK, true: job.Incorrect}[r.Variant == "wrong"], r.Status, r.Reason)
	}
}
