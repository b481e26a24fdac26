package python_test

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cpu"
	"github.com/kernelfarm/kernelfarm/kernels/kerneltest"
)

var interpreter = cmp.Or(os.Getenv("KFARM_PYTHON"), "python3")

var installed = sync.OnceValue(func() string {
	out, _ := exec.Command(interpreter, "-c", `from importlib.util import find_spec; print(*filter(find_spec, ["numpy", "torch", "mlx"]))`).Output()
	return string(out)
})

func config(t *testing.T, framework string) protocol.Config {
	t.Helper()
	if !strings.Contains(installed(), framework) {
		testenv.Missing(t, interpreter+" has no "+framework+"; KFARM_PYTHON names another")
	}
	return protocol.Config{Threads: 1, Options: map[string]string{kernels.PythonOption: interpreter}}
}

var imports = map[string]string{"numpy": "import numpy as np\n", "torch": "import torch\n", "mlx": "import mlx.core as mx\n"}

// trial is a suite of one job. Its kernel is f in k.py, and its reference ref in ref.py, after a line that imports the framework.
type trial struct {
	framework string
	// operation, benchmark and kernel are further keys, in YAML's flow style.
	operation, benchmark, kernel string
	code, reference              string
	files                        map[string]string
	on                           backend.Backend
}

func (c trial) run(t *testing.T) job.Result {
	t.Helper()
	framework, operation := cmp.Or(c.framework, "numpy"), cmp.Or(c.operation, "inputs: {x: {shape: [n, n]}}, outputs: {y: {shape: [n, n]}}")
	if !strings.Contains(operation, "module:") && !strings.Contains(operation, "reference:") {
		operation += ", reference: {source: ref.py, entry: ref}"
	}
	files := map[string]string{
		"kfarm.yaml": fmt.Sprintf("project: p\nsuite: s\noperations: {o: {%s}}\nbenchmarks:\n- {name: b, op: o, %s, kernels: {k: {source: k.py, framework: %s, %s}}}\n",
			operation, cmp.Or(c.benchmark, "params: {n: 8}"), framework, cmp.Or(c.kernel, "entry: f")),
		"k.py":   imports[framework] + c.code,
		"ref.py": imports["numpy"] + cmp.Or(c.reference, "def ref(x): return np.exp(x)"),
	}
	for name, content := range c.files {
		files[name] = content
	}
	if c.on.Name == "" {
		c.on = cpu.Backend
	}
	results := kerneltest.Run(t, c.on, config(t, strings.Replace(framework, "triton", "torch", 1)), files)
	require.Len(t, results, 1)
	return results[0]
}

// outcome is what a trial must end in. The zero value is a time.
type outcome struct {
	trial
	status job.Status
	reason string
}

func requireOutcomes(t *testing.T, cases map[string]outcome) {
	t.Parallel()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := c.run(t)
			require.Equal(t, cmp.Or(c.status, job.OK), r.Status, r.Reason)
			assert.Regexp(t, c.reason, r.Reason)
			assert.Equal(t, c.status == "", r.Seconds != nil)
			assert.Empty(t, r.Conditions.Notes["inputs"])
		})
	}
}
