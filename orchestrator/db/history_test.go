package db_test

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/postgres/postgrestest"
	"github.com/kernelfarm/kernelfarm/orchestrator/history"
	"github.com/kernelfarm/kernelfarm/orchestrator/imports"
)

func TestHistory(t *testing.T) {
	server := postgrestest.Start(t)
	for name, test := range map[string]func(*fixture){
		"commit order survives any arrival order and clock": testCommitOrder,
		"a commit dated in the future counts as now":        testFutureCommit,
		"commits that git never described":                  testUndescribedCommits,
		"tags and abbreviations sort with their commit":     testAliases,
		"a cycle is refused":                                testCommitCycle,
		"an excluded run is hidden, and comes back":         testExclusion,
		"an excluded run sets no ceiling":                   testExcludedCeiling,
		"the latest result says what the code last did":     testLatestResults,
		"the leaderboard follows the main branch":           testLeaderboard,
		"a command stands or falls with its last job":       testFailedCommand,
		"an edited case replaces its speed-ups":             testEditedSpeedups,
	} {
		t.Run(name, func(t *testing.T) { test(openHistoryFixture(t, server.NewDatabase(t))) })
	}
}

func openHistoryFixture(t *testing.T, url string) *fixture {
	s, err := db.Open(t.Context(), url)
	require.NoError(t, err)
	t.Cleanup(s.Close)
	f := connectUnmigrated(t, url)
	f.DB = s
	return f
}

func dayOf2020(n int) time.Time { return time.Date(2020, 1, n, 0, 0, 0, 0, time.UTC) }

func commitOn(day int, sha string, parents ...string) api.Commit {
	return api.Commit{SHA: sha, CommittedAt: dayOf2020(day), Parents: parents}
}

func (f *fixture) describe(project string, commits ...api.Commit) int {
	done, err := history.RecordCommits(f.t.Context(), f.DB, api.Ancestry{Project: project, Commits: commits})
	require.NoError(f.t, err)
	return done.Added
}

// observation is one imported result. What it leaves out is the same for all.
type observation struct {
	project, machine, variant, commit, branch string
	day                                       int
	seconds                                   float64
	status                                    job.Status
}

func (f *fixture) observe(o observation) {
	part := job.Part{Name: "case", Status: job.OK, Metrics: map[string]float64{"tokens": 7}}
	part.Seconds, part.Samples = o.seconds, []float64{o.seconds}
	if o.status != "" {
		part = job.Part{Name: "case", Status: o.status, Reason: "because"}
	}
	_, err := imports.Store(f.t.Context(), f.DB, api.Import{
		Project: cmp.Or(o.project, "p"), Suite: "s", Variant: cmp.Or(o.variant, "tuned"), DType: "f32", Backend: "cpu",
		Runs: []api.ImportedRun{{Machine: cmp.Or(o.machine, "m"), Commit: o.commit, Branch: o.branch, Date: new(dayOf2020(o.day)), Results: []job.Part{part}}},
	})
	require.NoError(f.t, err)
}

func (f *fixture) commitOrder(project string) []string {
	return f.texts(`SELECT coalesce(commit_sha, 'none') FROM tflops_history WHERE project = $1 ORDER BY commit_time, measured_at`, project)
}

