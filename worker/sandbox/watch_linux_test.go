package sandbox

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
)

// onSmallDisk gives the machine a data directory of 32 MiB and 2,000 files.
func onSmallDisk(t *testing.T, m *machine) {
	require.NoError(t, os.Mkdir(m.path("data"), 0o755))
	if err := unix.Mount("small", m.path("data"), "tmpfs", 0, "size=32m,nr_inodes=2000"); err != nil {
		t.Skip("this user cannot mount a small disk: ", err)
	}
	t.Cleanup(func() { require.NoError(t, unix.Unmount(m.path("data"), unix.MNT_DETACH)) })
}

func TestAJobThatFillsTheDiskIsStoppedAndBlamed(t *testing.T) {
	testenv.Slow(t)
	onEachSetUp(t, func(t *testing.T, m *machine) {
		onSmallDisk(t, m)
		for _, fill := range []string{
			"cat /dev/zero >big",
			`cat /dev/zero >"$XDG_CACHE_HOME/big"`,
			"exec 3>unnamed; rm unnamed; cat /dev/zero >&3",
			"seq 3000 | xargs touch",
		} {
			for _, build := range []bool{true, false} {
				job := m.job("a/head", fill+" || sleep 60")
				job.Build = build
				o := m.execute(job)
				require.Contains(t, o.Excess, "filling the machine's disk", fill)
				require.False(t, o.DiskFull)
				m.run("head -c 20000000 /dev/zero >room")
			}
		}
	})
}

func TestOnlyADiskThatOthersFilledIsTheMachinesFault(t *testing.T) {
	onEachSetUp(t, func(t *testing.T, m *machine) {
		onSmallDisk(t, m)
		o := m.execute(m.job("a/head", "echo No space left on device; exit 1"))
		require.Zero(t, o.Ending)

		p, err := m.open().Start(m.job("a/head", "echo a little >file; sleep 60"))
		require.NoError(t, err)
		time.Sleep(watchInterval)
		ballast := filepath.Join(m.path("data"), "ballast")
		require.ErrorIs(t, os.WriteFile(ballast, make([]byte, 40<<20), 0o600), unix.ENOSPC)
		require.Error(t, p.Wait())
		require.Equal(t, Ending{DiskFull: true}, p.Close())

		require.NoError(t, os.Truncate(ballast, 31<<20))
		o = m.execute(m.job("a/head", "head -c 2000000 /dev/zero >ordinary || sleep 60"))
		require.Equal(t, Ending{DiskFull: true}, o.Ending, "it was nearly full before")
	})
}
