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
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, false
	}
	// From the file's own folder, git finds the path within the repository.
	output, err := exec.CommandContext(ctx, "git", "-C", filepath.Dir(target), "cat-file", "blob", commit+":./"+filepath.Base(target)).Output()
	return bytes.NewReader(output), err == nil
}
