package toolchain

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestUpdatesAreSeenAndProgramsAskedOnlyThen(t *testing.T) {
	dir := t.TempDir()
	install := func(name, script string) {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\necho >>"+dir+"/asked\n"+script), 0o755))
	}
	install("bin/gcc", "echo 'gcc (Debian 14.2.0-19) 14.2.0'")
	install("bin/go", `[ "$1" = version ] && echo go version go1.26.8 linux/amd64`)
	install("bin/nvcc", "echo 'Copyright (c) 2005-2025'; echo 'Cuda compilation tools, release 13.0, V13.0.88'")
	install("bin/zig", "echo 1.2.3; exit 1")
	install("bin/rustc", "exec "+dir+"/.rustup/toolchains/stable/bin/rustc")
	install(".rustup/toolchains/stable/bin/rustc", "echo 'rustc 1.90.0 (abc)'")
	install("pyenv/shims/python3", "exec "+dir+"/pyenv/versions/3/bin/python3")
	install("pyenv/versions/3/bin/python3", "echo Python 3.12.1")
	install("opt/clang-19", "echo clang version 19.1.7")
	require.NoError(t, os.Symlink("gcc", dir+"/bin/cc"))
	for name, value := range map[string]string{"PATH": dir + "/pyenv/shims:.:" + dir + "/bin", "HOME": dir, "RUSTUP_HOME": "", "CC": dir + "/opt/clang-19 -O2", "CXX": ""} {
		t.Setenv(name, value)
	}
	find := func() Toolchain { return Find(t.Context(), []string{}, dir+"/cache/toolchain.json") }

	last := find()
	require.Equal(t, "clang-19 19.1.7, cc 14.2.0-19, nvcc 13.0.88, rustc 1.90.0, go 1.26.8, python3 3.12.1", last.Versions)
	require.NoError(t, os.Remove(dir+"/asked"))
	require.Equal(t, last, find())
	require.NoFileExists(t, dir+"/asked")

	for name, version := range map[string]string{
		"bin/gcc": "15.1.0", "opt/clang-19": "19.2.0", ".rustup/toolchains/stable/bin/rustc": "1.91.0", "pyenv/versions/3/bin/python3": "3.12.2",
	} {
		install(name, "echo "+version)
		next := find()
		require.NotEqual(t, last.Stamp, next.Stamp, name)
		require.Contains(t, next.Versions, version)
		last = next
	}
}

// BenchmarkFind is what each job pays, on this machine's own PATH.
func BenchmarkFind(b *testing.B) {
	cache := filepath.Join(b.TempDir(), "toolchain.json")
	b.Log(Find(b.Context(), os.Environ(), cache).Versions)
	for b.Loop() {
		Find(b.Context(), nil, cache)
	}
}
