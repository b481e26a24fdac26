package db_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/postgres/postgrestest"
	"github.com/kernelfarm/kernelfarm/orchestrator/fleet"
	"github.com/kernelfarm/kernelfarm/orchestrator/imports"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
	"github.com/kernelfarm/kernelfarm/orchestrator/schedules"
)

func TestRanking(t *testing.T) {
	server := postgrestest.Start(t)
	for name, test := range map[string]func(*fixture){
		"figures without a time are in history":        testUntimedHistory,
		"programs rank by whatever figure they print":  testUntimedRanking,
		"a program without a time is a baseline":       testUntimedBaseline,
		"a row's own variant falls with its command":   testRowVariants,
		"throttled and suspect results do not rank":    testUntrustedRanking,
		"throttled and suspect results set no ceiling": testUntrustedCeiling,
		"other settings make a series of their own":    testSettings,
		"the main line is the default branch":          testDefaultBranch,
		"a branch's own variant does not rank":         testExperimentsDoNotRank,
		"a year of a series needs only the index":      testCoveringIndex,
	} {
		t.Run(name, func(t *testing.T) { test(openHistoryFixture(t, server.NewDatabase(t))) })
	}
}

// prints is the outcome of a command whose rows are all right.
func prints(parts ...job.Part) func(job.Spec) job.Result {
	for i := range parts {
		parts[i].Status = job.OK
	}
	return func(job.Spec) job.Result { return job.Result{Parts: parts} }
}

func tokens(name, variant string, perSecond float64) job.Part {
	return job.Part{Name: name, Variant: variant, Metrics: map[string]float64{"speed": perSecond, "runs": 3},
		Units: map[string]job.Unit{"speed": {Unit: "tokens/s", Better: job.Higher}, "runs": {Better: job.Lower, Side: true}}}
}

const (
	aCommand     = "{name: k, command: x, dtype: f32}"
	twoKernels   = "{name: k, op: matmul, variants: [scalar, tuned], dtypes: [f32], params: {m: 1000, n: 1000, k: 500}}"
	tunedKernel  = "{name: k, op: matmul, variants: [tuned], dtypes: [f32], params: {m: 1000, n: 1000, k: 500}}"
	listRankings = `SELECT concat_ws(' ', rank, variant, seconds, settings) FROM leaderboard ORDER BY rank`
)

func testExperimentsDoNotRank(f *fixture) {
	machine := f.addMachine("a")
	f.measure(machine, "topic", aCommand, prints(job.Part{Name: "k/x", Variant: "bold", Seconds: 1}))
	require.Equal(f.t, []string{"1 bold 1"}, f.texts(listRankings), "the main line has no such case")
	f.measure(machine, "main", aCommand, prints(job.Part{Name: "k/x", Variant: "plain", Seconds: 2}))
	require.Equal(f.t, []string{"1 plain 2"}, f.texts(listRankings))
}

