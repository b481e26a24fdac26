package farmtest

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
)

// built holds a func() (string, error) for each program.
var built sync.Map

// Program builds a main package of this repository, once, and returns a path that any user can run.
func Program(t testing.TB, pkg string, tags ...string) string {
	t.Helper()
	root, dir, name := testenv.Root(t), programsDir(t), strings.Join(append([]string{filepath.Base(pkg)}, tags...), "-")
	once, _ := built.LoadOrStore(name, sync.OnceValues(func() (string, error) { return build(root, dir, pkg, name, tags) }))
	path, err := once.(func() (string, error))()
	require.NoError(t, err)
	return path
}

// programsDir is the same each time, so the linker is spared when nothing has changed.
func programsDir(t testing.TB) string {
	return filepath.Join("/tmp", fmt.Sprintf("kfarm-test-%d-%.4x", os.Getuid(), sha256.Sum256([]byte(testenv.Root(t)))))
}

func build(root, dir, pkg, name string, tags []string) (string, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	path := filepath.Join(dir, name)
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer func() { _ = lock.Unlock() }()
	cmd := exec.Command("go", "build", "-tags", strings.Join(tags, ","), "-ldflags=-s -w", "-o", path, pkg)
	cmd.Dir = root
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", pkg, err, output)
	}
	return path, nil
}
