package imports_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/db/dbtest"
	"github.com/kernelfarm/kernelfarm/orchestrator/imports"
)

func TestImports(t *testing.T) {
	dbtest.Run(t, map[string]func(*dbtest.Farm){
		"a value that returns is kept":              testReturningValue,
		"the last word on correctness stands":       testLastWord,
		"a repeat at a commit or date adds nothing": testStatedRepeats,
		"one that is cut short cannot pass":         testCutShort,
		"good rows make up for missing ones":        testSkippedThenGood,
		"the future counts as now":                  testFutureDates,
		"every figure reaches its column":           testImportedFigures,
		"a series that is made meanwhile is used":   testSeriesRace,
	})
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

// countAdded imports a request, and counts what was new.
func countAdded(f *dbtest.Farm, request api.Import) int {
	done, err := imports.Store(f.T.Context(), f.DB, request)
	require.NoError(f.T, err)
	require.Equal(f.T, len(request.Runs[0].Results), done.Added+done.Known)
	return done.Added
}

func verdicts(f *dbtest.Farm, suite string) []string {
	return f.Texts(`SELECT verdict FROM public.runs WHERE suite = $1 ORDER BY run_id`, suite)
}

var origins = map[string]api.ImportedRun{"anonymous": {}, "commit": {Commit: "abc"}, "date": {Date: new(dbtest.DayOf2020(1))}}

func testReturningValue(f *dbtest.Farm) {
	for _, seconds := range []float64{10, 20, 10} {
		require.Equal(f.T, 2, countAdded(f, importOf("s", api.ImportedRun{}, took("gemm", seconds), took("steady", 1))))
	}
	require.Equal(f.T, []string{"10", "20", "10"}, f.Texts(`SELECT seconds::text FROM tflops_history WHERE name = 'gemm' ORDER BY commit_time`))

	again := importOf("s", api.ImportedRun{}, took("gemm", 10), took("steady", 1))
	require.Zero(f.T, countAdded(f, again), "at once, it is the same file")
	f.Texts(`UPDATE kfarm.results SET measured_at = measured_at - interval '1 day'`)
	require.Equal(f.T, 2, countAdded(f, again), "a day later, it is a new measurement")

	files := importOf("together", api.ImportedRun{}, took("gemm", 10), took("gemm", 20), took("gemm", 10))
	require.Equal(f.T, []int{3, 0}, []int{countAdded(f, files), countAdded(f, files)})
}

func testLastWord(f *dbtest.Farm) {
	wrong, right := ended("gemm", job.Incorrect), took("gemm", 1)
	for suite, origin := range origins {
		for _, part := range []job.Part{wrong, right, wrong} {
			require.Equal(f.T, 1, countAdded(f, importOf(suite, origin, part)), suite)
			require.Equal(f.T, []string{string(part.Status)}, f.Texts(`SELECT status FROM latest_results WHERE suite = $1`, suite))
		}
		require.Zero(f.T, countAdded(f, importOf(suite, origin, wrong)), suite)

		files := importOf(suite+" together", origin, wrong, right, wrong)
		require.Equal(f.T, []int{3, 0}, []int{countAdded(f, files), countAdded(f, files)}, suite)
	}
	require.Empty(f.T, f.Texts(`SELECT suite FROM leaderboard`))
}

func testStatedRepeats(f *dbtest.Farm) {
	first := took("gemm", 10)
	first.Samples, first.Metrics, first.Units = []float64{9, 10, 11}, map[string]float64{"memory": 0.1}, map[string]job.Unit{"memory": {Unit: "MB", Better: job.Lower}}
	other := first
	other.Metrics = map[string]float64{"memory": 0.2}
	for _, suite := range []string{"commit", "date"} {
		var added []int
		for _, part := range []job.Part{first, took("gemm", 20), first, other} {
			added = append(added, countAdded(f, importOf(suite, origins[suite], part)))
		}
		require.Equal(f.T, []int{1, 1, 0, 1}, added, suite)
		require.Equal(f.T, []string{"pass"}, verdicts(f, suite))
	}
}

func testCutShort(f *dbtest.Farm) {
	for suite, origin := range origins {
		first, last := importOf(suite, origin, took("a", 1)), importOf(suite, origin, took("b", 2))
		first.ID, last.ID, first.More = suite, suite, true
		require.Equal(f.T, 1, countAdded(f, first))
		require.Equal(f.T, []string{"incomplete"}, verdicts(f, suite))
		if suite != "anonymous" {
			countAdded(f, importOf(suite, origin, took("unrelated", 3)))
			require.Equal(f.T, []string{"incomplete"}, verdicts(f, suite), "another import does not finish it")
		} else {
			f.Texts(`UPDATE kfarm.results SET measured_at = measured_at - interval '1 day' WHERE run_id = (SELECT max(id) FROM kfarm.runs)`)
		}
		require.Equal(f.T, []int{0, 1}, []int{countAdded(f, first), countAdded(f, last)}, suite)
		require.Equal(f.T, []string{"pass"}, verdicts(f, suite))
	}

	first, last := importOf("history", api.ImportedRun{Commit: "one"}, took("a", 1)), importOf("history", api.ImportedRun{Commit: "two"}, took("a", 2))
	first.ID, last.ID, first.More = "history", "history", true
	countAdded(f, first)
	countAdded(f, last)
	countAdded(f, first)
	require.Equal(f.T, []string{"pass", "pass"}, verdicts(f, "history"), "the last request finishes every run, and a repeat leaves them so")

	_, err := imports.Store(f.T.Context(), f.DB, importOf("refused", api.ImportedRun{}, took("a", 1), took("b", -1)))
	require.ErrorIs(f.T, err, db.ErrInvalid)
	require.Empty(f.T, verdicts(f, "refused"))
}

func testSkippedThenGood(f *dbtest.Farm) {
	for _, status := range []job.Status{job.Unsupported, job.Lost} {
		suite := string(status)
		countAdded(f, importOf(suite, origins["commit"], ended("gemm", status)))
		require.Equal(f.T, []string{"incomplete"}, verdicts(f, suite))
		countAdded(f, importOf(suite, origins["commit"], took("other", 1)))
		require.Equal(f.T, status == job.Lost, verdicts(f, suite)[0] == "incomplete", "a lost result is still missing")
		countAdded(f, importOf(suite, origins["commit"], took("gemm", 1)))
		require.Equal(f.T, []string{"pass"}, verdicts(f, suite))
	}
}

func testFutureDates(f *dbtest.Farm) {
	future := importOf("s", api.ImportedRun{Commit: "abc", Date: new(time.Now().AddDate(50, 0, 0))}, took("gemm", 1))
	done, err := imports.Store(f.T.Context(), f.DB, future)
	require.NoError(f.T, err)
	require.Equal(f.T, api.Imported{Added: 1, Redated: 1}, done)
	countAdded(f, importOf("s", api.ImportedRun{}, took("gemm", 2)))
	require.Zero(f.T, countAdded(f, future))
	require.Equal(f.T, []string{"2"}, f.Texts(`SELECT seconds::text FROM latest_results`))
}

func testImportedFigures(f *dbtest.Farm) {
	countAdded(f, importOf("s", api.ImportedRun{},
		job.Part{Name: "gemm", Variant: "tiled", DType: "f16", Status: job.OK, Stated: job.Rates{TFLOPs: new(150.0)}, MaxError: new(0.5)},
		job.Part{Name: "gemm", Status: job.OK, Cycles: 2e6, ClockMHz: 1000}))
	require.Equal(f.T, []string{"tiled f16 150 0.5", "v f32 2000000 0.002"}, f.Texts(`
		SELECT concat_ws(' ', variant, dtype, tflops, max_error, cycles, seconds) FROM kfarm.results r JOIN kfarm.series s ON s.id = series_id ORDER BY arrival`))
}

func testSeriesRace(f *dbtest.Farm) {
	ctx := f.T.Context()
	countAdded(f, importOf("s", api.ImportedRun{}, took("first", 1)))
	rival, err := f.Conn.Begin(ctx)
	require.NoError(f.T, err)
	f.Texts(`
		INSERT INTO kfarm.series (project, suite, name, variant, dtype, backend, machine_id, timer, definition, op, params)
		SELECT project, suite, 'contested', variant, dtype, backend, machine_id, timer, definition, op, params FROM kfarm.series`)
	imported := make(chan error)
	go func() {
		_, err := imports.Store(ctx, f.DB, importOf("s", api.ImportedRun{}, took("a", 1), took("contested", 2)))
		imported <- err
	}()
	farmtest.Await(f.T, "the import to wait", func() bool { return len(f.Texts(`SELECT locktype FROM pg_locks WHERE NOT granted`)) > 0 })
	require.NoError(f.T, rival.Commit(ctx))
	require.NoError(f.T, <-imported)
	require.Equal(f.T, []string{"a", "contested", "first"}, f.Texts(`SELECT name FROM all_results ORDER BY name`))
}
