package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/e2e/planted"
	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/job"
)

// checkout gives a host a repository to work in, apart from its data directory.
func checkout(t *testing.T, h *farmtest.Host) testenv.Repo {
	h.WorkDir = t.TempDir()
	return testenv.NewRepo(t, h.WorkDir)
}

func googleBenchmark(nanoseconds int) string {
	const row = `{"name": "BM_Attention/%d", "run_type": "iteration", "iterations": 10, "real_time": %d, "cpu_time": 1, "time_unit": "ns"}`
	return fmt.Sprintf("#!/bin/sh\necho '{\"context\": {}, \"benchmarks\": ["+row+","+row+"]}'\n", 64, nanoseconds, 128, 4*nanoseconds)
}

func TestAUsersProgramRunsOnTheFarm(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "make")
	f := farmtest.Serve(t)
	f.AddWorker("a", "--label", "big=yes")
	f.AddWorker("b")
	repo, builds := checkout(t, f.Host), filepath.Join(farmtest.Shared(t), "builds")
	const suite = "project: demo\nsuite: mine\nbuild: make bench\nbenchmarks:\n  - name: attention\n    command: ./bench --benchmark_format=json\n"
	first := repo.Commit(map[string]string{
		"kfarm.yaml": suite, "source": googleBenchmark(1000), "Makefile": "bench:\n\techo built >>" + builds + "\n\tcp source bench\n",
	})
	buildCount := func() int {
		content, _ := os.ReadFile(builds)
		return strings.Count(string(content), "built")
	}

	f.Run("run", "kfarm.yaml").Expect(0, "uploaded", "attention/BM_Attention/128", "pass: 4 ok")
	require.NotContains(t, f.Run("run", "kfarm.yaml").Expect(0).Stderr, "uploaded")
	require.Equal(t, 2, buildCount(), "once for each machine and content")
	f.Run("runs", "logs", "1").Expect(0, "cp source bench", `"real_time"`)

	repo.Write(map[string]string{"source": googleBenchmark(2000)})
	f.Run("run", "kfarm.yaml", "--select", "name=a").Expect(0)
	f.Run("run", "kfarm.yaml", "--select", "name=a", "--commit", "HEAD").Expect(0)
	require.Equal(t, 3, buildCount())
	require.Equal(t, []map[string]any{{"seconds": 1e-6, "dirty": false}, {"seconds": 1e-6, "dirty": false}, {"seconds": 2e-6, "dirty": true}, {"seconds": 1e-6, "dirty": false}},
		f.SQL("select seconds, dirty from tflops_history where project = 'demo' and machine = 'a' and name like '%/64' and commit_sha = '"+first+"' order by result_id"))

	variation := func(more string) string { return f.Server.WriteFile("variation.yaml", suite+more) }
	results := farmtest.JSON[farmtest.Outcome](f.Host, 1, "run", variation(
		"    requires: big\n    name_parts: '/(?P<n>\\d+)'\n    flops: 1e6*n\n    thresholds: {min_tflops: 20}\n")).Results
	require.Len(t, results, 2)
	require.Equal(t, []string{"a", "", "16 TFLOP/s is below the threshold of 20 TFLOP/s (min_tflops)"}, []string{results[0].Machine, results[0].Regression, results[1].Regression})
	require.Equal(t, 1, f.Count("tflops_history where round(tflops) = 32"))

	f.Run("run", variation("    check: exit 1\n")).Expect(3, "the check failed", "2 incorrect")
	f.Run("run", variation("  - {name: lonely, command: ./bench, requires: huge}\n")).Expect(4, "no machine of the run has")
	f.Run("run", variation("  - {name: slow, command: sleep 600, timeout: 1s}\n"), "--per", "any").Expect(3, "2 ok, 1 timeout")

	repo.Write(map[string]string{"Makefile": "bench:\n\techo built >>" + builds + "\n\techo no compiler; false\n"})
	before := buildCount()
	broken := farmtest.JSON[farmtest.Outcome](f.Host, 3, "run", variation("    matrix: {n: [1, 2]}\n"), "--select", "name=b")
	require.Equal(t, []job.Status{job.Crashed, job.Crashed}, statuses(broken.Results))
	require.Equal(t, before+1, buildCount())
	f.Run("runs", "logs", fmt.Sprint(broken.ID)).Expect(0, "no compiler")
}

