package chaos

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
)

// benchHost has no farm: "kfarm bench" supervises its jobs as a worker does.
func benchHost(t *testing.T, suite string) (h *farmtest.Host, args []string) {
	h = farmtest.NewHost(t)
	h.Program = farmtest.Program(t, "./cmd/kfarm", "slim")
	h.WriteFile("kfarm.yaml", "suite: regression\n"+suite)
	return h, []string{"bench", "kfarm.yaml", "--files", "kfarm.yaml"}
}

func TestACommandEndsWhenItsRunnerAndWorkerAreBothKilled(t *testing.T) {
	started := filepath.Join(farmtest.Shared(t), "started")
	h, args := benchHost(t, `benchmarks: [{name: x, command: "sleep 600 & touch `+started+`; wait"}]`)
	bench := h.Start(args...)
	farmtest.Await(t, "the command", func() bool {
		_, err := os.Stat(started)
		return err == nil
	})
	runners := freezeChildren(t, handleOn(t, bench))
	require.Len(t, runners, 1)
	send(syscall.SIGKILL, runners...)
	bench.Kill()
	farmtest.Await(t, "the command to end", func() bool { return len(h.Leftovers()) == 0 })
}

func TestOnlyTheDiskExcusesAFailure(t *testing.T) {
	// It fails once, and says what a full disk would.
	const succeed = `echo BenchmarkX 1 1 ns/op`
	failOnce := func() string {
		return fmt.Sprintf(`"test -e %[1]s/tried || { touch %[1]s/tried; LC_ALL=C cat kfarm.yaml >/dev/full; }"`, farmtest.Shared(t))
	}
	h, args := benchHost(t, "benchmarks: [{name: x, check: "+failOnce()+", command: "+succeed+"}]")
	h.Run(args...).Expect(3, "No space left on device", "1 incorrect")
	h, args = benchHost(t, "build: "+failOnce()+"\nbenchmarks: [{name: x, command: "+succeed+"}]")
	h.Run(args...).Expect(3, "No space left on device", "1 crashed")
}
