package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/e2e/planted"
	"github.com/kernelfarm/kernelfarm/job"
)

func machinesOf(outcome farmtest.Outcome) []string {
	var names []string
	for _, r := range outcome.Results {
		names = append(names, r.Machine)
	}
	return slices.Compact(names)
}

func TestSelectionAndHolds(t *testing.T) {
	t.Parallel()
	f, r := farmtest.Serve(t), newRig(t)
	suite := f.WriteFile("one.yaml", planted.Suite(quick("job", 1)))
	f.Run("run", suite).Expect(4, "the farm has no machines")
	r.attach(f.NewMachine()).StartWorker("a", "--label", "chip=m1", "--label", "rack=1")
	r.attach(f.NewMachine()).StartWorker("b", "--label", "chip=m1")
	r.attach(f.NewMachine()).StartWorker("c", "--label", "chip=m4")
	ranOn := func(args ...string) []string {
		return machinesOf(farmtest.JSON[farmtest.Outcome](f.Host, 0, append([]string{"run", suite}, args...)...))
	}
	require.Equal(t, []string{"a", "b", "c"}, ranOn())
	require.Equal(t, []string{"b"}, ranOn("--select", "chip=m1,!rack", "--select", "backend=cpu"))
	require.Equal(t, []string{"a", "c"}, ranOn("--per", "chip"))
	require.Len(t, ranOn("--per", "any"), 1)

	f.Run("machines", "drain", "a", "--reason", "OS update").Expect(0, "drained")
	f.Run("machines", "reserve", "c", "--until", "1h", "--for", "profiling").Expect(0, "reserved", "for profiling, until")
	f.Run("run", suite).Expect(0, "left out: a is drained (OS update)", "left out: c is reserved", "pass: 1 ok")
	f.Run("run", suite, "--select", "name=a").Expect(4, "a is drained")
	f.Must("machines", "resume", "a")
	f.Must("machines", "reserve", "c", "--until", "3s")
	f.AwaitState("c", api.Online)
	require.Equal(t, []string{"a", "b", "c"}, ranOn())
	f.Run("machines", "drain", "d").Expect(2, `there is no machine "d"`)

	require.Equal(t, []map[string]any{
		{"new_state": "online", "reason": nil}, {"new_state": "drained", "reason": "OS update"}, {"new_state": "online", "reason": nil},
	}, f.SQL("select new_state, reason from machine_events where machine = 'a' order by event_id"))
	_, metrics := request(t, f, newToken(f, api.RoleRead), "GET", "/metrics", "")
	for _, line := range []string{`kfarm_machine_state{machine="a",state="online"} 1`, `kfarm_results_total{backend="cpu",status="ok"} 11`, `kfarm_machine_disk_free_bytes{machine="c"}`} {
		require.Contains(t, metrics, line)
	}
}

func TestIdentitySurvivesRestartsAndRenames(t *testing.T) {
	t.Parallel()
	f := farmtest.Serve(t)
	machine := f.NewMachine()
	worker := machine.StartWorker("old")
	before := f.Machine("old")
	require.Positive(t, before.Health.DiskFreeBytes)
	require.NotNil(t, before.Health.Load)
	files, err := filepath.Glob(filepath.Join(machine.DataDir, "workers", "*.json"))
	require.NoError(t, err)
	require.Len(t, files, 1)
	info, err := os.Stat(files[0])
	require.NoError(t, err)
	require.EqualValues(t, 0o600, info.Mode().Perm())

	machine.Run("worker", "--name", "old").Expect(2, "already running")
	f.NewMachine().Run("worker", "--name", "old").Expect(2, "already enrolled")
	clone := f.NewMachine()
	require.NoError(t, os.CopyFS(clone.DataDir, os.DirFS(machine.DataDir)))
	clone.Run("worker", "--name", "old").Expect(2, "another host is online with this machine's identity")
	worker.Signal(syscall.SIGTERM)
	worker.Wait().Expect(0)
	require.Equal(t, api.Stopped, f.Machine("old").State)

	machine.Setenv("KFARM_TOKEN", "")
	worker = machine.StartWorker("new")
	require.Equal(t, before.ID, f.Machine("new").ID)
	require.Len(t, farmtest.JSON[[]api.Machine](f.Host, 0, "machines"), 1)

	f.Must("machines", "retire", "new")
	worker.Wait().Expect(2, "turned this machine away")
	machine.Run("worker", "--name", "new", "--token", newToken(f, api.RoleEnroll)).Expect(2, "was retired")
	f.AddWorker("new")
	require.Equal(t, before.ID, f.Machine("new").ID, "a reinstalled machine takes over its history")
}

