package bundle

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
)

func TestAHistoryGivesEachCommitItsOwnBundle(t *testing.T) {
	library := testenv.NewRepo(t, t.TempDir())
	older, newer := library.Commit(map[string]string{"lib.c": "1", "lib.h": "h"}), library.Commit(map[string]string{"lib.c": "2"})
	repo := testenv.NewRepo(t, t.TempDir())
	vendored := repo
	noise := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)

	var commits []string
	commit := func(files map[string]string) { commits = append(commits, repo.Commit(files)) }
	remove := func(name string) { require.NoError(t, os.RemoveAll(filepath.Join(repo.Dir, name))) }
	commit(map[string]string{"large": string(noise), "a": "one", "a.txt": "", "src/ü \t\n:x": "odd", "b@1-2": "like a span"})
	commit(map[string]string{"a": "two"})
	commit(nil)
	commit(map[string]string{"a": "one"})
	require.NoError(t, os.Chmod(filepath.Join(repo.Dir, "a"), 0o755))
	commit(nil)
	remove("a")
	commit(map[string]string{"a/inner": "a file has become a folder"})
	remove("a")
	require.NoError(t, os.Symlink("a.txt", filepath.Join(repo.Dir, "a")))
	commit(nil)
	repo.Git("submodule", "add", library.Dir, "vendor")
	vendored.Dir = filepath.Join(repo.Dir, "vendor")
	for _, version := range []string{older, newer, older} {
		vendored.Git("checkout", version)
		commit(nil)
		commit(map[string]string{"count": fmt.Sprint(len(commits))})
	}

	history, err := PackHistory(t.Context(), repo.Dir, commits)
	require.NoError(t, err)
	defer history.Close()
	size, err := io.Copy(io.Discard, history.Reader())
	require.NoError(t, err)
	require.Less(t, size, int64(len(noise))*11/10, "a file that stays the same is there once")
	digests := map[string]bool{}
	for position, commit := range commits {
		want, err := Pack(t.Context(), Source{Dir: repo.Dir, Commit: commit})
		require.NoError(t, err)
		got, err := FromHistory(t.Context(), history.Reader(), position)
		require.NoError(t, err)
		require.Equal(t, want.Digest, got.Digest, position)
		digests[got.Digest] = true
		require.NoError(t, want.Close())
		require.NoError(t, got.Close())
	}
	require.Len(t, digests, len(commits)-2, "only the empty commit and the revert repeat a bundle")

	remove("vendor/.git")
	_, err = PackHistory(t.Context(), repo.Dir, commits)
	require.ErrorContains(t, err, "the submodule vendor is not checked out")
}

func TestABadHistoryIsRefused(t *testing.T) {
	archive := func(header tar.Header) io.Reader {
		var content bytes.Buffer
		zipped := gzip.NewWriter(&content)
		require.NoError(t, tar.NewWriter(zipped).WriteHeader(&header))
		require.NoError(t, zipped.Close())
		return &content
	}
	for complaint, history := range map[string]io.Reader{
		"invalid header":           strings.NewReader("no archive at all"),
		"PATH@FIRST-LAST":          archive(tar.Header{Name: "plain/file"}),
		"leaves the folder":        archive(tar.Header{Name: "../x@0-0"}),
		"points out of the folder": archive(tar.Header{Name: "link@0-0", Typeflag: tar.TypeSymlink, Linkname: "../x"}),
		"past the limit":           archive(tar.Header{Name: "huge@1-1", Size: MaxUnpackedBytes + 1}),
		"EOF":                      archive(tar.Header{Name: "cut@0-0", Size: 10}),
	} {
		_, err := FromHistory(t.Context(), history, 0)
		require.ErrorContains(t, err, complaint)
	}
}
