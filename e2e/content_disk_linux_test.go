package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
)

func TestAFullDiskIsClearedOrShown(t *testing.T) {
	t.Parallel()
	const diskBytes = 64 << 20
	f := farmtest.Serve(t)
	machine := f.NewMachine()
	cache := filepath.Join(machine.DataDir, "cache")
	require.NoError(t, os.MkdirAll(cache, 0o755))
	if err := unix.Mount("kfarm-test", cache, "tmpfs", 0, fmt.Sprint("size=", diskBytes)); err != nil {
		t.Skip("this user may not mount a small disk:", err)
	}
	t.Cleanup(func() { require.NoError(t, unix.Unmount(cache, unix.MNT_DETACH)) })
	machine.StartWorker("m")
	repo := workIn(t, f.Host)
	passes := func(n int) {
		repo.Commit(map[string]string{"n": fmt.Sprint(n), "kfarm.yaml": "{suite: s, build: head -c 4000000 /dev/zero >built, benchmarks: [{name: b, command: '" + printsATime + "'}]}"})
		f.Run("run", "kfarm.yaml").Expect(0)
	}
	awaitWarning := func(text string) {
		farmtest.Await(t, "the warning "+text, func() bool {
			warning := f.Machine("m").Warning
			return strings.Contains(warning, text) && (text != "" || warning == "")
		})
	}
	fill := func(path string) {
		require.ErrorIs(t, os.WriteFile(path, make([]byte, diskBytes), 0o600), unix.ENOSPC)
	}

	passes(1)
	builds, err := filepath.Glob(cache + "/workspaces/*/files")
	require.NoError(t, err)
	fill(filepath.Join(builds[0], "left"))
	passes(2)
	require.NoDirExists(t, builds[0])

	fill(filepath.Join(cache, "not-ours"))
	// What the worker then evicts is taken too.
	farmtest.Await(t, "the disk to be shown as full", func() bool {
		_ = os.WriteFile(filepath.Join(cache, "not-ours"), make([]byte, diskBytes), 0o600)
		return strings.Contains(f.Must("machines"), "its disk is full")
	})
	require.NoError(t, os.Remove(filepath.Join(cache, "not-ours")))
	awaitWarning("")

	require.NoError(t, unix.Mount("", cache, "", unix.MS_REMOUNT|unix.MS_BIND|unix.MS_RDONLY, ""))
	awaitWarning("its disk is read-only")
	require.NoError(t, unix.Mount("", cache, "", unix.MS_REMOUNT|unix.MS_BIND, ""))
	awaitWarning("")
	passes(3)
}
