package db_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/kernelfarm/kernelfarm/analysis/health"
	"github.com/kernelfarm/kernelfarm/analysis/planner"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/orchestrator/access"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/postgres/postgrestest"
	"github.com/kernelfarm/kernelfarm/orchestrator/fleet"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
	"github.com/kernelfarm/kernelfarm/suite"
)

// fixture is a migrated database of a test's own.
type fixture struct {
	DB   *db.Pool
	t    *testing.T
	url  string
	conn *pgx.Conn
}

func TestStore(t *testing.T) {
	server := postgrestest.Start(t)
	t.Run("processes can start at once", func(t *testing.T) { testConcurrentStart(t, server.NewDatabase(t)) })
	for name, test := range map[string]func(*fixture){
		"a newer database is refused":                     testNewerDatabase,
		"every view and column has a comment":             testComments,
		"storing twice adds nothing":                      testIdempotentStoring,
		"impossible rows are rejected":                    testConstraints,
		"history holds only real right answers":           testHistory,
		"missing results never pass":                      testMissingResults,
		"pct_of_peak follows the ceilings":                testPercentOfPeak,
		"tokens are stored hashed":                        testTokenHashes,
		"a long quarantine keeps its baseline":            testLongQuarantine,
		"a slowdown of the whole class is nobody's fault": testSiblings,
	} {
		t.Run(name, func(t *testing.T) {
			f := &fixture{t: t, url: server.NewDatabase(t)}
			var err error
			f.DB, err = db.Open(t.Context(), f.url)
			require.NoError(t, err)
			defer f.DB.Close()
			f.conn, err = pgx.Connect(t.Context(), f.url)
			require.NoError(t, err)
			defer func() { _ = f.conn.Close(context.Background()) }()
			test(f)
		})
	}
}

func (f *fixture) texts(sql string, args ...any) []string {
	rows, _ := f.conn.Query(f.t.Context(), sql, args...)
	values, err := pgx.CollectRows(rows, pgx.RowTo[string])
	require.NoError(f.t, err)
	return values
}

func (f *fixture) addMachine(name string) string {
	identity, err := fleet.Enrol(f.t.Context(), f.DB, api.Enrolment{Name: name, Protocol: 1}, false, time.Hour)
	require.NoError(f.t, err)
	beat := api.Heartbeat{Name: name, Labels: map[string]string{}, Devices: []protocol.Device{{Backend: "cpu"}}}
	require.NoError(f.t, fleet.RecordHeartbeat(f.t.Context(), f.DB, identity.MachineID, beat))
	return identity.MachineID
}

// startRun plans a built-in suite on one machine.
func (f *fixture) startRun(suiteName, machineID string) (runID int64, tasks []api.Task) {
	ctx := f.t.Context()
	parsed, err := suite.Builtin(suiteName)
	require.NoError(f.t, err)
	run, err := runs.Insert(ctx, f.DB, api.RunRequest{Project: "p", Suite: suiteName, Seed: 1, Priority: 3})
	require.NoError(f.t, err)
	lane := planner.Lane{MachineID: machineID, Pool: []string{machineID}, Jobs: parsed.All().Jobs([]string{"cpu"}, suite.Settings{Seed: 1})}
	var laneIDs []int64
	for range 2 {
		laneIDs, err = runs.Start(ctx, f.DB, run.ID, []planner.Lane{lane}, nil)
		require.NoError(f.t, err)
		require.Len(f.t, laneIDs, 1)
	}
	tasks, err = runs.NextJobs(ctx, f.DB, laneIDs[0], 0, 100)
	require.NoError(f.t, err)
	require.Len(f.t, tasks, len(lane.Jobs))
	return run.ID, tasks
}

func timed(seconds float64) job.Result {
	return job.Result{Status: job.OK, MaxError: new(1e-7), Timing: job.Timing{
		Seconds: &seconds, Spread: new(0.0), Timer: job.TimerWall, Stop: job.StopStable, Batch: 1, Samples: []float64{seconds},
	}}
}

func (f *fixture) store(runID int64, task api.Task, machineID string, result job.Result) bool {
	stored, err := runs.StoreResults(f.t.Context(), f.DB, runID, task.JobID, machineID, result)
	require.NoError(f.t, err)
	return stored
}

