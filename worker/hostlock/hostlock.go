// Package hostlock lets one measurement at a time run on a host, whichever user or program starts it.
package hostlock

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// DefaultPath is the same for every user, unlike the temporary directory on macOS.
const DefaultPath = "/tmp/kfarm-host.lock"

// Acquire takes the lock, calling waiting first if another holds it. The lock
// lasts until the file is closed in this process and in all that inherited it.
func Acquire(ctx context.Context, path string, waiting func()) (*os.File, error) {
	for {
		file, err := open(path)
		if err != nil {
			return nil, fmt.Errorf("opening the host lock: %w", err)
		}
		if err := lock(ctx, file, waiting); err != nil {
			return nil, err
		}
		// A cleaner of /tmp may have removed the file, and another process made a new one.
		if isAt(file, path) {
			return file, nil
		}
		_ = file.Close()
	}
}

func open(path string) (*os.File, error) {
	// Linux refuses O_CREAT on another user's file in /tmp, so try without it first.
	file, err := os.Open(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return file, err
	}
	file, err = os.OpenFile(path, os.O_RDONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return os.Open(path)
	}
	if err != nil {
		return nil, err
	}
	// The umask must not shut other users out.
	if err := file.Chmod(0o644); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// lock closes file if it fails.
func lock(ctx context.Context, file *os.File, waiting func()) error {
	fd := int(file.Fd())
	if unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB) == nil {
		return nil
	}
	if waiting != nil {
		waiting()
	}
	// Blocking, unlike polling, gets a turn between another program's jobs.
	locked := make(chan error, 1)
	go func() {
		err := unix.Flock(fd, unix.LOCK_EX)
		for errors.Is(err, unix.EINTR) {
			err = unix.Flock(fd, unix.LOCK_EX)
		}
		locked <- err
	}()
	select {
	case err := <-locked:
		if err != nil {
			return errors.Join(fmt.Errorf("locking %s: %w", file.Name(), err), file.Close())
		}
		return nil
	case <-ctx.Done():
		// The call cannot be interrupted, so the lock is dropped as soon as it comes.
		go func() { _ = errors.Join(<-locked, file.Close()) }()
		return fmt.Errorf("waiting for the host lock %s: %w", file.Name(), context.Cause(ctx))
	}
}

func isAt(file *os.File, path string) bool {
	held, err := file.Stat()
	if err != nil {
		return false
	}
	current, err := os.Stat(path)
	return err == nil && os.SameFile(held, current)
}
