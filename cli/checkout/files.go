// Package checkout answers from the user's git repository, and from CI's variables, which code a command measures:
// the commit and branch to file results under, the suite as a commit has it, the base of a comparison, the line of
// commits to bisect, and the files to pack. It never talks to a farm.
package checkout

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/cli/console"
	"github.com/kernelfarm/kernelfarm/cli/gitinfo"
	"github.com/kernelfarm/kernelfarm/internal/badinput"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/bundle"
	"github.com/kernelfarm/kernelfarm/report"
	"github.com/kernelfarm/kernelfarm/suite"
)

// Files are the user's files that a suite runs in.
type Files struct {
	// Paths are files or folders, such as prebuilt programs, to send instead of the repository.
	Paths []string
	// Assets are all that the suite names by path. They travel apart from the other files.
	Assets []job.Asset
	// SuiteDir is the folder of a suite with kernels, from Root.
	SuiteDir string

	// OmitTuned keeps all tuned files out of the bundle, so that writing one does not make the same code look new to the tuner.
	OmitTuned bool

	// loose is set if that suite lies outside git.
	loose *looseFolder
}

// Root is the directory on this machine that commands would run in. It is empty if there is none.
func (f Files) Root(ctx context.Context) string {
	if f.loose != nil {
		return f.loose.root
	}
	if len(f.Paths) == 0 {
		return gitinfo.Top(ctx)
	}
	dir, _ := os.Getwd()
	return dir
}

func (f Files) assetPaths(root string) (paths []string) {
	for _, asset := range f.Assets {
		paths = append(paths, AssetPath(root, asset))
	}
	return paths
}

// untracked is gitinfo.Untracked without the files that a bundle leaves out, which cannot make a run dirty.
func (f Files) untracked(ctx context.Context) []string {
	// Git's top has no links in its path.
	dir, _ := os.Getwd()
	dir, _ = filepath.EvalSymlinks(dir)
	top := gitinfo.Top(ctx)
	assets := f.assetPaths(top)
	var screen bundle.Screen
	return slices.DeleteFunc(gitinfo.Untracked(ctx), func(name string) bool {
		onDisk := filepath.Join(dir, name)
		fromTop, err := filepath.Rel(top, onDisk)
		return slices.Contains(assets, onDisk) || err == nil && screen.Private(top, fromTop) != ""
	})
}

// Pack bundles the prebuilt files, else the given commit, else the working tree.
func (f Files) Pack(ctx context.Context, commit string) (*bundle.Bundle, error) {
	root := f.Root(ctx)
	if root == "" {
		return nil, badinput.Errorf("the suite runs in your files, but this is not a git repository; name the files to send with --files")
	}
	source := bundle.Source{Dir: root, Files: f.Paths, Omit: f.assetPaths(root)}
	if f.OmitTuned {
		source.OmitSuffix = suite.TunedSuffix
	}
	if f.loose != nil {
		source.Files = f.loose.names
	} else if len(f.Paths) == 0 {
		source.Commit = commit
	}
	packed, err := bundle.Pack(ctx, source)
	switch {
	case err != nil && ctx.Err() == nil:
		return nil, badinput.Errorf("packing the files: %w", err)
	case err == nil && len(packed.Withheld) > 0:
		const mostNamed = 10
		names := packed.Withheld
		if len(names) > mostNamed {
			names = append(slices.Clone(names[:mostNamed]), "and more")
		}
		console.Warnf(`left out as possible credentials: %s; to send one, track it in git or name it with --files`, report.Printable(strings.Join(names, ", ")))
	}
	return packed, err
}

// PackHistory bundles the files of all the commits of a line.
func (f Files) PackHistory(ctx context.Context, line []api.Revision) (*bundle.Bundle, error) {
	top := gitinfo.Top(ctx)
	history, err := bundle.PackHistory(ctx, top, SHAs(line), f.assetPaths(top)...)
	if err != nil && ctx.Err() == nil {
		return nil, badinput.Errorf("packing the files of all %d commits: %w", len(line), err)
	}
	return history, err
}

// SHAs lists the hashes of a line's commits.
func SHAs(line []api.Revision) []string {
	shas := make([]string, len(line))
	for i, commit := range line {
		shas[i] = commit.SHA
	}
	return shas
}