func testCommitOrder(f *fixture) {
	// A rebase gave b and c one date, the clock that made d was days slow, and e merges an old commit.
	history := []api.Commit{commitOn(1, "a"), commitOn(9, "b", "a"), commitOn(9, "c", "b"), commitOn(2, "d", "c"), commitOn(3, "e", "old", "d")}
	want := []string{"a", "b", "c", "d", "e"}
	for i, arrival := range [][]int{{0, 1, 2, 3, 4}, {4, 3, 2, 1, 0}, {4, 2, 0, 3, 1}, {3, 4, 0, 1, 2}, {2, 4, 1, 0, 3}} {
		// Each comes alone, as from a shallow clone, and either before or after its results.
		project := fmt.Sprint("shallow-", i)
		for step, n := range arrival {
			f.observe(observation{project: project, commit: history[n].SHA, day: 20 + step, seconds: float64(n + 1)})
			require.Equal(f.t, 1, f.describe(project, history[n]))
		}
		require.Equal(f.t, want, f.commitOrder(project), arrival)
		require.Equal(f.t, []string{"e"}, f.texts(`SELECT commit_sha FROM latest_results WHERE project = $1`, project))
		require.Equal(f.t, []string{"5"}, f.texts(`SELECT count(DISTINCT commit_time)::text FROM public.runs WHERE project = $1`, project))
	}

	require.Equal(f.t, 5, f.describe("p", history[4], history[2], history[3], history[1], history[0], history[0]))
	require.Zero(f.t, f.describe("p", history...))
	require.Zero(f.t, f.describe("p"))
	for step, sha := range []string{"e", "b", "a", "b"} {
		f.observe(observation{commit: sha, day: 20 + step, seconds: 1})
	}
	require.Equal(f.t, []string{"a", "b", "b", "e"}, f.commitOrder("p"))
}

func testFutureCommit(f *fixture) {
	f.describe("p", api.Commit{SHA: "a", CommittedAt: time.Date(9000, 1, 1, 0, 0, 0, 0, time.UTC)}, commitOn(1, "b", "a"))
	require.Equal(f.t, []string{"a", "b"}, f.texts(`SELECT commit_sha FROM public.commits WHERE commit_time < '8000-01-01' ORDER BY commit_time`))
}

func testUndescribedCommits(f *fixture) {
	for _, o := range []observation{
		{commit: "late", day: 9}, {commit: "rerun", day: 20}, {day: 5}, {commit: "rerun", day: 2},
		{commit: "twin-1", day: 7}, {commit: "twin-2", day: 7}, {commit: "twin-1", day: 8},
	} {
		o.seconds = 1
		f.observe(o)
	}
	require.Equal(f.t, []string{"rerun", "rerun", "none", "twin-1", "twin-1", "twin-2", "late"}, f.commitOrder("p"))
}

func testAliases(f *fixture) {
	f.observe(observation{commit: "v1", day: 30, seconds: 1})
	f.observe(observation{commit: "c", day: 20, seconds: 1})
	tagged := commitOn(2, "b", "a")
	tagged.Aliases = []string{"v1"}
	f.describe("p", tagged, commitOn(2, "c", "b"))
	require.Equal(f.t, []string{"v1", "c"}, f.commitOrder("p"))

	f.describe("p", commitOn(5, "a"))
	f.observe(observation{commit: "a", day: 31, seconds: 1})
	require.Equal(f.t, []string{"a", "v1", "c"}, f.commitOrder("p"))
}

func testCommitCycle(f *fixture) {
	f.describe("p", commitOn(1, "a", "b"))
	for _, commit := range []api.Commit{commitOn(2, "b", "a"), commitOn(2, "own", "own")} {
		_, err := history.RecordCommits(f.t.Context(), f.DB, api.Ancestry{Project: "p", Commits: []api.Commit{commit}})
		require.ErrorIs(f.t, err, db.ErrInvalid)
		require.ErrorContains(f.t, err, "form a cycle")
	}
	require.Equal(f.t, []string{"a"}, f.texts(`SELECT commit_sha FROM public.commits`))
}

func testExclusion(f *fixture) {
	ctx := f.t.Context()
	f.observe(observation{commit: "a", day: 1, seconds: 2})
	f.observe(observation{commit: "b", day: 2, seconds: 9})
	newest := func() (runs []string) {
		for _, view := range []string{"tflops_history", "correctness_history", "metric_history", "samples", "latest_results", "mainline_results", "leaderboard"} {
			runs = append(runs, f.texts(`SELECT max(run_id)::text FROM `+view)...)
		}
		return slices.Compact(runs)
	}
	require.Equal(f.t, []string{"2"}, newest())

	first, err := history.ExcludeRun(ctx, f.DB, 2, "a backup was running")
	require.NoError(f.t, err)
	require.Equal(f.t, []string{"1"}, newest())
	require.Equal(f.t, []string{"2"}, f.texts(`SELECT run_id::text FROM all_results WHERE excluded`))
	second, err := history.ExcludeRun(ctx, f.DB, 2, " '; --\x00 ")
	require.NoError(f.t, err)
	require.Equal(f.t, api.Exclusion{RunID: 2, Excluded: true, ExcludedAt: first.ExcludedAt, Reason: "'; --\uFFFD"}, second)
	require.Equal(f.t, []string{second.Reason}, f.texts(`SELECT excluded_reason FROM public.runs WHERE excluded_at IS NOT NULL`))

	back, err := history.IncludeRun(ctx, f.DB, 2)
	require.NoError(f.t, err)
	require.Equal(f.t, api.Exclusion{RunID: 2}, back)
	require.Equal(f.t, []string{"2"}, newest())

	_, err = history.ExcludeRun(ctx, f.DB, 2, " ")
	require.ErrorContains(f.t, err, "needs a reason")
	_, err = history.ExcludeRun(ctx, f.DB, 3, "why")
	require.ErrorIs(f.t, err, db.ErrNotFound)
}

