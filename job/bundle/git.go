package bundle

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// list runs a git command that prints records ended by NUL.
func (p *packer) list(dir string, args ...string) ([]string, error) {
	cmd := exec.CommandContext(p.ctx, "git", append([]string{"-C", dir}, args...)...)
	var complaint bytes.Buffer
	cmd.Stderr = &complaint
	output, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("git %s in %s: %w: %s", args[0], dir, err, bytes.TrimSpace(complaint.Bytes()))
	}
	return strings.FieldsFunc(string(output), func(r rune) bool { return r == 0 }), nil
}

// addWorkingTree adds the tracked files as they are now, and the untracked ones that are neither ignored nor private.
func (p *packer) addWorkingTree(dir, prefix string) error {
	names, err := p.list(dir, "ls-files", "-z", "--cached")
	if err != nil {
		return err
	}
	untracked, err := p.list(dir, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return err
	}
	for _, name := range untracked {
		if private := p.screen.Private(dir, name); private == "" {
			names = append(names, name)
		} else {
			p.withhold(strings.TrimPrefix(prefix+"/"+private, "/"))
		}
	}
	slices.Sort(names)
	for _, name := range names {
		onDisk, inBundle := filepath.Join(dir, name), path.Join(prefix, name)
		info, err := os.Lstat(onDisk)
		switch {
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
			// Deleted, and not yet committed.
			continue
		case err != nil:
		case !info.IsDir():
			err = p.addFromDisk(inBundle, onDisk, info)
		case hasFilesUnder(names, name):
			// A tracked file has become a folder, whose files are listed on their own.
		default:
			var wanted bool
			wanted, err = p.wantsSubmodule(dir, prefix, name, "", "")
			if wanted {
				err = p.addWorkingTree(onDisk, inBundle)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func hasFilesUnder(sorted []string, dir string) bool {
	i, _ := slices.BinarySearch(sorted, dir+"/")
	return i < len(sorted) && strings.HasPrefix(sorted[i], dir+"/")
}

// addCommit reads git's objects, since "git archive" leaves out submodules and obeys export-ignore.
func (p *packer) addCommit(dir, prefix, commit string) error {
	entries, err := p.list(dir, "ls-tree", "-z", "-r", "--full-tree", "--end-of-options", commit)
	if err != nil {
		return err
	}
	blobs, err := p.openBlobs(dir)
	if err != nil {
		return err
	}
	defer blobs.close()
	for _, entry := range entries {
		description, name, _ := strings.Cut(entry, "\t")
		var mode fs.FileMode
		var kind, id string
		if _, err := fmt.Sscanf(description, "%o %s %s", &mode, &kind, &id); err != nil {
			return fmt.Errorf("git ls-tree printed %q: %w", entry, err)
		}
		onDisk, inBundle := filepath.Join(dir, name), path.Join(prefix, name)
		if kind == "commit" {
			var wanted bool
			wanted, err = p.wantsSubmodule(dir, prefix, name, commit, id)
			if wanted {
				err = p.addCommit(onDisk, inBundle, id)
			}
		} else {
			err = p.addBlob(blobs, blob{dir, name, id, mode}, inBundle)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// blobReader is a running "git cat-file --batch".
type blobReader struct {
	*bufio.Reader
	requests io.Writer
	process  *exec.Cmd
}

func (p *packer) openBlobs(dir string) (*blobReader, error) {
	process := exec.CommandContext(p.ctx, "git", "-C", dir, "cat-file", "--batch")
	requests, requestsErr := process.StdinPipe()
	replies, repliesErr := process.StdoutPipe()
	if err := errors.Join(requestsErr, repliesErr, process.Start()); err != nil {
		return nil, err
	}
	return &blobReader{bufio.NewReader(replies), requests, process}, nil
}

func (b *blobReader) close() {
	_ = b.process.Process.Kill()
	_ = b.process.Wait()
}

// blob is a file of a commit. Its path starts at its repository's top.
type blob struct {
	repository, path, id string
	mode                 fs.FileMode
}

// addBlob asks git for one object. The answer is a header line, the content and a newline.
func (p *packer) addBlob(blobs *blobReader, b blob, name string) error {
	const gitSymlink = 0o120000
	if _, err := fmt.Fprintln(blobs.requests, b.id); err != nil {
		return err
	}
	header, err := blobs.ReadString('\n')
	if err != nil {
		return err
	}
	var size int64
	if _, err := fmt.Sscanf(header, "%s blob %d", &b.id, &size); err != nil {
		return fmt.Errorf("git has no content for %s: %s", name, strings.TrimSpace(header))
	}
	var content []byte
	if b.mode != gitSymlink && size > maxPointerBytes {
		err = p.addContent(name, b.mode, size, blobs)
	} else if content, err = io.ReadAll(io.LimitReader(blobs, size)); err == nil && b.mode == gitSymlink {
		err = p.addLink(name, string(content))
	} else if err == nil {
		err = p.addSmallBlob(b, name, content)
	}
	if err != nil {
		return err
	}
	_, err = blobs.Discard(1)
	return err
}
