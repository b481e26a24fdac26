package e2e

import (
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/e2e/planted"
)

func (r *rig) setCanary(setting string) {
	require.NoError(r.t, os.WriteFile(r.canary, []byte(setting), 0o644))
}

func TestSlowMachineIsQuarantinedAndReadmitted(t *testing.T) {
	t.Parallel()
	f, r := farmtest.Serve(t, "--canary-interval", "1s"), newRig(t)
	r.attach(f.NewMachine()).StartWorker("a")
	newRig(t).attach(f.NewMachine()).StartWorker("b")
	suite := f.WriteFile("one.yaml", planted.Suite(planted.Benchmark("none")))
	f.Run("run", suite, "--commit", "before").Expect(0)
	farmtest.Await(t, "a baseline", func() bool { return f.Count("canary_history where machine = 'a'") >= 5 })

	// The machine turns slow during a run, so that run's result is in doubt.
	run := f.Start("run", f.WriteFile("gated.yaml", planted.Suite(planted.Benchmark("gated"))), "--select", "name=a", "--commit", "during")
	r.awaitStarts("gated", 1)
	r.setCanary("0.015")
	r.openGate()
	run.Wait().Expect(0)
	f.AwaitState("a", api.Quarantined)
	require.Equal(t, "the cpu canary takes 1.50 times its usual time", f.Machine("a").Reason)
	f.Run("run", suite, "--grace", "1s", "--commit", "during").Expect(4, "a is quarantined", "1 lost, 1 ok")

	r.setCanary("0.01")
	f.AwaitState("a", api.Online)
	f.Run("run", suite, "--commit", "after").Expect(0)
	require.Equal(t, []map[string]any{{"machine": "a", "commit_sha": "during"}}, f.SQL("select machine, commit_sha from tflops_history where suspect"))
	require.Equal(t, 3, f.Count("machine_events where machine = 'a'"))
}

func TestFarmOfOneWarns(t *testing.T) {
	t.Parallel()
	f, r := farmtest.Serve(t), newRig(t)
	r.attach(f.NewMachine()).StartWorker("a")
	suite := f.WriteFile("one.yaml", planted.Suite(planted.Benchmark("none")))
	r.setCanary("wrong")
	f.Run("run", suite).Expect(4, "SUSPECT MACHINE", "the cpu canary of a gave a wrong answer", "incomplete: 1 ok")
	wrong := f.WriteFile("wrong.yaml", planted.Suite(planted.Benchmark("zeros")))
	f.Run("run", wrong).Expect(4, "the cpu canary of a gave a wrong answer")
	machine := f.Machine("a")
	require.Equal(t, api.Online, machine.State)
	require.Equal(t, "the cpu canary gave a wrong answer", machine.Warning)

	r.setCanary("0.01")
	f.Must("machines", "resume", "a")
	require.NotContains(t, f.Must("run", suite), "SUSPECT")
	require.Equal(t, 1, f.Count("tflops_history where suspect"))
	f.Run("run", wrong).Expect(3)

	broken := f.WriteFile("broken.yaml", planted.Suite(planted.Benchmark("broken-device"), quick("next", 1)))
	f.Run("run", broken).Expect(4, "the card has failed", "1 lost, 1 ok")
	require.Equal(t, "its cpu device failed: the card has failed", f.Machine("a").Warning)
}

func TestAVerdictWaitsForItsCanary(t *testing.T) {
	t.Parallel()
	f, r := farmtest.Serve(t), newRig(t)
	r.attach(f.NewMachine()).StartWorker("a")
	r.setCanary("wrong")
	first := f.Start("run", f.WriteFile("gated.yaml", planted.Suite(planted.Benchmark("gated"))))
	r.awaitStarts("gated", 1)
	// This job is in the queue, and takes the machine before the first run's canary is sent.
	second := f.Start("run", f.WriteFile("hang.yaml", planted.Suite(planted.Benchmark("hang", "timeout: 6s"))))
	farmtest.Await(t, "the second run", func() bool { return f.Count("runs where state = 'running'") == 2 })
	r.openGate()
	first.Wait().Expect(4, "the cpu canary of a gave a wrong answer")
	second.Wait().Expect(4)
}

func TestABrokenOrVanishedDeviceNeverPasses(t *testing.T) {
	t.Parallel()
	f := farmtest.Serve(t)
	newRig(t).attach(f.NewMachine()).StartWorker("a")
	b := f.NewMachine()
	worker := b.StartWorker("b")
	suite := f.WriteFile("one.yaml", planted.Suite(quick("job", 1)))

	f.Run("run", f.WriteFile("broken.yaml", planted.Suite(planted.Benchmark("broken-device"), quick("next", 1))), "--select", "name=a", "--grace", "1s").
		Expect(4, "a is quarantined (its cpu device failed", "2 lost")
	f.Run("run", suite, "--grace", "1s", "--backend", "cpu").Expect(4, "1 lost, 1 ok")
	f.Must("machines", "resume", "a")

	// Forcing a code path that no CPU has makes the device absent, as a broken driver would.
	worker.Signal(syscall.SIGTERM)
	worker.Wait().Expect(0)
	b.StartWorker("b", "--option", "cpu.path=none")
	require.Contains(t, f.Machine("b").Warning, "it has lost its cpu")
	require.NotEqual(t, 0, f.Run("run", suite, "--backend", "cpu").Code)
	f.Must("machines", "resume", "b")
	f.Run("run", suite, "--backend", "cpu").Expect(0, "pass: 1 ok")
}
