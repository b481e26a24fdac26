package python_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/cpu"
	"github.com/kernelfarm/kernelfarm/kernels/kerneltest"
	"github.com/kernelfarm/kernelfarm/kernels/measure"
	"github.com/kernelfarm/kernelfarm/suite"
)

// The jobs are timed, so each peer also meets new inputs, for which it must prepare again.
func TestShippedPeersAreRight(t *testing.T) {
	const benchmarks = `suite: s
benchmarks:
- name: forward
  op: attention-forward
  params: {batch: 2, heads: 4, kv_heads: 2, seq: 5, kv_seq: 19, head_dim: 16, causal: true}
  kernels: {k: &k {source: 'builtin:peer_%s.py', framework: %[1]s, entry: forward, args: [q, k, v, causal, scale]}}
- name: backward
  op: attention-backward
  params: {batch: 1, heads: 4, kv_heads: 2, seq: 12, head_dim: 8, causal: true}
  kernels: {k: {<<: *k, entry: backward, args: [q, k, v, do, causal, scale]}}
- name: product
  op: matmul
  params: {m: 3, n: 5, k: 7}
  kernels: {k: {source: 'builtin:peer_%[1]s.py', framework: %[1]s, entry: matmul}}
`
	for _, framework := range []string{"torch", "mlx"} {
		t.Run(framework, func(t *testing.T) {
			files := map[string]string{suite.DefaultFile: fmt.Sprintf(benchmarks, framework)}
			for _, result := range kerneltest.Run(t, cpu.Backend, config(t, framework), files) {
				require.Equal(t, job.OK, result.Status, "%s: %s", result.Name, result.Reason)
			}
		})
	}
}

// Such a job runs outside the sandbox, so the runner does not rely on the suite's having been checked.
func TestShippedKernelRunsOnlyItsOwnEntries(t *testing.T) {
	parsed, err := suite.Builtin("pytorch")
	require.NoError(t, err)
	selection, err := parsed.Select(suite.Filter{Cases: []string{"rows-1/*"}, Variants: []string{"torch"}})
	require.NoError(t, err)
	spec := selection.Jobs([]string{cpu.Backend.Name}, suite.Settings{})[0]
	spec.Kernel.Launches[0].Entry = "torch.mm"
	settings := config(t, "numpy")
	device, err := cpu.Backend.Open(settings)
	require.NoError(t, err)
	defer func() { require.NoError(t, device.Close()) }()
	require.Equal(t, "builtin:peer_torch.py has no torch.mm; it has matmul, forward, backward", measure.Run(spec, device, measure.Options{Config: settings}).Reason)
}
