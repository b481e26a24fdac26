package bundle

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
)

func TestACommitHasTheLFSContentThatTheWorkingTreeHas(t *testing.T) {
	const pointer = pointerStart + "weights\n"
	repo := testenv.NewRepo(t, t.TempDir())
	commit := repo.Commit(map[string]string{".gitattributes": "*.bin filter=lfs", "data/model.bin": pointer})
	// This filter stands in for git-lfs.
	repo.Git("config", "filter.lfs.smudge", "tail -n 1")
	sent := func(omit ...string) string {
		files, _ := unpacked(t, Source{Dir: repo.Dir, Commit: commit, Omit: omit})
		return files["data/model.bin"]
	}
	require.Equal(t, "-rw- "+pointer, sent(), "this checkout has not fetched it")

	onDisk := filepath.Join(repo.Dir, "data", "model.bin")
	require.NoError(t, os.WriteFile(onDisk, []byte("weights\n"), 0o644))
	require.Equal(t, "-rw- weights\n", sent())
	require.Equal(t, "-rw- "+pointer, sent(onDisk), "an asset travels apart")

	history, err := PackHistory(t.Context(), repo.Dir, []string{commit})
	require.NoError(t, err)
	defer history.Close()
	bisected, err := FromHistory(t.Context(), history.Reader(), 0)
	require.NoError(t, err)
	defer bisected.Close()
	_, digest := unpacked(t, Source{Dir: repo.Dir})
	require.Equal(t, digest, bisected.Digest)

	repo.Git("config", "filter.lfs.smudge", "echo no such object >&2; false")
	repo.Git("config", "filter.lfs.required", "true")
	_, err = Pack(t.Context(), Source{Dir: repo.Dir, Commit: commit})
	require.ErrorContains(t, err, "getting data/model.bin from Git LFS")
}
