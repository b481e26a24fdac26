package chaos

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/farmtest"
)

// benchHost has no farm: "kfarm bench" supervises its jobs as a worker does.
func benchHost(t *testing.T, suite string) (h *farmtest.Host, args []string) {
	h = farmtest.NewHost(t)
	h.Program = farmtest.Program(t, "./cmd/kfarm", "slim")
	h.Setenv("HOME", h.WorkDir)
	h.WriteFile("kfarm.yaml", "suite: regression\n"+suite)
	return h, []string{"bench", "kfarm.yaml", "--files", "kfarm.yaml"}
}

func TestACommandEndsWhenItsRunnerAndWorkerAreBothKilled(t *testing.T) {
	h, args := benchHost(t, `benchmarks: [{name: x, command: "sleep 600 & touch ~/started; wait"}]`)
	bench := h.Start(args...)
	farmtest.Await(t, "the command", func() bool {
		_, err := os.Stat(filepath.Join(h.WorkDir, "started"))
		return err == nil
	})
	runners := freezeChildren(t, handleOn(t, bench))
	require.Len(t, runners, 1)
	send(syscall.SIGKILL, runners...)
	bench.Kill()
	farmtest.Await(t, "the command to end", func() bool { return len(h.Leftovers()) == 0 })
}

func TestAFullDiskIsNotTheCommitsFault(t *testing.T) {
	const fail, succeed = "LC_ALL=C cat kfarm.yaml >/dev/full", `echo BenchmarkX 1 1 ns/op`
	for _, suite := range []string{
		"benchmarks: [{name: x, command: " + fail + "}]",
		"benchmarks: [{name: x, check: " + fail + ", command: " + succeed + "}]",
		"build: " + fail + "\nbenchmarks: [{name: x, command: " + succeed + "}]",
	} {
		h, args := benchHost(t, suite)
		h.Run(args...).Expect(4, "the machine's disk is full", "1 lost")
	}
	// A build that found no room is tried again within its run.
	h, args := benchHost(t, "build: test -e ~/tried || { touch ~/tried; "+fail+"; }\nbenchmarks: [{name: x, command: "+succeed+"}]")
	h.Run(args...).Expect(0, "1 ok")
}