func TestUrgentRunPassesBetweenJobsAndEqualsShare(t *testing.T) {
	t.Parallel()
	f, r := farmtest.Serve(t), newRig(t)
	r.attach(f.NewMachine()).StartWorker("a")
	submit := func(name, priority, first string) string {
		id := f.Must("run", f.WriteFile(name+".yaml", planted.Suite(first, quick(name, 4))), "--priority", priority, "--detach")
		farmtest.Await(t, "the run to be planned", func() bool { return f.Count("runs where state = 'running' and run_id = "+id) == 1 })
		return id
	}
	ids := []string{submit("nightly", "5", planted.Benchmark("gated", "timer: none"))}
	r.awaitStarts("gated", 1)
	f.Run("run", "smoke", "--queue-timeout", "1s", "--priority", "5").Expect(4, "the queue deadline of 1s passed", "4 lost")
	ids = append(ids, submit("x", "2", ""), submit("y", "2", ""))
	r.openGate()
	for _, id := range ids {
		f.Run("runs", "watch", id).Expect(0)
	}
	var order string
	for _, row := range f.SQL("select left(name, 1) as run from all_results where status = 'ok' order by result_id") {
		order += row["run"].(string)
	}
	require.Regexp(t, `^g[xy]{8}nnnn$`, order)
	require.NotContains(t, []string{"xxxx", "yyyy"}, order[1:5], "equals take turns")
	requireNoOverlap(t, r.events())
}

func TestTwoAgentsAndABenchOnOneHostNeverOverlap(t *testing.T) {
	t.Parallel()
	f, r := farmtest.Serve(t), newRig(t)
	host := r.attach(f.NewMachine())
	host.StartWorker("a")
	host.StartWorker("b")
	require.NotEqual(t, f.Machine("a").ID, f.Machine("b").ID)
	suite := f.WriteFile("timed.yaml", planted.Suite(planted.Benchmark("none"), quick("job", 2)))
	for _, p := range []*farmtest.Process{f.Start("run", suite), f.Start("run", suite), host.Start("bench", suite)} {
		p.Wait().Expect(0)
	}
	require.Len(t, r.events(), 2*3*(2+2+1))
	requireNoOverlap(t, r.events())
}

func TestAHeldHostLockMeetsTheQueueDeadline(t *testing.T) {
	t.Parallel()
	f, r := farmtest.Serve(t), newRig(t)
	host := r.attach(f.NewMachine())
	host.StartWorker("a")
	host.Start("bench", gatedSuite(host))
	r.awaitStarts("gated", 1)
	f.Run("run", "smoke", "--queue-timeout", "5s").Expect(4, "another program still holds it after 5s", "4 lost")
}

func TestSIGTERMFinishesTheJobAndDrainMovesThePool(t *testing.T) {
	t.Parallel()
	f, r := farmtest.Serve(t), newRig(t)
	worker := r.attach(f.NewMachine()).StartWorker("a")
	r.attach(f.NewMachine()).StartWorker("b")
	for _, withdraw := range []func(){
		func() { f.Must("machines", "drain", "a") },
		func() {
			worker.Signal(syscall.SIGTERM)
			worker.AwaitLog("stopping")
		},
	} {
		_ = os.Remove(r.gate)
		f.Must("machines", "resume", "a")
		started := r.starts("gated")
		run := f.Start("run", gatedSuite(f.Host), "--per", "any", "--json")
		r.awaitStarts("gated", started+1)
		withdraw()
		r.openGate()
		var placed []string
		for _, result := range farmtest.Decode[farmtest.Outcome](run.Wait().Expect(0)).Results {
			placed = append(placed, result.Name+"@"+result.Machine)
		}
		require.Equal(t, "none@a gated@a after0@b", strings.Join(placed, " "))
		require.Equal(t, started+1, r.starts("gated"))
	}
	worker.Wait().Expect(0)

	// A reboot stops a worker in the same way, so only a person's word excuses the machine.
	suite := f.WriteFile("one.yaml", planted.Suite(quick("job", 1)))
	f.Run("run", suite, "--grace", "1s").Expect(4, "a is stopped", "1 lost, 1 ok")
	f.Must("machines", "drain", "a")
	f.Run("run", suite).Expect(0, "left out: a is drained")
}

