package supervise

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/kernelfarm/kernelfarm/internal/atomicfile"
	"github.com/kernelfarm/kernelfarm/internal/bundle"
	"github.com/kernelfarm/kernelfarm/internal/job"
	"github.com/kernelfarm/kernelfarm/internal/protocol"
)

// A machine keeps the workspaces that it used last, within both limits. The last two, which may be a pair, always stay.
const (
	keptWorkspaces     = 16
	keptWorkspaceBytes = 20 << 30
	// One that was used this recently goes only for its size. Open comparisons take turns,
	// so more of them than the count allows would build again for every round.
	workspaceInUse = time.Hour
)

// workspace is a directory in the cache: the user's files, and beside them marks of how the build went.
type workspace string

func (w workspace) files() string     { return filepath.Join(string(w), "files") }
func (w workspace) builtMark() string { return filepath.Join(string(w), "built") }

// failedMark holds for one run. The next run tries again, in case the machine was to blame.
func (w workspace) failedMark(run int64) string {
	return filepath.Join(string(w), fmt.Sprint("failed-", run))
}

// provide returns the directory of a job's files, built. If the job cannot go on, it has its result instead.
// The caller holds the host lock, so neither unpacking nor building disturbs a measurement.
func (s *Supervisor) provide(ctx context.Context, spec job.Spec, lock *os.File) (dir string, failure *job.Result, log string, err error) {
	// Workers that share a data directory but not a host lock must not share files.
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", spec.Workspace.Bundle+spec.Workspace.Copy, spec.Workspace.Build, s.LockFile))
	w := workspace(filepath.Join(s.Config.CacheDir, "workspaces", fmt.Sprintf("%x", key[:12])))
	if now := time.Now(); os.Chtimes(w.builtMark(), now, now) == nil {
		return w.files(), nil, "", nil
	}
	if _, err := os.Stat(w.failedMark(spec.Workspace.Run)); err == nil {
		return "", new(job.Failure(spec, job.Crashed, "the build failed; its output is in the log of the run's first job")), "", nil
	}

	evict(filepath.Dir(string(w)))
	// Half a build is no base for another.
	if err := errors.Join(removeTree(string(w)), os.MkdirAll(w.files(), 0o700)); err != nil {
		return "", nil, "", err
	}
	if failure, err := s.unpack(ctx, spec, w); failure != nil || err != nil {
		return "", failure, "", err
	}
	if spec.Workspace.Build != "" {
		end, err := s.converse(ctx, "", protocol.Request{Protocol: protocol.Version, Config: s.Config, Job: &spec, Dir: w.files(), Build: true}, lock)
		if log = end.log; err != nil {
			return "", nil, log, err
		}
		switch result := excuseFullDisk(end.result(spec), spec, w.files(), log); {
		case result.Fault == job.FaultTransient:
			return "", &result, log, nil
		case result.Status != job.OK:
			return "", &result, log, os.WriteFile(w.failedMark(spec.Workspace.Run), nil, 0o600)
		}
	}
	return w.files(), nil, log, os.WriteFile(w.builtMark(), nil, 0o600)
}

// unpack checks the whole bundle's digest before it reads any of it.
func (s *Supervisor) unpack(ctx context.Context, spec job.Spec, w workspace) (*job.Result, error) {
	download, err := s.Fetch(ctx, spec.Workspace.Bundle)
	if err != nil {
		return nil, fmt.Errorf("fetching the files: %w", err)
	}
	defer download.Close()
	file, err := atomicfile.Scratch(string(w))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if err := bundle.Copy(file, download, spec.Workspace.Bundle); err != nil {
		return nil, fmt.Errorf("fetching the files: %w", err)
	}
	if err := bundle.Unpack(io.NewSectionReader(file, 0, bundle.MaxPackedBytes), w.files()); err != nil {
		return new(job.Failure(spec, job.Lost, "unpacking the files: %v", err)), nil
	}
	return nil, nil
}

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
