package e2e

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/ipu"
	"github.com/kernelfarm/kernelfarm/kernels/ipu/iputest"
	"github.com/kernelfarm/kernelfarm/suite/conformance"
)

// reducedF16Suite has as many key chunks as tokens.
const reducedF16Suite = `suite: reduced
benchmarks:
  - name: forward
    op: attention-forward
    dtypes: [f16]
    timer: none
    twin: {variant: vanilla, max_abs: 1e-2}
    params: {batch: 1, heads: 2, seq: 512, head_dim: 128, causal: true, scale: 1, layout: packed, q_chunks: 2, kv_chunks: 512}
`

func TestIPURunsThroughAWorker(t *testing.T) {
	iputest.NewScenario(t).ProductCycles(1 << 32)
	farm := farmtest.Serve(t)
	var flags []string
	for name, value := range iputest.Options(t) {
		flags = append(flags, "--option", name+"="+value)
	}
	farm.AddWorker("pod", flags...)
	require.Equal(t, "2", farm.Machine("pod").Labels["ipus"])

	farm.Run("run", "chunked", "--backend", "ipu", "--seed", "1", "--case", "4x6x2-*", "--case", "8x256x128-q4-*").Expect(0, "BEST CHUNKING", "TWIN CYCLES")
	require.Equal(t, 14+4, farm.Count("all_results where status = 'ok' and emulated and twin->>'variant' = 'vanilla'"))
	require.Equal(t, 4, farm.Count(`all_results where timer = 'cycles' and clock_mhz = 1330 and tflops > 0
		and cycles > 2^32 and (twin->>'cycles')::float8 > 2^32 and abs(seconds * clock_mhz * 1e6 / cycles - 1) < 1e-9`))
	require.Equal(t, 1, farm.Count("all_results where conditions->'notes'->>'runner cached' = 'false'"))
	require.Zero(t, farm.Count("tflops_history"))

	farm.Run("run", farm.WriteFile("reduced.yaml", reducedF16Suite), "--backend", "ipu", "--seed", "1").Expect(0, "1 ok")

	table := filepath.Join(testenv.Root(t), "suite", "conformance", "conformance.yaml")
	outcome := farmtest.JSON[farmtest.Outcome](farm.Host, 0, "run", table, "--backend", "ipu", "--seed", "1",
		"--variant", "tuned,vendor", "--case", "*/forward", "--case", "*/backward", "--case", "*/backward-row-sums", "--case", "*/matmul")
	for _, result := range outcome.Results {
		want := job.OK
		if conformance.Lacks(job.Spec{ID: result.ID, Op: result.Op, Params: result.Params}) {
			want = job.Unsupported
		}
		require.Equal(t, want, result.Status, "%s: %s", result.ID, result.Reason)
	}
}

func TestIPUJobsThatCannotRunAreRefused(t *testing.T) {
	host := farmtest.NewHost(t)
	host.Setenv("POPLAR_SDK_ENABLED", "")
	host.Run("bench", "chunked", "--backend", "ipu", "--case", "4x6x2-q1-kv1/*").Expect(4, "no Poplar SDK", ipu.OptionSDK)

	uneven := host.WriteFile("uneven.yaml", `suite: uneven
benchmarks:
  - {name: forward, op: attention-forward, params: {batch: 1, heads: 4, seq: 6, head_dim: 2, kv_chunks: 4}}
`)
	host.Run("run", uneven, "--backend", "ipu").Expect(2, "kv_chunks (4) must divide seq (6)")
}
