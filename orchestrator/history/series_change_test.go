package history_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/changes"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/db/dbtest"
	"github.com/kernelfarm/kernelfarm/orchestrator/history"
	"github.com/kernelfarm/kernelfarm/orchestrator/imports"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
)

func TestChangingSeries(t *testing.T) {
	dbtest.Run(t, map[string]func(*dbtest.Farm){
		"a renamed series keeps its alert":       testRenaming,
		"joining finds the step between the two": testJoining,
		"a deletion takes only its own":          testDeleting,
		"a run can be read after a deletion":     testDeletingJobs,
	})
}

// addStepping imports the commits from first to last, of which those from stepAt on take twice as long.
func addStepping(f *dbtest.Farm, project string, first, last, stepAt int, names ...string) {
	request := api.Import{Project: project, Suite: "s", Variant: "v", DType: "f32", Backend: "cpu"}
	for i := first; i <= last; i++ {
		run := api.ImportedRun{Machine: "m", Commit: fmt.Sprint("c", i), Branch: "main", Date: new(dbtest.DayOf2020(1).Add(time.Duration(i) * time.Hour))}
		for _, name := range names {
			run.Results = append(run.Results, job.Part{Name: name, Status: job.OK, Seconds: float64(1 + min(1, i/stepAt))})
		}
		request.Runs = append(request.Runs, run)
	}
	_, err := imports.Store(f.T.Context(), f.DB, request)
	require.NoError(f.T, err)
}

func alertsOf(f *dbtest.Farm) []string {
	for behind := true; behind; {
		var err error
		behind, err = changes.Detect(f.T.Context(), f.DB)
		require.NoError(f.T, err)
	}
	return f.Texts(`SELECT concat_ws(' ', project, state, commit_sha, name, slower) FROM public.alerts ORDER BY project, commit_time`)
}

func namesOf(f *dbtest.Farm) []string {
	return f.Texts(`
		SELECT concat_ws(' ', project, name, (SELECT count(*) FROM kfarm.results WHERE series_id = s.series_id)) FROM public.series s ORDER BY project, name COLLATE "C"`)
}

func rename(f *dbtest.Farm, old, renamed string, confirm bool) (api.SeriesChange, error) {
	return history.RenameSeries(f.T.Context(), f.DB, api.SeriesRenaming{SeriesFilter: api.SeriesFilter{Project: "p"}, Old: old, New: renamed, Confirm: confirm})
}

func testRenaming(f *dbtest.Farm) {
	addStepping(f, "p", 0, 19, 10, "a/x")
	addStepping(f, "p", 0, 19, 100, "a", "ab")
	addStepping(f, "q", 0, 19, 100, "a")
	require.Equal(f.T, []string{"p open c10 a/x 1"}, alertsOf(f))
	f.Exec(`UPDATE kfarm.alerts SET acknowledged_at = now(), acknowledged_by = 'admin'`)
	before := namesOf(f)

	change, err := rename(f, "a", "b", false)
	require.NoError(f.T, err)
	require.Equal(f.T, []any{false, 2, 40, 20, 1}, []any{change.Done, change.Series, change.Results, change.Runs, change.Steps})
	require.Equal(f.T, before, namesOf(f))

	_, err = rename(f, "a", "b", true)
	require.NoError(f.T, err)
	require.Equal(f.T, []string{"p ab 20", "p b 20", "p b/x 20", "q a 20"}, namesOf(f))
	require.Equal(f.T, []string{"p acknowledged c10 b/x 1"}, alertsOf(f))

	_, err = rename(f, "b", "ab", true)
	require.ErrorContains(f.T, err, `measured both "b" and "ab"`)
	_, err = rename(f, "a", "c", true)
	require.ErrorIs(f.T, err, db.ErrNotFound)
	_, err = rename(f, "b", "c\n", true)
	require.ErrorIs(f.T, err, db.ErrInvalid)

	_, err = rename(f, "b", "b/x/y", true)
	require.NoError(f.T, err)
	require.Equal(f.T, []string{"p ab 20", "p b/x/y 20", "p b/x/y/x 20", "q a 20"}, namesOf(f))
}

