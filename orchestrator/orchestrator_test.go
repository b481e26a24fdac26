package orchestrator_test

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/temporalproto"
	temporalworker "go.temporal.io/sdk/worker"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/api/client"
	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/e2e/planted"
	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/bundle"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/runner"
	"github.com/kernelfarm/kernelfarm/orchestrator"
	"github.com/kernelfarm/kernelfarm/orchestrator/access"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/postgres/postgrestest"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/temporal"
	"github.com/kernelfarm/kernelfarm/orchestrator/fleet"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
	"github.com/kernelfarm/kernelfarm/worker"
	"github.com/kernelfarm/kernelfarm/worker/sandbox"
	"github.com/kernelfarm/kernelfarm/worker/supervise"
	"github.com/kernelfarm/kernelfarm/workflows"
)

var saveHistories = flag.String("save-histories", "", "directory to add this test's workflow histories to")

// farm is an orchestrator and a worker in this process, on real servers, so that a test can reach into Temporal.
type farm struct {
	*orchestrator.Orchestrator
	t          *testing.T
	api        *client.Client
	dir        string
	stopWorker func()
}

// A worker runs users' commands through its own program, which is this one.
func TestMain(m *testing.M) {
	if slices.Equal(os.Args[1:], []string{"runner"}) {
		runner.Main([]backend.Backend{planted.Backend})
	}
	m.Run()
}

func TestWorkflows(t *testing.T) {
	database := postgrestest.Start(t)
	// A history this short makes a lane continue as new every few jobs.
	server, err := temporal.Start(t.TempDir(), map[string]any{"limit.historyCount.suggestContinueAsNew": 60})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, server.Stop()) })

	for name, test := range map[string]func(*farm){
		"a long lane continues as new":          testContinueAsNew,
		"faults of the farm are retried":        testRetries,
		"cancelling stops the job":              testCancel,
		"a stopped machine's jobs are lost":     testMachineGone,
		"a terminated workflow ends its run":    testTerminate,
		"a run without a workflow is given one": testRestart,
		"a comparison goes round by round":      testComparison,
		"the periodic canary runs":              testCanary,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(startFarm(t, database.NewDatabase(t), server))
		})
	}
}

func startFarm(t *testing.T, databaseURL string, service *temporal.Server) *farm {
	log := slog.New(slog.DiscardHandler)
	o, err := orchestrator.Start(t.Context(), orchestrator.Config{
		DatabaseURL: databaseURL, SQLTimeout: time.Minute, CanaryInterval: time.Hour, Log: log,
		Temporal: orchestrator.TemporalConfig{Address: service.Address, Namespace: temporal.Namespace, TLS: service.TLS},
	})
	require.NoError(t, err)
	t.Cleanup(o.Close)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	server := o.NewServer(log)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })

	token, err := access.CreateToken(t.Context(), o.DB, api.TokenRequest{Role: api.RoleAdmin})
	require.NoError(t, err)
	f := &farm{Orchestrator: o, t: t, dir: farmtest.Shared(t)}
	f.api, err = client.New(listener.Addr().String(), token.Secret, client.Options{})
	require.NoError(t, err)

	ctx, cancel := context.WithCancel(context.Background())
	ready, ended := make(chan struct{}), make(chan error, 1)
	config := worker.Config{
		Farm: f.api, DataDir: t.TempDir(), Name: "a", Log: log, AbortOnStop: true, Ready: func() { close(ready) },
		Supervisor: &supervise.Supervisor{
			Runner: farmtest.Program(t, "./e2e/planted/runner"), LockFile: filepath.Join(f.dir, "lock"),
			Config: protocol.Config{CacheDir: t.TempDir(), Options: map[string]string{planted.GateOption: filepath.Join(f.dir, "gate"), planted.JournalOption: filepath.Join(f.dir, "journal")}},
		},
	}
	// A suite's runner may be another user, who signs the same journal.
	journal := filepath.Join(f.dir, "journal")
	require.NoError(t, errors.Join(os.WriteFile(journal, nil, 0o666), os.Chmod(journal, 0o666)))
	require.NoError(t, config.Supervisor.Confine(sandbox.Options{Read: []string{config.Supervisor.Runner}, Write: []string{f.dir}}))
	go func() { ended <- worker.Run(ctx, config) }()
	select {
	case <-ready:
	case err := <-ended:
		t.Fatal(err)
	}
	f.stopWorker = sync.OnceFunc(func() {
		cancel()
		require.NoError(t, <-ended)
	})
	t.Cleanup(f.stopWorker)
	return f
}

