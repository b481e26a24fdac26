package worker

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

// A worker whose disk is full must still come online, to say so and to run what needs no files.
func TestAnUnchangedIdentityIsNotWrittenAgain(t *testing.T) {
	dir := t.TempDir()
	start := func(name string) os.FileInfo {
		id, err := claimIdentity(dir, "farm", name, "lock")
		require.NoError(t, err)
		defer id.release()
		require.NoError(t, id.save())
		file, err := os.Stat(id.path)
		require.NoError(t, err)
		return file
	}
	first := start("a")
	require.True(t, os.SameFile(first, start("a")))
	require.False(t, os.SameFile(first, start("renamed")))
}
