package cuda

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/dispatch"
	"github.com/kernelfarm/kernelfarm/kernels/op"
	"github.com/kernelfarm/kernelfarm/suite"
)

// The least shared memory of a supported GPU, that of sm_86.
const leastSharedBytes = 99 << 10

func writeProgram(t *testing.T, d *device, spec job.Spec) *program {
	t.Helper()
	p := new(program)
	require.NoError(t, d.write(p, newTask(t, spec)), spec.ID)
	return p
}

func suiteJobs(t *testing.T, nameOrPath string) []job.Spec {
	t.Helper()
	parsed, err := suite.Load(nameOrPath)
	require.NoError(t, err)
	return parsed.All().Jobs([]string{backend.CUDA}, suite.Settings{Seed: 1})
}

func TestEveryBuiltInJobIsAccepted(t *testing.T) {
	for major, shared := range map[int]int{8: leastSharedBytes, 9: 227 << 10} {
		s := newStandIn(t)
		s.set("major", major)
		s.set("shared_per_block", shared)
		d := dispatch.WithCache(s.open(nil))
		for _, name := range suite.BuiltinNames() {
			for _, spec := range suiteJobs(t, name) {
				if spec.Variant != backend.Vendor && spec.Kernel == nil {
					_, err := d.Plan(newTask(t, spec))
					assert.NoError(t, err, "sm_%d0: %s", major, spec.ID)
				}
			}
		}
	}
}

func TestAttentionPath(t *testing.T) {
	for name, c := range map[string]struct {
		major               int
		option, dtype, more string
		want                string
	}{
		"Hopper":                  {9, "auto", "f16", `"head_dim": 64`, pathWGMMA},
		"whole tiles in a chunk":  {9, "auto", "f16", `"head_dim": 128, "q_chunks": 3, "kv_chunks": 2`, pathWGMMA},
		"a tile would straddle":   {9, "auto", "f16", `"head_dim": 64, "kv_chunks": 8`, pathMMA},
		"rows off 16 bytes":       {9, "auto", "f16", `"head_dim": 60`, pathMMA},
		"head too wide":           {9, "auto", "f16", `"head_dim": 264`, pathMMA},
		"the widest head":         {9, "auto", "bf16", `"head_dim": 256`, pathWGMMA},
		"asked to be portable":    {9, "mma", "f16", `"head_dim": 64`, pathMMA},
		"Ampere":                  {8, "auto", "f16", `"head_dim": 64`, pathMMA},
		"Blackwell lacks wgmma":   {10, "auto", "f16", `"head_dim": 64`, pathMMA},
		"f32 keeps its precision": {9, "auto", "f32", `"head_dim": 64`, pathMMAF32},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStandIn(t)
			s.set("major", c.major)
			spec := newSpec(t, "attention-forward", backend.Tuned, c.dtype, `{"batch": 1, "heads": 1, "seq": 768, `+c.more+`}`)
			assert.Equal(t, c.want, writeProgram(t, s.open(map[string]string{optionPath: c.option}), spec).path)
		})
	}
}

func TestEveryHeadFitsTheSmallestGPU(t *testing.T) {
	s := newStandIn(t)
	s.set("major", 8)
	s.set("shared_per_block", leastSharedBytes)
	d := s.open(nil)
	for dim := 1; dim <= op.MaxHeadDim; dim++ {
		spec := newSpec(t, "attention-backward", backend.Tuned, "f32", fmt.Sprintf(`{"batch": 1, "heads": 1, "seq": 9, "head_dim": %d}`, dim))
		for _, step := range writeProgram(t, d, spec).steps {
			require.LessOrEqual(t, step.(launch).grid.SharedBytes, leastSharedBytes, "head_dim %d", dim)
		}
	}
}

