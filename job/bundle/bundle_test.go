package bundle

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
)

// unpacked packs source, and describes each file that comes out again.
func unpacked(t *testing.T, source Source) (files map[string]string, digest string) {
	b, err := Pack(t.Context(), source)
	require.NoError(t, err)
	defer b.Close()
	require.NoError(t, Verify(b.file, b.Digest))
	require.ErrorIs(t, Verify(b.file, strings.Repeat("0", 64)), ErrDamaged)
	dir, files := t.TempDir(), map[string]string{}
	require.NoError(t, Unpack(b.Reader(), dir))
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		info, _ := entry.Info()
		files[name] = info.Mode().String()[:4] + " " + string(content)
		return err
	}))
	return files, b.Digest
}

func TestCommitsTreesAndSubmodules(t *testing.T) {
	library, repo := testenv.NewRepo(t, t.TempDir()), testenv.NewRepo(t, t.TempDir())
	library.Commit(map[string]string{"lib.h": "old"})
	repo.Git("submodule", "add", library.Dir, "vendor/lib")
	require.NoError(t, os.Symlink("a b.txt", filepath.Join(repo.Dir, "link")))
	first := repo.Commit(map[string]string{"a b.txt": "one", "run.sh": "#!", ".gitignore": "*.o", ".gitattributes": "run.sh export-ignore"})

	committed, digest := unpacked(t, Source{Dir: repo.Dir, Commit: first})
	require.Subset(t, committed, map[string]string{"a b.txt": "-rw- one", "run.sh": "-rwx #!", "link": "Lrwx one", "vendor/lib/lib.h": "-rw- old"})
	_, treeDigest := unpacked(t, Source{Dir: repo.Dir})
	require.Equal(t, digest, treeDigest, "the same content has the same digest")

	repo.Write(map[string]string{"a b.txt": "two", "new.c": "new", "ignored.o": "x", "vendor/lib/lib.h": "edited"})
	require.NoError(t, os.Remove(filepath.Join(repo.Dir, "run.sh")))
	tree, _ := unpacked(t, Source{Dir: repo.Dir})
	require.Subset(t, tree, map[string]string{"a b.txt": "-rw- two", "new.c": "-rw- new", "vendor/lib/lib.h": "-rw- edited"})
	require.NotContains(t, tree, "ignored.o")
	require.NotContains(t, tree, "run.sh")
	again, _ := unpacked(t, Source{Dir: repo.Dir, Commit: first})
	require.Equal(t, committed, again)
	prebuilt, _ := unpacked(t, Source{Dir: repo.Dir, Files: []string{"ignored.o", "./ignored.o"}})
	require.Equal(t, map[string]string{"ignored.o": "-rw- x"}, prebuilt)

	repo.Git("submodule", "deinit", "--force", "--all")
	for message, source := range map[string]Source{
		"vendor/lib is not checked out": {Dir: repo.Dir},
		"git submodule update":          {Dir: repo.Dir, Commit: first},
		"must be a relative path":       {Dir: repo.Dir, Files: []string{"../x"}},
		"no such file":                  {Dir: repo.Dir, Files: []string{"absent"}},
	} {
		_, err := Pack(t.Context(), source)
		require.ErrorContains(t, err, message)
	}
}

func TestNothingLeavesTheFolder(t *testing.T) {
	link := func(name, target string) *tar.Header {
		return &tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: target}
	}
	for message, headers := range map[string][]*tar.Header{
		`"../escaped" leaves the folder`: {{Name: "../escaped"}},
		`"/escaped" leaves the folder`:   {{Name: "/escaped"}},
		"points out of the folder":       {link("up", "..")},
		"escapes":                        {link("here", "."), link("here/up", ".."), {Name: "up/escaped"}},
		"neither a file nor a link":      {{Typeflag: tar.TypeLink, Name: "hard", Linkname: "../x"}},
		"past the limit":                 {{Name: "huge", Size: MaxUnpackedBytes + 1}},
		"file exists":                    {{Name: "twice"}, {Name: "twice"}},
	} {
		var packed bytes.Buffer
		zipped := gzip.NewWriter(&packed)
		archive := tar.NewWriter(zipped)
		for _, header := range headers {
			require.NoError(t, archive.WriteHeader(header))
		}
		require.NoError(t, zipped.Close())
		outside := t.TempDir()
		require.NoError(t, os.Mkdir(filepath.Join(outside, "inside"), 0o700))
		require.ErrorContains(t, Unpack(&packed, filepath.Join(outside, "inside")), message)
		require.NoFileExists(t, filepath.Join(outside, "escaped"))
	}
	require.ErrorIs(t, Verify(strings.NewReader("other"), strings.Repeat("0", 64)), ErrDamaged)
	full := allowance{files: MaxFiles}
	require.ErrorIs(t, full.admit(&tar.Header{Typeflag: tar.TypeReg, Name: "one-more"}), errTooLarge)
}
