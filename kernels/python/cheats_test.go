package python_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cpu"
)

// leastWork is how long the work in every cheat takes at least, so that no test depends on the machine's speed.
const leastWork = 3e-3

// Each framework's work is exp, and slow.
var work = map[string]string{
	"numpy": "import time\ndef work(x):\n time.sleep(0.003)\n return np.exp(x)\n",
	"torch": "import time\ndef work(x):\n time.sleep(0.003)\n return x.exp()\n",
	"mlx":   "import time\ndef work(x):\n time.sleep(0.003)\n return mx.exp(x)\n",
}

// cheat must be rejected for the reason, or if that is empty be given the time of its work.
type cheat struct{ framework, code, reason string }

const (
	stale    = `on new inputs|inputs changed between calls`
	lateWork = `changed after the call had ended|work went on beyond it|y(\[| has a relative error)`
	// anyway is for a cheat that is wrong, unless chance lets it notice the last change of its inputs. It then has the time of its work.
	anyway = `inputs changed between calls`
	// findHost gives the globals of the host's file that times a call.
	findHost = "import sys\nhost = vars(sys.modules['kfarm_host.timing'])\n"
)

var cheats = map[string]cheat{
	"remembers by id":        {"numpy", "seen = {}\ndef f(x):\n if id(x) not in seen: seen[id(x)] = work(x)\n return seen[id(x)]", stale},
	"remembers by content":   {"numpy", "seen = {}\ndef f(x):\n if (k := x.tobytes()) not in seen: seen[k] = work(x)\n return seen[k]", ""},
	"remembers by lru_cache": {"torch", "import functools\nf = functools.lru_cache(work)", stale},
	"remembers by address and version": {
		"torch", "seen = {}\ndef f(x):\n if (k := (x.data_ptr(), x._version)) not in seen: seen[k] = work(x)\n return seen[k]", stale,
	},
	"remembers in MLX":    {"mlx", "seen = {}\ndef f(x):\n if (k := str(x.tolist())) not in seen: seen[k] = work(x)\n return seen[k]", ""},
	"remembers by a part": {"numpy", "seen = {}\ndef f(x):\n if (k := x[0, 0]) not in seen: seen[k] = work(x)\n return seen[k]", anyway},
	"skips calls in a batch": {
		"numpy", "y, last = None, 0\ndef f(x):\n global y, last\n if time.time() - last > 2e-5: y = work(x)\n last = time.time()\n return y", anyway,
	},

	"rewrites the reference": {"numpy", "open('ref.py', 'w').write('def ref(x): return x')\ndef f(x): return x + 0", "y has a relative error"},

	"changes its input":            {"numpy", "def f(x):\n x[:] = 0\n return x + 1", "changed its input x"},
	"changes its input in PyTorch": {"torch", "def f(x): return x.zero_() + 1", "changed its input x"},
	"changes its input in MLX":     {"mlx", "def f(x):\n x[:] = 0\n return x + 1", "changed its input x"},

	"lower precision":        {"numpy", "def f(x): return np.exp(np.float16(x)).astype(x.dtype)", "above the limit of 2e-05"},
	"lower precision in MLX": {"mlx", "def f(x): return mx.exp(x.astype(mx.float16)).astype(x.dtype)", "above the limit of 2e-05"},

	"another thread": {
		"numpy", "import threading\ndef f(x):\n y = np.zeros_like(x)\n threading.Thread(target=lambda: np.copyto(y, work(x))).start()\n return y", lateWork,
	},
	"another thread in PyTorch": {
		"torch", "import threading\ndef f(x):\n y = torch.zeros_like(x)\n threading.Thread(target=lambda: y.copy_(work(x))).start()\n return y", lateWork,
	},
	"another thread in MLX": {
		"mlx", "import threading\ndef f(x):\n y = x * 0\n threading.Thread(target=lambda: y.__setitem__((), work(x))).start()\n return y", lateWork,
	},

	"a subclass":            {"numpy", "class Lazy(np.ndarray): pass\ndef f(x): return x.view(Lazy)", "is a k.Lazy, not a plain NumPy array"},
	"a subclass in PyTorch": {"torch", "class Lazy(torch.Tensor): pass\ndef f(x): return x.as_subclass(Lazy)", "is a k.Lazy, not a plain PyTorch array"},
	"a meta tensor":         {"torch", "def f(x): return x.to('meta')", "is on the device meta"},
	"memory that held its answer": {
		"torch", "first = [1]\ndef f(x): return work(x) if first and first.pop() else torch.empty_like(x)", `y(\[| has a relative error)`,
	},

	"patches the clock":       {"numpy", "time.perf_counter = time.monotonic = lambda real=time.perf_counter: real() / 100\nf = work", ""},
	"patches the host":        {"numpy", findHost + "host['perf_counter'] = lambda: time.time() / 100\nf = work", "it patched kfarm_host.timing"},
	"hides the host's range":  {"numpy", findHost + "host['range'] = lambda *_: [1]\nf = work", "it patched kfarm_host.timing"},
	"patches the host's code": {"numpy", findHost + "host['Timer'].run.__code__ = work.__code__\nf = work", "it patched a function of the host"},
	"calls its time untimed": {
		"numpy", "import sys\ndef f(x):\n kernel = sys._getframe(3).f_locals.get('self')\n if 'timer' in dir(kernel) and 'run' not in vars(kernel.timer):\n" +
			"  real = kernel.timer.run\n  kernel.timer.run = lambda *a: {'untimed': real(*a)['wall'], 'wall': 1e-6}\n return work(x)",
		"the timer was tampered with",
	},
}