func testExcludedCeiling(f *fixture) {
	ctx, machine := f.t.Context(), f.addMachine("a")
	measure := func(tflops float64, excludeFirst bool) int64 {
		runID, tasks := f.startRun("ceilings", machine)
		if excludeFirst {
			_, err := history.ExcludeRun(ctx, f.DB, runID, "still open")
			require.NoError(f.t, err)
		}
		f.store(runID, tasks[0], machine, timed(tasks[0].Spec.Work.FLOPs/1e12/tflops))
		return runID
	}
	peak := func(_ api.Exclusion, err error) []string {
		require.NoError(f.t, err)
		return f.texts(`SELECT round(f32_tflops)::text FROM public.ceilings`)
	}
	honest, freak, late := measure(2, false), measure(50, false), measure(90, true)
	require.Equal(f.t, []string{"50"}, peak(history.Exclusion(ctx, f.DB, late)))
	require.Equal(f.t, []string{"2"}, peak(history.ExcludeRun(ctx, f.DB, freak, "a broken clock")))
	require.Empty(f.t, peak(history.ExcludeRun(ctx, f.DB, honest, "this too")))
	require.Equal(f.t, []string{"90"}, peak(history.IncludeRun(ctx, f.DB, late)))
}

func testLatestResults(f *fixture) {
	const latest = `SELECT commit_sha || ' ' || status FROM latest_results`
	f.observe(observation{commit: "a", day: 1, seconds: 1})
	f.observe(observation{commit: "b", day: 2, status: job.Unsupported})
	require.Equal(f.t, []string{"a ok"}, f.texts(latest))
	f.observe(observation{commit: "c", day: 3, status: job.Incorrect})
	f.observe(observation{commit: "a", day: 4, seconds: 1})
	require.Equal(f.t, []string{"c incorrect"}, f.texts(latest))
	require.Empty(f.t, f.texts(`SELECT name FROM leaderboard`))
}

func testLeaderboard(f *fixture) {
	for _, o := range []observation{
		{machine: "m1", commit: "a", branch: "main", day: 1, seconds: 1},
		{machine: "m1", commit: "b", branch: "main", day: 2, seconds: 4},
		{machine: "m1", commit: "b", branch: "main", day: 2, seconds: 40, variant: "scalar"},
		{machine: "m1", commit: "b", branch: "main", day: 2, seconds: 1, variant: "auto"},
		{machine: "m1", commit: "c", branch: "experiment", day: 3, seconds: 0.5},
		{machine: "m2", commit: "c", branch: "experiment", day: 3, seconds: 3},
	} {
		f.observe(o)
	}
	require.Equal(f.t, []string{"1 m2 tuned 3", "2 m1 tuned 4"}, f.texts(`SELECT concat_ws(' ', rank, chip, variant, seconds) FROM leaderboard ORDER BY rank`))
	require.Equal(f.t, []string{"0.5"}, f.texts(`SELECT seconds::text FROM latest_results WHERE machine = 'm1' AND variant = 'tuned'`))
	require.Equal(f.t, []string{"10"}, f.texts(`SELECT speedup::text FROM variant_speedups WHERE variant = 'tuned' AND baseline = 'scalar'`))
}
