package diffs_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/db/dbtest"
	"github.com/kernelfarm/kernelfarm/orchestrator/diffs"
	"github.com/kernelfarm/kernelfarm/orchestrator/history"
	"github.com/kernelfarm/kernelfarm/report"
	"github.com/kernelfarm/kernelfarm/suite"
)

func TestDiffs(t *testing.T) {
	dbtest.Run(t, map[string]func(*dbtest.Farm){"names and sides": testSides})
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
	refused("say which project: the farm has other, p", "main", "topic", func(r *api.DiffRequest) { r.Project = "" })
	refused(`no suite "t", only s`, "main", "topic", func(r *api.DiffRequest) { r.Suite = "t" })
	refused(`no machine "n"`, "main", "topic", func(r *api.DiffRequest) { r.Machines = []string{"n"} })
	refused("match the filters", "main", "topic", func(r *api.DiffRequest) { r.Filter = suite.Filter{Cases: []string{"x*"}} })
	refused("machine slow at branch main has no results", "m", "machine:slow", func(r *api.DiffRequest) { r.At = new(ref("main")) })
}