func testConcurrentStart(t *testing.T, url string) {
	var starts errgroup.Group
	farmIDs := make([]string, 4)
	for i := range farmIDs {
		starts.Go(func() error {
			s, err := db.Open(t.Context(), url)
			if err != nil {
				return err
			}
			defer s.Close()
			farmIDs[i] = s.FarmID
			_, err = s.CreateReader(t.Context(), time.Second, db.DefaultTempMiB)
			return err
		})
	}
	require.NoError(t, starts.Wait())
	require.Equal(t, []string{farmIDs[0], farmIDs[0], farmIDs[0], farmIDs[0]}, farmIDs)
}

func testNewerDatabase(f *fixture) {
	f.texts(`INSERT INTO kfarm.migrations (version_id, is_applied) VALUES (99999, true) RETURNING ''`)
	_, err := db.Open(f.t.Context(), f.url)
	require.ErrorContains(f.t, err, "the database is newer than this kfarm: its schema is at version 99999")
}

func testComments(f *fixture) {
	const columns = `
		SELECT relname || '.' || attname FROM pg_class c JOIN pg_attribute a ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped
		WHERE relnamespace::regnamespace::text IN ('public', 'kfarm') AND relkind IN ('r', 'v') AND relname <> 'migrations'`
	require.Contains(f.t, f.texts(columns), "tflops_history.pct_of_peak")
	require.Empty(f.t, f.texts(columns+` AND (col_description(c.oid, attnum) IS NULL OR obj_description(c.oid, 'pg_class') IS NULL)`))
}

func testIdempotentStoring(f *fixture) {
	machine := f.addMachine("a")
	runID, tasks := f.startRun("smoke", machine)
	first := timed(0.5)
	first.Metrics = map[string]float64{"hits": 3}
	first.Twin = &job.TwinResult{Variant: "vanilla", MaxAbsDiff: new(1e-6), Timing: job.Timing{Cycles: new(5e9)}}
	first.Cycles, first.Conditions = new(float64(1<<33)), job.Conditions{Device: "chip", ClockMHz: 1330, Throttled: true}
	require.True(f.t, f.store(runID, tasks[0], machine, first))
	require.False(f.t, f.store(runID, tasks[0], machine, timed(9)))

	results, err := runs.Results(f.t.Context(), f.DB, runID, 0, 10)
	require.NoError(f.t, err)
	first.Machine = "a"
	first.Sanitize(tasks[0].Spec)
	require.Equal(f.t, []job.Result{first}, results)
	require.Equal(f.t, []string{"8589934592 1330 true"}, f.texts(`SELECT cycles || ' ' || clock_mhz || ' ' || throttled FROM tflops_history`))
}

func testConstraints(f *fixture) {
	machine := f.addMachine("a")
	runID, tasks := f.startRun("smoke", machine)
	f.store(runID, tasks[0], machine, timed(1))
	for _, change := range []string{
		"results SET status = 'incorrect', reason = 'wrong'",
		"results SET status = 'fine'",
		"results SET seconds = 0",
		"results SET seconds = 'NaN'",
		"results SET samples = '{1, NaN}'",
		"results SET samples = NULL",
		"results SET max_error = NULL",
		"results SET fault = 'no-device'",
		"runs SET state = 'finished'",
		"runs SET state = 'finished', verdict = 'pass', finished_at = now()",
		"runs SET finished_jobs = 99",
		"machines SET hold = 'reserved'",
		"machines SET quarantined = true",
		"lanes SET pool = '{}'",
	} {
		_, err := f.conn.Exec(f.t.Context(), "UPDATE kfarm."+change)
		require.ErrorContains(f.t, err, "SQLSTATE 23514", change)
	}
	_, err := runs.StoreResults(f.t.Context(), f.DB, runID, tasks[1].JobID, machine, timed(-1))
	require.ErrorIs(f.t, err, db.ErrInvalid)
}

func testHistory(f *fixture) {
	machine := f.addMachine("a")
	runID, tasks := f.startRun("smoke", machine)
	emulated := timed(1)
	emulated.Conditions.Emulated = true
	for i, result := range []job.Result{timed(1), emulated, {Status: job.OK, MaxError: new(0.0)}, {Status: job.Incorrect, Reason: "wrong"}} {
		f.store(runID, tasks[i], machine, result)
	}
	require.Equal(f.t, []string{"1"}, f.texts(`SELECT result_id::text FROM tflops_history`))
	require.Len(f.t, f.texts(`SELECT status FROM all_results`), 4)
}

