package farmtest

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// Shared makes a folder that both the test and its jobs can read and write. Jobs reach no other of the test's files.
// They may run as another user, so a file that the test makes for them to change needs the mode 0o666.
func Shared(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp(sharedRoot(t), "")
	require.NoError(t, errors.Join(err, os.Chmod(dir, 0o777)))
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(dir)) })
	return dir
}

// sharedRoot is what every host's owner lets jobs write to.
func sharedRoot(t testing.TB) string {
	dir := filepath.Join(programsDir(t), "shared")
	require.NoError(t, os.MkdirAll(dir, 0o755))
	return dir
}
