package e2e

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
)

func TestAScheduleFiresUntilItIsDeleted(t *testing.T) {
	t.Parallel()
	f := farmtest.Serve(t)
	steady(t, f.NewMachine()).StartWorker("a")
	repo, held := checkout(t, f.Host), heldBuild{t, farmtest.Shared(t)}
	first := repo.Commit(plantedCommit(10, held.script(), ""))
	awaitRows := func(n int, from string) {
		t.Helper()
		farmtest.Await(t, from, func() bool { return f.Count(from) >= n })
	}

	f.Run("schedule", "create", "often", "kfarm.yaml", "--every", "1s").Expect(0, "every 1s", "the files sent at "+first[:12], "next: ")
	second := repo.Commit(plantedCommit(20, "", ""))
	awaitRows(2, "firings where skipped = 'run 1 had not ended'")
	require.Equal(t, 1, f.Count("runs"), "firings do not pile up")
	f.Run("schedule", "trigger", "often").Expect(2, "run 1 had not ended")
	held.release()
	awaitRows(2, "firings where verdict = 'pass'")
	require.Equal(t, []map[string]any{{"commit_sha": first, "seconds": 0.01}},
		f.SQL("select distinct commit_sha, seconds from tflops_history where name = 'kernels/attention'"), "it does not follow the branch")

	f.Run("schedule", "create", "often", "kfarm.yaml", "--every", "1s").Expect(2, `there is a schedule "often" already`)
	f.Run("schedule", "pause", "often").Expect(0, "is paused")
	f.Run("schedule", "create", "often", "kfarm.yaml", "--every", "1s", "--grace", "1h", "--replace").Expect(0, "is paused", second[:12])
	farmtest.Await(t, "the last run to end", func() bool { return f.Count("runs where verdict is null") == 0 })
	f.Run("runs", "watch", f.Must("schedule", "trigger", "often")).Expect(0, "20.0 ms")
	require.Equal(t, 1, f.Count("runs where commit_sha = '"+second+"'"), "a paused schedule fires only when triggered")
	f.Run("schedule", "show", "often").Expect(0, "pass (triggered)")

	f.Run("schedule", "resume", "often").Expect(0, "is active")
	awaitRows(2, "runs where commit_sha = '"+second+"'")
	f.Process.Kill()
	require.NoError(t, os.RemoveAll(filepath.Join(f.Server.DataDir, "temporal")))
	f.Restart()
	// SQL does not ask Temporal, as "schedule show" would.
	awaitRows(f.Count("runs")+1, "runs")

	f.Run("schedule", "pause", "often").Expect(0)
	runs := f.Count("runs")
	require.Equal(t, runs, f.Count("firings where run_id is not null"))
	require.Equal(t, runs, f.Count("(select distinct seed from runs) seeds"))
	f.Run("schedule", "list").Expect(0, "often", "paused")
	f.Run("schedule", "delete", "often").Expect(0)
	f.Run("schedule", "show", "often").Expect(2, `there is no schedule "often"`)
	require.Equal(t, "[]", f.Must("schedule", "list", "--json"))
	require.Equal(t, runs, f.Count("runs"))
}

func TestSchedulesKeepTheCalendarOfTheirZone(t *testing.T) {
	t.Parallel()
	f := farmtest.Serve(t)
	checkout(t, f.Host).Commit(nil)
	create := func(more ...string) []string {
		return append([]string{"schedule", "create", "nightly", "smoke"}, more...)
	}
	for complaint, args := range map[string][]string{
		"give either cron or every":    create(),
		"either cron or every":         create("--cron", "@daily", "--every", "1h"),
		"whole seconds":                create("--every", "1500ms"),
		"applies only to cron":         create("--every", "1h", "--time-zone", "UTC"),
		`unknown time zone "Mars/Top"`: create("--cron", "@daily", "--time-zone", "Mars/Top"),
		"must have five fields":        create("--cron", "0 2 * *"),
		"Hour is not in range":         create("--cron", "0 25 * * *"),
		"would never fire":             create("--cron", "0 0 30 2 *"),
		"make one of them *":           create("--cron", "0 0 1 * mon"),
		"matches nothing":              create("--cron", "@daily", "--case", "typo"),
		"the schedule's name":          {"schedule", "create", "a/b", "smoke", "--cron", "@daily"},
		`there is no schedule "other"`: {"schedule", "pause", "other"},
	} {
		f.Run(args...).Expect(2, complaint)
	}
	require.Equal(t, "[]", f.Must("schedule", "--json"))

	s := farmtest.JSON[api.Schedule](f.Host, 0, create("--cron", "30 4 1 1,7 *", "--time-zone", "America/New_York")...)
	require.Empty(t, s.Commit, "the checkout says nothing of the workers' kernels")
	require.ElementsMatch(t, []string{"01-01 09:30", "07-01 08:30"}, []string{s.Next[0].UTC().Format("01-02 15:04"), s.Next[1].UTC().Format("01-02 15:04")})
	require.WithinRange(t, s.Next[0], s.CreatedAt.Add(-time.Hour), s.CreatedAt.AddDate(0, 7, 0))
}
