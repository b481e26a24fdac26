// Package kerneltest checks and times users' kernels within a test's own process, for the tests of the loaders.
package kerneltest

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/measure"
	"github.com/kernelfarm/kernelfarm/suite"
)

// Example returns the files of a folder of examples/, by name.
func Example(t testing.TB, name string) map[string]string {
	t.Helper()
	dir := filepath.Join(testenv.Root(t), "examples", name)
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	files := map[string]string{}
	for _, entry := range entries {
		if content, err := os.ReadFile(filepath.Join(dir, entry.Name())); err == nil {
			files[entry.Name()] = string(content)
		}
	}
	return files
}

// Run writes files, and measures briefly the jobs that their kfarm.yaml has for b.
func Run(t testing.TB, b backend.Backend, config protocol.Config, files map[string]string) (results []job.Result) {
	t.Helper()
	testenv.Slow(t)
	dir := t.TempDir()
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	parsed, err := suite.Parse(suite.DefaultFile, files[suite.DefaultFile])
	require.NoError(t, err)
	if config.CacheDir == "" {
		config.CacheDir = t.TempDir()
	}
	device, err := b.Open(config)
	require.NoError(t, err)
	defer func() { require.NoError(t, device.Close()) }()
	for _, spec := range parsed.All().Jobs([]string{b.Name}, suite.Settings{Seed: 1}) {
		spec.Budget.WarmUp, spec.Budget.MinSampling, spec.Budget.MaxSampling = 0.002, 0.01, 0.03
		results = append(results, measure.Run(spec, device, measure.Options{Config: config, Files: backend.Files{Dir: dir, Content: fmt.Sprint(files)}}))
	}
	require.NotEmpty(t, results)
	return results
}
