package ipu

import (
	"bytes"
	"context"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/kernels/backend"
)

//go:embed runner
var runnerSource embed.FS

// libraries are in link order.
var libraries = []string{"poplin", "popops", "poputil", "poplar"}

// compiledRunner returns the runner's path, and whether the cache had it already.
func (d *device) compiledRunner() (path string, cached bool, err error) {
	key, err := d.sdk.runnerKey(runnerSource)
	if err != nil {
		return "", false, err
	}
	err = d.cache.with("runners", key, func(dir string) error {
		path = filepath.Join(dir, "runner")
		if _, err := os.Stat(path); err == nil {
			cached = true
			return nil
		}
		return d.sdk.compileRunner(path)
	})
	return path, cached, err
}

func (s sdk) compilerArguments() []string {
	return slices.Concat(s.compiler[1:], s.compileFlags(), []string{"all.cpp", "-o", "runner.out"}, s.linkFlags(), []string{"-ldl"})
}

// compileFlags do not optimise, since code on the host only builds graphs and waits.
func (s sdk) compileFlags() []string {
	return []string{"-std=c++17", "-pthread", "-isystem", filepath.Join(s.dir, "include")}
}

func (s sdk) linkFlags() []string {
	lib := filepath.Join(s.dir, "lib")
	args := []string{"-L", lib, "-Xlinker", "-rpath", "-Xlinker", lib}
	for _, name := range libraries {
		args = append(args, "-l"+name)
	}
	return args
}

// runnerKey changes with the source, the compiler and the SDK, even one replaced in place.
func (s sdk) runnerKey(source fs.FS) ([]string, error) {
	version, err := s.command(context.Background(), s.compiler[0], slices.Concat(s.compiler[1:], []string{"--version"})...).Output()
	if err != nil {
		return nil, backend.NoDevice("the C++ compiler %s does not run: %w", s.compiler[0], err)
	}
	key := append(s.compilerArguments(), s.compiler[0], string(version))

	entries, err := os.ReadDir(filepath.Join(s.dir, "lib"))
	if err != nil {
		return nil, backend.NoDevice("the Poplar SDK has no libraries: %w", err)
	}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && strings.HasPrefix(entry.Name(), "libpop") {
			key = append(key, fmt.Sprint(entry.Name(), " ", info.Size(), " ", info.ModTime().UnixNano()))
		}
	}

	err = fs.WalkDir(source, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(source, name)
		key = append(key, name, string(content))
		return err
	})
	return key, err
}

// compileRunner gives the runner its name only once it is whole. The caller holds the lock of path's directory.
func (s sdk) compileRunner(path string) error {
	// Each attempt has a directory of its own, since a killed one may have left its compiler running.
	attempts := filepath.Join(filepath.Dir(path), "attempts")
	defer func() { _ = os.RemoveAll(attempts) }()
	dir, err := unpackSource(attempts)
	if err != nil {
		return cacheFailure(err)
	}
	compile := s.command(context.Background(), s.compiler[0], s.compilerArguments()...)
	compile.Dir = dir
	if output, err := compile.CombinedOutput(); err != nil {
		_, _ = os.Stderr.Write(output)
		return fmt.Errorf("compiling the IPU runner against %s: %w: %s", s.dir, err, fromFirstError(output))
	}
	if err := publish(filepath.Join(dir, "runner.out"), path); err != nil {
		return cacheFailure(err)
	}
	return nil
}

// unpackSource adds all.cpp, which includes every source so that Poplar's large headers are parsed once.
func unpackSource(parent string) (string, error) {
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(parent, "")
	if err != nil {
		return "", err
	}
	if err := os.CopyFS(dir, runnerSource); err != nil {
		return "", err
	}
	sources, err := fs.Glob(runnerSource, "runner/*.cpp")
	if err != nil {
		return "", err
	}
	var all []byte
	for _, name := range sources {
		all = fmt.Appendf(all, "#include %q\n", name)
	}
	return dir, os.WriteFile(filepath.Join(dir, "all.cpp"), all, 0o600)
}

// publish flushes first, so that a power cut cannot leave a short file under the final name.
func publish(built, path string) error {
	file, err := os.Open(built)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if err := file.Sync(); err != nil {
		return err
	}
	return os.Rename(built, path)
}

// fromFirstError skips the warnings that would otherwise fill a result's reason.
func fromFirstError(output []byte) []byte {
	at := max(0, bytes.Index(output, []byte("error")))
	return bytes.TrimSpace(output[bytes.LastIndexByte(output[:at], '\n')+1:])
}
