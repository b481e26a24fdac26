package supervise

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job/protocol"
)

func TestTheLeastRecentlyUsedWorkspacesAreEvicted(t *testing.T) {
	cache := t.TempDir()
	at := func(age int) workspace { return workspace(filepath.Join(cache, fmt.Sprint(age))) }
	for age := range keptWorkspaces + 2 {
		require.NoError(t, os.MkdirAll(filepath.Join(at(age).files(), "read-only"), 0o700))
		require.NoError(t, os.Chmod(at(age).files(), 0o500))
		require.NoError(t, os.WriteFile(at(age).builtMark(), nil, 0o600))
		used := time.Now().Add(-time.Duration(age) * time.Hour)
		require.NoError(t, os.Chtimes(at(age).builtMark(), used, used))
	}
	t.Cleanup(func() { require.NoError(t, removeTree(cache)) })
	evict(cache)
	require.DirExists(t, string(at(keptWorkspaces-2)))
	require.NoDirExists(t, string(at(keptWorkspaces-1)))

	sparse, err := os.Create(filepath.Join(string(at(3)), "large"))
	require.NoError(t, err)
	require.NoError(t, sparse.Truncate(keptWorkspaceBytes))
	require.NoError(t, sparse.Close())
	evict(cache)
	require.DirExists(t, string(at(2)))
	require.NoDirExists(t, string(at(3)))
}

func TestWorkspacesInUseAreNotEvictedForTheirNumber(t *testing.T) {
	cache := t.TempDir()
	for n := range 2 * keptWorkspaces {
		w := workspace(filepath.Join(cache, fmt.Sprint(n)))
		require.NoError(t, os.MkdirAll(w.files(), 0o700))
		require.NoError(t, os.WriteFile(w.builtMark(), nil, 0o600))
	}
	evict(cache)
	left, err := os.ReadDir(cache)
	require.NoError(t, err)
	require.Len(t, left, 2*keptWorkspaces)
}

func TestRoomIsMadeFromTheOldestOfEveryKind(t *testing.T) {
	s := Supervisor{Config: protocol.Config{CacheDir: t.TempDir()}}
	var newestFirst []string
	for age, folder := range []string{assetsFolder, workspacesFolder, projectsFolder, assetsFolder, workspacesFolder, projectsFolder} {
		entry, used := s.cacheEntry(folder, fmt.Sprint(age)), time.Now().Add(-time.Duration(age)*time.Hour)
		require.NoError(t, os.MkdirAll(entry, 0o700))
		require.NoError(t, os.Chtimes(entry, used, used))
		newestFirst = append(newestFirst, entry)
	}
	s.evictUntil(func() bool { return len(s.listCached()) <= 3 }, newestFirst[4:5])
	var left []string
	for _, entry := range s.listCached() {
		left = append(left, entry.path)
	}
	require.Equal(t, []string{newestFirst[0], newestFirst[1], newestFirst[4]}, left)
}
