package diffs_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/analysis/planner"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/db/dbtest"
	"github.com/kernelfarm/kernelfarm/orchestrator/diffs"
	"github.com/kernelfarm/kernelfarm/orchestrator/history"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
	"github.com/kernelfarm/kernelfarm/report"
	"github.com/kernelfarm/kernelfarm/suite"
)

func TestDiffs(t *testing.T) {
	dbtest.Run(t, map[string]func(*dbtest.Farm){
		"names and sides":                      testSides,
		"a branch stands where it has results": testBranchTip,
		"a machine that was away":              testLostMachine,
	})
}

func testLostMachine(f *dbtest.Farm) {
	ctx, a, b := f.T.Context(), f.AddMachine("a"), f.AddMachine("b")
	parsed, err := suite.Parse("s", "{suite: s, benchmarks: [{name: k, command: x}]}")
	require.NoError(f.T, err)
	// With no time, the job is lost.
	measure := func(commit, machine string, seconds float64) {
		run, err := runs.Insert(ctx, f.DB, api.RunRequest{Project: "p", Suite: "s", Commit: commit, Branch: "main", Seed: 1, Priority: 3})
		require.NoError(f.T, err)
		lane := planner.Lane{MachineID: machine, Pool: []string{machine}, Jobs: parsed.All().Jobs([]string{"cpu"}, suite.Settings{Seed: 1})}
		laneIDs, err := runs.Start(ctx, f.DB, run.ID, []planner.Lane{lane}, nil)
		require.NoError(f.T, err)
		if seconds > 0 {
			tasks, err := runs.NextJobs(ctx, f.DB, laneIDs[0], 0, 1)
			require.NoError(f.T, err)
			printed := job.Result{Parts: []job.Part{{Name: "k/row", Status: job.OK, Seconds: seconds}}}
			_, err = runs.StoreResults(ctx, f.DB, run.ID, tasks[0].JobID, machine, printed.Expand(tasks[0].Spec)...)
			require.NoError(f.T, err)
		}
		require.NoError(f.T, runs.Finish(ctx, f.DB, run.ID, job.Lost, "offline"))
	}
	outcomes := func(base, head string, cases ...string) (lines []string) {
		answer, err := diffs.Get(ctx, f.DB, api.DiffRequest{Base: api.Ref{Name: base}, Head: api.Ref{Name: head}, Filter: suite.Filter{Cases: cases}})
		require.NoError(f.T, err)
		for _, c := range answer.Comparisons {
			lines = append(lines, c.Machine+" "+c.Name+" "+c.Outcome)
		}
		return lines
	}
	measure("v1", a, 1)
	measure("v1", b, 2)
	measure("v2", a, 1)
	measure("v2", b, 0)
	require.Equal(f.T, []string{"b k/row slower"}, outcomes("a", "b"), "the last commit that both measured")
	require.Equal(f.T, []string{"b k lost", "b k/row vanished", "a k/row inconclusive"}, outcomes("v1", "v2", "k/row"))
	measure("v2", b, 4)
	require.Equal(f.T, []string{"b k/row slower", "a k/row inconclusive"}, outcomes("v1", "v2"))
}

func testBranchTip(f *dbtest.Farm) {
	for _, o := range []dbtest.Observation{
		{Commit: "v1", Branch: "main", Day: 1, Seconds: 1},
		{Commit: "v1", Branch: "main", Day: 1, Seconds: 1, Machine: "nightly"},
		{Commit: "v2", Branch: "main", Day: 2, Seconds: 1.5, Machine: "nightly"},
		{Commit: "v3", Branch: "main", Day: 3, Seconds: 1.1},
		{Commit: "v4", Branch: "main", Day: 4, Seconds: 9, Machine: "mistake"},
		{Project: "mistake", Seconds: 1},
	} {
		f.Observe(o)
	}
	for _, filter := range []api.SeriesFilter{{Project: "p", Machine: "mistake"}, {Project: "mistake"}} {
		_, err := history.DeleteSeries(f.T.Context(), f.DB, api.SeriesDeletion{SeriesFilter: filter, Confirm: true})
		require.NoError(f.T, err)
	}
	for want, machines := range map[string][]string{"inconclusive 1.1": nil, "slower 1.5": {"nightly"}} {
		answer, err := diffs.Get(f.T.Context(), f.DB, api.DiffRequest{Base: api.Ref{Name: "v1"}, Head: api.Ref{Name: "main"}, Machines: machines})
		require.NoError(f.T, err)
		worst := answer.Comparisons[0]
		require.Equal(f.T, want, fmt.Sprintf("%s %.3g", worst.Outcome, *worst.Ratio))
	}
}