func testUntimedHistory(f *fixture) {
	machine := f.addMachine("a")
	f.texts(`INSERT INTO kfarm.ceilings VALUES ($1, 'cpu', 600e12, NULL, 1000e9) RETURNING ''`, machine)
	f.measure(machine, "main", aCommand, prints(
		job.Part{Name: "k/rate", Stated: job.Rates{TFLOPs: new(150.0)}}, job.Part{Name: "k/bytes", Seconds: 2, Stated: job.Rates{GBps: new(500.0)}},
		job.Part{Name: "k/cycles", Cycles: 7}, job.Part{Name: "k/clocked", Cycles: 2e6, ClockMHz: 1, Work: job.Work{FLOPs: 120e12}},
		tokens("k/tokens", "", 40), job.Part{Name: "k/test"}))

	const columns = `SELECT concat_ws(' ', name, seconds, cycles, tflops, gbps, round(pct_of_peak) || '%') FROM `
	want := []string{"k/rate 150 25%", "k/bytes 2 500 50%", "k/cycles 7", "k/clocked 2 2000000 60 10%"}
	require.ElementsMatch(f.t, want, f.texts(columns+`tflops_history`))
	require.ElementsMatch(f.t, append(want, "k/tokens"), f.texts(columns+`leaderboard`))
	for _, view := range []string{"latest_results", "mainline_results"} {
		require.ElementsMatch(f.t, append(want, "k/tokens", "k/test"), f.texts(columns+view))
	}
	for _, view := range []string{"all_results", "latest_results", "leaderboard"} {
		require.ElementsMatch(f.t, []string{"tflops 150 TFLOP/s higher", "seconds 2 s lower", "cycles 7 cycles lower", "cycles 2000000 cycles lower", "speed 40 tokens/s higher"},
			f.texts(`SELECT concat_ws(' ', figure, value, unit, better) FROM `+view+` WHERE figure IS NOT NULL`), view)
	}
	require.ElementsMatch(f.t, []string{
		"k/rate tflops 150 t", "k/bytes seconds 2 t", "k/bytes gbps 500 t", "k/cycles cycles 7 t",
		"k/clocked cycles 2000000 t", "k/clocked seconds 2 f", "k/clocked tflops 60 f", "k/tokens speed 40 t", "k/tokens runs 3 f",
	}, f.texts(`SELECT concat_ws(' ', name, figure, value, judged) FROM figure_history`))
}

func testUntimedRanking(f *fixture) {
	rate := func(variant string, tflops float64) job.Part {
		return job.Part{Name: "k/rate", Variant: variant, Stated: job.Rates{TFLOPs: &tflops}}
	}
	f.measure(f.addMachine("a"), "main", aCommand, prints(
		rate("good", 300), rate("poor", 150),
		job.Part{Name: "k/cycles", Variant: "poor", Cycles: 30}, job.Part{Name: "k/cycles", Variant: "good", Cycles: 10},
		tokens("k/tokens", "poor", 10), tokens("k/tokens", "good", 40),
		job.Part{Name: "k/mixed", Variant: "poor", Seconds: 5, Stated: job.Rates{TFLOPs: new(1.0)}}, job.Part{Name: "k/mixed", Variant: "good", Seconds: 1},
		job.Part{Name: "k/unlike", Variant: "good", Cycles: 1}, tokens("k/unlike", "poor", 1)))
	require.Equal(f.t, []string{"good"}, f.texts(`SELECT DISTINCT variant FROM leaderboard`))
	require.Equal(f.t, []string{"k/cycles cycles 10 30 3", "k/mixed seconds 1 5 5", "k/rate tflops 300 150 2", "k/tokens speed 40 10 4"},
		f.texts(`SELECT concat_ws(' ', name, figure, value, baseline_value, speedup) FROM variant_speedups WHERE variant = 'good' ORDER BY name`))
}

func testUntimedBaseline(f *fixture) {
	machine, kernel := f.addMachine("a"), timed(1e-3)
	kernel.Cycles = new(100.0)
	f.measure(machine, "main", tunedKernel, func(job.Spec) job.Result { return kernel })
	f.measure(machine, "main", aCommand, prints(job.Part{Name: "k", Variant: "rate", Stated: job.Rates{TFLOPs: new(0.25)}}, job.Part{Name: "k", Variant: "cycles", Cycles: 50}))
	require.Equal(f.t, []string{"cycles cycles 0.5", "rate tflops 4"}, f.texts(`SELECT concat_ws(' ', baseline, figure, ratio) FROM baseline_ratios ORDER BY 1`))
}

func testRowVariants(f *fixture) {
	machine, right := f.addMachine("a"), prints(job.Part{Name: "k/row", Variant: "own", DType: "f16", Seconds: 1})
	f.measure(machine, "main", aCommand, right)
	f.measure(machine, "main", aCommand, func(spec job.Spec) job.Result { return job.Failure(spec, job.Incorrect, "its check failed") })
	require.Empty(f.t, f.texts(listRankings))
	f.measure(machine, "main", aCommand, right)
	require.Equal(f.t, []string{"1 own 1"}, f.texts(listRankings))
	require.Equal(f.t, []string{"k/row"}, f.texts(`SELECT name FROM latest_results`))
}

