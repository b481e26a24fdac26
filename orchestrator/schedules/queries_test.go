package schedules_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/db/dbtest"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
	"github.com/kernelfarm/kernelfarm/orchestrator/schedules"
)

func TestFirings(t *testing.T) {
	dbtest.Run(t, map[string]func(*dbtest.Farm){
		"a due time fires once":      testFiringOnce,
		"a missed firing is overdue": testOverdue,
		"schedules are limited":      testScheduleLimit,
		"a branch is followed":       testFollowing,
	})
}

func testFiringOnce(f *dbtest.Farm) {
	ctx := f.T.Context()
	require.NoError(f.T, f.PutSchedule("s", ""))
	fire := func(firing api.Firing) string {
		f.AtOnce(func() error {
			_, err := schedules.Fire(ctx, f.DB, "s", firing, dbtest.PlainRun)
			return err
		})
		return fmt.Sprint(f.Texts(`SELECT coalesce(skipped, run_id::text) FROM public.firings WHERE due_at = $1`, firing.DueAt))
	}
	afterTheRuns := time.Now().Add(time.Hour)

	require.Equal(f.T, "[1]", fire(api.Firing{DueAt: dbtest.DayOf2020(1)}))
	require.Equal(f.T, "[run 1 had not ended]", fire(api.Firing{DueAt: dbtest.DayOf2020(2)}))
	require.NoError(f.T, runs.Finish(ctx, f.DB, 1, job.Lost, "ended"))
	require.Equal(f.T, "[1]", fire(api.Firing{DueAt: dbtest.DayOf2020(1)}))
	require.Equal(f.T, "[run 1 had not ended]", fire(api.Firing{DueAt: dbtest.DayOf2020(3)}), "a late firing is no reason to run again at once")
	require.Equal(f.T, "[refused]", fire(api.Firing{DueAt: afterTheRuns, Skipped: "refused"}))
	require.Equal(f.T, []string{"1", "refused"}, f.Texts(`SELECT coalesce(skipped, run_id::text) FROM public.firings ORDER BY due_at`), "old skips go")

	require.NoError(f.T, schedules.SetPaused(ctx, f.DB, "s", true))
	require.Equal(f.T, "[]", fire(api.Firing{DueAt: afterTheRuns.Add(time.Hour)}))
	require.Equal(f.T, "[2]", fire(api.Firing{DueAt: dbtest.DayOf2020(4), Triggered: true}))
	require.Equal(f.T, []string{"2"}, f.Texts(`SELECT count(*)::text FROM kfarm.runs`))
}

func testOverdue(f *dbtest.Farm) {
	ctx := f.T.Context()
	require.NoError(f.T, f.PutSchedule("s", ""))
	overdueAfter := func(expected time.Time) string {
		require.NoError(f.T, schedules.Expect(ctx, f.DB, "s", expected))
		listed, err := schedules.List(ctx, f.DB)
		require.NoError(f.T, err)
		if listed[0].OverdueSince == nil {
			return "no"
		}
		return listed[0].OverdueSince.UTC().Format(time.DateOnly)
	}
	require.Equal(f.T, "2020-01-01", overdueAfter(dbtest.DayOf2020(1)))
	require.Equal(f.T, "2020-01-01", overdueAfter(time.Now().Add(time.Hour)), "a new promise excuses no broken one")
	_, err := schedules.Fire(ctx, f.DB, "s", api.Firing{DueAt: dbtest.DayOf2020(1)}, dbtest.PlainRun)
	require.NoError(f.T, err)
	require.Equal(f.T, "no", overdueAfter(dbtest.DayOf2020(1)))
	require.Equal(f.T, "2020-01-02", overdueAfter(dbtest.DayOf2020(2)))
	require.NoError(f.T, schedules.SetPaused(ctx, f.DB, "s", true))
	require.Equal(f.T, "no", overdueAfter(dbtest.DayOf2020(3)))
	require.NoError(f.T, schedules.SetPaused(ctx, f.DB, "s", false))
	require.Equal(f.T, "no", overdueAfter(time.Now().Add(-time.Second)), "a firing takes a moment")
}

func testScheduleLimit(f *dbtest.Farm) {
	for i := range api.MaxSchedules {
		require.NoError(f.T, f.PutSchedule(fmt.Sprint(i), ""))
	}
	require.ErrorContains(f.T, f.PutSchedule("more", ""), "limit of 500 schedules")
}
