package db_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/kernelfarm/kernelfarm/analysis/bisect"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/bisections"
	"github.com/kernelfarm/kernelfarm/orchestrator/content"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/postgres/postgrestest"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
	"github.com/kernelfarm/kernelfarm/orchestrator/schedules"
)

func TestRunsThatTheFarmStarts(t *testing.T) {
	server := postgrestest.Start(t)
	for name, test := range map[string]func(*fixture){
		"a due time fires once":             testFiringOnce,
		"a step is stored once":             testStepOnce,
		"bundles stay while they are named": testNamedBundles,
		"schedules are limited":             testScheduleLimit,
	} {
		t.Run(name, func(t *testing.T) { test(openHistoryFixture(t, server.NewDatabase(t))) })
	}
}

var plainRun = api.RunRequest{Project: "p", Suite: "s", Seed: 1, Priority: 3}

func (f *fixture) putSchedule(name, bundle string) error {
	request := api.ScheduleRequest{Name: name, Cadence: api.Cadence{Every: 60}, Run: api.RunRequest{Bundle: bundle}}
	_, err := schedules.Put(f.t.Context(), f.DB, name, "s", request)
	return err
}

// atOnce does the same as several orchestrators would.
func (f *fixture) atOnce(action func() error) {
	var group errgroup.Group
	for range 8 {
		group.Go(action)
	}
	require.NoError(f.t, group.Wait())
}

func testFiringOnce(f *fixture) {
	ctx := f.t.Context()
	require.NoError(f.t, f.putSchedule("s", ""))
	fire := func(firing api.Firing) string {
		f.atOnce(func() error {
			_, err := schedules.Fire(ctx, f.DB, "s", firing, plainRun)
			return err
		})
		return fmt.Sprint(f.texts(`SELECT coalesce(skipped, run_id::text) FROM public.firings WHERE due_at = $1`, firing.DueAt))
	}
	afterTheRuns := time.Now().Add(time.Hour)

	require.Equal(f.t, "[1]", fire(api.Firing{DueAt: dayOf2020(1)}))
	require.Equal(f.t, "[run 1 had not ended]", fire(api.Firing{DueAt: dayOf2020(2)}))
	require.NoError(f.t, runs.Finish(ctx, f.DB, 1, job.Lost, "ended"))
	require.Equal(f.t, "[1]", fire(api.Firing{DueAt: dayOf2020(1)}))
	require.Equal(f.t, "[run 1 had not ended]", fire(api.Firing{DueAt: dayOf2020(3)}), "a late firing is no reason to run again at once")
	require.Equal(f.t, "[refused]", fire(api.Firing{DueAt: afterTheRuns, Skipped: "refused"}))
	require.Equal(f.t, []string{"1", "refused"}, f.texts(`SELECT coalesce(skipped, run_id::text) FROM public.firings ORDER BY due_at`), "old skips go")

	require.NoError(f.t, schedules.SetPaused(ctx, f.DB, "s", true))
	require.Equal(f.t, "[]", fire(api.Firing{DueAt: afterTheRuns.Add(time.Hour)}))
	require.Equal(f.t, "[2]", fire(api.Firing{DueAt: dayOf2020(4), Triggered: true}))
	require.Equal(f.t, []string{"2"}, f.texts(`SELECT count(*)::text FROM kfarm.runs`))
}

func (f *fixture) createBisection(history string) int64 {
	request := api.BisectionRequest{Case: "c", History: history, Commits: make([]api.Revision, 3)}
	created, err := bisections.Create(f.t.Context(), f.DB, f.addMachine("a"), "p", "s", request)
	require.NoError(f.t, err)
	return created.ID
}

