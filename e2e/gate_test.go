package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/internal/testenv"
)

// gated is a farm of one machine, and a repository whose benchmark prints the file out.csv.
type gated struct {
	*farmtest.Farm
	repo testenv.Repo
}

func newGated(t *testing.T) gated {
	t.Parallel()
	f := farmtest.Serve(t)
	f.AddWorker("a")
	return gated{f, checkout(t, f.Host)}
}

// suiteWith has further keys of its one benchmark, and of itself.
func suiteWith(benchmark, suite string) string {
	return fmt.Sprintf("suite: mine\nbuild: sh build.sh\nbenchmarks:\n  - {name: b, command: cat out.csv, %s}\n%s\n", benchmark, suite)
}

func (g gated) commit(suite, output string) string {
	return g.repo.Commit(map[string]string{"kfarm.yaml": suite, "out.csv": output, "build.sh": ""})
}

func (g gated) compare(args ...string) farmtest.Output {
	return g.Run(append([]string{"compare", "kfarm.yaml"}, args...)...)
}

func TestTheGateJudgesEveryFigure(t *testing.T) {
	g := newGated(t)
	g.commit(suiteWith("thresholds: {min_tflops: 100}", ""), "kernel,TFLOPS\ngemm,300\n")
	g.commit(suiteWith("thresholds: {min_tflops: 100}", ""), "kernel,TFLOPS\ngemm,150\n")
	g.Must("run", "kfarm.yaml")
	g.compare().Expect(1, "300 TFLOP/s", "150 TFLOP/s", "-50.0%", "1 slower")
	require.Equal(t, 1, g.Count("comparisons where (figure, base_value, head_value, round(ratio), base_seconds) is not distinct from ('tflops'::text, 300::float8, 150::float8, 2::float8, null::float8)"))

	g.commit(suiteWith("", ""), "name,value\nscore,1\n")
	g.commit(suiteWith("unit: points", ""), "name,value\nscore,1\n")
	g.compare("--base", "HEAD").Expect(4, `add "better: lower" or "better: higher"`)
}

func TestResultsDoNotGoMissingUnseen(t *testing.T) {
	g := newGated(t)
	const both, one = "name,ms\nx,1\ny,2\n", "name,ms\nx,1\n"
	first := g.commit(suiteWith("", "  - {name: other, command: cat out.csv}"), both)
	g.Must("run", "kfarm.yaml")
	g.commit(suiteWith("", ""), both)
	g.Run("run", "kfarm.yaml").Expect(0, "deleted or changed in the suite since its last passing run: other")

	for _, output := range []string{one, "name,ms,status\nx,1,ok\ny,,skipped\n"} {
		g.commit(suiteWith("", ""), output)
		g.Run("run", "kfarm.yaml").Expect(4, "b/y was measured at", `retired: ["b/y"]`)
		g.compare("--base", first).Expect(4, "b/y was measured at the base", `retired: ["b/y"]`)
	}
	g.commit(suiteWith("", "retired: [b/y]"), one)
	g.compare("--base", first, "--strict").Expect(0, "1 same, 2 vanished")
	g.commit(suiteWith("", ""), one)
	g.Must("run", "kfarm.yaml")

	// A renamed result is compared with its old self. Its history follows once the main line has the new name.
	g.repo.Git("switch", "--create", "feature")
	renamed := "suite: mine\nbenchmarks: [{name: c, command: cat out.csv}]\nrenamed: {b/x: c/z}\n"
	g.commit(renamed, "name,ms\nz,3\n")
	g.compare("--case", "c").Expect(1, "+200.0%")
	before := g.Count("tflops_history where name = 'b/x'")
	require.Greater(t, before, 5)
	g.repo.Git("switch", "trunk")
	g.repo.Git("merge", "--ff-only", "feature")
	g.Must("run", "kfarm.yaml")
	require.Equal(t, []map[string]any{{"name": "c/z", "results": float64(before + 2), "series": 1.0}},
		g.SQL("select name, count(*) as results, count(distinct series_id) as series from tflops_history where name in ('b/x', 'c/z') group by name"))

	// A branch from before is still held to the names of its own time, and to none of its descendants' results.
	g.repo.Git("switch", "--create", "old", first)
	g.Must("run", "kfarm.yaml")
}

