package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/analysis/gate"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/e2e/planted"
	"github.com/kernelfarm/kernelfarm/job"
)

type compared struct {
	farmtest.Outcome
	Comparisons []api.Comparison `json:"comparisons"`
}

func (c compared) changes() map[string]api.Change {
	changes := map[string]api.Change{}
	for _, comparison := range c.Comparisons {
		changes[comparison.Machine+" "+comparison.Name] = comparison.Change
	}
	return changes
}

// printing is a program that prints the given "NAME MILLISECONDS" lines after running the shell commands first.
func printing(first string, times ...string) string {
	return "#!/bin/sh\n" + first + "\nprintf 'name,time (ms)\\n" + strings.ReplaceAll(strings.Join(times, `\n`), " ", ",") + "\\n'\n"
}

const printingSuite = "suite: mine\nbuild: sh build.sh\nbenchmarks:\n  - {name: b, command: ./bench, format: csv}\n"

func TestCompare(t *testing.T) {
	t.Parallel()
	f := farmtest.Serve(t)
	f.AddWorker("a")
	f.AddWorker("b", "--label", "class=noisy")
	repo, journal := checkout(t, f.Host), filepath.Join(farmtest.Shared(t), "journal")
	const noisyClass = "min_effect: [{effect: 20%, select: class=noisy}]\n"
	side := func(name, suite string, times ...string) map[string]string {
		return map[string]string{
			"kfarm.yaml": suite, "build.sh": fmt.Sprintf("printf '(%s)' >>%s", name, journal),
			"bench": printing(fmt.Sprintf("printf %s >>%s", name, journal), times...),
		}
	}
	base := repo.Commit(side("A", printingSuite+"  - {name: old, command: ./bench, format: csv}\n"+noisyClass, "same 5", "slow 10", "fast 4", "gone 1"))
	repo.Git("branch", "--move", "main")
	repo.Git("switch", "--create", "feature")
	head := repo.Commit(side("B", printingSuite+noisyClass+"retired: [b/gone]\n", "same 5", "slow 11", "fast 2", "added 1"))
	repo.Git("switch", "main")
	repo.Commit(side("C", printingSuite, "same 1"))
	repo.Git("switch", "feature")

	// It builds both sides first, and then takes turns.
	f.Run("compare", "kfarm.yaml", "--select", "name=a").Expect(1, "+10.0%", "smallest change that could have been seen is 3.0%",
		"regressed: 4 ok; 1 slower, 1 faster, 1 same, 1 new, 2 vanished")
	content, err := os.ReadFile(journal)
	require.NoError(t, err)
	require.Regexp(t, `^\(A\)\(B\)AB(ABBA|BAAB)+(AB|BA)?$`, string(content))

	// It judges each machine on its own.
	both := farmtest.JSON[compared](f.Host, 1, "compare", "kfarm.yaml")
	require.Equal(t, []string{base, head, "feature"}, []string{both.BaseCommit, both.Commit, both.Branch})
	require.Equal(t, map[string]api.Change{
		"a b/same": api.Same, "a b/slow": api.Slower, "a b/fast": api.Faster, "a b/added": api.New, "a b/gone": api.Vanished, "a old": api.Vanished,
		"b b/same": api.Same, "b b/slow": api.Same, "b b/fast": api.Faster, "b b/added": api.New, "b b/gone": api.Vanished, "b old": api.Vanished,
	}, both.changes())
	require.Equal(t, 1, f.Count(fmt.Sprint("comparisons where change = 'slower' and round(ratio * 100) = 110 and run_id = ", both.ID)))
	require.Equal(t, 8, f.Count(fmt.Sprint("tflops_history where run_id = ", both.ID)), "only the head's results enter history")
	f.Run("runs", "show", fmt.Sprint(both.ID)).Expect(0, "against "+base[:12], "1 slower")

	onA := func(args ...string) farmtest.Output {
		return f.Run(append([]string{"compare", "kfarm.yaml", "--select", "name=a"}, args...)...)
	}
	// It takes other commits and limits.
	onA("--min-effect", "15%,case=*/slow").Expect(0, "2 same")
	onA("--base", "feature", "--head", base, "--case", "old").Expect(0, "4 new")
	onA("--base", "HEAD").Expect(0, "identical code", "4 same")

	// A commit runs its own suite file, whatever has become of the one on disk.
	repo.Write(map[string]string{"kfarm.yaml": strings.Replace(printingSuite, "./bench", "./absent", 1)})
	onA("--base", "HEAD", "--head", "HEAD").Expect(0, "4 same")
	repo.Git("rm", "--force", "kfarm.yaml")
	onA("--base", "HEAD", "--head", "HEAD").Expect(0, "4 same")
	repo.Git("reset", "--hard")

	// The head may be broken.
	repo.Write(map[string]string{"build.sh": "echo no compiler; false"})
	onA("--uncommitted").Expect(3, "the build failed")
	repo.Git("reset", "--hard")

	// Bad input names its cause.
	onA("--base", "nowhere").Expect(2, `"nowhere" is no commit`)
	onA("--min-effect", "0.05").Expect(2, "a percentage such as 5%")
	onA("--max-rounds", "2").Expect(2, "--max-rounds must be")
	f.Run("compare", "smoke").Expect(2, "both sides would run the worker's own kernels")
	f.Run("compare", "kfarm.yaml", "--select", "name=nobody").Expect(4, "no machine")
	f.Server.Run("compare", "smoke").Expect(2, "not a git repository")
}

