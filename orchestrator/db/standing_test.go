package db_test

import (
	"fmt"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/analysis/planner"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
	"github.com/kernelfarm/kernelfarm/suite"
)

// measure runs the given benchmarks on a branch, and gives each job the outcome.
func (f *fixture) measure(machineID, branch, benchmarks string, outcome func(job.Spec) job.Result) {
	ctx := f.t.Context()
	parsed, err := suite.Parse("s", "{suite: s, benchmarks: ["+benchmarks+"]}")
	require.NoError(f.t, err)
	run, err := runs.Insert(ctx, f.DB, api.RunRequest{Project: "p", Suite: "s", Branch: branch, Seed: 1, Priority: 3})
	require.NoError(f.t, err)
	lane := planner.Lane{MachineID: machineID, Pool: []string{machineID}, Jobs: parsed.All().Jobs([]string{"cpu"}, suite.Settings{Seed: 1})}
	laneIDs, err := runs.Start(ctx, f.DB, run.ID, []planner.Lane{lane}, nil)
	require.NoError(f.t, err)
	tasks, err := runs.NextJobs(ctx, f.DB, laneIDs[0], 0, 100)
	require.NoError(f.t, err)
	for _, task := range tasks {
		_, err := runs.StoreResults(ctx, f.DB, run.ID, task.JobID, machineID, outcome(task.Spec).Expand(task.Spec)...)
		require.NoError(f.t, err)
	}
}

func testFailedCommand(f *fixture) {
	const ours, theirs, namesake = "{name: k, command: x, variant: ours}", "{name: k, command: x, variant: theirs}", "{name: k/other, command: x, variant: ours}"
	prints := func(spec job.Spec) job.Result {
		return job.Result{Parts: []job.Part{{Name: spec.Name + "/row", Status: job.OK, Seconds: 1}}}
	}
	failsItsCheck := func(spec job.Spec) job.Result {
		return job.Result{Parts: []job.Part{{Name: spec.Name, Status: job.Incorrect, Reason: "its check failed"}}}
	}
	expect := func(view string, want ...string) {
		f.t.Helper()
		require.ElementsMatch(f.t, want, f.texts(`
			SELECT concat_ws(' ', name, status, CASE WHEN failed_since THEN 'once' END) FROM `+view+` WHERE variant = 'ours' AND name <> 'k/other/row'`))
	}
	ranked := func() []string {
		return f.texts(`SELECT variant FROM leaderboard WHERE name = 'k/row' UNION ALL SELECT baseline FROM variant_speedups WHERE variant = 'ours'`)
	}
	machine := f.addMachine("a")

	f.measure(machine, "main", ours+","+theirs, prints)
	f.measure(machine, "topic", ours, failsItsCheck)
	expect("latest_results", "k incorrect", "k/row ok once")
	require.Equal(f.t, []string{"ours", "theirs"}, ranked())

	f.measure(machine, "main", ours, failsItsCheck)
	f.measure(machine, "main", namesake+","+theirs, prints)
	f.measure(machine, "topic", ours, prints)
	expect("latest_results", "k/row ok")
	expect("mainline_results", "k incorrect", "k/row ok once")
	require.Equal(f.t, []string{"theirs"}, ranked())

	f.measure(machine, "main", ours, prints)
	expect("mainline_results", "k/row ok")
	require.Equal(f.t, []string{"ours", "theirs"}, ranked())
}

func testEditedSpeedups(f *fixture) {
	machine := f.addMachine("a")
	for _, size := range []int{32, 64} {
		benchmark := fmt.Sprintf("{name: square, op: matmul, variants: [scalar, tuned], dtypes: [f32], params: {m: %d, n: 32, k: 32}}", size)
		f.measure(machine, "main", benchmark, func(spec job.Spec) job.Result {
			if spec.Variant == "scalar" {
				return timed(float64(size))
			}
			return timed(1)
		})
	}
	require.Equal(f.t, []string{"64"}, f.texts(`SELECT speedup::text FROM variant_speedups WHERE variant = 'tuned'`))
}
