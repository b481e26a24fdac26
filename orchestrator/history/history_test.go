package history_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/db/dbtest"
	"github.com/kernelfarm/kernelfarm/orchestrator/history"
)

func TestHistory(t *testing.T) {
	dbtest.Run(t, map[string]func(*dbtest.Farm){
		"commit order survives any arrival order and clock": testCommitOrder,
		"a commit dated in the future counts as now":        testFutureCommit,
		"commits that git never described":                  testUndescribedCommits,
		"tags and abbreviations sort with their commit":     testAliases,
		"commits have a subject, an author and a link":      testCommitDetails,
		"a cycle is refused":                                testCommitCycle,
		"an excluded run is hidden, and comes back":         testExclusion,
		"a ceiling that is not the peak sets none":          testCeilingThatIsNotThePeak,
		"an excluded run sets no ceiling":                   testExcludedCeiling,
	})
}

func testCommitOrder(f *dbtest.Farm) {
	// A rebase gave b and c one date, the clock that made d was days slow, and e merges an old commit.
	history := []api.Commit{dbtest.CommitOn(1, "a"), dbtest.CommitOn(9, "b", "a"), dbtest.CommitOn(9, "c", "b"), dbtest.CommitOn(2, "d", "c"), dbtest.CommitOn(3, "e", "old", "d")}
	want := []string{"a", "b", "c", "d", "e"}
	for i, arrival := range [][]int{{0, 1, 2, 3, 4}, {4, 3, 2, 1, 0}, {4, 2, 0, 3, 1}, {3, 4, 0, 1, 2}, {2, 4, 1, 0, 3}} {
		// Each comes alone, as from a shallow clone, and either before or after its results.
		project := fmt.Sprint("shallow-", i)
		for step, n := range arrival {
			f.Observe(dbtest.Observation{Project: project, Commit: history[n].SHA, Day: 20 + step, Seconds: float64(n + 1)})
			require.Equal(f.T, 1, f.Describe(project, history[n]))
		}
		require.Equal(f.T, want, f.CommitOrder(project), arrival)
		require.Equal(f.T, []string{"e"}, f.Texts(`SELECT commit_sha FROM latest_results WHERE project = $1`, project))
		require.Equal(f.T, []string{"5"}, f.Texts(`SELECT count(DISTINCT commit_time)::text FROM public.runs WHERE project = $1`, project))
	}

	require.Equal(f.T, 5, f.Describe("p", history[4], history[2], history[3], history[1], history[0], history[0]))
	require.Zero(f.T, f.Describe("p", history...))
	require.Zero(f.T, f.Describe("p"))
	for step, sha := range []string{"e", "b", "a", "b"} {
		f.Observe(dbtest.Observation{Commit: sha, Day: 20 + step, Seconds: 1})
	}
	require.Equal(f.T, []string{"a", "b", "b", "e"}, f.CommitOrder("p"))
}

func testFutureCommit(f *dbtest.Farm) {
	f.Describe("p", api.Commit{SHA: "a", CommittedAt: time.Date(9000, 1, 1, 0, 0, 0, 0, time.UTC)}, dbtest.CommitOn(1, "b", "a"))
	require.Equal(f.T, []string{"a", "b"}, f.Texts(`SELECT commit_sha FROM public.commits WHERE commit_time < '8000-01-01' ORDER BY commit_time`))
}

func testUndescribedCommits(f *dbtest.Farm) {
	for _, o := range []dbtest.Observation{
		{Commit: "late", Day: 9}, {Commit: "rerun", Day: 20}, {Day: 5}, {Commit: "rerun", Day: 2},
		{Commit: "twin-1", Day: 7}, {Commit: "twin-2", Day: 7}, {Commit: "twin-1", Day: 8},
	} {
		o.Seconds = 1
		f.Observe(o)
	}
	require.Equal(f.T, []string{"rerun", "rerun", "none", "twin-1", "twin-1", "twin-2", "late"}, f.CommitOrder("p"))
}

func testAliases(f *dbtest.Farm) {
	f.Observe(dbtest.Observation{Commit: "v1", Day: 30, Seconds: 1})
	f.Observe(dbtest.Observation{Commit: "c", Day: 20, Seconds: 1})
	tagged := dbtest.CommitOn(2, "b", "a")
	tagged.Aliases = []string{"v1"}
	f.Describe("p", tagged, dbtest.CommitOn(2, "c", "b"))
	require.Equal(f.T, []string{"v1", "c"}, f.CommitOrder("p"))

	f.Describe("p", dbtest.CommitOn(5, "a"))
	f.Observe(dbtest.Observation{Commit: "a", Day: 31, Seconds: 1})
	require.Equal(f.T, []string{"a", "v1", "c"}, f.CommitOrder("p"))
}

