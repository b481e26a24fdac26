package db_test

import (
	"context"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/postgres/postgrestest"
	"github.com/kernelfarm/kernelfarm/orchestrator/imports"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
)

func TestImports(t *testing.T) {
	server := postgrestest.Start(t)
	for name, test := range map[string]func(*fixture){
		"a value that returns is kept":              testReturningValue,
		"the last word on correctness stands":       testLastWord,
		"a repeat at a commit or date adds nothing": testStatedRepeats,
		"one that is cut short cannot pass":         testCutShort,
		"good rows make up for missing ones":        testSkippedThenGood,
		"the future counts as now":                  testFutureDates,
		"every figure reaches its column":           testImportedFigures,
		"a series that is made meanwhile is used":   testSeriesRace,
		"uploads are their machine's, and go":       testUploads,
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

func took(name string, seconds float64) job.Part {
	return job.Part{Name: name, Status: job.OK, Seconds: seconds}
}

func ended(name string, status job.Status) job.Part {
	return job.Part{Name: name, Status: status, Reason: "because"}
}

func importOf(suite string, run api.ImportedRun, parts ...job.Part) api.Import {
	run.Machine, run.Results = "m", parts
	return api.Import{Project: "p", Suite: suite, Variant: "v", DType: "f32", Backend: "cpu", Runs: []api.ImportedRun{run}}
}

// added imports a request, and counts what was new.
func (f *fixture) added(request api.Import) int {
	done, err := imports.Store(f.t.Context(), f.DB, request)
	require.NoError(f.t, err)
	require.Equal(f.t, len(request.Runs[0].Results), done.Added+done.Known)
	return done.Added
}

func (f *fixture) verdicts(suite string) []string {
	return f.texts(`SELECT verdict FROM public.runs WHERE suite = $1 ORDER BY run_id`, suite)
}

var origins = map[string]api.ImportedRun{"anonymous": {}, "commit": {Commit: "abc"}, "date": {Date: new(dayOf2020(1))}}

func testReturningValue(f *fixture) {
	for _, seconds := range []float64{10, 20, 10} {
		require.Equal(f.t, 2, f.added(importOf("s", api.ImportedRun{}, took("gemm", seconds), took("steady", 1))))
	}
	require.Equal(f.t, []string{"10", "20", "10"}, f.texts(`SELECT seconds::text FROM tflops_history WHERE name = 'gemm' ORDER BY commit_time`))

	again := importOf("s", api.ImportedRun{}, took("gemm", 10), took("steady", 1))
	require.Zero(f.t, f.added(again), "at once, it is the same file")
	f.texts(`UPDATE kfarm.results SET measured_at = measured_at - interval '1 day'`)
	require.Equal(f.t, 2, f.added(again), "a day later, it is a new measurement")

	files := importOf("together", api.ImportedRun{}, took("gemm", 10), took("gemm", 20), took("gemm", 10))
	require.Equal(f.t, []int{3, 0}, []int{f.added(files), f.added(files)})
}

func testLastWord(f *fixture) {
	wrong, right := ended("gemm", job.Incorrect), took("gemm", 1)
	for suite, origin := range origins {
		for _, part := range []job.Part{wrong, right, wrong} {
			require.Equal(f.t, 1, f.added(importOf(suite, origin, part)), suite)
			require.Equal(f.t, []string{string(part.Status)}, f.texts(`SELECT status FROM latest_results WHERE suite = $1`, suite))
		}
		require.Zero(f.t, f.added(importOf(suite, origin, wrong)), suite)

		files := importOf(suite+" together", origin, wrong, right, wrong)
		require.Equal(f.t, []int{3, 0}, []int{f.added(files), f.added(files)}, suite)
	}
	require.Empty(f.t, f.texts(`SELECT suite FROM leaderboard`))
}

func testStatedRepeats(f *fixture) {
	first := took("gemm", 10)
	first.Samples, first.Metrics, first.Units = []float64{9, 10, 11}, map[string]float64{"memory": 0.1}, map[string]job.Unit{"memory": {Unit: "MB", Better: job.Lower}}
	other := first
	other.Metrics = map[string]float64{"memory": 0.2}
	for _, suite := range []string{"commit", "date"} {
		var added []int
		for _, part := range []job.Part{first, took("gemm", 20), first, other} {
			added = append(added, f.added(importOf(suite, origins[suite], part)))
		}
		require.Equal(f.t, []int{1, 1, 0, 1}, added, suite)
		require.Equal(f.t, []string{"pass"}, f.verdicts(suite))
	}
}

func testCutShort(f *fixture) {
	for suite, origin := range origins {
		first, last := importOf(suite, origin, took("a", 1)), importOf(suite, origin, took("b", 2))
		first.ID, last.ID, first.More = suite, suite, true
		require.Equal(f.t, 1, f.added(first))
		require.Equal(f.t, []string{"incomplete"}, f.verdicts(suite))
		if suite != "anonymous" {
			f.added(importOf(suite, origin, took("unrelated", 3)))
			require.Equal(f.t, []string{"incomplete"}, f.verdicts(suite), "another import does not finish it")
		} else {
			f.texts(`UPDATE kfarm.results SET measured_at = measured_at - interval '1 day' WHERE run_id = (SELECT max(id) FROM kfarm.runs)`)
		}
		require.Equal(f.t, []int{0, 1}, []int{f.added(first), f.added(last)}, suite)
		require.Equal(f.t, []string{"pass"}, f.verdicts(suite))
	}

	first, last := importOf("history", api.ImportedRun{Commit: "one"}, took("a", 1)), importOf("history", api.ImportedRun{Commit: "two"}, took("a", 2))
	first.ID, last.ID, first.More = "history", "history", true
	f.added(first)
	f.added(last)
	f.added(first)
	require.Equal(f.t, []string{"pass", "pass"}, f.verdicts("history"), "the last request finishes every run, and a repeat leaves them so")

	_, err := imports.Store(f.t.Context(), f.DB, importOf("refused", api.ImportedRun{}, took("a", 1), took("b", -1)))
	require.ErrorIs(f.t, err, db.ErrInvalid)
	require.Empty(f.t, f.verdicts("refused"))
}

func testSkippedThenGood(f *fixture) {
	for _, status := range []job.Status{job.Unsupported, job.Lost} {
		suite := string(status)
		f.added(importOf(suite, origins["commit"], ended("gemm", status)))
		require.Equal(f.t, []string{"incomplete"}, f.verdicts(suite))
		f.added(importOf(suite, origins["commit"], took("other", 1)))
		require.Equal(f.t, status == job.Lost, f.verdicts(suite)[0] == "incomplete", "a lost result is still missing")
		f.added(importOf(suite, origins["commit"], took("gemm", 1)))
		require.Equal(f.t, []string{"pass"}, f.verdicts(suite))
	}
}

func testFutureDates(f *fixture) {
	future := importOf("s", api.ImportedRun{Commit: "abc", Date: new(time.Now().AddDate(50, 0, 0))}, took("gemm", 1))
	done, err := imports.Store(f.t.Context(), f.DB, future)
	require.NoError(f.t, err)
	require.Equal(f.t, api.Imported{Added: 1, Redated: 1}, done)
	f.added(importOf("s", api.ImportedRun{}, took("gemm", 2)))
	require.Zero(f.t, f.added(future))
	require.Equal(f.t, []string{"2"}, f.texts(`SELECT seconds::text FROM latest_results`))
}

func testImportedFigures(f *fixture) {
	f.added(importOf("s", api.ImportedRun{},
		job.Part{Name: "gemm", Variant: "tiled", DType: "f16", Status: job.OK, Stated: job.Rates{TFLOPs: new(150.0)}, MaxError: new(0.5)},
		job.Part{Name: "gemm", Status: job.OK, Cycles: 2e6, ClockMHz: 1000}))
	require.Equal(f.t, []string{"tiled f16 150 0.5", "v f32 2000000 0.002"}, f.texts(`
		SELECT concat_ws(' ', variant, dtype, tflops, max_error, cycles, seconds) FROM kfarm.results r JOIN kfarm.series s ON s.id = series_id ORDER BY arrival`))
}

func testSeriesRace(f *fixture) {
	ctx := f.t.Context()
	f.added(importOf("s", api.ImportedRun{}, took("first", 1)))
	rival, err := f.conn.Begin(ctx)
	require.NoError(f.t, err)
	f.texts(`
		INSERT INTO kfarm.series (project, suite, name, variant, dtype, backend, machine_id, timer, definition, op, params)
		SELECT project, suite, 'contested', variant, dtype, backend, machine_id, timer, definition, op, params FROM kfarm.series`)
	imported := make(chan error)
	go func() {
		_, err := imports.Store(ctx, f.DB, importOf("s", api.ImportedRun{}, took("a", 1), took("contested", 2)))
		imported <- err
	}()
	farmtest.Await(f.t, "the import to wait", func() bool { return len(f.texts(`SELECT locktype FROM pg_locks WHERE NOT granted`)) > 0 })
	require.NoError(f.t, rival.Commit(ctx))
	require.NoError(f.t, <-imported)
	require.Equal(f.t, []string{"a", "contested", "first"}, f.texts(`SELECT name FROM all_results ORDER BY name`))
}

func testUploads(f *fixture) {
	ctx := f.t.Context()
	machine, stranger := f.addMachine("a"), f.addMachine("b")
	runID, tasks := f.startRun("smoke", machine)
	upload := api.Upload("content")
	for _, task := range tasks[:2] {
		require.ErrorIs(f.t, runs.PutUpload(ctx, f.DB, task.JobID, machine, upload), db.ErrNotFound, "it has not been handed the job")
		claimed, err := runs.Claim(ctx, f.DB, task.JobID, machine)
		require.NoError(f.t, err)
		require.True(f.t, claimed)
		require.ErrorIs(f.t, runs.PutUpload(ctx, f.DB, task.JobID, stranger, upload), db.ErrNotFound)
		for _, try := range []api.Upload{api.Upload("an earlier try"), upload, upload} {
			require.NoError(f.t, runs.PutUpload(ctx, f.DB, task.JobID, machine, try))
		}
	}
	found, err := runs.Upload(ctx, f.DB, tasks[0].JobID, machine, upload.Digest())
	require.NoError(f.t, err)
	require.Equal(f.t, upload, found)
	_, err = runs.Upload(ctx, f.DB, tasks[0].JobID, stranger, upload.Digest())
	require.ErrorIs(f.t, err, db.ErrNotFound)

	kept := func() int { return len(f.texts(`SELECT digest FROM kfarm.uploads`)) }
	require.Equal(f.t, 2, kept())
	f.store(runID, tasks[0], machine, timed(1))
	require.Equal(f.t, 1, kept())
	require.NoError(f.t, runs.Finish(ctx, f.DB, runID, job.Cancelled, "enough"))
	require.Zero(f.t, kept())
	require.ErrorIs(f.t, runs.PutUpload(ctx, f.DB, tasks[1].JobID, machine, upload), db.ErrNotFound)
}
