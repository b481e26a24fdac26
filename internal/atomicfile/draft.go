package atomicfile

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// Draft is a new private file that appears at its path only once it is whole.
type Draft struct {
	*os.File
	path string
	// named is set where the system has no files without a name.
	named bool
}

const draftPrefix = ".kfarm-draft-"

// NewDraft starts a file that a kill does not leave behind. Where the system cannot promise that,
// the next draft in the directory removes what was left.
func NewDraft(path string) (*Draft, error) {
	dir := filepath.Dir(path)
	removeAbandonedDrafts(dir)
	if file, err := openUnnamed(dir); err == nil {
		return &Draft{File: file, path: path}, nil
	}
	return newNamedDraft(path)
}

func newNamedDraft(path string) (*Draft, error) {
	file, err := os.CreateTemp(filepath.Dir(path), draftPrefix)
	if err != nil {
		return nil, err
	}
	// On a disk without locks this fails, but then no other process can lock the draft to remove it either.
	_ = unix.Flock(int(file.Fd()), unix.LOCK_EX)
	return &Draft{File: file, path: path, named: true}, nil
}

func removeAbandonedDrafts(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), draftPrefix) || !entry.Type().IsRegular() {
			continue
		}
		if file, err := os.OpenFile(filepath.Join(dir, entry.Name()), os.O_WRONLY, 0); err == nil {
			if unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil {
				_ = os.Remove(file.Name())
			}
			_ = file.Close()
		}
	}
}

// Publish gives the file its name.
func (d *Draft) Publish() error {
	if err := d.Sync(); err != nil {
		return err
	}
	if !d.named {
		return linkUnnamed(d.File, d.path)
	}
	err := os.Rename(d.Name(), d.path)
	d.named = err != nil
	return err
}

// Close discards a draft that was not published.
func (d *Draft) Close() (err error) {
	if d.named {
		err = os.Remove(d.Name())
	}
	return errors.Join(err, d.File.Close())
}
