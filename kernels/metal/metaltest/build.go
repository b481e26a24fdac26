package metaltest

import (
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/gofrs/flock"
)

//go:embed include standin mslc
var sources embed.FS

const (
	libraryName     = "metal-standin.so"
	compilerPackage = "github.com/kernelfarm/kernelfarm/kernels/metal/metaltest/mslc"
)

// install builds the stand-in in the user's cache, once for each version of its sources and of clang.
// The kernels that it compiles are cached there too.
func install(clang string) (library string, err error) {
	version, err := fingerprint(clang)
	if err != nil {
		return "", err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	home := filepath.Join(cache, "kernelfarm-tests", "metal-"+version)
	if err := os.MkdirAll(filepath.Dir(home), 0o755); err != nil {
		return "", err
	}
	// The tests of several packages may get here at once.
	lock := flock.New(home + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()

	library = filepath.Join(home, libraryName)
	if _, err := os.Stat(library); err == nil {
		return library, nil
	}
	partial := home + ".partial"
	if err := errors.Join(os.RemoveAll(partial), os.RemoveAll(home)); err != nil {
		return "", err
	}
	if err := build(clang, partial); err != nil {
		return "", err
	}
	return library, os.Rename(partial, home)
}

func fingerprint(clang string) (string, error) {
	version, err := exec.Command(clang, "--version").Output()
	if err != nil {
		return "", fmt.Errorf("%s --version: %w", clang, err)
	}
	content := fmt.Append(version, clang, runtime.GOARCH)
	err = fs.WalkDir(sources, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := sources.ReadFile(name)
		content = append(append(content, name...), text...)
		return err
	})
	hash := sha256.Sum256(content)
	return fmt.Sprintf("%x", hash[:8]), err
}

func build(clang, home string) error {
	source := filepath.Join(home, "source")
	if err := os.CopyFS(source, sources); err != nil {
		return err
	}
	// As one unit, the C++ library's headers are parsed only once.
	var unit strings.Builder
	parts, _ := fs.Glob(sources, "standin/*.cpp")
	for _, part := range parts {
		fmt.Fprintf(&unit, "#include %q\n", part)
	}
	// Fortification forbids the jumps between stacks by which fibers switch.
	library := exec.Command(clang, "--driver-mode=g++", "-x", "c++", "-std=c++20", "-O1", "-Wall", "-Wextra", "-Werror",
		"-U_FORTIFY_SOURCE", "-fPIC", "-shared", "-Wl,-Bsymbolic", "-o", filepath.Join(home, libraryName), "-")
	library.Stdin = strings.NewReader(unit.String())
	library.Dir = source
	// The test's own directory is inside the module, which also settles the version of Go.
	compiler := exec.Command("go", "build", "-buildvcs=false", "-o", filepath.Join(home, "mslc"), compilerPackage)
	for _, command := range []*exec.Cmd{library, compiler} {
		if output, err := command.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w\n%s", command, err, output)
		}
	}
	return errors.Join(
		os.Symlink(clang, filepath.Join(home, "clang")),
		os.Symlink("source/include", filepath.Join(home, "include")),
		os.Mkdir(filepath.Join(home, "cache"), 0o755),
	)
}
