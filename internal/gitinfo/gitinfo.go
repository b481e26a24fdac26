// Package gitinfo reads where the current directory's checkout stands.
package gitinfo

import (
	"context"
	"os/exec"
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
	return git(ctx, "--no-optional-locks", "status", "--porcelain", "--untracked-files=no") != ""
}

// Untracked lists the files that git neither tracks nor ignores, relative to the current directory.
func Untracked(ctx context.Context) []string {
	return strings.FieldsFunc(git(ctx, "ls-files", "-z", "--others", "--exclude-standard", ":/"), func(r rune) bool { return r == 0 })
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