func testCommitCycle(f *dbtest.Farm) {
	f.Describe("p", dbtest.CommitOn(1, "a", "b"))
	for _, commit := range []api.Commit{dbtest.CommitOn(2, "b", "a"), dbtest.CommitOn(2, "own", "own")} {
		_, err := history.RecordCommits(f.T.Context(), f.DB, api.Ancestry{Project: "p", Commits: []api.Commit{commit}})
		require.ErrorIs(f.T, err, db.ErrInvalid)
		require.ErrorContains(f.T, err, "form a cycle")
	}
	require.Equal(f.T, []string{"a"}, f.Texts(`SELECT commit_sha FROM public.commits`))
}

func testExclusion(f *dbtest.Farm) {
	ctx := f.T.Context()
	f.Observe(dbtest.Observation{Commit: "a", Day: 1, Seconds: 2})
	f.Observe(dbtest.Observation{Commit: "b", Day: 2, Seconds: 9})
	newest := func() (runs []string) {
		for _, view := range []string{"tflops_history", "correctness_history", "metric_history", "samples", "latest_results", "mainline_results", "leaderboard"} {
			runs = append(runs, f.Texts(`SELECT max(run_id)::text FROM `+view)...)
		}
		return slices.Compact(runs)
	}
	require.Equal(f.T, []string{"2"}, newest())

	first, err := history.ExcludeRun(ctx, f.DB, 2, "a backup was running")
	require.NoError(f.T, err)
	require.Equal(f.T, []string{"1"}, newest())
	require.Equal(f.T, []string{"2"}, f.Texts(`SELECT run_id::text FROM all_results WHERE excluded`))
	second, err := history.ExcludeRun(ctx, f.DB, 2, " '; --\x00 ")
	require.NoError(f.T, err)
	require.Equal(f.T, api.Exclusion{RunID: 2, Excluded: true, ExcludedAt: first.ExcludedAt, Reason: "'; --\uFFFD"}, second)
	require.Equal(f.T, []string{second.Reason}, f.Texts(`SELECT excluded_reason FROM public.runs WHERE excluded_at IS NOT NULL`))

	back, err := history.IncludeRun(ctx, f.DB, 2)
	require.NoError(f.T, err)
	require.Equal(f.T, api.Exclusion{RunID: 2}, back)
	require.Equal(f.T, []string{"2"}, newest())

	_, err = history.ExcludeRun(ctx, f.DB, 2, " ")
	require.ErrorContains(f.T, err, "needs a reason")
	_, err = history.ExcludeRun(ctx, f.DB, 3, "why")
	require.ErrorIs(f.T, err, db.ErrNotFound)
}

func testCeilingThatIsNotThePeak(f *dbtest.Farm) {
	machine := f.AddMachine("a")
	runID, tasks := f.StartRun("ceilings", machine)
	result := dbtest.Timed(1)
	result.Conditions.Note(job.NoteNotPeak, "it leaves out the tensor units")
	f.Store(runID, tasks[0], machine, result)
	require.Empty(f.T, f.Texts(`SELECT machine FROM public.ceilings`))
}

func testExcludedCeiling(f *dbtest.Farm) {
	ctx, machine := f.T.Context(), f.AddMachine("a")
	measure := func(tflops float64, excludeFirst bool) int64 {
		runID, tasks := f.StartRun("ceilings", machine)
		if excludeFirst {
			_, err := history.ExcludeRun(ctx, f.DB, runID, "still open")
			require.NoError(f.T, err)
		}
		f.Store(runID, tasks[0], machine, dbtest.Timed(tasks[0].Spec.Work.FLOPs/1e12/tflops))
		return runID
	}
	peak := func(_ api.Exclusion, err error) []string {
		require.NoError(f.T, err)
		return f.Texts(`SELECT round(f32_tflops)::text FROM public.ceilings`)
	}
	honest, freak, late := measure(2, false), measure(50, false), measure(90, true)
	require.Equal(f.T, []string{"50"}, peak(history.Exclusion(ctx, f.DB, late)))
	require.Equal(f.T, []string{"2"}, peak(history.ExcludeRun(ctx, f.DB, freak, "a broken clock")))
	require.Empty(f.T, peak(history.ExcludeRun(ctx, f.DB, honest, "this too")))
	require.Equal(f.T, []string{"90"}, peak(history.IncludeRun(ctx, f.DB, late)))
}