func TestAnotherCommitsRunnerTravelsToo(t *testing.T) {
	t.Parallel()
	h := farmtest.NewHost(t)
	runner, err := os.ReadFile(plantedRunner(t))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(h.WorkDir, "theirs"), runner, 0o755))
	suite := h.WriteFile("kfarm.yaml", "runner: theirs\n"+planted.Suite(planted.Benchmark("zeros"), quick("right", 1)))
	h.Run("run", suite).Expect(2, "not a git repository", "--files")
	for _, command := range []string{"run", "bench"} {
		h.Run(command, suite, "--files", "theirs").Expect(3, "1 incorrect, 1 ok")
	}
}

func TestInitWritesASuiteThatRuns(t *testing.T) {
	t.Parallel()
	h := farmtest.NewHost(t)
	h.Run("validate").Expect(2, "no such file")
	h.Must("init")
	h.Run("init").Expect(2, "kfarm.yaml exists")
	h.Run("validate").Expect(0, "is valid")
	h.Run("bench", "kfarm.yaml", "--backend", "cpu").Expect(0, "pass: 1 ok")
}

func TestImportingTwiceAddsNothing(t *testing.T) {
	t.Parallel()
	f := farmtest.Serve(t)
	history := f.WriteFile("history.csv", "date,commit,copy (ms),sum (ms)\n2024-01-01,aaa,1,2\n2024-01-02,bbb,3,4\n")
	today := f.WriteFile("today.jsonl", `{"name": "copy", "seconds": 0.005, "tflops": 2}`+"\n"+`{"name": "scan", "status": "failed"}`+"\n")
	for _, counts := range []string{"stored 6 results; 0 were", "stored 0 results; 6 were"} {
		f.Run("import", history, today, "--machine", "old-mac", "--commit", "ccc").Expect(3, counts)
	}
	require.Equal(t, []map[string]any{
		{"commit_sha": "aaa", "seconds": 0.001, "old": true, "tflops": nil},
		{"commit_sha": "bbb", "seconds": 0.003, "old": true, "tflops": nil},
		{"commit_sha": "ccc", "seconds": 0.005, "old": false, "tflops": 2.0},
	}, f.SQL("select commit_sha, seconds, measured_at < '2024-01-03' as old, tflops from tflops_history where name = 'copy' order by measured_at"))
	require.Equal(t, 3, f.Count("runs"))
	require.Equal(t, 2, f.Count("(select distinct series_id from tflops_history) s"))
	f.Run("runs", "show", "1").Expect(0, "old-mac", "pass: 2 ok")

	f.Run("import", today, "--date", "01/02/2024").Expect(2, "--date must be")
	f.Run("import", today, "--machine", "my mac").Expect(2, "machine name")
	f.AddWorker("old-mac")
	require.Equal(t, 1, f.Count("machines"), "a worker takes over the history of its name")
}

func TestExamples(t *testing.T) {
	t.Parallel()
	example := func(t *testing.T, name string) *farmtest.Host {
		h := farmtest.NewHost(t)
		h.WorkDir = filepath.Join(testenv.Root(t), "examples", name)
		return h
	}
	t.Run("table", func(t *testing.T) {
		testenv.Tool(t, "c++")
		h := example(t, "table")
		h.Run("run", "kfarm.yaml", "--files", ".").Expect(0, "matmul/n=128/rows", "pass: 4 ok")
		require.Equal(t, 4, h.Count("tflops_history where tflops > 0 and gbps > 0"))
	})
	t.Run("catch2", func(t *testing.T) {
		if exec.Command(testenv.Tool(t, "c++"), "-E", "-x", "c++", "-include", "catch2/catch.hpp", os.DevNull).Run() != nil {
			testenv.Missing(t, "Catch2 2 is not installed")
		}
		h := example(t, "catch2")
		h.Run("run", "kfarm.yaml", "--files", ".").Expect(0, "sums/accumulate/n=100000")
		require.Equal(t, 2, h.Count("tflops_history where gbps > 0"))
		require.Equal(t, 1, h.Count("tflops_history where name = 'sums/first pass'"), "the test's verdict and its printed time are one result")
	})
	t.Run("pytorch", func(t *testing.T) {
		python := os.Getenv("KFARM_PYTHON")
		if python == "" {
			testenv.Missing(t, "KFARM_PYTHON names no Python with PyTorch")
		}
		h := example(t, "pytorch")
		h.Setenv("PATH", filepath.Dir(python)+":"+os.Getenv("PATH"))
		h.Run("run", "kfarm.yaml", "--files", ".", "--backend", "cpu", "--case", "*gpt-smoke*").Expect(0, "AGAINST BASELINES", "pass: 4 ok")
		require.Equal(t, 2, h.Count("baseline_ratios where baseline = 'pytorch' and same_run and ratio = baseline_seconds / seconds"))
		require.Equal(t, 2, h.Count("(select distinct round(tflops * seconds * 1e9) from tflops_history) same_formula"))
	})
}
