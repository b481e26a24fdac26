package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// BenchmarkJob times a job that changes one file of a 1 GB build and adds another, beside the same
// commands with no sandbox. The difference is all that the sandbox adds, its tidying included.
func BenchmarkJob(b *testing.B) {
	const folders, filesEach, fileBytes, script = 500, 20, 100_000, "echo >>0/0; echo >result"
	m := newMachine(b)
	job := m.job("a/head", script)
	content := make([]byte, fileBytes)
	for i := range folders * filesEach {
		dir := filepath.Join(job.Dir, fmt.Sprint(i/filesEach))
		require.NoError(b, os.MkdirAll(dir, 0o755))
		require.NoError(b, os.WriteFile(filepath.Join(dir, fmt.Sprint(i%filesEach)), content, 0o644))
	}

	b.Run("outside", func(b *testing.B) {
		for b.Loop() {
			cmd := exec.Command(job.Path, job.Args[1:]...)
			cmd.Dir = job.Dir
			require.NoError(b, cmd.Run())
		}
	})
	require.NoError(b, os.Remove(filepath.Join(job.Dir, "result")))
	for _, without := range [][]Layer{nil, {Namespaces}} {
		m.sandbox, m.options.Without = nil, without
		b.Run(m.status().String(), func(b *testing.B) {
			// The first job on a build takes it over, and without an overlay copies it.
			m.must(job)
			for b.Loop() {
				m.must(job)
			}
			m.refused("test -e result")
		})
	}
}
