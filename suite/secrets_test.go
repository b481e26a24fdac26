package suite

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSecrets(t *testing.T) {
	const start = "suite: s\nbenchmarks:\n  - {name: a, command: x, secrets: [B, A]}\n  - {name: b, command: x, "
	suite, err := Parse("kfarm.yaml", start+"secrets: A}\n")
	require.NoError(t, err)
	require.Equal(t, []string{"A", "B"}, suite.All().Secrets())

	for rest, complaint := range map[string]string{
		"secrets: [A=hunter2]}":              "named like a variable",
		"secrets: [A], env: {A: 1}}":         "both a secret and a variable",
		"secrets: [A], matrix: {A: [1, 2]}}": "both a secret and a variable",
	} {
		_, err := Parse("kfarm.yaml", start+rest)
		require.ErrorContains(t, err, complaint)
		require.NotContains(t, err.Error(), "hunter2")
	}
}
