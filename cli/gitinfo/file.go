package gitinfo

import (
	"bytes"
	"context"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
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

// DeletedFile is a file of the base, with its path from the repository's top.
type DeletedFile struct {
	Path string
	io.Reader
}

// Deleted gives the files of base that match one of the globs and that head lacks. With no head, it is the working tree that lacks them.
func Deleted(ctx context.Context, base, head string, globs ...string) (files []DeletedFile) {
	args := []string{"-C", Top(ctx), "diff", "-z", "--name-only", "--no-renames", "--diff-filter=D", base}
	if head != "" {
		args = append(args, head)
	}
	for path := range strings.FieldsFuncSeq(git(ctx, slices.Concat(args, []string{"--"}, globs)...), func(r rune) bool { return r == 0 }) {
		if output, err := exec.CommandContext(ctx, "git", "cat-file", "blob", base+":"+path).Output(); err == nil {
			files = append(files, DeletedFile{path, bytes.NewReader(output)})
		}
	}
	return files
}

// Ignores reports whether git would leave out the file at path, which it does not track.
func Ignores(ctx context.Context, path string) bool {
	return git(ctx, "check-ignore", "--", path) != ""
}
