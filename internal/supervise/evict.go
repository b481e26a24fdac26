package supervise

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// A machine keeps the workspaces that it used last, within both limits. The last two, which may be a pair, always stay.
const (
	keptWorkspaces     = 16
	keptWorkspaceBytes = 20 << 30
	// One that was used this recently goes only for its size. Open comparisons take turns,
	// so more of them than the count allows would build again for every round.
	workspaceInUse = time.Hour
)

// evict makes room for one more workspace. It is housekeeping, so what it cannot do is left for next time.
func evict(cache string) {
	entries, _ := os.ReadDir(cache)
	lastUse := map[string]time.Time{}
	var paths []string
	for _, entry := range entries {
		w := workspace(filepath.Join(cache, entry.Name()))
		info, err := os.Stat(w.builtMark())
		if err != nil {
			info, err = entry.Info()
		}
		if err == nil {
			paths, lastUse[string(w)] = append(paths, string(w)), info.ModTime()
		}
	}
	slices.SortFunc(paths, func(a, b string) int { return lastUse[b].Compare(lastUse[a]) })
	var kept int64
	for i, path := range paths {
		surplus := i >= keptWorkspaces-1 && time.Since(lastUse[path]) > workspaceInUse
		if kept += treeSize(path); surplus || i > 0 && kept > keptWorkspaceBytes {
			_ = removeTree(path)
		}
	}
}

func treeSize(root string) (size int64) {
	_ = filepath.WalkDir(root, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil {
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
		}
		return nil
	})
	return size
}

// removeTree copes with the read-only folders that builds leave. The mark goes first, so that half a tree is never used.
func removeTree(root string) error {
	_ = os.Remove(workspace(root).builtMark())
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(root)
}

func (s *Supervisor) makeRoom() { evict(filepath.Join(s.Config.CacheDir, workspacesFolder)) }