func TestAComparisonOutlivesItsOrchestrator(t *testing.T) {
	t.Parallel()
	f := farmtest.Serve(t)
	f.AddWorker("a")
	repo, dir := checkout(t, f.Host), farmtest.Shared(t)
	// The sixth process waits for the test.
	pause := fmt.Sprintf("cd %s; echo >>calls; while [ $(wc -l <calls) = 6 ] && [ ! -e go ]; do touch paused; sleep 0.05; done", dir)
	repo.Commit(map[string]string{"kfarm.yaml": printingSuite, "build.sh": "", "bench": printing(pause, "x 10")})
	repo.Commit(map[string]string{"bench": printing(pause, "x 12")})
	comparing := f.Start("compare", "kfarm.yaml", "--base", "HEAD~1", "--json")
	farmtest.Await(t, "the third round", func() bool {
		_, err := os.Stat(filepath.Join(dir, "paused"))
		return err == nil
	})
	f.Process.Kill()
	f.Restart()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "go"), nil, 0o644))
	outcome := farmtest.Decode[compared](comparing.Wait().Expect(1))
	require.Len(t, outcome.Results, 1)
	require.Equal(t, map[string]api.Change{"a b/x": api.Slower}, outcome.changes())
	require.Len(t, outcome.Comparisons[0].HeadSamples, outcome.Comparisons[0].Rounds)
}

func TestBuiltInKernelsAreComparedWithEachCommitsRunner(t *testing.T) {
	t.Parallel()
	h := farmtest.NewHost(t)
	repo := checkout(t, h)
	suite := planted.Suite(planted.Benchmark("zeros", "timer: none"), quick("right", 1))
	// Each commit's runner is a program that hands over to one that is already built.
	handOver := func(program string) map[string]string {
		return map[string]string{
			"go.mod": "module runner\n\ngo 1.26\n", "kfarm.yaml": suite,
			"cmd/kfarm-runner/main.go": fmt.Sprintf("package main\n\nimport \"syscall\"\n\nfunc main() { panic(syscall.Exec(%[1]q, []string{%[1]q}, syscall.Environ())) }\n", program),
		}
	}
	honest := repo.Commit(handOver(farmtest.Program(t, "./cmd/kfarm-runner")))
	repo.Commit(handOver(plantedRunner(t)))
	outcome := farmtest.JSON[compared](h, 3, "compare", "kfarm.yaml", "--base", honest, "--backend", "cpu")
	require.Equal(t, []job.Status{job.Incorrect, job.OK}, statuses(outcome.Results))
	h.Run("compare", "kfarm.yaml", "--base", "HEAD", "--head", honest, "--backend", "cpu").Expect(0, "pass: 2 ok")
}

