// Package gitinfo reads where the current directory's checkout stands.
package gitinfo

import (
	"context"
	"os/exec"
	"strings"
)

// Commit is the checked-out commit, or "" outside a repository, before the first commit, or without git.
func Commit(ctx context.Context) string { return git(ctx, "rev-parse", "--verify", "--quiet", "HEAD") }

// Branch is the checked-out branch, or "" if there is none.
func Branch(ctx context.Context) string { return git(ctx, "branch", "--show-current") }

// Dirty reports whether tracked files differ from the commit.
func Dirty(ctx context.Context) bool {
	return git(ctx, "--no-optional-locks", "status", "--porcelain", "--untracked-files=no") != ""
}

func git(ctx context.Context, args ...string) string {
	output, err := exec.CommandContext(ctx, "git", args...).Output()
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(output))
}