func testMissingResults(f *fixture) {
	machine := f.addMachine("a")
	runID, tasks := f.startRun("smoke", machine)
	f.store(runID, tasks[1], machine, timed(1))
	require.NoError(f.t, runs.Finish(f.t.Context(), f.DB, runID, job.Lost, "gone\x00"))
	require.NoError(f.t, runs.Finish(f.t.Context(), f.DB, runID, job.Cancelled, "late"))
	require.False(f.t, f.store(runID, tasks[0], machine, timed(1)))
	require.Equal(f.t, []string{"ok", "lost", "lost", "lost"}, f.texts(`SELECT status FROM kfarm.results ORDER BY arrival`))
	require.Equal(f.t, []string{"finished incomplete"}, f.texts(`SELECT state || ' ' || verdict FROM public.runs`))
}

func testPercentOfPeak(f *fixture) {
	machine := f.addMachine("a")
	runID, tasks := f.startRun("smoke", machine)
	f.store(runID, tasks[0], machine, timed(tasks[0].Spec.Work.FLOPs/50e9))
	const percent = `SELECT coalesce(round(pct_of_peak)::text, 'unknown') FROM tflops_history WHERE suite = 'smoke'`
	require.Equal(f.t, []string{"unknown"}, f.texts(percent))
	for _, peak := range []float64{200e9, 100e9} {
		runID, tasks = f.startRun("ceilings", machine)
		f.store(runID, tasks[0], machine, timed(tasks[0].Spec.Work.FLOPs/peak))
		f.store(runID, tasks[1], machine, timed(tasks[1].Spec.Work.Bytes/20e9))
	}
	require.Equal(f.t, []string{"25"}, f.texts(percent))
	require.Equal(f.t, []string{"100", "100"}, f.texts(`SELECT round(pct_of_peak)::text FROM tflops_history WHERE name = 'read-bandwidth'`))
}

func testTokenHashes(f *fixture) {
	token, err := access.CreateToken(f.t.Context(), f.DB, api.TokenRequest{Role: api.RoleCI})
	require.NoError(f.t, err)
	require.Equal(f.t, []string{"true false"},
		f.texts(`SELECT (sha256 = sha256($1::text::bytea)) || ' ' || (t::text LIKE '%' || $1 || '%') FROM kfarm.tokens t`, token.Secret))
}

var attempts int

// canaries records n readings and returns the machine's state after them.
func (f *fixture) canaries(machineID string, n int, seconds float64) api.MachineState {
	for range n {
		attempts++
		c := fleet.Canary{MachineID: machineID, Backend: "cpu", Attempt: fmt.Sprint(attempts), Class: "m1", Seconds: seconds}
		// Short series are stored twice, as after a retry.
		for range 1 + min(1, 5/n) {
			require.NoError(f.t, fleet.RecordCanary(f.t.Context(), f.DB, c, fleet.CanaryPace{Interval: time.Hour}))
		}
	}
	machine, err := fleet.Machine(f.t.Context(), f.DB, machineID)
	require.NoError(f.t, err)
	return machine.State
}

func testLongQuarantine(f *fixture) {
	machine := f.addMachine("a")
	f.addMachine("b")
	require.Equal(f.t, api.Online, f.canaries(machine, 10, 1))
	require.Equal(f.t, api.Online, f.canaries(machine, 3, 1.2))
	require.Equal(f.t, api.Quarantined, f.canaries(machine, 1, 1.2))
	require.Equal(f.t, api.Quarantined, f.canaries(machine, 210, 1.2))
	require.Equal(f.t, api.Quarantined, f.canaries(machine, 5, 1.1), "half recovered is not recovered")
	require.Equal(f.t, api.Online, f.canaries(machine, 3, 1))

	require.Equal(f.t, api.Quarantined, f.canaries(machine, 4, 2))
	require.NoError(f.t, fleet.Resume(f.t.Context(), f.DB, machine))
	require.Equal(f.t, api.Online, f.canaries(machine, 20, 2), "a person accepted the new speed")
}

func testSiblings(f *fixture) {
	fleet := []string{f.addMachine("a"), f.addMachine("b"), f.addMachine("c")}
	for _, seconds := range []float64{1, 1.25} {
		for range 12 {
			for _, machine := range fleet {
				require.Equal(f.t, api.Online, f.canaries(machine, 1, seconds))
			}
		}
	}
	bornSlow := f.addMachine("born-slow")
	runID, tasks := f.startRun("smoke", bornSlow)
	f.store(runID, tasks[0], bornSlow, timed(1))
	require.Equal(f.t, api.Quarantined, f.canaries(bornSlow, 4, 2))
	require.Equal(f.t, []string{"born-slow"}, f.texts(`SELECT machine FROM tflops_history WHERE suspect`), "results from before its first canary")
	require.Contains(f.t, f.texts(`SELECT grade FROM canary_history WHERE machine = 'born-slow'`), string(health.Slow))
}
