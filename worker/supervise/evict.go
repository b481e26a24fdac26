package supervise

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/kernelfarm/kernelfarm/worker/sandbox"
)

// A machine keeps the workspaces that it used last, within both limits. The last two, which may be a pair, always stay.
const (
	keptWorkspaces     = 16
	keptWorkspaceBytes = 20 << 30
	// One that was used this recently goes only for its size. Open comparisons take turns,
	// so more of them than the count allows would build again for every round.
	workspaceInUse = time.Hour
)

// unusedLimit is how long anything stays in the cache without being used.
const unusedLimit = 30 * 24 * time.Hour

// cached is an entry of the cache.
type cached struct {
	path    string
	lastUse time.Time
}

// listCached lists the entries of some folders, the most recently used first.
func listCached(folders ...string) (all []cached) {
	for _, folder := range folders {
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			path := filepath.Join(folder, entry.Name())
			info, err := os.Stat(workspace(path).builtMark())
			if err != nil {
				info, err = entry.Info()
			}
			if err == nil && entry.IsDir() {
				all = append(all, cached{path, info.ModTime()})
			}
		}
	}
	slices.SortFunc(all, func(a, b cached) int { return b.lastUse.Compare(a.lastUse) })
	return all
}

// remove is housekeeping, so what it cannot do is left for next time.
func (c cached) remove() {
	_ = removeTree(c.path)
	_ = os.Remove(workspace(c.path).rebuildsFile())
}

func (s *Supervisor) listCached() []cached {
	folder := func(name string) string { return filepath.Join(s.Config.CacheDir, name) }
	return listCached(folder(workspacesFolder), folder(projectsFolder), folder(assetsFolder))
}

// makeRoom comes before each new workspace.
func (s *Supervisor) makeRoom() {
	evict(filepath.Join(s.Config.CacheDir, workspacesFolder))
	for _, entry := range s.listCached() {
		if time.Since(entry.lastUse) > unusedLimit {
			entry.remove()
		}
	}
}

// evict keeps the workspaces within their limits, with one to come.
func evict(workspaces string) {
	var kept int64
	for i, entry := range listCached(workspaces) {
		surplus := i >= keptWorkspaces-1 && time.Since(entry.lastUse) > workspaceInUse
		if kept += treeSize(entry.path); surplus || i > 0 && kept > keptWorkspaceBytes {
			entry.remove()
		}
	}
}

// evictUntil removes workspaces, projects' caches and assets, the least recently used first.
func (s *Supervisor) evictUntil(enough func() bool, spared []string) {
	if enough() {
		return
	}
	for _, entry := range slices.Backward(s.listCached()) {
		if slices.Contains(spared, entry.path) {
			continue
		}
		if entry.remove(); enough() {
			return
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

// removeTree removes the mark first, so that half a tree is never used.
func removeTree(root string) error {
	_ = os.Remove(workspace(root).builtMark())
	return sandbox.RemoveTree(root)
}
