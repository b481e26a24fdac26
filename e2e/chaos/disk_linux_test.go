package chaos

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// disk is a worker's data directory: a small tmpfs, if this user may mount one.
type disk struct {
	t       *testing.T
	dir     string
	mounted bool
}

const diskBytes = 4 << 20

func newDisk(t *testing.T, dir string) *disk {
	require.NoError(t, os.MkdirAll(dir, 0o711))
	d := &disk{t, dir, !*noMount && unix.Mount("chaos", dir, "tmpfs", 0, fmt.Sprint("size=", diskBytes)) == nil}
	if d.mounted {
		t.Cleanup(func() { require.NoError(t, unix.Unmount(dir, unix.MNT_DETACH)) })
	} else {
		t.Log("no tmpfs: a limit on the size of the worker's files stands in for a full disk")
	}
	return d
}

// fill makes the worker's writes fail until free is called.
func (d *disk) fill(workerPID int) (free func()) {
	if d.mounted {
		ballast := filepath.Join(d.dir, "ballast")
		require.ErrorIs(d.t, os.WriteFile(ballast, make([]byte, 2*diskBytes), 0o600), unix.ENOSPC)
		return func() { require.NoError(d.t, os.Remove(ballast)) }
	}
	var usual unix.Rlimit
	require.NoError(d.t, unix.Prlimit(workerPID, unix.RLIMIT_FSIZE, nil, &usual))
	require.NoError(d.t, unix.Prlimit(workerPID, unix.RLIMIT_FSIZE, &unix.Rlimit{Max: usual.Max}, nil))
	return func() { require.NoError(d.t, unix.Prlimit(workerPID, unix.RLIMIT_FSIZE, &usual, nil)) }
}
