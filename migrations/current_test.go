package migrations_test

import (
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/db/dbtest"
	"github.com/kernelfarm/kernelfarm/orchestrator/history"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
	"github.com/kernelfarm/kernelfarm/suite"
)

func testDroppedDoNotRank(f *dbtest.Farm) {
	a, b, nightly := f.AddMachine("a"), f.AddMachine("b"), f.AddMachine("nightly")
	rows := func(names ...string) func(job.Spec) job.Result {
		var parts []job.Part
		for _, name := range names {
			parts = append(parts, job.Part{Name: "k/" + name, Seconds: 1})
		}
		return prints(parts...)
	}
	start := func(commit string, filter suite.Filter, outcome func(job.Spec) job.Result, pool ...string) int64 {
		return measureAs(f, api.RunRequest{Project: "p", Branch: "main", Commit: commit, Filter: filter}, pool, aCommand, outcome)
	}
	finish := func(id int64) { require.NoError(f.T, runs.Finish(f.T.Context(), f.DB, id, job.Lost, "it was lost")) }
	expect := func(why string, want ...string) {
		f.T.Helper()
		require.ElementsMatch(f.T, want, f.Texts(`SELECT concat_ws(' ', machine, name, commit_sha) FROM leaderboard`), why)
		require.ElementsMatch(f.T, want, f.Texts(`SELECT concat_ws(' ', machine, name, commit_sha) FROM mainline_results WHERE current`), why)
	}
	finish(start("c1", suite.Filter{}, rows("kept", "old"), a))
	finish(start("c1", suite.Filter{}, rows("kept"), nightly))
	finish(start("c2", suite.Filter{Cases: []string{"k/kept"}}, rows("kept"), a))
	finish(start("c3", suite.Filter{DTypes: []string{"f16"}}, rows("kept"), a))
	expect("a filter drops nothing", "a k/kept c3", "a k/old c1", "nightly k/kept c1")
	finish(start("c4", suite.Filter{}, func(spec job.Spec) job.Result { return job.Failure(spec, job.Lost, "offline") }, a))
	expect("nor does a lost job", "a k/kept c3", "a k/old c1", "nightly k/kept c1")

	open := start("c5", suite.Filter{}, rows("kept", "new"), b, a)
	expect("nor an open run", "a k/kept c3", "a k/old c1", "b k/kept c5", "b k/new c5", "nightly k/kept c1")
	finish(open)
	expect("a machine speaks for its pool", "a k/kept c3", "b k/kept c5", "b k/new c5", "nightly k/kept c1")
}

func testOldImportsDoNotRank(f *dbtest.Farm) {
	for _, o := range []dbtest.Observation{
		{Machine: "attic", Commit: "a", Branch: "main", Day: 1, Seconds: 1},
		{Commit: "b", Branch: "main", Day: 700, Seconds: 1, Variant: "dropped"},
		{Machine: "nightly", Commit: "b", Branch: "main", Day: 700, Seconds: 5},
		{Commit: "c", Branch: "main", Day: 701, Seconds: 4},
		{Commit: "d", Branch: "topic", Day: 702, Seconds: 1, Variant: "bold"},
		{Project: "unfiled", Machine: "attic", Day: 1, Seconds: 2},
		{Project: "unfiled", Day: 700, Seconds: 3},
	} {
		f.Observe(o)
	}
	f.Observe(dbtest.Observation{Machine: "mistake", Commit: "e", Branch: "main", Day: 900, Seconds: 1})
	_, err := history.DeleteSeries(f.T.Context(), f.DB, api.SeriesDeletion{SeriesFilter: api.SeriesFilter{Project: "p", Machine: "mistake"}, Confirm: true})
	require.NoError(f.T, err)
	require.Equal(f.T, []string{"p m tuned 4 c main", "p nightly tuned 5 b main", "unfiled attic tuned 2", "unfiled m tuned 3"},
		f.Texts(`SELECT concat_ws(' ', project, machine, variant, seconds, commit_sha, branch) FROM leaderboard ORDER BY project, rank`))
	require.Empty(f.T, f.Texts(`SELECT variant FROM variant_speedups`))
}

func testCurrentBaseline(f *dbtest.Farm) {
	const peer = "{name: k, command: x, dtype: f32, variant: peer}"
	machine := f.AddMachine("a")
	ratios := func() []string { return f.Texts(`SELECT baseline_project || ' ' || ratio FROM baseline_ratios`) }
	measure(f, machine, "main", tunedKernel, under(job.Conditions{}, 2))
	measure(f, machine, "main", peer, prints(job.Part{Name: "k", Seconds: 6}))
	measure(f, machine, "topic", tunedKernel, under(job.Conditions{}, 1))
	measureAs(f, api.RunRequest{Project: "other"}, []string{machine}, peer, prints(job.Part{Name: "k", Seconds: 100}))
	require.Equal(f.T, []string{"p 3"}, ratios())
	measure(f, machine, "main", tunedKernel, wrongUnder(job.Conditions{}))
	require.Empty(f.T, ratios(), "a kernel that is wrong now beats nothing")
}