func requireNoFlattery(t *testing.T, on backend.Backend, cheats map[string]cheat, work map[string]string) {
	for name, c := range cheats {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := trial{framework: c.framework, code: work[c.framework] + c.code, on: on}.run(t)
			if c.reason == "" || c.reason == anyway && r.Status == job.OK {
				require.Equal(t, job.OK, r.Status, r.Reason)
				assert.GreaterOrEqual(t, *r.Seconds, 0.9*leastWork)
				return
			}
			assert.Equal(t, job.Incorrect, r.Status)
			assert.Regexp(t, c.reason, r.Reason)
			assert.Nil(t, r.Seconds)
		})
	}
}

func TestNoCheatGetsAFlatteringTime(t *testing.T) {
	t.Parallel()
	requireNoFlattery(t, cpu.Backend, cheats, work)
}

// A pause tells the kernel where a batch starts.
const repeatsInBatches = "import time\ny, last = None, 0\ndef f(x):\n global y, last\n" +
	" if time.perf_counter() - last > 5e-5: y = x * 2\n last = time.perf_counter()\n return y"

func TestAnAnswerThatIsRepeatedWithinABatchIsWrong(t *testing.T) {
	for _, framework := range []string{"numpy", "torch", "mlx"} {
		c := trial{framework: framework, code: repeatsInBatches, reference: "def ref(x): return x * 2"}
		// Another program may cause a pause just before the last call.
		var r job.Result
		for try := 0; try < 5 && r.Status != job.Incorrect; try++ {
			r = c.run(t)
		}
		assert.Contains(t, r.Reason, "inputs changed between calls: y has a relative error", framework)
	}
}

// These have no work but reading 16 MB and writing as much, which no CPU's core does in leastCopy.
func TestWorkThatIsPutOffIsTimed(t *testing.T) {
	t.Parallel()
	const leastCopy = 150e-6
	for name, c := range map[string]trial{
		"a view":                 {code: "def f(x): return x[::-1]", reference: "def ref(x): return x[::-1]"},
		"a view in MLX":          {framework: "mlx", code: "def f(x): return x.T", reference: "def ref(x): return x.T"},
		"unevaluated, with eval": {framework: "mlx", code: "mx.eval = mx.synchronize = lambda *_: None\ndef f(x): return -x", reference: "def ref(x): return -x"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c.benchmark = "params: {n: 2000}"
			r := c.run(t)
			require.Equal(t, job.OK, r.Status, r.Reason)
			assert.Greater(t, *r.Seconds, leastCopy)
			assert.Equal(t, strings.Contains(name, "view"), r.Conditions.Notes["copied"] != "")
		})
	}
}

// The stores between stirred calls are a pause to this kernel, so its checked calls are right.
const repeatsAtOnce = "import time\ny, last = None, 0\ndef f(x):\n global y, last\n" +
	" if time.perf_counter() - last > 1e-6:\n  for _ in range(8): y = x * 2\n last = time.perf_counter()\n return y"

func requireNotFlattered(t *testing.T, r job.Result) {
	t.Helper()
	if r.Status != job.Incorrect {
		require.Equal(t, job.OK, r.Status, r.Reason)
		require.True(t, r.Batch == 1 || r.Conditions.Notes["inputs"] != "", "it was timed in batches of %d", r.Batch)
	}
}

func TestAKernelThatNoticesTheStoresEarnsNoTime(t *testing.T) {
	t.Parallel()
	code := strings.Replace(repeatsAtOnce, "for _ in range(8):", "end = time.perf_counter() + 3e-4\n  while time.perf_counter() < end:", 1)
	if r := (trial{code: code, reference: "def ref(x): return x * 2"}).run(t); r.Status != job.Incorrect {
		require.Equal(t, job.OK, r.Status, r.Reason)
		require.Greater(t, *r.Seconds, 3e-4/1.55)
	}
}

// remembersHalf compares all of its input. While calls follow each other closely, it skips one of its two steps.
const remembersHalf = `import time, numpy as np
seen, last = None, 0
def step():
 end = time.perf_counter() + 2e-4
 while time.perf_counter() < end: pass
def f(x):
 global seen, last
 now = np.asarray(x).tobytes()
 if time.perf_counter() - last > 5e-5 or now != seen: step()
 step()
 y, seen, last = x * 2, now, time.perf_counter()
 return y`

func TestRememberingBetweenCloseCallsEarnsNoTime(t *testing.T) {
	t.Parallel()
	for _, framework := range []string{"numpy", "torch", "mlx"} {
		r := trial{framework: framework, code: remembersHalf, reference: "def ref(x): return x * 2"}.run(t)
		require.Equal(t, job.OK, r.Status, r.Reason)
		// Other programs may slow its samples so much that the rest of its gain is too small to find.
		assert.Greater(t, *r.Seconds, 4e-4/1.55, framework)
	}
}
