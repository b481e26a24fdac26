package supervise

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job"
)

func TestProjectsShareNeitherWorkspacesNorCaches(t *testing.T) {
	var s Supervisor
	s.Config.CacheDir = t.TempDir()
	places := func(project string, run int64) []string {
		spec := job.Spec{Workspace: &job.Workspace{Project: project, Bundle: "same", Run: run}}
		return []string{string(s.workspaceOf(spec, "")), s.projectCache(spec)}
	}
	require.Equal(t, places("a", 1), places("a", 2))
	for i := range 2 {
		require.NotEqual(t, places("a", 1)[i], places("b", 1)[i])
		require.NotEqual(t, places("", 1)[i], places("", 2)[i], "runs whose project is unknown")
	}
}

func TestEachRunRebuildsOnce(t *testing.T) {
	w := workspace(filepath.Join(t.TempDir(), "w"))
	var builds []int64
	for _, run := range []int64{1, 1, 12, 2, 12, 2, 3} {
		spec := job.Spec{Workspace: &job.Workspace{Run: run, Rebuild: run%2 == 0}}
		if !w.reuse(spec) {
			require.NoError(t, errors.Join(removeTree(string(w)), os.Mkdir(string(w), 0o700), w.markBuilt(spec)))
			builds = append(builds, run)
		}
	}
	require.Equal(t, []int64{1, 12, 2}, builds)
}
