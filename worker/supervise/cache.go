package supervise

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/worker/toolchain"
)

// The folders of the cache. Each entry in them can be evicted whole while no job runs.
const (
	workspacesFolder = "workspaces"
	projectsFolder   = "projects"
	assetsFolder     = "assets"
)

// prepareDisk makes room for the trials, and gets their assets and bytecode. A trial that cannot have an asset gets its result.
// The caller holds the host lock, so that no measurement is disturbed.
func (s *Supervisor) prepareDisk(ctx context.Context, trials []*trial) error {
	var inHand []string
	tools := sync.OnceValue(func() toolchain.Toolchain {
		return toolchain.Find(ctx, runnerEnvironment(), filepath.Join(s.Config.CacheDir, "toolchain.json"))
	})
	for _, t := range trials {
		if t.spec.Workspace != nil {
			t.toolchain, t.workspace = tools().Versions, s.workspaceOf(t.spec, tools().Stamp)
			inHand = append(inHand, string(t.workspace), s.projectCache(t.spec))
		}
		for _, asset := range assetsOf(t.spec) {
			inHand = append(inHand, string(s.assetEntry(asset)))
		}
	}
	for _, entry := range inHand {
		_ = touch(entry) // One that is not there is made later.
	}
	s.freeDisk(inHand)
	for _, t := range trials {
		if err := s.provideAssets(ctx, t, inHand); err != nil {
			return err
		}
		if t.result == nil {
			s.fillBytecode(ctx, t.spec)
		}
	}
	return nil
}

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

// workspaceOf is the same directory only for the same project, files, build and toolchain, and the same variables told to the build.
func (s *Supervisor) workspaceOf(spec job.Spec, toolchainStamp string) workspace {
	w := spec.Workspace
	told := strings.Join(buildVariables(spec), " ")
	if defined := spec.DefinedVariables(); w.Build != "" && len(defined) > 0 {
		told += fmt.Sprintf(" %q", defined)
	}
	return workspace(s.cacheEntry(workspacesFolder, w.Owner(), w.Bundle, w.Copy, w.Build, told, toolchainStamp))
}

// rebuildsFile lists the runs that have had their new build. It lies beside the workspace and outlasts each build,
// or two runs that take turns would each discard the other's.
func (w workspace) rebuildsFile() string { return string(w) + ".rebuilds" }

func rebuildLine(spec job.Spec) []byte { return fmt.Appendf(nil, "run %d\n", spec.Workspace.Run) }

// reuse reports whether w's build serves the job, and if so notes the use.
func (w workspace) reuse(spec job.Spec) bool {
	if spec.Workspace.Rebuild {
		if rebuilds, _ := os.ReadFile(w.rebuildsFile()); !bytes.Contains(rebuilds, rebuildLine(spec)) {
			return false
		}
	}
	return touch(w.builtMark()) == nil
}

func (w workspace) markBuilt(spec job.Spec) error {
	if spec.Workspace.Rebuild {
		rebuilds, err := os.OpenFile(w.rebuildsFile(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		if err != nil {
			return err
		}
		_, err = rebuilds.Write(rebuildLine(spec))
		if err = errors.Join(err, rebuilds.Close()); err != nil {
			return err
		}
	}
	return os.WriteFile(w.builtMark(), nil, 0o600)
}

func touch(path string) error {
	now := time.Now()
	return os.Chtimes(path, now, now)
}
