package objects

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/shirou/gopsutil/v4/disk"
)

// spareBytes are left for Postgres, which is often on the same disk.
const spareBytes = 256 << 20

// smallBytes is the size up to which an object may use that room, so that a farm on a tight disk still starts.
const smallBytes = 1 << 20

type directory string

func (d directory) String() string { return string(d) }

func (d directory) path(name string) string { return filepath.Join(string(d), name) }

func (d directory) Put(_ context.Context, name string, size int64, content io.Reader) error {
	folder := filepath.Dir(d.path(name))
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	if usage, err := disk.Usage(folder); err == nil && usage.Total > 0 && size > smallBytes && int64(usage.Free) < size+spareBytes {
		return fmt.Errorf("%w for %d MiB: its disk has %d MiB free, of which %d are kept spare", ErrNoRoom, size>>20, usage.Free>>20, spareBytes>>20)
	}
	file, err := os.OpenFile(d.path(name), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = io.CopyN(file, content, size)
	return errors.Join(err, file.Sync(), file.Close(), syncFolder(folder))
}

func syncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

func (d directory) Open(_ context.Context, name string, offset int64) (io.ReadCloser, error) {
	file, err := os.Open(d.path(name))
	if err != nil {
		return nil, err
	}
	if _, err := file.Seek(offset, io.SeekStart); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func (d directory) Remove(_ context.Context, name string) error {
	if err := os.Remove(d.path(name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
