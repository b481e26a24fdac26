package gitinfo

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
)

func TestChangesThatGitIsToldToHideStillCount(t *testing.T) {
	library, repo := testenv.NewRepo(t, t.TempDir()), testenv.NewRepo(t, t.TempDir())
	library.Commit(map[string]string{"lib.h": "old"})
	repo.Git("submodule", "add", library.Dir, "lib")
	repo.Git("config", "submodule.lib.ignore", "all")
	repo.Commit(map[string]string{"assumed": "old", "skipped": "old", "sub/file": "old"})
	repo.Git("update-index", "--assume-unchanged", "assumed")
	repo.Git("update-index", "--skip-worktree", "skipped")
	t.Chdir(repo.Dir + "/sub")

	for _, name := range []string{"assumed", "skipped", "lib/lib.h"} {
		require.False(t, Dirty(t.Context()), name)
		repo.Write(map[string]string{name: "edited"})
		require.True(t, Dirty(t.Context()), name)
		repo.Write(map[string]string{name: "old"})
	}
	require.Empty(t, Untracked(t.Context()))
	repo.Write(map[string]string{"lib/new.h": ""})
	require.False(t, Dirty(t.Context()))
	require.Equal(t, []string{"new.h"}, Untracked(t.Context()))
}
