package e2e

import (
	"cmp"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/kerneltest"
)

func TestPythonKernelsRunInAWorkersSandbox(t *testing.T) {
	t.Parallel()
	python := cmp.Or(os.Getenv("KFARM_PYTHON"), "python3")
	if exec.Command(python, "-c", `from importlib.util import find_spec; assert find_spec("torch") and find_spec("mlx")`).Run() != nil {
		testenv.Missing(t, python+" lacks PyTorch or MLX; KFARM_PYTHON names another")
	}
	f := farmtest.Serve(t)
	f.AddWorker("a", "--option", "python.path="+python)
	files := kerneltest.Example(t, "softmax")
	files["python.yaml"] += "      numpy: {source: reference.py, entry: softmax}\n" +
		"      mlx: {source: softmax_mlx.py, entry: softmax, framework: mlx}\n"
	files["softmax_mlx.py"] = "import mlx.core as mx\ndef softmax(x): return mx.softmax(x, axis=1)\n"
	checkout(t, f.Host).Commit(files)

	results := farmtest.JSON[farmtest.Outcome](f.Host, 0, "run", "python.yaml", "--dtype", "f32").Results
	require.Len(t, results, 3)
	for _, r := range results {
		require.Equal(t, job.OK, r.Status, r.Reason)
		require.Contains(t, r.Conditions.Toolchain, r.Variant)
	}
}
