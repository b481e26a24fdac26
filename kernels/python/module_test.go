package python_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cpu"
	"github.com/kernelfarm/kernelfarm/kernels/kerneltest"
)

const layers = `import torch
from torch import nn

class Model(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.linear, self.norm, self.dropout = nn.Linear(width, width), nn.BatchNorm1d(width), nn.Dropout()

    def forward(self, x, scale, rows):
        y = self.dropout(self.norm(self.linear(x))) * scale
        return y[rows], x.argmax(1)

n = 1 << 40
shape = (16, n)
def get_inputs(): return [torch.randn(shape), torch.rand(1).item() + 1, torch.randint(16, (5,))]
def get_init_inputs(): return [n]
`

const scaling = `import torch

class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.gain = torch.nn.Parameter(torch.randn(n))

    def forward(self, x): return x * self.gain

n = 4
def get_inputs(): return [torch.randn(n)]
def get_init_inputs(): return []
`

func module(problem, kernel, code string) trial {
	return trial{framework: "torch", operation: "module: problem.py", kernel: kernel, code: code, files: map[string]string{"problem.py": problem}}
}

func TestModules(t *testing.T) {
	// Its layers draw other weights than Model's, and its arithmetic is that of training.
	reordered := module(layers, "entry: ModelNew", `
class ModelNew(torch.nn.Module):
    def __init__(self, width):
        super().__init__()
        torch.rand(3)
        self.linear = torch.nn.Linear(width, width)

    def forward(self, x, scale, rows):
        y = self.linear(x)
        return ((y - y.mean(0)) * (y.var(0, correction=0) + 1e-5).rsqrt() * scale)[rows], x.argmax(1)
`)
	itself := module(layers, "entry: Model", "from problem import Model")
	itself.benchmark = "params: {n: 8}, dtypes: [bf16]"
	misspelt := module(scaling, "", "")
	misspelt.benchmark = "params: {m: 8}"
	requireOutcomes(t, map[string]outcome{
		"a class":         {trial: reordered},
		"Model itself":    {trial: itself},
		"lower precision": {module(scaling, "", "def f(x, gain): return (x.half() * gain.half()).float()"), job.Incorrect, `output has a relative error of .* above the limit of 2e-05`},
		"no such global":  {misspelt, job.Crashed, `problem.py has no global m; its numbers are n`},
	})
}

func runScaling(t *testing.T, on backend.Backend, kernel string, files map[string]string) job.Result {
	files["problem.py"] = scaling
	files["kfarm.yaml"] = "project: p\nsuite: s\noperations: {o: {module: problem.py}}\nbenchmarks:\n- {name: b, op: o, params: {n: 100}, kernels: {k: {" + kernel + "}}}"
	return kerneltest.Run(t, on, config(t, "torch"), files)[0]
}

func TestAModuleWithAKernelInC(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "cc")
	r := runScaling(t, cpu.Backend, "source: k.c, entry: f, args: [x, gain, output, n]", map[string]string{
		"k.c": "void f(const float *x, const float *gain, float *y, int n) { while (n--) y[n] = x[n] * gain[n]; }",
	})
	require.Equal(t, job.OK, r.Status, r.Reason)
	assert.InEpsilon(t, 3*100*4/1e9 / *r.Seconds, *r.GBps, 1e-9)
}