func testSides(f *dbtest.Farm) {
	hash := func(start string) string { return start + strings.Repeat("0", 40-len(start)) }
	first, second, third, unmeasured := hash("abcd1"), hash("abcd2"), hash("beef"), hash("cafe")
	for _, o := range []dbtest.Observation{
		{Commit: first, Branch: "main", Day: 1, Seconds: 1},
		{Commit: first, Branch: "main", Day: 1, Seconds: 5, Machine: "slow"},
		{Commit: second, Branch: "main", Day: 2, Seconds: 2},
		{Commit: third[:7], Branch: "topic", Day: 3, Seconds: 6},
		{Commit: "v2", Branch: "slow", Day: 4, Status: job.Incorrect},
		{Commit: "excluded", Branch: "main", Day: 5, Seconds: 100},
		{Project: "other", Commit: second, Branch: "main", Day: 2, Seconds: 100},
	} {
		f.Observe(o)
	}
	_, err := history.ExcludeRun(f.T.Context(), f.DB, 6, "noise")
	require.NoError(f.T, err)

	// A name may have git's commit after an equals sign.
	ref := func(text string) api.Ref {
		name, commit, _ := strings.Cut(text, "=")
		return api.Ref{Name: name, GitCommit: commit}
	}
	get := func(base, head string, edits ...func(*api.DiffRequest)) (api.Diff, error) {
		request := api.DiffRequest{Project: "p", Base: ref(base), Head: ref(head)}
		for _, edit := range edits {
			edit(&request)
		}
		return diffs.Get(f.T.Context(), f.DB, request)
	}
	for sides, want := range map[[2]string]string{
		{"ABCD1", second}:                 "slower 2",
		{"main", "topic"}:                 "slower 3",
		{"HEAD~1=" + first, "x=" + third}: "slower 6",
		{"main=" + first, "topic"}:        "slower 6",
		{"main=" + unmeasured, third}:     "slower 3",
		{"topic", "main"}:                 "faster 0.333",
		{"main", "branch:slow"}:           "incorrect",
		{"m", "machine:slow"}:             "slower 5",
		{"run:1", "run:6"}:                "slower 100",
	} {
		answer, err := get(sides[0], sides[1])
		require.NoError(f.T, err, sides)
		worst := answer.Comparisons[0]
		if worst.Ratio != nil {
			worst.Outcome += fmt.Sprintf(" %.3g", *worst.Ratio)
		}
		require.Equal(f.T, want, worst.Outcome, sides)
	}

	answer, err := get(first, "main")
	require.NoError(f.T, err)
	require.Equal(f.T, []api.DiffCount{{Outcome: "slower", Count: 1}, {Outcome: api.Unmatched, Count: 1}}, answer.Counts)
	require.Len(f.T, f.Texts(`SELECT name FROM (`+answer.SQL+`) listed`), 3)
	for _, want := range []string{
		"note: only the base has s on slow cpu", "+100.0%", "weak evidence", "the noise of 1 of the figures",
		"kfarm compare kfarm.yaml --base abcd10000000 --head abcd20000000 --project p\n",
	} {
		require.Contains(f.T, report.Diff(answer, false), want)
	}

	refused := func(want, base, head string, edits ...func(*api.DiffRequest)) {
		f.T.Helper()
		_, err := get(base, head, edits...)
		require.ErrorContains(f.T, err, want)
	}
	refused("abcd is ambiguous: it could be "+second+", "+first, "abcd", "main")
	refused("too short", "abc", "main")
	refused(`no results of a commit "dead"`, "dead", "main")
	refused("its branches: main, slow, topic", "main", "topik")
	refused("HEAD is commit cafe00000000, which has no results", "main", "HEAD="+unmeasured)
	refused("write branch:slow or machine:slow", "m", "slow")
	refused("name two machines", "m", "main")
	refused("both sides are", "abcd1", first)
	refused("commit excluded has no results", "main", "excluded")
	refused("run 7 has no results in the project p", "main", "run:7")
	unnamed := func(r *api.DiffRequest) { r.Project = "" }
	refused("with --project: the farm has other, p", "main", "topic", unnamed)
	refused("with --project: the farm has other, p", "HEAD~1="+first, "HEAD="+second, unnamed)
	ofCheckout, err := get("HEAD~1="+first, "topic", unnamed)
	require.NoError(f.T, err)
	require.Equal(f.T, "p", ofCheckout.Project)
	refused(`no suite "t", only s`, "main", "topic", func(r *api.DiffRequest) { r.Suite = "t" })
	refused(`no machine "n"`, "main", "topic", func(r *api.DiffRequest) { r.Machines = []string{"n"} })
	refused("match the filters", "main", "topic", func(r *api.DiffRequest) { r.Filter = suite.Filter{Cases: []string{"x*"}} })
	refused("machine slow at branch main has no results", "m", "machine:slow", func(r *api.DiffRequest) { r.At = new(ref("main")) })
}
