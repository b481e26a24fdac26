package orchestrator_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/api/bisection"
	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/bundle"
	"github.com/kernelfarm/kernelfarm/orchestrator/bisections"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/postgres/postgrestest"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/temporal"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
	"github.com/kernelfarm/kernelfarm/orchestrator/schedules"
)

func TestSchedulesAndBisections(t *testing.T) {
	database := postgrestest.Start(t)
	server, err := temporal.Start(t.TempDir(), map[string]any{"limit.historyCount.suggestContinueAsNew": 30})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, server.Stop()) })

	for name, test := range map[string]func(*farm){
		"a due time makes one run":                   testFiring,
		"a schedule fires again after a pause":       testScheduleKeepsFiring,
		"an overdue schedule is reported":            testOverdueIsReported,
		"a timer without a schedule removes itself":  testOrphanedTimer,
		"a bisection waits for its machine":          testBisectionWaits,
		"a bisection ends with its workflow or run":  testBisectionStops,
		"a history that cannot be read is a failure": testBadHistory,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(startFarm(t, database.NewDatabase(t), server))
		})
	}
}

// schedule returns the timer of a new schedule.
func (f *farm) schedule(request api.ScheduleRequest) client.ScheduleHandle {
	request.Name, request.Run = "s", api.RunRequest{SuiteYAML: untimed("none")}
	_, err := f.api.CreateSchedule(f.t.Context(), request)
	require.NoError(f.t, err)
	timer, err := schedules.FindTimer(f.t.Context(), f.DB, request.Name)
	require.NoError(f.t, err)
	return f.Runs.Temporal.ScheduleClient().GetHandle(f.t.Context(), schedules.Service{Runs: f.Runs}.TimerID(timer.Key))
}

func testFiring(f *farm) {
	ctx, due := f.t.Context(), time.Date(2020, 2, 29, 3, 0, 0, 0, time.UTC)
	timer := f.schedule(api.ScheduleRequest{Cadence: api.Cadence{Cron: "0 3 29 2 *"}})
	backfill := client.ScheduleBackfill{Start: due.Add(-time.Hour), End: due.Add(time.Hour), Overlap: enums.SCHEDULE_OVERLAP_POLICY_ALLOW_ALL}
	require.NoError(f.t, timer.Backfill(ctx, client.ScheduleBackfillOptions{Backfill: []client.ScheduleBackfill{backfill}}))
	var held *client.ScheduleDescription
	farmtest.Await(f.t, "the firing", func() bool {
		var err error
		held, err = timer.Describe(ctx)
		require.NoError(f.t, err)
		return len(held.Info.RecentActions) > 0 && held.Info.RecentActions[0].StartWorkflowResult.FirstExecutionRunID != ""
	})
	f.replay("fire", held.Info.RecentActions[0].StartWorkflowResult.WorkflowID)
	f.requireEnd(1, job.VerdictPass, job.OK)

	schedule, err := f.api.Schedule(ctx, "s")
	require.NoError(f.t, err)
	oldest := schedule.Firings[len(schedule.Firings)-1]
	require.Equal(f.t, []any{due, int64(1)}, []any{oldest.DueAt.UTC(), oldest.RunID})
}

func testOrphanedTimer(f *farm) {
	ctx := f.t.Context()
	timer := f.schedule(api.ScheduleRequest{Cadence: api.Cadence{Every: 1}, Paused: true})
	// This is what restoring an older backup leaves.
	_, err := schedules.Remove(ctx, f.DB, "s")
	require.NoError(f.t, err)
	farmtest.Await(f.t, "the timer to go", func() bool {
		_ = timer.Trigger(ctx, client.ScheduleTriggerOptions{})
		_, err := timer.Describe(ctx)
		_, gone := errors.AsType[*serviceerror.NotFound](err)
		return gone
	})
	runs, err := f.api.Runs(ctx, api.RunFilter{Limit: 10})
	require.NoError(f.t, err)
	require.Empty(f.t, runs)
}

