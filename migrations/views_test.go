package migrations_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/db/dbtest"
)

func TestViews(t *testing.T) {
	dbtest.Run(t, map[string]func(*dbtest.Farm){
		"the latest result says what the code last did": testLatestResults,
		"the leaderboard follows the main branch":       testLeaderboard,
		"a command stands or falls with its last job":   testFailedCommand,
		"an edited case replaces its speed-ups":         testEditedSpeedups,
		"history holds only real right answers":         testHistory,
		"pct_of_peak follows the ceilings":              testPercentOfPeak,
	})
}

func testLatestResults(f *dbtest.Farm) {
	const latest = `SELECT commit_sha || ' ' || status FROM latest_results`
	f.Observe(dbtest.Observation{Commit: "a", Day: 1, Seconds: 1})
	f.Observe(dbtest.Observation{Commit: "b", Day: 2, Status: job.Unsupported})
	require.Equal(f.T, []string{"a ok"}, f.Texts(latest))
	f.Observe(dbtest.Observation{Commit: "c", Day: 3, Status: job.Incorrect})
	f.Observe(dbtest.Observation{Commit: "a", Day: 4, Seconds: 1})
	require.Equal(f.T, []string{"c incorrect"}, f.Texts(latest))
	require.Empty(f.T, f.Texts(`SELECT name FROM leaderboard`))
}

func testLeaderboard(f *dbtest.Farm) {
	for _, o := range []dbtest.Observation{
		{Machine: "m1", Commit: "a", Branch: "main", Day: 1, Seconds: 1},
		{Machine: "m1", Commit: "b", Branch: "main", Day: 2, Seconds: 4},
		{Machine: "m1", Commit: "b", Branch: "main", Day: 2, Seconds: 40, Variant: "scalar"},
		{Machine: "m1", Commit: "b", Branch: "main", Day: 2, Seconds: 1, Variant: "auto"},
		{Machine: "m1", Commit: "c", Branch: "experiment", Day: 3, Seconds: 0.5},
		{Machine: "m2", Commit: "c", Branch: "experiment", Day: 3, Seconds: 3},
	} {
		f.Observe(o)
	}
	require.Equal(f.T, []string{"1 m1 tuned 4"}, f.Texts(`SELECT concat_ws(' ', rank, chip, variant, seconds) FROM leaderboard ORDER BY rank`))
	require.Equal(f.T, []string{"0.5"}, f.Texts(`SELECT seconds::text FROM latest_results WHERE machine = 'm1' AND variant = 'tuned'`))
	require.Equal(f.T, []string{"10"}, f.Texts(`SELECT speedup::text FROM variant_speedups WHERE variant = 'tuned' AND baseline = 'scalar'`))
}

func testFailedCommand(f *dbtest.Farm) {
	const ours, theirs, namesake = "{name: k, command: x, variant: ours}", "{name: k, command: x, variant: theirs}", "{name: k/other, command: x, variant: ours}"
	prints := func(spec job.Spec) job.Result {
		return job.Result{Parts: []job.Part{{Name: spec.Name + "/row", Status: job.OK, Seconds: 1}}}
	}
	failsItsCheck := func(spec job.Spec) job.Result {
		return job.Result{Parts: []job.Part{{Name: spec.Name, Status: job.Incorrect, Reason: "its check failed"}}}
	}
	expect := func(view string, want ...string) {
		f.T.Helper()
		require.ElementsMatch(f.T, want, f.Texts(`
			SELECT concat_ws(' ', name, status, CASE WHEN failed_since THEN 'once' END) FROM `+view+` WHERE variant = 'ours' AND name <> 'k/other/row'`))
	}
	ranked := func() []string {
		return f.Texts(`SELECT variant FROM leaderboard WHERE name = 'k/row' UNION ALL SELECT baseline FROM variant_speedups WHERE variant = 'ours'`)
	}
	machine := f.AddMachine("a")

	measure(f, machine, "main", ours+","+theirs, prints)
	measure(f, machine, "topic", ours, failsItsCheck)
	expect("latest_results", "k incorrect", "k/row ok once")
	require.Equal(f.T, []string{"ours", "theirs"}, ranked())

	measure(f, machine, "main", ours, failsItsCheck)
	measure(f, machine, "main", namesake+","+theirs, prints)
	measure(f, machine, "topic", ours, prints)
	expect("latest_results", "k/row ok")
	expect("mainline_results", "k incorrect", "k/row ok once")
	require.Equal(f.T, []string{"theirs"}, ranked())

	measure(f, machine, "main", ours, prints)
	expect("mainline_results", "k/row ok")
	require.Equal(f.T, []string{"ours", "theirs"}, ranked())
}

func testEditedSpeedups(f *dbtest.Farm) {
	machine := f.AddMachine("a")
	for _, size := range []int{32, 64} {
		benchmark := fmt.Sprintf("{name: square, op: matmul, variants: [scalar, tuned], dtypes: [f32], params: {m: %d, n: 32, k: 32}}", size)
		measure(f, machine, "main", benchmark, func(spec job.Spec) job.Result {
			if spec.Variant == "scalar" {
				return dbtest.Timed(float64(size))
			}
			return dbtest.Timed(1)
		})
	}
	require.Equal(f.T, []string{"64"}, f.Texts(`SELECT speedup::text FROM variant_speedups WHERE variant = 'tuned'`))
}

func testHistory(f *dbtest.Farm) {
	machine := f.AddMachine("a")
	runID, tasks := f.StartRun("smoke", machine)
	emulated := dbtest.Timed(1)
	emulated.Conditions.Emulated = true
	for i, result := range []job.Result{dbtest.Timed(1), emulated, {Status: job.OK, MaxError: new(0.0)}, {Status: job.Incorrect, Reason: "wrong"}} {
		f.Store(runID, tasks[i], machine, result)
	}
	require.Equal(f.T, []string{"1"}, f.Texts(`SELECT result_id::text FROM tflops_history`))
	require.Len(f.T, f.Texts(`SELECT status FROM all_results`), 4)
}

func testPercentOfPeak(f *dbtest.Farm) {
	machine := f.AddMachine("a")
	runID, tasks := f.StartRun("smoke", machine)
	f.Store(runID, tasks[0], machine, dbtest.Timed(tasks[0].Spec.Work.FLOPs/50e9))
	const percent = `SELECT coalesce(round(pct_of_peak)::text, 'unknown') FROM tflops_history WHERE suite = 'smoke'`
	require.Equal(f.T, []string{"unknown"}, f.Texts(percent))
	for _, peak := range []float64{200e9, 100e9} {
		runID, tasks = f.StartRun("ceilings", machine)
		f.Store(runID, tasks[0], machine, dbtest.Timed(tasks[0].Spec.Work.FLOPs/peak))
		f.Store(runID, tasks[1], machine, dbtest.Timed(tasks[1].Spec.Work.Bytes/20e9))
	}
	require.Equal(f.T, []string{"25"}, f.Texts(percent))
	require.Equal(f.T, []string{"100", "100"}, f.Texts(`SELECT round(pct_of_peak)::text FROM tflops_history WHERE name = 'read-bandwidth'`))
}
