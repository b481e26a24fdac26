package native

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAKeptBuildCountsOnlyWhileItIsUnchanged(t *testing.T) {
	cache, built := t.TempDir(), t.TempDir()
	require.NoError(t, os.Mkdir(built+"/a", 0o700))
	require.NoError(t, os.WriteFile(built+"/a/right.so", []byte("code"), 0o600))
	digest := keepBuild(cache, built, built+"/a")

	restored := t.TempDir()
	restoreBuild(cache, digest, restored)
	code, err := os.ReadFile(restored + "/a/right.so")
	require.NoError(t, err)
	require.Equal(t, "code", string(code))

	edited := bytes.Replace(readKept(cache, digest), []byte("right"), []byte("wrong"), 1)
	require.NoError(t, os.WriteFile(filepath.Join(cache, keptFolder, digest), edited, 0o600))
	restored = t.TempDir()
	restoreBuild(cache, digest, restored)
	require.NoDirExists(t, restored+"/a")

	require.Equal(t, digest, keepBuild(cache, built, built+"/a"))
	require.NotNil(t, readKept(cache, digest))
}