func testStepOnce(f *fixture) {
	ctx, id := f.t.Context(), f.createBisection("h")
	confirm, halve := bisect.Probe{Phase: bisect.Confirm, Head: 2}, bisect.Probe{Phase: bisect.Halve, Head: 1}
	slower, subject := bisect.Reading{Finding: bisect.Slower, Ratio: 2}, &bisections.BisectionSubject{ID: job.ID{Name: "first"}}
	f.atOnce(func() error { return bisections.AddStep(ctx, f.DB, id, 0, confirm, plainRun) })
	require.NoError(f.t, bisections.StoreReading(ctx, f.DB, id, 1, slower, subject))
	require.NoError(f.t, bisections.StoreReading(ctx, f.DB, id, 1, bisect.Reading{Finding: bisect.Same}, &bisections.BisectionSubject{ID: job.ID{Name: "second"}}))
	require.NoError(f.t, runs.Finish(ctx, f.DB, 1, job.Lost, "ended"))
	f.atOnce(func() error { return bisections.AddStep(ctx, f.DB, id, 1, halve, plainRun) })

	require.NoError(f.t, bisections.Finish(ctx, f.DB, id, bisect.Conclusion{Outcome: bisect.Cancelled}))
	require.NoError(f.t, bisections.Finish(ctx, f.DB, id, bisect.Conclusion{Outcome: bisect.Found}))
	require.NoError(f.t, bisections.AddStep(ctx, f.DB, id, 2, halve, plainRun))
	b, err := bisections.Find(ctx, f.DB, id)
	require.NoError(f.t, err)
	require.Equal(f.t, []bisections.BisectionStep{{Step: bisect.Step{Probe: confirm, Reading: slower}, RunID: 1}, {Step: bisect.Step{Probe: halve}, RunID: 2}}, b.Steps)
	require.Equal(f.t, []any{subject, bisect.Cancelled}, []any{b.Subject, b.Conclusion.Outcome})
	require.Equal(f.t, []string{"false", "true"}, f.texts(`SELECT cancel_requested::text FROM kfarm.runs ORDER BY id`))
}

func testNamedBundles(f *fixture) {
	ctx := f.t.Context()
	digest := func(digit string) string { return strings.Repeat(digit, 64) }
	// Each upload finds all earlier files a year old.
	upload := func(digit string) string {
		f.execute(`UPDATE kfarm.bundles SET used_at = now() - interval '1 year'; UPDATE kfarm.packs SET used_at = now() - interval '1 year'`)
		pack, err := content.BeginPack(ctx, f.DB, 0, true)
		require.NoError(f.t, err)
		require.NoError(f.t, content.FinishPack(ctx, f.DB, pack, []content.Blob{{Digest: digest(digit)}}))
		require.NoError(f.t, content.AddBundle(ctx, f.DB, content.Bundle{Digest: digest(digit)}, []string{digest(digit)}))
		require.NoError(f.t, content.DropUnusedFiles(ctx, f.DB, time.Hour))
		kept := f.texts(`SELECT left(digest, 1) FROM kfarm.bundles ORDER BY 1`)
		require.Equal(f.t, kept, f.texts(`SELECT left(digest, 1) FROM kfarm.blobs ORDER BY 1`))
		return strings.Join(kept, "")
	}
	require.NoError(f.t, f.putSchedule("s", digest("1")))
	id := f.createBisection(digest("2"))
	require.NoError(f.t, bisections.NoteBundle(ctx, f.DB, id, 0, digest("3")))
	for _, digit := range []string{"1", "2", "3", "4"} {
		upload(digit)
	}
	require.Equal(f.t, "1235", upload("5"))

	require.NoError(f.t, bisections.Finish(ctx, f.DB, id, bisect.Conclusion{Outcome: bisect.Cancelled}))
	require.Equal(f.t, "16", upload("6"))
	_, err := schedules.Remove(ctx, f.DB, "s")
	require.NoError(f.t, err)
	require.Equal(f.t, "7", upload("7"))
}

func testScheduleLimit(f *fixture) {
	for i := range api.MaxSchedules {
		require.NoError(f.t, f.putSchedule(fmt.Sprint(i), ""))
	}
	require.ErrorContains(f.t, f.putSchedule("more", ""), "limit of 500 schedules")
}