// under gives the tuned variant a time under some conditions, and the scalar one ten times that.
func under(conditions job.Conditions, seconds float64) func(job.Spec) job.Result {
	return func(spec job.Spec) job.Result {
		result := timed(map[string]float64{"tuned": 1, "scalar": 10}[spec.Variant] * seconds)
		result.Conditions = conditions
		return result
	}
}

func wrongUnder(conditions job.Conditions) func(job.Spec) job.Result {
	return func(job.Spec) job.Result {
		return job.Result{Status: job.Incorrect, Reason: "wrong", Conditions: conditions}
	}
}

func testUntrustedRanking(f *fixture) {
	machine, hot := f.addMachine("a"), job.Conditions{Throttled: true}
	ratios := func() []string {
		return f.texts(`SELECT speedup::text FROM variant_speedups WHERE variant = 'tuned' UNION ALL SELECT ratio::text FROM baseline_ratios WHERE variant = 'tuned'`)
	}
	f.measure(machine, "main", twoKernels, under(hot, 5))
	f.measure(machine, "topic", twoKernels, under(job.Conditions{}, 1))
	require.Empty(f.t, f.texts(listRankings), "a branch does not stand in for a throttled main line")

	f.measure(machine, "main", twoKernels, under(job.Conditions{}, 2))
	f.measure(machine, "main", "{name: k, command: x, dtype: f32, variant: peer}", prints(job.Part{Name: "k", Seconds: 6}))
	f.measure(machine, "main", tunedKernel, under(hot, 3))
	f.measure(machine, "main", tunedKernel, under(job.Conditions{}, 4))
	f.measure(machine, "main", "{name: k, command: x, dtype: f32, variant: peer}", prints(job.Part{Name: "k", Seconds: 1}))
	f.texts(`UPDATE kfarm.results SET suspect = true WHERE run_id >= 6 RETURNING ''`)
	require.Equal(f.t, []string{"1 tuned 2"}, f.texts(listRankings))
	require.Equal(f.t, []string{"10", "3"}, ratios())
	require.Equal(f.t, []string{"4 t f"}, f.texts(`SELECT concat_ws(' ', seconds, suspect, trusted) FROM mainline_results WHERE variant = 'tuned'`))

	f.measure(machine, "main", tunedKernel, wrongUnder(hot))
	require.Equal(f.t, []string{"1 peer 6"}, f.texts(listRankings))
	f.measure(machine, "main", tunedKernel, under(hot, 3))
	require.Equal(f.t, []string{"1 peer 6"}, f.texts(listRankings), "a time from before the wrong answer does not come back")
}

func testUntrustedCeiling(f *fixture) {
	machine := f.addMachine("a")
	measure := func(tflops float64, conditions job.Conditions) []string {
		runID, tasks := f.startRun("ceilings", machine)
		result := timed(tasks[0].Spec.Work.FLOPs / 1e12 / tflops)
		result.Conditions = conditions
		f.store(runID, tasks[0], machine, result)
		return f.texts(`SELECT round(f32_tflops)::text FROM public.ceilings`)
	}
	require.Empty(f.t, measure(1, job.Conditions{Throttled: true}))
	require.Equal(f.t, []string{"2"}, measure(2, job.Conditions{Settings: "threads=4"}))
	require.Equal(f.t, []string{"50"}, measure(50, job.Conditions{}))
	// An incident reaches back to the last healthy canary, which this puts between the last two runs.
	f.texts(`UPDATE kfarm.results SET measured_at = now() + interval '1 hour' WHERE run_id = 3 RETURNING ''`)
	require.NoError(f.t, fleet.RecordCanary(f.t.Context(), f.DB, fleet.Canary{MachineID: machine, Backend: "cpu", Attempt: "1", Grade: "failed", Breakdown: "it broke"}, fleet.CanaryPace{}))
	require.Equal(f.t, []string{"2"}, f.texts(`SELECT round(f32_tflops)::text FROM public.ceilings`))
}