func untimed(faults ...string) string {
	var entries []string
	for i, fault := range faults {
		entries = append(entries, planted.Benchmark(fault, fmt.Sprint("name: job", i), "timer: none"))
	}
	return planted.Suite(entries...)
}

func (f *farm) submit(faults ...string) int64 {
	run, err := f.api.Submit(f.t.Context(), api.RunRequest{SuiteYAML: untimed(faults...), Grace: 1})
	require.NoError(f.t, err)
	return run.ID
}

// submitAndBlock returns once the second of three jobs is running.
func (f *farm) submitAndBlock() int64 {
	id := f.submit("none", "gated", "none")
	farmtest.Await(f.t, "the gated job", func() bool {
		journal, _ := os.ReadFile(filepath.Join(f.dir, "journal"))
		return bytes.Count(journal, []byte("start")) == 2
	})
	return id
}

func (f *farm) follow(runID int64) client.Follower {
	ctx, cancel := context.WithTimeout(f.t.Context(), farmtest.MaxWait)
	defer cancel()
	follower := client.Follower{Client: f.api, RunID: runID}
	require.NoError(f.t, follower.Follow(ctx))
	return follower
}

func (f *farm) requireEnd(runID int64, verdict job.Verdict, statuses ...job.Status) []job.Result {
	follower := f.follow(runID)
	require.Len(f.t, follower.Results, len(statuses))
	for i, r := range follower.Results {
		require.Equal(f.t, fmt.Sprint("job", i, " ", statuses[i]), fmt.Sprint(r.Name, " ", r.Status), r.Reason)
	}
	require.Equal(f.t, verdict, follower.Run.Verdict)
	return follower.Results
}

// replay checks that each history of a workflow, once it has ended, replays. It returns how many there are.
func (f *farm) replay(name, workflowID string) (histories int) {
	_ = f.Runs.Temporal.GetWorkflow(f.t.Context(), workflowID, "").Get(f.t.Context(), nil)
	replayer := temporalworker.NewWorkflowReplayer()
	workflows.Register(replayer)
	for runID := ""; histories == 0 || runID != ""; histories++ {
		var h history.History
		for events := f.Runs.Temporal.GetWorkflowHistory(f.t.Context(), workflowID, runID, false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
			event, err := events.Next()
			require.NoError(f.t, err)
			h.Events = append(h.Events, event)
		}
		require.NoError(f.t, replayer.ReplayWorkflowHistory(slog.New(slog.DiscardHandler), &h))
		if *saveHistories != "" && histories < 2 {
			content, err := temporalproto.CustomJSONMarshalOptions{}.Marshal(&h)
			require.NoError(f.t, err)
			require.NoError(f.t, os.WriteFile(filepath.Join(*saveHistories, fmt.Sprintf("%s-%d.json", name, histories)), content, 0o644))
		}
		runID = h.GetEvents()[0].GetWorkflowExecutionStartedEventAttributes().GetContinuedExecutionRunId()
	}
	return histories
}

func testContinueAsNew(f *farm) {
	const jobs = 20
	id := f.submit(slices.Repeat([]string{"none"}, jobs)...)
	f.requireEnd(id, job.VerdictPass, slices.Repeat([]job.Status{job.OK}, jobs)...)
	require.NoError(f.t, f.Runs.Temporal.GetWorkflow(f.t.Context(), f.Runs.RunWorkflowID(id), "").Get(f.t.Context(), nil))
	require.Greater(f.t, f.replay("lane-continued", f.Runs.LaneWorkflowID(1)), 2)
	f.replay("run-passed", f.Runs.RunWorkflowID(id))
}

func testRetries(f *farm) {
	id := f.submit("transient-once", "transient", "zeros")
	f.requireEnd(id, job.VerdictIncorrect, job.OK, job.Lost, job.Incorrect)
	f.replay("lane-retried", f.Runs.LaneWorkflowID(1))
}

