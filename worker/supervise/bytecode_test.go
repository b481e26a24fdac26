package supervise

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/job/bundle"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/suite"
	"github.com/kernelfarm/kernelfarm/worker/sandbox"
)

// A stand-in for NumPy prints which of its versions runs, and whether it can write to the bytecode. The job then fails.
func TestJobsReadBytecodeThatOnlyTheWorkerWrites(t *testing.T) {
	testenv.Slow(t)
	python := testenv.Tool(t, "python3")
	dir, site := t.TempDir(), t.TempDir()
	s := &Supervisor{LockFile: filepath.Join(dir, "lock"), Config: protocol.Config{CacheDir: filepath.Join(dir, "cache"), Options: map[string]string{kernels.PythonOption: python}}}
	require.NoError(t, os.Mkdir(filepath.Join(site, "numpy"), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(site, "numpy", "random.py"), nil, 0o644))
	install := func(version int, modified int64) {
		path := filepath.Join(site, "numpy", "__init__.py")
		require.NoError(t, os.WriteFile(path, fmt.Appendf(nil, "import os\nprint('version %d, writable', os.access(%q, os.W_OK))\n", version, s.bytecodeDir()), 0o644))
		require.NoError(t, os.Chtimes(path, time.Time{}, time.Unix(modified, 0)))
	}
	t.Setenv("PYTHONPATH", site)
	require.NoError(t, s.Confine(sandbox.Options{Optional: true}))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "k.py"), nil, 0o600))
	files, err := bundle.Pack(t.Context(), bundle.Source{Dir: dir, Files: []string{"k.py"}})
	require.NoError(t, err)
	defer files.Close()
	s.Fetch = func(context.Context, string) (io.ReadCloser, error) { return io.NopCloser(files.Reader()), nil }
	parsed, err := suite.Parse("kfarm.yaml", "suite: s\nbenchmarks: [{name: b, op: matmul, params: {m: 8, n: 8, k: 8}, kernels: {k: {source: k.py, framework: numpy, entry: f}}}]")
	require.NoError(t, err)
	run := func() string {
		_, log, err := s.Run(t.Context(), parsed.All().Jobs([]string{backend.CPU}, suite.Settings{Seed: 1, Bundle: files.Digest, Project: "p"})[0])
		require.NoError(t, err)
		return log
	}

	install(1, 1e9)
	require.Contains(t, run(), "version 1")
	// Python takes a source of the same size and time for the same, so this shows that the bytecode is used.
	install(2, 1e9)
	require.Contains(t, run(), "version 1")
	install(3, 1e9+5)
	log := run()
	require.Contains(t, log, "version 3")
	require.NoDirExists(t, filepath.Join(site, "numpy", "__pycache__"))
	if status, err := s.Sandbox.Status(); err == nil && slices.Contains(status.Layers, sandbox.Namespaces) {
		require.Contains(t, log, "writable False")
	}
}