func testSettings(f *fixture) {
	machine, other := f.addMachine("a"), job.Conditions{Settings: "threads=1"}
	f.measure(machine, "main", tunedKernel, under(job.Conditions{Version: "1"}, 2))
	f.measure(machine, "main", tunedKernel, under(other, 8))
	f.measure(machine, "main", tunedKernel, under(job.Conditions{Version: "2"}, 3))
	f.measure(machine, "main", tunedKernel, under(other, 9))
	require.Equal(f.t, []string{"1 tuned 3", "2 tuned 9 threads=1"}, f.texts(listRankings))
	require.Equal(f.t, []string{"2 by 1,3 by 2", "threads=1 8,9"}, f.texts(`
		SELECT concat_ws(' ', s.settings, string_agg(concat_ws(' by ', seconds, version), ',' ORDER BY result_id))
		FROM tflops_history JOIN public.series s USING (series_id) GROUP BY series_id, s.settings ORDER BY series_id`))
	f.measure(machine, "main", tunedKernel, wrongUnder(other))
	require.Equal(f.t, []string{"1 tuned 3"}, f.texts(listRankings))
}

func testDefaultBranch(f *fixture) {
	submit := func(r api.RunRequest) {
		r.Suite, r.Seed, r.Priority = "s", 1, 3
		_, err := runs.Insert(f.t.Context(), f.DB, r)
		require.NoError(f.t, err)
	}
	submit(api.RunRequest{Project: "p", Branch: "master"})
	submit(api.RunRequest{Project: "p", Branch: "develop"})
	submit(api.RunRequest{Project: "p", Branch: "develop", DefaultBranch: "develop"})
	submit(api.RunRequest{Project: "p", Branch: "develop", DefaultBranch: "develop", Dirty: true})
	submit(api.RunRequest{Project: "p", Branch: "master"})
	submit(api.RunRequest{Project: "p"})
	submit(api.RunRequest{Project: "other", Branch: "trunk"})
	f.observe(observation{branch: "develop", day: 1, seconds: 1})
	_, err := imports.Store(f.t.Context(), f.DB, api.Import{Project: "p", Suite: "s", Variant: "v", DType: "f32", Backend: "cpu", DefaultBranch: "next",
		Runs: []api.ImportedRun{{Machine: "m", Branch: "next", Results: []job.Part{{Name: "k", Status: job.OK, Seconds: 1}}}}})
	require.NoError(f.t, err)

	// A schedule follows the project, and does not take it back to the branch that it was made with.
	old := api.RunRequest{Project: "p", Suite: "s", Branch: "develop", DefaultBranch: "develop", Seed: 1, Priority: 3}
	_, err = schedules.Put(f.t.Context(), f.DB, "key", "s", api.ScheduleRequest{Name: "nightly", Cadence: api.Cadence{Every: 60}, Run: old})
	require.NoError(f.t, err)
	_, err = schedules.Fire(f.t.Context(), f.DB, "key", api.Firing{DueAt: dayOf2020(1)}, old)
	require.NoError(f.t, err)
	submit(api.RunRequest{Project: "p", Branch: "next"})

	require.Equal(f.t, []string{"1 master", "3 develop", "7 trunk", "8 develop", "9 next", "11 next"},
		f.texts(`SELECT run_id || ' ' || branch FROM public.runs WHERE mainline ORDER BY run_id`))
	require.Equal(f.t, []string{"develop", "next"}, f.texts(`SELECT branch FROM tflops_history WHERE mainline ORDER BY result_id`))
}

func testCoveringIndex(f *fixture) {
	f.observe(observation{day: 1, seconds: 1})
	f.texts(`VACUUM`)
	f.texts(`SET enable_seqscan = off`)
	f.texts(`SET enable_bitmapscan = off`)
	plan := f.texts(`EXPLAIN SELECT commit_time, commit_sha, seconds, cycles, tflops, gbps, pct_of_peak FROM tflops_history WHERE series_id = 1 AND mainline AND trusted`)
	require.Contains(f.t, strings.Join(plan, "\n"), "Index Only Scan using results_in_commit_order")
}
