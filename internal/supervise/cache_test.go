package supervise

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/job"
)

func TestProjectsShareNeitherWorkspacesNorCaches(t *testing.T) {
	var s Supervisor
	places := func(project string, run int64) []string {
		spec := job.Spec{Workspace: &job.Workspace{Project: project, Bundle: "same", Run: run}}
		return []string{string(s.workspaceOf(t.Context(), spec)), s.projectCache(spec)}
	}
	require.Equal(t, places("a", 1), places("a", 2))
	for i := range 2 {
		require.NotEqual(t, places("a", 1)[i], places("b", 1)[i])
		require.NotEqual(t, places("", 1)[i], places("", 2)[i], "runs whose project is unknown")
	}
}
