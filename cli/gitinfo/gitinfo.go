// Package gitinfo asks git about the repository of the current directory: its commit and branch, what is edited or
// untracked, the ancestors of a commit, and a file as a commit has it. It never fetches.
package gitinfo

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Commit is the checked-out commit, or "" outside a repository, before the first commit, or without git.
func Commit(ctx context.Context) string { return Resolve(ctx, "HEAD") }

// Resolve is the commit that ref names, or "" if this repository has none.
func Resolve(ctx context.Context, ref string) string {
	return git(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
}

// Branch is the checked-out branch, or "" if there is none.
func Branch(ctx context.Context) string { return git(ctx, "branch", "--show-current") }

// Dirty reports whether tracked files differ from the commit.
func Dirty(ctx context.Context) bool {
	return git(ctx, "--no-optional-locks", "status", "--porcelain", "--untracked-files=no", "--ignore-submodules=untracked") != "" || hidesEdits(ctx)
}

// hidesEdits looks at the files that git has been told not to: those marked assume-unchanged or skip-worktree.
func hidesEdits(ctx context.Context) bool {
	var paths, want []string
	top := Top(ctx)
	for record := range strings.SplitSeq(git(ctx, "-C", top, "ls-files", "-z", "-v", "--stage"), "\x00") {
		description, name, _ := strings.Cut(record, "\t")
		fields, path := strings.Fields(description), filepath.Join(top, name)
		if len(fields) != 4 || fields[0] == "H" {
			continue
		}
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
			paths, want = append(paths, name), append(want, fields[2])
		}
	}
	return len(paths) > 0 && !slices.Equal(want, strings.Fields(pipe(ctx, top, paths, "hash-object", "--stdin-paths")))
}

// Untracked lists the files that git neither tracks nor ignores, relative to the current directory or to their submodule.
func Untracked(ctx context.Context) []string {
	list := []string{"git", "ls-files", "-z", "--others", "--exclude-standard", ":/"}
	inSubmodules := git(ctx, append([]string{"submodule", "--quiet", "foreach", "--recursive"}, list...)...)
	return strings.FieldsFunc(git(ctx, list[1:]...)+inSubmodules, func(r rune) bool { return r == 0 })
}

// Top is the repository's top directory, or "" outside one.
func Top(ctx context.Context) string { return git(ctx, "rev-parse", "--show-toplevel") }

func git(ctx context.Context, args ...string) string {
	output, err := exec.CommandContext(ctx, "git", args...).Output()
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(output))
}
