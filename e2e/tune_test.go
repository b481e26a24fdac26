package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/job"
)

// tiledCommand takes 2 ms with a TILE of 5. With 6 it would be faster, and fails its check. With 7 it does not build.
// A try waits while the file "gate" is in the shared folder.
const tiledCommand = `project: demo
suite: tiles
build: '[ $TILE != 7 ] && echo $TILE > built'
benchmarks:
  - name: c
    check: '[ $TILE != 6 ]'
    command: 'touch %[1]s/$BENCH_MACHINE; while [ $TILE != 1 -a -e %[1]s/gate ]; do sleep 0.1; done; printf "name,ms\nr,$((12 - 2*$(cat built)))\n"'
    defines: {TILE: 1}
    tune: {TILE: [1, 2, 3, 4, 5, 6, 7]}
`

func TestATuningOutlivesAWorkerAndTheOrchestrator(t *testing.T) {
	t.Parallel()
	f := farmtest.Serve(t)
	doomed := f.AddWorker("a")
	f.AddWorker("b")
	repo, shared := checkout(t, f.Host), farmtest.Shared(t)
	const file = "bench/kfarm.yaml"
	untuned := repo.Commit(map[string]string{file: fmt.Sprintf(tiledCommand, shared)})
	require.NoError(t, os.WriteFile(filepath.Join(shared, "gate"), nil, 0o644))

	id := f.Must("tune", file, "--detach", "--grace", "1s")
	farmtest.Await(t, "a try to be stored, and both machines to have one", func() bool {
		return f.Count("tuning_trials where status = 'ok'") == 1 && f.Count("run_jobs where state = 'running'") == 2
	})
	doomed.Kill()
	f.Process.Kill()
	require.NoError(t, os.Remove(filepath.Join(shared, "gate")))
	f.Restart()
	tuning := farmtest.JSON[api.Tuning](f.Host, 0, "tune", "watch", id)
	w := tuning.Winners[0]
	require.Equal(t, []any{"TILE=5", 0.002}, []any{w.Defines.String(), *w.Seconds})
	require.InDelta(t, 5, *w.Speedup, 1e-6)
	require.Equal(t, []map[string]any{{"tries": "1 ok,2 ok,3 ok,4 ok,5 ok!,6 incorrect,7 crashed"}},
		f.SQL(`select string_agg(defines->>'TILE' || ' ' || status || case when winner then '!' else '' end, ',' order by defines->'TILE') as tries from tuning_trials`))
	for _, view := range []string{"all_results", "runs", "run_jobs", "series"} {
		require.Zero(t, f.Count(view), view)
	}
	require.Empty(t, farmtest.JSON[[]api.Run](f.Host, 0, "runs", "list"))
	f.Run("runs", "show", id).Expect(2, "is a tuning")
	f.Run("tune", "list").Expect(0, "1 of 1")
	f.Run("tune", "export", file).Expect(0, "#define TILE 5\n")

	onB := []string{"--select", "name=b"}
	repo.Write(map[string]string{"other.tuned.yaml": "tuned: []\n"})
	again := farmtest.JSON[api.Tuning](f.Host, 0, append([]string{"tune", file}, onB...)...)
	require.Equal(t, []any{0, 7, false}, []any{again.Tasks[0].Tries, again.Tasks[0].Stored, again.Winners[0].Changed})

	run := farmtest.JSON[farmtest.Outcome](f.Host, 0, append([]string{"run", file}, onB...)...)
	require.Equal(t, []any{true, "TILE=5", 0.002}, []any{run.Dirty, run.Results[0].Conditions.Defines.String(), *run.Results[0].Seconds})
	f.Must(append([]string{"schedule", "create", "nightly", file, "--every", "6h", "--paused"}, onB...)...)
	run = farmtest.JSON[farmtest.Outcome](f.Host, 0, "runs", "watch", f.Must("schedule", "trigger", "nightly"))
	require.Equal(t, "TILE=5", run.Results[0].Conditions.Defines.String())
	f.Run(append([]string{"compare", file, "--base", untuned}, onB...)...).Expect(0, "the head is the working tree", "faster")
	tuned := repo.Commit(map[string]string{"README": "The tuned file is committed with this."})
	found := farmtest.JSON[api.Bisection](f.Host, 0, append([]string{"bisect", file, "--good", untuned, "--bad", tuned, "--case", "c/r"}, onB...)...)
	require.Equal(t, tuned, found.Culprit.SHA)
	f.Run(append([]string{"compare", file, "--base", tuned, "--head", untuned}, onB...)...).Expect(1, "slower")
	require.Equal(t, []map[string]any{{"series": 1.0, "defines": 2.0}}, f.SQL("select count(distinct series_id) as series, count(distinct defines) as defines from tflops_history"))
}

func TestTuningWithoutServices(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "cc")
	h := farmtest.NewHost(t)
	h.Program = farmtest.Program(t, "./cmd/kfarm", "slim")
	h.WriteFile("reference.c", sumReference)
	// The fewer passes the faster, but 0 is wrong, -1 does not compile, -2 hangs, and -3 leaves a formula without a value.
	h.WriteFile("sum.c", "#if PASSES == -1\n#error no\n#endif\n"+strings.Replace(sumKernel, "    for (int pass", "    while (PASSES == -2) total = 0;\n    for (int pass", 1))
	suite := strings.NewReplacer("../src/", "", "n], defines: {PASSES: 1}", "'i32(n + 0/(PASSES + 3))'], defines: {PASSES: 30}, tune: {PASSES: [-3, -2, -1, 0, 1, 30]}").Replace(sumSuite)
	h.WriteFile("kfarm.yaml", suite)

	interrupted := h.Start("tune")
	interrupted.AwaitLog("[1/50]")
	interrupted.Signal(syscall.SIGINT)
	interrupted.Wait().Expect(4, "unconfirmed")
	require.NoFileExists(t, filepath.Join(h.WorkDir, "kfarm.tuned.yaml"))

	output := h.Run("tune", "--json").Expect(0)
	tuning := farmtest.Decode[api.Tuning](output)
	task, w := tuning.Tasks[0], tuning.Winners[0]
	require.True(t, task.Stored > 0 && task.Stored+task.Tries == 6, output)
	require.Equal(t, []int{1, 1, 2}, []int{task.Failed[job.Incorrect], task.Failed[job.Timeout], task.Failed[job.Crashed] + task.Failed[job.Unsupported]})
	require.True(t, w.Defines.String() == "PASSES=1" && *w.Low > 1, output)
	h.Run("bench", "kfarm.yaml").Expect(0, "PASSES=1\n")

	h.WriteFile("kfarm.yaml", strings.Replace(suite, "0, 1, 30]}", "30]}, where: PASSES > n", 1))
	h.Run("bench", "kfarm.yaml").Expect(0, "PASSES=30", "PASSES=1 is not among the values to tune")
	h.Run("tune").Expect(2, "the space has no configuration")
}