func testJoining(f *dbtest.Farm) {
	addStepping(f, "p", 0, 9, 10, "old")
	addStepping(f, "p", 10, 19, 10, "new")
	require.Empty(f.T, alertsOf(f))
	change, err := rename(f, "old", "new", true)
	require.NoError(f.T, err)
	require.True(f.T, change.Names[0].Joins)
	require.Equal(f.T, []string{"p new 20"}, namesOf(f))
	require.Equal(f.T, []string{"p open c10 new 1"}, alertsOf(f))
}

func testDeleting(f *dbtest.Farm) {
	addStepping(f, "p", 0, 39, 10, "x_1", "x-1")
	addStepping(f, "p", 0, 39, 30, "x_2")
	addStepping(f, "q", 0, 39, 10, "x_1")
	require.Len(f.T, alertsOf(f), 3)
	f.Exec(`UPDATE kfarm.alerts a SET lead_id = (SELECT change_points.id FROM kfarm.change_points JOIN kfarm.series s ON s.id = series_id WHERE alert_id = a.id AND name <> 'x-1')`)
	before := namesOf(f)

	request := api.SeriesDeletion{SeriesFilter: api.SeriesFilter{Project: "p", Cases: []string{"x_*"}}}
	change, err := history.DeleteSeries(f.T.Context(), f.DB, request)
	require.NoError(f.T, err)
	require.Equal(f.T, []any{false, 2, 80, 40, 2, 1}, []any{change.Done, change.Series, change.Results, change.Runs, change.Steps, change.Alerts})
	require.Equal(f.T, before, namesOf(f))

	request.Confirm = true
	_, err = history.DeleteSeries(f.T.Context(), f.DB, request)
	require.NoError(f.T, err)
	require.Equal(f.T, []string{"p x-1 40", "q x_1 40"}, namesOf(f))
	require.Equal(f.T, []string{"p open c10 x-1 1", "q open c10 x_1 1"}, alertsOf(f))
	require.Equal(f.T, []string{"80 2"}, f.Texts(`SELECT count(*) || ' ' || (SELECT count(*) FROM kfarm.alerts) FROM public.runs WHERE verdict = 'pass'`))

	addStepping(f, "p", 0, 0, 10, "x_1")
	require.Contains(f.T, namesOf(f), "p x_1 1", "what was deleted can be imported again")
}

func testDeletingJobs(f *dbtest.Farm) {
	ctx, machine := f.T.Context(), f.AddMachine("a")
	runID, tasks := f.StartRun("smoke", machine)
	for _, task := range tasks {
		f.Store(runID, task, machine, dbtest.Timed(1))
		f.Exec(`INSERT INTO kfarm.artifacts (job_id, machine_id, side, file, size, left_out, batch) VALUES ($1, $2, 'head', 'f', 0, 'too large', '')`, task.JobID, machine)
	}
	first := tasks[0].Spec
	request := api.SeriesDeletion{Confirm: true, SeriesFilter: api.SeriesFilter{
		Project: "p", Suite: "smoke", Machine: "a", Cases: []string{first.Name}, Variants: []string{first.Variant}, DTypes: []string{first.DType}, Backends: []string{"cpu"},
	}}
	_, err := history.DeleteSeries(ctx, f.DB, request)
	require.ErrorContains(f.T, err, "run 1 has results in these series")

	require.NoError(f.T, runs.Finish(ctx, f.DB, runID, job.Lost, ""))
	change, err := history.DeleteSeries(ctx, f.DB, request)
	require.NoError(f.T, err)
	require.Equal(f.T, []int{1, 1, 1}, []int{change.Results, change.Jobs, change.Artifacts})
	left := len(tasks) - 1
	require.Equal(f.T, []string{fmt.Sprint(left, " ", left)}, f.Texts(`SELECT count(*) || ' ' || (SELECT count(*) FROM kfarm.artifacts) FROM public.run_jobs`))

	f.Exec(`UPDATE kfarm.results SET suspect = true WHERE arrival = 2`)
	var page api.Progress
	var results []job.Result
	for range tasks {
		page, err = new(runs.Watcher).AwaitProgress(ctx, f.DB, runID, page.Next, 1, 0)
		require.NoError(f.T, err)
		results = append(results, page.Results...)
	}
	require.True(f.T, page.Done())
	require.Len(f.T, results, left)
	require.Equal(f.T, []int{0}, page.Suspect)
	require.Contains(f.T, page.Run.Notes[0], "results deleted with their series")
}
