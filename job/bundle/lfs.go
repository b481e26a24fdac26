package bundle

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/kernelfarm/kernelfarm/internal/atomicfile"
)

// In place of a file in Git LFS, a commit has a short pointer.
const (
	pointerStart    = "version https://git-lfs.github.com/spec/v1\n"
	maxPointerBytes = 1024
)

// addSmallBlob adds what may be a pointer. A commit gets the content wherever the working tree would,
// or else a base could fail for want of a file that its head has.
func (p *packer) addSmallBlob(b blob, inBundle string, content []byte) error {
	onDisk := filepath.Join(b.repository, b.path)
	if !bytes.HasPrefix(content, []byte(pointerStart)) || slices.Contains(p.omit, onDisk) || isPointer(onDisk) {
		return p.addContent(inBundle, b.mode, int64(len(content)), bytes.NewReader(content))
	}
	file, err := atomicfile.Scratch("")
	if err != nil {
		return err
	}
	defer file.Close()
	var complaint bytes.Buffer
	checkOut := exec.CommandContext(p.ctx, "git", "-C", b.repository, "cat-file", "--filters", "--path="+b.path, b.id)
	checkOut.Stdout, checkOut.Stderr = file, &complaint
	if err := checkOut.Run(); err != nil {
		return fmt.Errorf("getting %s from Git LFS: %w: %s", b.path, err, bytes.TrimSpace(complaint.Bytes()))
	}
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return p.addContent(inBundle, b.mode, info.Size(), io.NewSectionReader(file, 0, info.Size()))
}

// isPointer reports whether a checkout has done without a file's content, as CI's often do.
func isPointer(onDisk string) bool {
	info, err := os.Lstat(onDisk)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxPointerBytes {
		return false
	}
	content, _ := os.ReadFile(onDisk)
	return bytes.HasPrefix(content, []byte(pointerStart))
}
