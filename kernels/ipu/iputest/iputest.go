// Package iputest lays out a stand-in Poplar SDK for tests. Its libraries are a
// test double that evaluates graphs on the host, and its compiler builds the
// unchanged runner with warnings as errors and with sanitizers.
package iputest

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/ipu"
)

//go:embed sdk
var source embed.FS

const (
	warnings   = "-Wall -Wextra -Werror"
	sanitizers = "-fsanitize=address,undefined -fno-sanitize-recover=all"
)

// Options select the stand-in SDK, which has two IPUs unless a Scenario says otherwise.
// The first call on a machine compiles it; later ones, in any test binary, find it by its content.
func Options(t testing.TB) map[string]string {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("the Poplar SDK, and so its stand-in, needs Linux")
	}
	testenv.Tool(t, "g++")
	testenv.Tool(t, "ar")
	dir, err := builtSDK()
	if err != nil {
		t.Fatal("building the stand-in Poplar SDK: ", err)
	}
	return map[string]string{ipu.OptionSDK: dir, ipu.OptionCompiler: filepath.Join(dir, "bin", "c++")}
}

// Config is Options with a cache that outlives the test, so that the runner is compiled once.
func Config(t testing.TB) protocol.Config {
	t.Helper()
	options := Options(t)
	return protocol.Config{CacheDir: filepath.Join(filepath.Dir(options[ipu.OptionSDK]), "cache"), Options: options}
}

var builtSDK = sync.OnceValues(func() (string, error) {
	home, err := homeByContent()
	if err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(home, "lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer func() { _ = lock.Unlock() }()

	dir, partial := filepath.Join(home, "poplar-double"), filepath.Join(home, "partial")
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	if err := layOut(partial); err != nil {
		return "", err
	}
	if err := buildLibraries(filepath.Join(partial, "sdk")); err != nil {
		return "", err
	}
	return dir, os.Rename(filepath.Join(partial, "sdk"), dir)
})

func homeByContent() (string, error) {
	content, err := exec.Command("g++", "--version").Output()
	if err != nil {
		return "", err
	}
	content = append(content, warnings+sanitizers...)
	err = fs.WalkDir(source, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		file, err := source.ReadFile(name)
		content = append(append(content, name...), file...)
		return err
	})
	if err != nil {
		return "", err
	}
	caches, err := os.UserCacheDir()
	if err != nil {
		caches = os.TempDir()
	}
	home := filepath.Join(caches, "kernelfarm-tests", fmt.Sprintf("poplar-%.8x", sha256.Sum256(content)))
	return home, os.MkdirAll(home, 0o700)
}

func layOut(dir string) error {
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	if err := os.CopyFS(dir, source); err != nil {
		return err
	}
	bin := filepath.Join(dir, "sdk", "bin")
	// Embedding drops the mode.
	for _, tool := range []string{"gc-inventory", "gc-reset"} {
		if err := os.Chmod(filepath.Join(bin, tool), 0o700); err != nil {
			return err
		}
	}
	compiler := fmt.Sprintf("#!/bin/sh\nexec g++ %s %s \"$@\"\n", warnings, sanitizers)
	return os.WriteFile(filepath.Join(bin, "c++"), []byte(compiler), 0o700)
}

// units are the double's translation units by library, each a list of sources.
// Few units compile faster than many, since the standard headers dominate.
var units = []struct {
	library, flags string
	sources        []string
}{
	{"poplar", sanitizers, []string{"tensor", "graph", "tiles", "interpreter", "engine", "executable", "scenario"}},
	// The loops over elements are too slow with sanitizers. Their copies to the runner's buffers are still checked.
	{"poplar", "-O3 -ffp-contract=off", []string{"arithmetic"}},
	{"popops", sanitizers, []string{"popops", "popops_map"}},
	{"poplin", sanitizers, []string{"poplin"}},
	{"poputil", sanitizers, []string{"poputil"}},
}

func buildLibraries(dir string) error {
	run := func(input, program string, args ...string) error {
		cmd := exec.Command(program, args...)
		cmd.Dir, cmd.Stdin = dir, strings.NewReader(input)
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w\n%s", cmd, err, output)
		}
		return nil
	}
	var compilers errgroup.Group
	compilers.SetLimit(runtime.GOMAXPROCS(0))
	for _, unit := range units {
		compilers.Go(func() error {
			includes := `#include "src/` + strings.Join(unit.sources, ".cpp\"\n#include \"src/") + ".cpp\"\n"
			flags := fmt.Sprintf("-std=c++17 -fPIC %s %s -Iinclude -c -xc++ - -o %s.o", warnings, unit.flags, unit.sources[0])
			return run(includes, "g++", strings.Fields(flags)...)
		})
	}
	if err := compilers.Wait(); err != nil {
		return err
	}
	if err := os.Mkdir(filepath.Join(dir, "lib"), 0o700); err != nil {
		return err
	}
	for _, unit := range units {
		if err := run("", "ar", "rcs", "lib/lib"+unit.library+".a", unit.sources[0]+".o"); err != nil {
			return err
		}
	}
	return nil
}
