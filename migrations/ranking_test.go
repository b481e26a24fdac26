package migrations_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/analysis/health"
	"github.com/kernelfarm/kernelfarm/analysis/planner"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/db/dbtest"
	"github.com/kernelfarm/kernelfarm/orchestrator/fleet"
	"github.com/kernelfarm/kernelfarm/orchestrator/imports"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
	"github.com/kernelfarm/kernelfarm/orchestrator/schedules"
	"github.com/kernelfarm/kernelfarm/suite"
)

func TestRanking(t *testing.T) {
	dbtest.Run(t, map[string]func(*dbtest.Farm){
		"a branch's own variant does not rank":         testExperimentsDoNotRank,
		"what the suite has dropped does not rank":     testDroppedDoNotRank,
		"old and branch imports do not rank":           testOldImportsDoNotRank,
		"a baseline ratio is of the main line":         testCurrentBaseline,
		"figures without a time are in history":        testUntimedHistory,
		"programs rank by whatever figure they print":  testUntimedRanking,
		"a program without a time is a baseline":       testUntimedBaseline,
		"a row's own variant falls with its command":   testRowVariants,
		"throttled and suspect results do not rank":    testUntrustedRanking,
		"throttled and suspect results set no ceiling": testUntrustedCeiling,
		"other settings make a series of their own":    testSettings,
		"the main line is the default branch":          testDefaultBranch,
		"a year of a series needs only the index":      testCoveringIndex,
	})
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

func testExperimentsDoNotRank(f *dbtest.Farm) {
	machine := f.AddMachine("a")
	measure(f, machine, "topic", aCommand, prints(job.Part{Name: "k/x", Variant: "bold", Seconds: 1}))
	require.Equal(f.T, []string{"1 bold 1"}, f.Texts(listRankings), "the main line has no such case")
	measure(f, machine, "main", aCommand, prints(job.Part{Name: "k/x", Variant: "plain", Seconds: 2}))
	require.Equal(f.T, []string{"1 plain 2"}, f.Texts(listRankings))
}

func testUntimedHistory(f *dbtest.Farm) {
	machine := f.AddMachine("a")
	f.Texts(`INSERT INTO kfarm.ceilings VALUES ($1, 'cpu', 600e12, NULL, 1000e9) RETURNING ''`, machine)
	measure(f, machine, "main", aCommand, prints(
		job.Part{Name: "k/rate", Stated: job.Rates{TFLOPs: new(150.0)}}, job.Part{Name: "k/bytes", Seconds: 2, Stated: job.Rates{GBps: new(500.0)}},
		job.Part{Name: "k/cycles", Cycles: 7}, job.Part{Name: "k/clocked", Cycles: 2e6, ClockMHz: 1, Work: job.Work{FLOPs: 120e12}},
		tokens("k/tokens", "", 40), job.Part{Name: "k/test"}))

	const columns = `SELECT concat_ws(' ', name, seconds, cycles, tflops, gbps, round(pct_of_peak) || '%') FROM `
	require.Equal(f.T, []string{"1 2 2 none 1"}, f.Texts(`SELECT string_agg(coalesce(kfarm.peak_flops(b, d, 1, 2)::text, 'none'), ' ')
		FROM (VALUES ('cuda', 'f32'), ('cuda', 'f16'), ('cuda', 'bf16'), ('cuda', 'f8e4m3'), ('cpu', 'bf16')) v (b, d)`))
	want := []string{"k/rate 150 25%", "k/bytes 2 500 50%", "k/cycles 7", "k/clocked 2 2000000 60 10%"}
	require.ElementsMatch(f.T, want, f.Texts(columns+`tflops_history`))
	require.ElementsMatch(f.T, append(want, "k/tokens"), f.Texts(columns+`leaderboard`))
	for _, view := range []string{"latest_results", "mainline_results"} {
		require.ElementsMatch(f.T, append(want, "k/tokens", "k/test"), f.Texts(columns+view))
	}
	for _, view := range []string{"all_results", "latest_results", "leaderboard"} {
		require.ElementsMatch(f.T, []string{"tflops 150 TFLOP/s higher", "seconds 2 s lower", "cycles 7 cycles lower", "cycles 2000000 cycles lower", "speed 40 tokens/s higher"},
			f.Texts(`SELECT concat_ws(' ', figure, value, unit, better) FROM `+view+` WHERE figure IS NOT NULL`), view)
	}
	require.ElementsMatch(f.T, []string{
		"k/rate tflops 150 t", "k/bytes seconds 2 t", "k/bytes gbps 500 t", "k/cycles cycles 7 t",
		"k/clocked cycles 2000000 t", "k/clocked seconds 2 f", "k/clocked tflops 60 f", "k/tokens speed 40 t", "k/tokens runs 3 f",
	}, f.Texts(`SELECT concat_ws(' ', name, figure, value, judged) FROM figure_history`))
}

func testUntimedRanking(f *dbtest.Farm) {
	rate := func(variant string, tflops float64) job.Part {
		return job.Part{Name: "k/rate", Variant: variant, Stated: job.Rates{TFLOPs: &tflops}}
	}
	measure(f, f.AddMachine("a"), "main", aCommand, prints(
		rate("good", 300), rate("poor", 150),
		job.Part{Name: "k/cycles", Variant: "poor", Cycles: 30}, job.Part{Name: "k/cycles", Variant: "good", Cycles: 10},
		tokens("k/tokens", "poor", 10), tokens("k/tokens", "good", 40),
		job.Part{Name: "k/mixed", Variant: "poor", Seconds: 5, Stated: job.Rates{TFLOPs: new(1.0)}}, job.Part{Name: "k/mixed", Variant: "good", Seconds: 1},
		job.Part{Name: "k/unlike", Variant: "good", Cycles: 1}, tokens("k/unlike", "poor", 1)))
	require.Equal(f.T, []string{"good"}, f.Texts(`SELECT DISTINCT variant FROM leaderboard`))
	require.Equal(f.T, []string{"k/cycles cycles 10 30 3", "k/mixed seconds 1 5 5", "k/rate tflops 300 150 2", "k/tokens speed 40 10 4"},
		f.Texts(`SELECT concat_ws(' ', name, figure, value, baseline_value, speedup) FROM variant_speedups WHERE variant = 'good' ORDER BY name`))
}

func testUntimedBaseline(f *dbtest.Farm) {
	machine, kernel := f.AddMachine("a"), dbtest.Timed(1e-3)
	kernel.Cycles = new(100.0)
	measure(f, machine, "main", tunedKernel, func(job.Spec) job.Result { return kernel })
	measure(f, machine, "main", aCommand, prints(job.Part{Name: "k", Variant: "rate", Stated: job.Rates{TFLOPs: new(0.25)}}, job.Part{Name: "k", Variant: "cycles", Cycles: 50}))
	require.Equal(f.T, []string{"cycles cycles 0.5", "rate tflops 4"}, f.Texts(`SELECT concat_ws(' ', baseline, figure, ratio) FROM baseline_ratios ORDER BY 1`))
}

func testRowVariants(f *dbtest.Farm) {
	machine, right := f.AddMachine("a"), prints(job.Part{Name: "k/row", Variant: "own", DType: "f16", Seconds: 1})
	measure(f, machine, "main", aCommand, right)
	measure(f, machine, "main", aCommand, func(spec job.Spec) job.Result { return job.Failure(spec, job.Incorrect, "its check failed") })
	require.Empty(f.T, f.Texts(listRankings))
	measure(f, machine, "main", aCommand, right)
	require.Equal(f.T, []string{"1 own 1"}, f.Texts(listRankings))
	require.Equal(f.T, []string{"k/row"}, f.Texts(`SELECT name FROM latest_results`))
}

// under gives the tuned variant a time under some conditions, and the scalar one ten times that.
func under(conditions job.Conditions, seconds float64) func(job.Spec) job.Result {
	return func(spec job.Spec) job.Result {
		result := dbtest.Timed(map[string]float64{"tuned": 1, "scalar": 10}[spec.Variant] * seconds)
		result.Conditions = conditions
		return result
	}
}

func wrongUnder(conditions job.Conditions) func(job.Spec) job.Result {
	return func(job.Spec) job.Result {
		return job.Result{Status: job.Incorrect, Reason: "wrong", Conditions: conditions}
	}
}

func testUntrustedRanking(f *dbtest.Farm) {
	machine, hot := f.AddMachine("a"), job.Conditions{Throttled: true}
	ratios := func() []string {
		return f.Texts(`SELECT speedup::text FROM variant_speedups WHERE variant = 'tuned' UNION ALL SELECT ratio::text FROM baseline_ratios WHERE variant = 'tuned'`)
	}
	measure(f, machine, "main", twoKernels, under(hot, 5))
	measure(f, machine, "topic", twoKernels, under(job.Conditions{}, 1))
	require.Empty(f.T, f.Texts(listRankings), "a branch does not stand in for a throttled main line")

	measure(f, machine, "main", twoKernels, under(job.Conditions{}, 2))
	measure(f, machine, "main", "{name: k, command: x, dtype: f32, variant: peer}", prints(job.Part{Name: "k", Seconds: 6}))
	measure(f, machine, "main", tunedKernel, under(hot, 3))
	measure(f, machine, "main", tunedKernel, under(job.Conditions{}, 4))
	measure(f, machine, "main", "{name: k, command: x, dtype: f32, variant: peer}", prints(job.Part{Name: "k", Seconds: 1}))
	f.Texts(`UPDATE kfarm.results SET suspect = true WHERE run_id >= 6 RETURNING ''`)
	require.Equal(f.T, []string{"1 tuned 2"}, f.Texts(listRankings))
	require.Equal(f.T, []string{"10", "3"}, ratios())
	require.Equal(f.T, []string{"4 t f"}, f.Texts(`SELECT concat_ws(' ', seconds, suspect, trusted) FROM mainline_results WHERE variant = 'tuned'`))

	measure(f, machine, "main", tunedKernel, wrongUnder(hot))
	require.Equal(f.T, []string{"1 peer 6"}, f.Texts(listRankings))
	measure(f, machine, "main", tunedKernel, under(hot, 3))
	require.Equal(f.T, []string{"1 peer 6"}, f.Texts(listRankings), "a time from before the wrong answer does not come back")
}

func testUntrustedCeiling(f *dbtest.Farm) {
	machine := f.AddMachine("a")
	measure := func(tflops float64, conditions job.Conditions) []string {
		runID, tasks := f.StartRun("ceilings", machine)
		result := dbtest.Timed(tasks[0].Spec.Work.FLOPs / 1e12 / tflops)
		result.Conditions = conditions
		f.Store(runID, tasks[0], machine, result)
		return f.Texts(`SELECT round(f32_tflops)::text FROM public.ceilings`)
	}
	require.Empty(f.T, measure(1, job.Conditions{Throttled: true}))
	require.Equal(f.T, []string{"2"}, measure(2, job.Conditions{Settings: "threads=4"}))
	require.Equal(f.T, []string{"50"}, measure(50, job.Conditions{}))
	// An incident reaches back to the last healthy canary, which this puts between the last two runs.
	f.Texts(`UPDATE kfarm.results SET measured_at = now() + interval '1 hour' WHERE run_id = 3 RETURNING ''`)
	require.NoError(f.T, fleet.RecordCanary(f.T.Context(), f.DB, fleet.Canary{MachineID: machine, Backend: "cpu", Attempt: "1", Grade: "failed", Breakdown: "it broke"}, health.Pace{}))
	require.Equal(f.T, []string{"2"}, f.Texts(`SELECT round(f32_tflops)::text FROM public.ceilings`))
}

func testSettings(f *dbtest.Farm) {
	machine, other := f.AddMachine("a"), job.Conditions{Settings: "threads=1"}
	measure(f, machine, "main", tunedKernel, under(job.Conditions{Version: "1"}, 2))
	measure(f, machine, "main", tunedKernel, under(other, 8))
	measure(f, machine, "main", tunedKernel, under(job.Conditions{Version: "2"}, 3))
	measure(f, machine, "main", tunedKernel, under(other, 9))
	require.Equal(f.T, []string{"1 tuned 3", "2 tuned 9 threads=1"}, f.Texts(listRankings))
	require.Equal(f.T, []string{"2 by 1,3 by 2", "threads=1 8,9"}, f.Texts(`
		SELECT concat_ws(' ', s.settings, string_agg(concat_ws(' by ', seconds, version), ',' ORDER BY result_id))
		FROM tflops_history JOIN public.series s USING (series_id) GROUP BY series_id, s.settings ORDER BY series_id`))
	measure(f, machine, "main", tunedKernel, wrongUnder(other))
	require.Equal(f.T, []string{"1 tuned 3"}, f.Texts(listRankings))
}

func testDefaultBranch(f *dbtest.Farm) {
	submit := func(r api.RunRequest) {
		r.Suite, r.Seed, r.Priority = "s", 1, 3
		_, err := runs.Insert(f.T.Context(), f.DB, r)
		require.NoError(f.T, err)
	}
	submit(api.RunRequest{Project: "p", Branch: "master"})
	submit(api.RunRequest{Project: "p", Branch: "develop"})
	submit(api.RunRequest{Project: "p", Branch: "develop", DefaultBranch: "develop"})
	submit(api.RunRequest{Project: "p", Branch: "develop", DefaultBranch: "develop", Dirty: true})
	submit(api.RunRequest{Project: "p", Branch: "master"})
	submit(api.RunRequest{Project: "p"})
	submit(api.RunRequest{Project: "other", Branch: "trunk"})
	f.Observe(dbtest.Observation{Branch: "develop", Day: 1, Seconds: 1})
	_, err := imports.Store(f.T.Context(), f.DB, api.Import{Project: "p", Suite: "s", Variant: "v", DType: "f32", Backend: "cpu", DefaultBranch: "next",
		Runs: []api.ImportedRun{{Machine: "m", Branch: "next", Results: []job.Part{{Name: "k", Status: job.OK, Seconds: 1}}}}})
	require.NoError(f.T, err)

	// A schedule follows the project, and does not take it back to the branch that it was made with.
	old := api.RunRequest{Project: "p", Suite: "s", Branch: "develop", DefaultBranch: "develop", Seed: 1, Priority: 3}
	_, err = schedules.Put(f.T.Context(), f.DB, "key", "s", api.ScheduleRequest{Name: "nightly", Cadence: api.Cadence{Every: 60}, Run: old})
	require.NoError(f.T, err)
	_, err = schedules.Fire(f.T.Context(), f.DB, "key", api.Firing{DueAt: dbtest.DayOf2020(1)}, old)
	require.NoError(f.T, err)
	submit(api.RunRequest{Project: "p", Branch: "next"})

	require.Equal(f.T, []string{"1 master", "3 develop", "7 trunk", "8 develop", "9 next", "11 next"},
		f.Texts(`SELECT run_id || ' ' || branch FROM public.runs WHERE mainline ORDER BY run_id`))
	require.Equal(f.T, []string{"develop", "next"}, f.Texts(`SELECT branch FROM tflops_history WHERE mainline ORDER BY result_id`))
}

func testCoveringIndex(f *dbtest.Farm) {
	f.Observe(dbtest.Observation{Day: 1, Seconds: 1})
	f.Texts(`VACUUM`)
	f.Texts(`SET enable_seqscan = off`)
	f.Texts(`SET enable_bitmapscan = off`)
	plan := f.Texts(`EXPLAIN SELECT commit_time, commit_sha, seconds, cycles, tflops, gbps, pct_of_peak FROM tflops_history WHERE series_id = 1 AND mainline AND trusted`)
	require.Contains(f.T, strings.Join(plan, "\n"), "Index Only Scan using results_in_commit_order")
}

// measure runs the given benchmarks on a branch, and gives each job the outcome.
func measure(f *dbtest.Farm, machineID, branch, benchmarks string, outcome func(job.Spec) job.Result) {
	measureAs(f, api.RunRequest{Project: "p", Branch: branch}, []string{machineID}, benchmarks, outcome)
}

// measureAs measures on the first machine of a pool, and leaves the run open.
func measureAs(f *dbtest.Farm, request api.RunRequest, pool []string, benchmarks string, outcome func(job.Spec) job.Result) (runID int64) {
	ctx, machineID := f.T.Context(), pool[0]
	request.Suite, request.Seed, request.Priority = "s", 1, 3
	parsed, err := suite.Parse("s", "{suite: s, benchmarks: ["+benchmarks+"]}")
	require.NoError(f.T, err)
	run, err := runs.Insert(ctx, f.DB, request)
	require.NoError(f.T, err)
	lane := planner.Lane{MachineID: machineID, Pool: pool, Jobs: parsed.All().Jobs([]string{"cpu"}, suite.Settings{Seed: 1})}
	laneIDs, err := runs.Start(ctx, f.DB, run.ID, []planner.Lane{lane}, nil)
	require.NoError(f.T, err)
	tasks, err := runs.NextJobs(ctx, f.DB, laneIDs[0], 0, 100)
	require.NoError(f.T, err)
	for _, task := range tasks {
		_, err := runs.StoreResults(ctx, f.DB, run.ID, task.JobID, machineID, outcome(task.Spec).Expand(task.Spec)...)
		require.NoError(f.T, err)
	}
	return run.ID
}