func TestAnOnDemandFarmsWorkerIsNotMissedInALab(t *testing.T) {
	t.Parallel()
	h := newRig(t).attach(farmtest.NewHost(t))
	suite := h.WriteFile("one.yaml", planted.Suite(quick("job", 1)))
	h.Setenv("KFARM_NAME", "desk")
	for range 2 {
		h.Run("run", suite).Expect(0, "pass: 1 ok")
		farmtest.Await(t, "the farm to end", func() bool { return len(h.Leftovers()) == 0 })
	}
	h.Start("serve", "--listen", "127.0.0.1:0").AwaitLog("listening")
	h.StartWorker("mac", "--lock-file", filepath.Join(h.WorkDir, "mac.lock"))
	h.Run("run", suite).Expect(0, "left out: desk is drained", "pass: 1 ok")
	h.StartWorker("desk")
	h.Run("run", suite).Expect(0, "pass: 2 ok")
}

func TestDeadMachine(t *testing.T) {
	t.Parallel()
	f, r, siblingRig := farmtest.Serve(t), newRig(t), newRig(t)
	worker := r.attach(f.NewMachine()).StartWorker("a")
	siblingRig.openGate()
	siblingRig.attach(f.NewMachine()).StartWorker("b")
	pooled := f.Start("run", gatedSuite(f.Host), "--per", "any", "--json")
	r.awaitStarts("gated", 1)
	// This one's first job is still in the queue when the machine dies.
	pinned := f.Start("run", gatedSuite(f.Host), "--grace", "2s", "--json")
	pinned.AwaitLog("[3/6]")
	worker.Kill()

	require.Equal(t, []string{"a", "b"}, machinesOf(farmtest.Decode[farmtest.Outcome](pooled.Wait().Expect(0))))
	results := farmtest.Decode[farmtest.Outcome](pinned.Wait().Expect(4, "waiting: a is offline")).Results
	require.Equal(t, []job.Status{job.Lost, job.Lost, job.Lost, job.OK, job.OK, job.OK}, statuses(results))
	require.Empty(t, worker.Host.Leftovers(), "a runner ends with its worker")
	require.Equal(t, api.Offline, f.Machine("a").State)

	suite := f.WriteFile("one.yaml", planted.Suite(quick("job", 1)))
	f.Run("run", suite, "--grace", "1s").Expect(4, "a is offline (no heartbeat)")
	f.Run("run", suite, "--skip-unavailable").Expect(0, "left out: a is offline")
	patient := f.Start("run", suite, "--grace", "10m")
	patient.AwaitLog("waiting: a is offline")
	worker.Host.StartWorker("a")
	patient.Wait().Expect(0, "pass: 2 ok")
}

func TestRunSurvivesAKilledOrchestrator(t *testing.T) {
	t.Parallel()
	f, r := farmtest.Serve(t), newRig(t)
	r.attach(f.NewMachine()).StartWorker("a")
	run := f.Start("run", gatedSuite(f.Host))
	r.awaitStarts("gated", 1)
	f.Process.Kill()
	run.AwaitLog("trying again")
	f.Restart()
	r.openGate()
	run.Wait().Expect(0, "pass: 3 ok")
	require.Equal(t, 3, f.Count("all_results"))
	f.Server.Run("serve", "--listen", farmtest.FreeAddress(t)).Expect(2, "already running")
	require.Equal(t, "online", f.Server.SQL("select state from machines")[0]["state"], "local commands use the running farm")
}
