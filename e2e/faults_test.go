package e2e

import (
	"fmt"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/api/localfarm"
	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/e2e/planted"
	"github.com/kernelfarm/kernelfarm/internal/atomicfile"
	"github.com/kernelfarm/kernelfarm/job"
)

func TestPlantedKernelsAreCaught(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	h := r.attach(farmtest.NewHost(t))
	cases := []struct {
		fault  string
		status job.Status
		reason string
	}{
		{"zeros", job.Incorrect, "o has a relative error of 1"},
		{"nan", job.Incorrect, "o[0 1 57 3] is NaN or infinite"},
		{"unwritten-row", job.Incorrect, "o[0 1 57 0] was never written"},
		{"wrong-row", job.Incorrect, "the part from o[0 1 57 0]"},
		{"overrun", job.Incorrect, "past the end of o"},
		{"right-once", job.Incorrect, "in the last timed sample"},
		{"too-fast", job.Incorrect, "above the device's ceiling"},
		{"crash", job.Crashed, "unexpected fault address"},
		{"hang", job.Timeout, "still running after 2s"},
		{"transient", job.Lost, "gave up after 3 tries: the device is busy"},
		{"transient-once", job.OK, ""},
		{"none", job.OK, ""},
	}
	var entries []string
	for _, c := range cases {
		timeout := map[bool]string{true: "timeout: 2s", false: "timeout: 2m"}[c.fault == "hang"]
		entries = append(entries, planted.Benchmark(c.fault, timeout))
	}
	// With a rare seed, the wrong row would be so large that its error is within its limit.
	outcome := farmtest.JSON[farmtest.Outcome](h, 3, "run", h.WriteFile("planted.yaml", planted.Suite(entries...)), "--seed", "1")

	require.Equal(t, job.VerdictIncorrect, outcome.Verdict)
	require.Len(t, outcome.Results, len(cases))
	for i, c := range cases {
		result := outcome.Results[i]
		require.Equal(t, c.status, result.Status, "%s: %s", c.fault, result.Reason)
		require.Contains(t, result.Reason, c.reason)
		require.Equal(t, c.status == job.OK, result.Seconds != nil, c.fault)
	}
	require.Equal(t, []map[string]any{{"name": "none"}, {"name": "transient-once"}}, h.SQL("select name from tflops_history order by name"))
	require.Equal(t, []int{1, 1, job.MaxAttempts}, []int{r.starts("crash"), r.starts("hang"), r.starts("transient")}, "only faults of the farm are retried")

	logs := h.Run("runs", "logs", fmt.Sprint(outcome.ID)).Expect(0, "crash tuned f32 cpu", "about to crash", "goroutine")
	require.NotContains(t, logs.Stdout, "\x1b")
	h.Run("runs", "watch", fmt.Sprint(outcome.ID)).Expect(3, "incorrect: 7 incorrect, 1 crashed, 1 timeout, 1 lost, 2 ok")
}

func TestCtrlCCancelsAndLeavesNoProcess(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"run", "bench"} {
		r := newRig(t)
		h := r.attach(farmtest.NewHost(t))
		p := h.Start(command, gatedSuite(h), "--json")
		r.awaitStarts("gated", 1)
		require.NotEmpty(t, h.Leftovers())
		p.Signal(syscall.SIGINT)
		outcome := farmtest.Decode[farmtest.Outcome](p.Wait().Expect(4))
		require.Empty(t, h.Leftovers())
		require.Equal(t, []job.Status{job.OK, job.Cancelled, job.Cancelled}, statuses(outcome.Results))
		if command == "run" {
			require.Equal(t, api.RunCancelled, outcome.State)
			require.Equal(t, 1, h.Count("tflops_history"))
		}
	}
}

func TestKillLosesNothingStored(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	h := r.attach(farmtest.NewHost(t))
	killFarm := func() {
		var address localfarm.Address
		require.NoError(t, atomicfile.ReadJSON(filepath.Join(h.DataDir, "farm.json"), &address))
		require.NoError(t, syscall.Kill(address.PID, syscall.SIGKILL))
	}
	killEverything := func() {
		// Frozen first, so that none has the chance to tidy up after another.
		all := h.Leftovers()
		for _, signal := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGKILL} {
			for _, p := range all {
				_ = p.SendSignal(signal)
			}
		}
	}
	for i, killMore := range []func(){func() {}, killFarm, killEverything} {
		p := h.Start("run", gatedSuite(h))
		p.AwaitLog("[1/3]")
		r.awaitStarts("gated", i+1)
		killMore()
		p.Kill()
		if i == 0 {
			// A command that joined at this very moment would keep the farm, and so the run, alive.
			farmtest.Await(t, "the farm to end", func() bool { return len(h.Leftovers()) == 0 })
		}
		require.Equal(t, i+1, h.Count("tflops_history"))
		h.Run("runs", "watch", fmt.Sprint(i+1)).Expect(4, "1 ok, 2 cancelled")
	}
	r.openGate()
	h.Run("run", gatedSuite(h)).Expect(0, "pass: 3 ok")
	require.Equal(t, 4, h.Count("tflops_history"))
}

func TestTwoCommandsShareOneDataDirectory(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	h := r.attach(farmtest.NewHost(t))
	short := h.WriteFile("short.yaml", planted.Suite(quick("short", 3)))
	first, second := h.Start("run", short), h.Start("run", short)
	first.Wait().Expect(0, "pass: 3 ok")
	second.Wait().Expect(0, "pass: 3 ok")

	// The command that started the farm ends while another still needs it.
	starter := h.Start("run", gatedSuite(h))
	r.awaitStarts("gated", 1)
	joiner := h.Start("run", short)
	joiner.AwaitLog("run 4")
	starter.Signal(syscall.SIGINT)
	starter.Wait().Expect(4, "cancelled")
	joiner.Wait().Expect(0, "pass: 3 ok")
	requireNoOverlap(t, r.events()[:12])
}

func TestDetachedRunOutlivesItsCommand(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	h := r.attach(farmtest.NewHost(t))
	kept, cancelled := h.Must("run", gatedSuite(h), "--detach"), h.Must("run", gatedSuite(h), "--detach")
	r.awaitStarts("gated", 1)
	h.Run("runs", "show", kept).Expect(0, "running, 1 of 3 jobs")
	h.Run("runs", "cancel", cancelled).Expect(0, "is cancelled")
	require.Len(t, farmtest.JSON[[]api.Run](h, 0, "runs", "list", "--open"), 1)
	r.openGate()
	h.Run("runs", "watch", kept).Expect(0, "pass: 3 ok")
	h.Run("runs").Expect(0, "cancelled", "3/3", "pass")
	h.Run("runs", "show", "99").Expect(2, "there is no run 99")
}

func requireNoOverlap(t *testing.T, events []string) {
	t.Helper()
	require.NotEmpty(t, events)
	for i, event := range events {
		require.Contains(t, event, []string{"start", "end"}[i%2], "jobs overlapped: %v", events)
	}
}
