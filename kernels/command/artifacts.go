package command

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"sync/atomic"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/artifact"
)

// KeepArtifacts has keeper take the files that a command is about to write, however its job ends.
// The function that it returns is to be told the result, if there is one.
func KeepArtifacts(c *job.Command, dir string, keeper *artifact.Keeper) (ended func(job.Result)) {
	if keeper == nil || len(c.Artifacts) == 0 {
		return func(job.Result) {}
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		keeper.LeaveOut(c.Artifacts[0], err.Error())
		return func(job.Result) {}
	}
	before := map[string]fs.FileInfo{}
	for _, glob := range c.Artifacts {
		maps.Copy(before, filesUnder(root, glob))
	}
	var wentWell atomic.Bool
	keeper.AtEnd(func() {
		defer root.Close()
		if wentWell.Load() && !keeper.WantsAll() {
			return
		}
		taken := map[string]bool{}
		for _, glob := range c.Artifacts {
			written := filesUnder(root, glob)
			maps.DeleteFunc(written, func(name string, now fs.FileInfo) bool { return unchanged(before[name], now) })
			if len(written) == 0 {
				keeper.LeaveOut(path.Clean(glob), "the job wrote no such file")
			}
			for _, name := range slices.Sorted(maps.Keys(written)) {
				if !taken[name] {
					taken[name] = true
					keeper.KeepWithin(root, name)
				}
			}
		}
	})
	return func(r job.Result) {
		failed := func(p job.Part) bool { return p.Status != job.OK && p.Status != job.Unsupported }
		wentWell.Store(r.Status == job.OK && !slices.ContainsFunc(r.Parts, failed))
	}
}

// filesUnder finds the files that glob matches, and those in the folders that it matches.
func filesUnder(root *os.Root, glob string) map[string]fs.FileInfo {
	files := map[string]fs.FileInfo{}
	// The suite's reader has refused malformed globs.
	matches, _ := fs.Glob(root.FS(), path.Clean(glob))
	if len(matches) == 0 {
		// Glob does not see a link that leads out, if it is named in full.
		matches = []string{path.Clean(glob)}
	}
	for _, match := range matches {
		_ = fs.WalkDir(root.FS(), match, func(name string, _ fs.DirEntry, _ error) error {
			info, err := root.Stat(name)
			if err != nil {
				// A link that leads out is listed, so that it can be said to be left out.
				info, err = root.Lstat(name)
			}
			if err == nil && !info.IsDir() {
				files[name] = info
			}
			return nil
		})
	}
	return files
}

func unchanged(before, now fs.FileInfo) bool {
	return before != nil && os.SameFile(before, now) && before.ModTime().Equal(now.ModTime()) && before.Size() == now.Size()
}