func TestARenameStaysInTheFile(t *testing.T) {
	g := newGated(t)
	const line = "renamed: {b/x: b/z}"
	good := g.commit(suiteWith("", ""), "name,ms\nx,1\n")
	g.Must("run", "kfarm.yaml")
	g.repo.Commit(map[string]string{"README": ""})
	slow := g.commit(suiteWith("", ""), "name,ms\nx,3\n")
	g.commit(suiteWith("", line), "name,ms\nz,3\n")
	g.Must("run", "kfarm.yaml")
	g.Run("bisect", "kfarm.yaml", "--good", good, "--case", "b/z").Expect(1, "found", slow[:12])

	// The old name is given anew. Its results are not those of the renamed one, also in a run that lacks it.
	g.commit(suiteWith("", line), "name,ms\nx,7\nz,3\n")
	g.Must("run", "kfarm.yaml")
	g.commit(suiteWith("", line), "name,ms\nz,3\n")
	g.Run("run", "kfarm.yaml").Expect(4, `retired: ["b/x"]`)
	require.Equal(t, 1, g.Count("tflops_history where name = 'b/x' and seconds = 0.007"))
	require.Equal(t, 1, g.Count("tflops_history where name = 'b/z' and seconds = 0.001 and mainline"))
}

func TestHistoryClearsOnlyWhatTheForkPointGave(t *testing.T) {
	g := newGated(t)
	const slow, fast = "name,ms,peak_mb\nx,2,5\n", "name,ms,peak_mb\nx,1,5\n"
	g.commit(suiteWith("", ""), slow)
	for range 4 {
		g.Must("run", "kfarm.yaml")
	}
	g.repo.Commit(map[string]string{"README": ""})
	g.Run("run", "kfarm.yaml", "--baseline", "trunk").Expect(0, "stored results cleared it")
	g.commit(suiteWith("", ""), "name,ms,peak_mb\nx,-,5\n")
	g.Run("run", "kfarm.yaml", "--baseline", "trunk").Expect(4, `retired: ["b/x:seconds"]`)
	g.Run("run", "kfarm.yaml").Expect(4, `retired: ["b/x:seconds"]`)
	g.commit(suiteWith("", ""), fast)
	g.commit(suiteWith("", ""), slow)
	g.Run("run", "kfarm.yaml", "--baseline", "trunk").Expect(1, "+100.0%")
}

func TestAnAncestorDoesNotClearWhatTheBaseFailed(t *testing.T) {
	g := newGated(t)
	g.AddWorker("b")
	const slow, fast = "name,ms\nx,2\n", "name,ms\nx,1\n"
	g.commit(suiteWith("", ""), slow)
	g.repo.Commit(map[string]string{"build.sh": `test "$BENCH_MACHINE" = a`, "out.csv": fast})
	g.commit(suiteWith("", ""), slow)
	g.compare().Expect(4, "1 slower", "no ancestor is tried")
}

func TestAFilterNeitherMissesRowsNorLowersTheStandard(t *testing.T) {
	g := newGated(t)
	g.commit(suiteWith("", ""), "name,variant,ms\nx,plain,2\nx,tiled,1\n")
	g.Must("run", "kfarm.yaml")
	g.commit(suiteWith("", ""), "name,variant,ms\nx,tiled,1\n")
	g.Must("run", "kfarm.yaml", "--variant", "tiled")
	g.Run("run", "kfarm.yaml").Expect(4, `retired: ["b/x:plain"]`)
}