func TestSelfTest(t *testing.T) {
	t.Parallel()
	h := farmtest.NewHost(t)
	checkout(t, h).Commit(map[string]string{"kfarm.yaml": printingSuite, "build.sh": "", "bench": printing("", "x 10", "y 20")})
	rates := farmtest.JSON[gate.SelfTest](h, 0, "compare", "kfarm.yaml", "--self-test", "--trials", "2", "--min-effect", "50%,case=b/y")
	require.Equal(t, []int{0, 2, 2, 4}, []int{rates.FalseAlarms.Count, rates.FalseAlarms.Of, rates.Planted.Count, rates.Planted.Of})
}

func TestBaseline(t *testing.T) {
	t.Parallel()
	f := farmtest.Serve(t)
	f.AddWorker("a")
	repo := checkout(t, f.Host)
	commit := func(milliseconds, n int) string {
		return repo.Commit(map[string]string{
			"kfarm.yaml": printingSuite, "build.sh": fmt.Sprint("# ", n), "bench": printing("", fmt.Sprint("x ", milliseconds)),
		})
	}
	commit(10, 0)
	f.Run("run", "kfarm.yaml", "--baseline", "trunk", "--strict").Expect(0, "1 new")
	var fork string
	for n := 1; n <= 4; n++ {
		fork = commit(10, n)
		f.Must("run", "kfarm.yaml")
	}
	// What trunk does after the fork point is no part of the baseline, whether it stays there or is forced away.
	for n := range 5 {
		commit(20, n)
		f.Must("run", "kfarm.yaml")
	}
	repo.Git("switch", "--create", "feature", fork)
	commit(10, 5)
	cleared := func(stored int) {
		t.Helper()
		outcome := farmtest.JSON[compared](f.Host, 0, "run", "kfarm.yaml", "--baseline", "trunk", "--strict")
		require.Equal(t, fork, outcome.BaseCommit)
		require.Contains(t, outcome.Comparisons[0].Reason, "stored results cleared it")
		require.Equal(t, slices.Repeat([]float64{0.01}, stored), outcome.Comparisons[0].BaseSamples)
	}
	cleared(5)
	repo.Git("branch", "--force", "trunk", repo.Git("commit-tree", "-p", fork, "-m", "Rewritten", fork+"^{tree}"))
	f.Must("runs", "exclude", "3", "--reason", "a noisy neighbour")
	cleared(4)

	// What history suspects, or cannot judge, is settled against the fork point itself.
	commit(12, 0)
	for _, machine := range []string{"a", "new"} {
		if machine == "new" {
			f.AddWorker(machine)
		}
		outcome := farmtest.JSON[compared](f.Host, 1, "run", "kfarm.yaml", "--baseline", "trunk", "--select", "name="+machine)
		require.Equal(t, api.GateHistory, outcome.Gate)
		require.Equal(t, slices.Repeat([]float64{0.01}, outcome.Comparisons[0].Rounds), outcome.Comparisons[0].BaseSamples)
		require.Empty(t, outcome.Comparisons[0].Reason)
	}
	f.Run("run", "kfarm.yaml", "--baseline", "trunk", "--min-effect", "25%", "--select", "name=a").Expect(0, "1 same")
	f.Run("run", "kfarm.yaml", "--baseline", "trunk", "--files", "bench", "--files", "build.sh", "--select", "name=a").Expect(4, "the fork point's files were not sent")
	f.Run("run", "smoke", "--baseline", "trunk").Expect(2, "both sides would run the worker's own kernels")
	f.Run("run", "kfarm.yaml", "--baseline", "nowhere").Expect(2, "--baseline", "nowhere")
}
