package suite

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestBuiltinSuitesAndTheirCopiesNeedNoFiles(t *testing.T) {
	for _, name := range BuiltinNames() {
		builtin, err := Builtin(name)
		require.NoError(t, err)
		copied, err := Parse("mine.yaml", builtin.Source)
		require.NoError(t, err)
		require.False(t, copied.All().NeedsFiles(), name)
		require.Empty(t, copied.Sources(), name)
	}
}

func TestShippedSourcesRunNothingElse(t *testing.T) {
	const text = "suite: s\nbenchmarks:\n- {name: b, op: matmul, params: {m: 1, n: 1, k: 1}, kernels: {k: {framework: torch, %s}}}\n"
	for keys, message := range map[string]string{
		"source: 'builtin:peer.py', entry: matmul":                         "the built-in sources are builtin:peer_mlx.py, builtin:peer_torch.py",
		"source: 'builtin:peer_torch.py', entry: _attention":               "has no _attention; it has matmul, forward, backward",
		"source: 'builtin:peer_torch.py', entry: matmul, compiler: python": "stands alone",
		"source: 'builtin:peer_torch.py', entry: matmul, include: [mine]":  "stands alone",
		"source: [mine.py, 'builtin:peer_torch.py'], entry: matmul":        "stands alone",
	} {
		_, err := Parse("s", fmt.Sprintf(text, keys))
		require.ErrorContains(t, err, message)
	}
}

func TestPeersForOtherDevicesAreNotMissed(t *testing.T) {
	parsed, err := Builtin("pytorch")
	require.NoError(t, err)
	kept, leftOut := parsed.All().LeaveOut([]string{"cpu"})
	require.Empty(t, leftOut)
	require.Empty(t, kept.Orphans(kept.Jobs([]string{"cpu"}, Settings{}), Settings{}))
}