func TestAHeadCannotLowerTheBar(t *testing.T) {
	g := newGated(t)
	const fast, slow = "name,ms\nx,1\n", "name,ms\nx,10\n"
	base := g.commit(suiteWith("check: grep -q x out.csv, thresholds: {max_seconds: 0.00101}", ""), fast)
	against := func(args ...string) farmtest.Output { return g.compare(append(args, "--base", base)...) }

	g.commit(suiteWith("check: grep -q x out.csv", "min_effect: 1000%"), slow)
	against().Expect(1, "1 slower", "loosens the minimum effect from 3% to 1000%, so the base's applies")
	against("--accept-loosened").Expect(0, "1 same", "which is accepted")

	g.commit(suiteWith("check: 'true', thresholds: {max_seconds: 1}", ""), "name,ms\nx,1.02\n")
	against().Expect(1, "1 same", "the threshold max_seconds of 0.00101, so the base's applies", `edits its check from "grep -q x out.csv" to "true"`)

	g.commit(suiteWith("check: grep -q x out.csv, thresholds: {max_seconds: 0.00101}, unit: us", ""), "name,value\nx,10\n")
	against().Expect(0, "the head changes how the output is read")

	g.commit(suiteWith("", "renamed: {b/x: b/y}"), "name,ms\ny,0.5\n")
	against().Expect(3, "drops its check, so the base's applies")
	against("--accept-loosened").Expect(0, "1 faster")

	g.commit(suiteWith("check: grep -q x out.csv, thresholds: {max_seconds: 0.5 ms}", ""), fast)
	against().Expect(1, "above the threshold of 0.5 ms")

	g.repo.Git("rm", "kfarm.yaml")
	g.repo.Commit(map[string]string{"moved.yaml": suiteWith("check: grep -q x out.csv", "min_effect: 1000%"), "out.csv": slow})
	g.Run("compare", "moved.yaml", "--base", base).Expect(1, "1 slower", "so the base's applies")
}

func TestTheGateFindsABase(t *testing.T) {
	g := newGated(t)
	const fast, slow = "name,ms\nx,1\n", "name,ms\nx,100\n"
	suite := suiteWith("check: test ! -e wrong", "")

	// The commit that adds the suite file has nothing to be compared with.
	g.repo.Commit(map[string]string{"README": ""})
	good := g.commit(suite, fast)
	g.compare("--strict").Expect(0, "the head adds the suite file", "1 new")

	// Edits make the working tree the head, but not in CI or with --head.
	g.repo.Write(map[string]string{"out.csv": slow})
	g.compare().Expect(1, "the head is the working tree")
	g.compare("--head", "HEAD").Expect(0, "1 new")
	g.repo.Git("reset", "--hard")

	// This build kills its runner, which then cannot say that it failed.
	g.repo.Commit(map[string]string{"build.sh": "kill -9 $PPID; false"})
	broken := g.repo.Commit(map[string]string{"build.sh": "exit 2"})
	g.commit(suite, slow)
	outcome := farmtest.JSON[compared](g.Host, 1, "compare", "kfarm.yaml", "--idempotency-key", "mine")
	require.Equal(t, good, outcome.BaseCommit)
	require.Equal(t, map[string]api.Change{"a b/x": api.Slower}, outcome.changes())
	require.Contains(t, fmt.Sprint(outcome.Notes), "the base "+broken[:12]+" does not build")

	g.repo.Commit(map[string]string{"wrong": ""})
	g.repo.Git("rm", "wrong")
	g.repo.Commit(nil)
	g.compare("--strict").Expect(0, "the head mends a wrong base")

	g.commit(suiteWith("check: 'true'", "")+"  - {name: k, command: 'test ! -e die || kill -9 $$; cat out.csv'}\n", fast)
	g.repo.Commit(map[string]string{"die": ""})
	g.repo.Git("rm", "die")
	g.repo.Commit(nil)
	g.compare("--case", "k").Expect(4, "there is no base to compare with")

	for i := range 11 {
		g.repo.Commit(map[string]string{"build.sh": fmt.Sprint("exit ", i+1)})
	}
	g.commit(suite, slow)
	g.compare("--case", "b").Expect(4, "neither the base nor its 10 nearest ancestors build", "there is no base to compare with")
}
