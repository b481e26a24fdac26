package suite

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestABenchmarksOwnBuildReplacesTheSuites(t *testing.T) {
	suite, err := Parse("s", "suite: s\nbuild: make\nbenchmarks:\n- {name: a, command: x}\n- {name: b, command: x, build: make cuda, matrix: {n: [1, 2]}}\n")
	require.NoError(t, err)
	var builds []string
	for _, spec := range suite.All().Jobs([]string{"cpu"}, Settings{Commit: "abc"}) {
		builds = append(builds, spec.Workspace.Build+" at "+spec.Workspace.Commit)
	}
	require.Equal(t, []string{"make at abc", "make cuda at abc", "make cuda at abc"}, builds)

	_, err = Parse("s", "suite: s\nbenchmarks:\n- {name: a, op: matmul, params: {m: 8, n: 8, k: 8}, build: make}\n")
	require.ErrorContains(t, err, "nothing uses this build")
}
