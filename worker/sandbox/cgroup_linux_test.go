package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// Plain files stand in for cgroup v2, whose memory controller a host with v1 cannot offer.
func TestAWorkerMakesRoomOnlyInAGroupOfItsOwnAndKeepsItsQuota(t *testing.T) {
	m := newMachine(t)
	for name, content := range map[string]string{
		"cgroup.controllers": "cpu memory pids", "cgroup.type": "domain", "cgroup.subtree_control": "", "cpu.max": "200000 100000",
		"cgroup.procs": fmt.Sprintln(os.Getpid(), os.Getppid()), workerGroup + "/cgroup.procs": "", workerGroup + "/cpu.max": "",
	} {
		m.write("service/"+name, content, 0o644)
	}
	dir, leaf := m.path("service"), filepath.Join(m.path("service"), workerGroup)
	require.ErrorContains(t, delegate(dir), "with other programs")
	require.Empty(t, words(leaf, "cgroup.procs"))

	m.write("service/cgroup.procs", fmt.Sprint(os.Getpid()), 0o644)
	require.NoError(t, delegate(dir))
	require.Equal(t, []string{fmt.Sprint(os.Getpid())}, words(leaf, "cgroup.procs"))
	require.Equal(t, []string{"200000", "100000"}, words(leaf, "cpu.max"))
}