func testCancel(f *farm) {
	id := f.submitAndBlock()
	_, err := f.api.Cancel(f.t.Context(), id)
	require.NoError(f.t, err)
	f.requireEnd(id, job.VerdictIncomplete, job.OK, job.Cancelled, job.Cancelled)
	f.replay("lane-cancelled", f.Runs.LaneWorkflowID(1))
	f.replay("run-cancelled", f.Runs.RunWorkflowID(id))
	f.requireEnd(f.submit("none"), job.VerdictPass, job.OK)
}

func testMachineGone(f *farm) {
	running, queued := f.submitAndBlock(), f.submit("none")
	farmtest.Await(f.t, "the second run's job to be queued", func() bool {
		lane, _ := f.Runs.Temporal.DescribeWorkflowExecution(f.t.Context(), f.Runs.LaneWorkflowID(2), "")
		return len(lane.GetPendingActivities()) == 1
	})
	f.stopWorker()
	require.Equal(f.t, "a is stopped", f.requireEnd(running, job.VerdictIncomplete, job.OK, job.Lost, job.Lost)[1].Reason)
	f.requireEnd(queued, job.VerdictIncomplete, job.Lost)
	f.replay("lane-interrupted", f.Runs.LaneWorkflowID(1))
	f.replay("lane-signalled", f.Runs.LaneWorkflowID(2))
}

func testTerminate(f *farm) {
	id := f.submitAndBlock()
	require.NoError(f.t, f.Runs.Temporal.TerminateWorkflow(f.t.Context(), f.Runs.RunWorkflowID(id), "", "by hand"))
	require.Contains(f.t, f.requireEnd(id, job.VerdictIncomplete, job.OK, job.Lost, job.Lost)[1].Reason, "terminated")
	f.requireEnd(f.submit("none"), job.VerdictPass, job.OK)
}

// This is what a crash between storing a run and starting it leaves, or the loss of Temporal's data.
func testRestart(f *farm) {
	run, err := runs.Insert(f.t.Context(), f.DB, api.RunRequest{
		Project: "p", Suite: "planted", SuiteYAML: untimed("none"), Seed: 1, Priority: 3, Per: api.PerMachine, QueueTimeout: 600, Grace: 60,
	})
	require.NoError(f.t, err)
	f.requireEnd(run.ID, job.VerdictPass, job.OK)
}

func testComparison(f *farm) {
	ctx := f.t.Context()
	send := func(milliseconds string) string {
		repo := testenv.NewRepo(f.t, f.t.TempDir())
		repo.Commit(map[string]string{"times.csv": "name,time (ms)\na,10\nb," + milliseconds + "\n"})
		files, err := bundle.Pack(ctx, bundle.Source{Dir: repo.Dir})
		require.NoError(f.t, err)
		defer files.Close()
		_, err = files.Send(ctx, f.api)
		require.NoError(f.t, err)
		return files.Digest
	}
	run, err := f.api.Submit(ctx, api.RunRequest{
		SuiteYAML: "suite: s\nbenchmarks: [{name: own, command: cat times.csv, format: csv}]",
		Bundle:    send("20"), Compare: &api.Compare{BaseBundle: send("10")},
	})
	require.NoError(f.t, err)
	follower := f.follow(run.ID)
	require.Equal(f.t, job.VerdictRegressed, follower.Run.Verdict, follower.Results[0].Reason)
	require.Len(f.t, follower.Comparisons, 2)
	f.replay("lane-compared", f.Runs.LaneWorkflowID(1))
	f.replay("run-compared", f.Runs.RunWorkflowID(run.ID))
}

func testCanary(f *farm) {
	machine, err := fleet.Machine(f.t.Context(), f.DB, "a")
	require.NoError(f.t, err)
	require.NoError(f.t, fleet.MakeCanaryDue(f.t.Context(), f.DB, machine.ID, 0))
	farmtest.Await(f.t, "a reading", func() bool {
		readings, err := f.api.Query(f.t.Context(), "select from canary_history where grade = 'good'")
		require.NoError(f.t, err)
		return len(readings.Rows) == 1
	})
	f.replay("canary", f.Runs.Queue()+"-canary-"+machine.ID)
}
