package gitinfo

import (
	"context"
	"io/fs"
	"path/filepath"
	"strings"
)

// OnLine reports whether commit is tip, or is reached from it by first parents.
func OnLine(ctx context.Context, commit, tip string) bool {
	if tip = Resolve(ctx, tip); tip == "" || tip == commit {
		return tip != ""
	}
	// The listing ends where the line meets what commit descends from.
	listing := git(ctx, "rev-list", "--first-parent", "--parents", tip, "^"+commit, "--")
	oldest := strings.Fields(listing[strings.LastIndexByte(listing, '\n')+1:])
	return len(oldest) > 1 && oldest[1] == commit
}

// Tracks reports whether git tracks a file, or every file of a folder.
func Tracks(ctx context.Context, path string) bool {
	onDisk := 0
	err := filepath.WalkDir(path, func(_ string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == ".git" && entry.IsDir():
			return fs.SkipDir
		case entry.Name() != ".git" && !entry.IsDir():
			onDisk++
		}
		return nil
	})
	tracked := strings.Count(git(ctx, "--literal-pathspecs", "ls-files", "-z", "--recurse-submodules", "--", path), "\x00")
	return err == nil && tracked >= onDisk
}

// Edited reports whether a file at or under one of paths differs from the one that commit has there.
func Edited(ctx context.Context, commit string, paths ...string) bool {
	return git(ctx, append([]string{"--literal-pathspecs", "diff", "--name-only", "--no-renames", "--diff-filter=MT", commit, "--"}, paths...)...) != ""
}
