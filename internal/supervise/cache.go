package supervise

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/kernelfarm/kernelfarm/internal/job"
)

// The folders of the cache. Each entry in them can be evicted whole while no job runs.
const (
	workspacesFolder = "workspaces"
	projectsFolder   = "projects"
)

// cacheEntry names an entry after all that its content depends on.
// Workers that share a data directory but not a host lock must not share files.
func (s *Supervisor) cacheEntry(folder string, key ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q", key, s.LockFile))
	return filepath.Join(s.Config.CacheDir, folder, fmt.Sprintf("%x", sum[:12]))
}

// projectCache is the directory for what lasts between the builds and jobs of one project. It may not exist.
func (s *Supervisor) projectCache(spec job.Spec) string {
	return s.cacheEntry(projectsFolder, spec.Workspace.Owner())
}

// workspaceOf is the same directory only for the same project, files and build.
func (s *Supervisor) workspaceOf(_ context.Context, spec job.Spec) workspace {
	w := spec.Workspace
	return workspace(s.cacheEntry(workspacesFolder, w.Owner(), w.Bundle, w.Copy, w.Build))
}

// reuse reports whether w's build serves the job, and if so notes the use.
func (w workspace) reuse(job.Spec) bool {
	now := time.Now()
	return os.Chtimes(w.builtMark(), now, now) == nil
}

func (w workspace) markBuilt(job.Spec) error { return os.WriteFile(w.builtMark(), nil, 0o600) }