func TestRefusals(t *testing.T) {
	d := newStandIn(t).open(nil)
	const model = `"layers": 1, "heads": 4, `
	for want, spec := range map[string]job.Spec{
		"needs 16.0 GB of GPU memory":  newSpec(t, "matmul", backend.Tuned, "f32", `{"m": 1, "n": 1000000, "k": 4000}`),
		"a side of a product":          newSpec(t, "matmul", backend.Tuned, "f32", `{"m": 1, "n": 1, "k": 3000000000}`),
		"CUDA has no vanilla variant":  newSpec(t, "matmul", backend.Vanilla, "f32", `{"m": 1, "n": 1, "k": 1}`),
		"a score matrix of 40000.0 GB": newSpec(t, "attention-forward", backend.Vanilla, "f16", `{"batch": 10, "heads": 1, "seq": 1000000, "head_dim": 8}`),
		"a scale of 1e-60":             newSpec(t, "attention-forward", backend.Tuned, "f16", `{"batch": 1, "heads": 1, "seq": 1, "head_dim": 8, "scale": 1e-60}`),
		"rows of 1048576 weights":      newSpec(t, "decode-ffn", backend.Tuned, "f32", `{`+model+`"head_dim": 64, "hidden": 256, "intermediate": 1048576}`),
		"head_dim of 2048":             newSpec(t, "decode-attend", backend.Tuned, "f32", `{`+model+`"head_dim": 2048, "hidden": 256, "intermediate": 32}`),
		"hidden of 65536":              newSpec(t, "decode-rms-norm", backend.Tuned, "f32", `{`+model+`"head_dim": 64, "hidden": 65536, "intermediate": 32}`),
	} {
		_, err := d.Plan(newTask(t, spec))
		require.ErrorContains(t, err, want)
		status, fault := backend.Outcome(err)
		assert.Equal(t, job.Unsupported, status, want)
		assert.Empty(t, fault, want)
	}
}

// Few tiles must not leave most multiprocessors idle, and only long sweeps may use atomics.
func TestWorkIsSharedOut(t *testing.T) {
	const multiprocessors = 132
	s := newStandIn(t)
	s.set("major", 9)
	s.set("shared_per_block", 227<<10)
	d := s.open(nil)
	d.gpu.Multiprocessors = multiprocessors
	const heads = `{"batch": 1, "heads": 32, "causal": true, `
	for name, c := range map[string]struct{ op, params, want string }{
		"decoding":         {"attention-forward", heads + `"kv_heads": 8, "seq": 1, "kv_seq": 8192, "head_dim": 128}`, "forward"},
		"many sequences":   {"attention-forward", `{"batch": 40, "heads": 32, "kv_heads": 8, "seq": 1, "kv_seq": 8192, "head_dim": 128}`, "forward merge"},
		"a short prefill":  {"attention-forward", heads + `"seq": 128, "kv_seq": 32768, "head_dim": 128}`, "forward merge"},
		"a long prefill":   {"attention-forward", heads + `"seq": 512, "kv_seq": 32768, "head_dim": 128}`, "forward"},
		"short backward":   {"attention-backward", heads + `"seq": 1024, "head_dim": 64}`, "row_sums query_gradient key_gradients"},
		"wide backward":    {"attention-backward", heads + `"seq": 1024, "head_dim": 256}`, "row_sums query_gradient key_gradient value_gradient"},
		"one KV head":      {"attention-backward", heads + `"kv_heads": 1, "seq": 4096, "head_dim": 128}`, "row_sums clear_query_sums all_gradients sum_splits sum_splits round_query_sums"},
		"a skinny product": {"matmul", `{"m": 16, "n": 4096, "k": 4096}`, "product"},
	} {
		var entries []string
		for _, step := range writeProgram(t, d, newSpec(t, c.op, backend.Tuned, "bf16", c.params)).steps {
			l := step.(launch)
			entries = append(entries, l.entry)
			if l.grid.SharedBytes > 0 {
				assert.Greater(t, l.grid.Blocks, multiprocessors*3/4, "%s: %s", name, l.entry)
			}
		}
		assert.Equal(t, c.want, strings.Join(entries, " "), name)
	}
}
