package runs_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/db/dbtest"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
)

func TestResults(t *testing.T) {
	dbtest.Run(t, map[string]func(*dbtest.Farm){
		"uploads are their machine's, and go": testUploads,
		"storing twice adds nothing":          testIdempotentStoring,
		"missing results never pass":          testMissingResults,
	})
}

func testUploads(f *dbtest.Farm) {
	ctx := f.T.Context()
	machine, stranger := f.AddMachine("a"), f.AddMachine("b")
	runID, tasks := f.StartRun("smoke", machine)
	upload := api.Upload("content")
	for _, task := range tasks[:2] {
		require.ErrorIs(f.T, runs.PutUpload(ctx, f.DB, task.JobID, machine, upload), db.ErrNotFound, "it has not been handed the job")
		claimed, err := runs.Claim(ctx, f.DB, task.JobID, machine)
		require.NoError(f.T, err)
		require.True(f.T, claimed)
		require.ErrorIs(f.T, runs.PutUpload(ctx, f.DB, task.JobID, stranger, upload), db.ErrNotFound)
		for _, try := range []api.Upload{api.Upload("an earlier try"), upload, upload} {
			require.NoError(f.T, runs.PutUpload(ctx, f.DB, task.JobID, machine, try))
		}
	}
	found, err := runs.Upload(ctx, f.DB, tasks[0].JobID, machine, upload.Digest())
	require.NoError(f.T, err)
	require.Equal(f.T, upload, found)
	_, err = runs.Upload(ctx, f.DB, tasks[0].JobID, stranger, upload.Digest())
	require.ErrorIs(f.T, err, db.ErrNotFound)

	kept := func() int { return len(f.Texts(`SELECT digest FROM kfarm.uploads`)) }
	require.Equal(f.T, 2, kept())
	f.Store(runID, tasks[0], machine, dbtest.Timed(1))
	require.Equal(f.T, 1, kept())
	require.NoError(f.T, runs.Finish(ctx, f.DB, runID, job.Cancelled, "enough"))
	require.Zero(f.T, kept())
	require.ErrorIs(f.T, runs.PutUpload(ctx, f.DB, tasks[1].JobID, machine, upload), db.ErrNotFound)
}

func testIdempotentStoring(f *dbtest.Farm) {
	machine := f.AddMachine("a")
	runID, tasks := f.StartRun("smoke", machine)
	first := dbtest.Timed(0.5)
	first.Metrics = map[string]float64{"hits": 3}
	first.Twin = &job.TwinResult{Variant: "vanilla", MaxAbsDiff: new(1e-6), Timing: job.Timing{Cycles: new(5e9)}}
	first.Cycles, first.Conditions = new(float64(1<<33)), job.Conditions{Device: "chip", ClockMHz: 1330, Throttled: true}
	require.True(f.T, f.Store(runID, tasks[0], machine, first))
	require.False(f.T, f.Store(runID, tasks[0], machine, dbtest.Timed(9)))

	results, err := runs.Results(f.T.Context(), f.DB, runID, 0, 10)
	require.NoError(f.T, err)
	first.Machine = "a"
	first.Sanitize(tasks[0].Spec)
	require.Equal(f.T, []job.Result{first}, results)
	require.Equal(f.T, []string{"8589934592 1330 true"}, f.Texts(`SELECT cycles || ' ' || clock_mhz || ' ' || throttled FROM tflops_history`))
}

func testMissingResults(f *dbtest.Farm) {
	machine := f.AddMachine("a")
	runID, tasks := f.StartRun("smoke", machine)
	f.Store(runID, tasks[1], machine, dbtest.Timed(1))
	require.NoError(f.T, runs.Finish(f.T.Context(), f.DB, runID, job.Lost, "gone\x00"))
	require.NoError(f.T, runs.Finish(f.T.Context(), f.DB, runID, job.Cancelled, "late"))
	require.False(f.T, f.Store(runID, tasks[0], machine, dbtest.Timed(1)))
	require.Equal(f.T, []string{"ok", "lost", "lost", "lost"}, f.Texts(`SELECT status FROM kfarm.results ORDER BY arrival`))
	require.Equal(f.T, []string{"finished incomplete"}, f.Texts(`SELECT state || ' ' || verdict FROM public.runs`))
}
