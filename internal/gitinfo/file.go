package gitinfo

import (
	"bytes"
	"context"
	"io"
	"os/exec"
	"path/filepath"
)

// File is what a commit has at a path of the working tree, if it has a file there.
func File(ctx context.Context, commit, path string) (content io.Reader, found bool) {
	dir, name := ".", path
	if target, err := filepath.EvalSymlinks(path); err == nil {
		// From the file's own folder, git finds the path within the repository.
		dir, name = filepath.Dir(target), filepath.Base(target)
	}
	output, err := exec.CommandContext(ctx, "git", "-C", dir, "cat-file", "blob", commit+":./"+name).Output()
	return bytes.NewReader(output), err == nil
}