// bisect searches a line whose commits have a right runner, none, a right one and one that crashes.
func (f *farm) bisect(fault string, history *bundle.Bundle) int64 {
	ctx, repo := f.t.Context(), testenv.NewRepo(f.t, f.t.TempDir())
	right := fmt.Sprintf("#!/bin/sh\nexec '%s'\n", farmtest.Program(f.t, "./e2e/planted/runner"))
	request := api.BisectionRequest{Case: "job0", Run: api.RunRequest{SuiteYAML: "runner: runner\n" + untimed(fault), Seed: 1}}
	var shas []string
	for _, runner := range []string{right, "", right + "\n", "#!/bin/sh\nexit 1\n"} {
		repo.Git("rm", "--ignore-unmatch", "runner")
		sha := repo.Commit(map[string]string{"runner": runner})
		shas, request.Commits = append(shas, sha), append(request.Commits, api.Revision{SHA: sha})
	}
	var err error
	if history == nil {
		history, err = bundle.PackHistory(ctx, repo.Dir, shas)
		require.NoError(f.t, err)
	}
	defer history.Close()
	_, err = history.Send(ctx, f.api)
	require.NoError(f.t, err)
	request.History = history.Digest
	b, err := f.api.Bisect(ctx, request)
	require.NoError(f.t, err)
	return b.ID
}

func (f *farm) awaitBisection(id int64, what string, condition func(api.Bisection) bool) (b api.Bisection) {
	farmtest.Await(f.t, what, func() bool {
		var err error
		b, err = f.api.Bisection(f.t.Context(), id)
		require.NoError(f.t, err)
		return condition(b)
	})
	return b
}

func (f *farm) awaitOutcome(id int64, outcome bisection.Outcome, summary string) api.Bisection {
	b := f.awaitBisection(id, "the outcome", func(b api.Bisection) bool { return b.Outcome != "" })
	require.Equal(f.t, outcome, b.Outcome, b.Summary)
	require.Contains(f.t, b.Summary, summary)
	return b
}

// blockedBisection returns once a step's run waits at the gate.
func (f *farm) blockedBisection() (id, runID int64, workflowID string) {
	starts := func() int {
		journal, _ := os.ReadFile(filepath.Join(f.dir, "journal"))
		return strings.Count(string(journal), "start")
	}
	before := starts()
	id = f.bisect("gated", nil)
	farmtest.Await(f.t, "the gated job", func() bool { return starts() > before })
	b, err := f.api.Bisection(f.t.Context(), id)
	require.NoError(f.t, err)
	open, err := bisections.ListOpen(f.t.Context(), f.DB)
	require.NoError(f.t, err)
	return id, b.Steps[len(b.Steps)-1].RunID, bisections.Service{Runs: f.Runs}.WorkflowID(open[0])
}

func testBisectionWaits(f *farm) {
	ctx := f.t.Context()
	id, _, workflowID := f.blockedBisection()
	_, err := f.api.ChangeMachine(ctx, "a", "drain", api.MachineChange{})
	require.NoError(f.t, err)
	require.NoError(f.t, os.WriteFile(filepath.Join(f.dir, "gate"), nil, 0o644))
	f.awaitBisection(id, "the wait", func(b api.Bisection) bool { return strings.Contains(fmt.Sprint(b.Waiting), "a is drained") })
	_, err = f.api.ChangeMachine(ctx, "a", "resume", api.MachineChange{})
	require.NoError(f.t, err)

	b := f.awaitOutcome(id, bisection.Found, "wrong (crashed")
	require.Equal(f.t, b.Bad, *b.Culprit)
	require.Len(f.t, b.Skipped, 1)
	require.Greater(f.t, f.replay("bisect-found", workflowID), 1, "it continues as new")
}

func testBisectionStops(f *farm) {
	ctx := f.t.Context()
	id, runID, workflowID := f.blockedBisection()
	require.NoError(f.t, f.Runs.Temporal.CancelWorkflow(ctx, workflowID, ""))
	f.awaitOutcome(id, bisection.Cancelled, "stopped")
	farmtest.Await(f.t, "its run to be cancelled", func() bool {
		run, err := runs.Get(ctx, f.DB, runID)
		require.NoError(f.t, err)
		return run.State == api.RunCancelled
	})
	f.replay("bisect-cancelled", workflowID)

	id, _, workflowID = f.blockedBisection()
	require.NoError(f.t, f.Runs.Temporal.TerminateWorkflow(ctx, workflowID, "", "by hand"))
	f.awaitOutcome(id, bisection.Failed, "terminated")

	id, runID, _ = f.blockedBisection()
	_, err := f.api.Cancel(ctx, runID)
	require.NoError(f.t, err)
	f.awaitOutcome(id, bisection.Cancelled, fmt.Sprintf("its run %d was cancelled", runID))
}

func testBadHistory(f *farm) {
	dir := f.t.TempDir()
	testenv.NewRepo(f.t, dir).Write(map[string]string{"plain": "no history"})
	plain, err := bundle.Pack(f.t.Context(), bundle.Source{Dir: dir})
	require.NoError(f.t, err)
	f.awaitOutcome(f.bisect("none", plain), bisection.Failed, `"plain" is not of the form PATH@FIRST-LAST`)
}
