package bundle

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
)

func TestASubmoduleThatGitNeverUpdatesBlocksNothing(t *testing.T) {
	library, repo := testenv.NewRepo(t, t.TempDir()), testenv.NewRepo(t, t.TempDir())
	library.Commit(map[string]string{"lib.h": "private"})
	repo.Git("submodule", "add", "--name", "the.library", library.Dir, "vendor/my lib")
	repo.Git("config", "--file", ".gitmodules", "submodule.the.library.update", "none")
	first := repo.Commit(map[string]string{"a.c": "one"})
	files, _ := unpacked(t, Source{Dir: repo.Dir, Commit: first})
	require.Contains(t, files, "vendor/my lib/lib.h", "it is sent where it is checked out")

	repo.Git("submodule", "deinit", "--force", "--all")
	withoutIt := func(source Source) {
		files, _ := unpacked(t, source)
		require.Contains(t, files, "a.c")
		require.NotContains(t, files, "vendor/my lib/lib.h")
	}
	withoutIt(Source{Dir: repo.Dir})
	repo.Git("rm", "vendor/my lib")
	second := repo.Commit(nil)
	withoutIt(Source{Dir: repo.Dir, Commit: first})
	history, err := PackHistory(t.Context(), repo.Dir, []string{first, second})
	require.NoError(t, err)
	require.NoError(t, history.Close())

	repo.Git("config", "submodule.the.library.update", "checkout")
	_, err = Pack(t.Context(), Source{Dir: repo.Dir, Commit: first})
	require.ErrorContains(t, err, "vendor/my lib is not checked out", "the clone's own setting wins, as in git")
}
