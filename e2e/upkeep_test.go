package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/internal/testenv"
)

func TestLookingAfterHistory(t *testing.T) {
	t.Parallel()
	f := farmtest.Serve(t)
	steady(t, f.NewMachine()).StartWorker("a")
	repo := checkout(t, f.Host)
	const oldSuite = "project: demo\nsuite: mine\nbuild: sh build.sh\nbenchmarks:\n  - {name: k, command: cat times%s}\n"
	rows := func(seconds float64, names ...string) (text string) {
		for _, name := range names {
			text += fmt.Sprintf(`{"name": %q, "seconds": %g}`+"\n", name, seconds)
		}
		return text
	}
	// Commit 3 does not build, 7 is the first slow one, and 10 adds a row and a program.
	var commits []string
	for i := range 13 {
		files := map[string]string{"kfarm.yaml": fmt.Sprintf(oldSuite, ""), "build.sh": fmt.Sprint("# ", i), "times": rows(float64(1+i/7), "first")}
		if i == 3 {
			files["build.sh"] = "exit 1"
		}
		if i >= 10 {
			files["times"], files["more"] = rows(2, "first", "second"), rows(1, "row")
		}
		commits = append(commits, repo.Commit(files))
	}
	f.Must("run", "kfarm.yaml", "--commit", commits[5])
	repo.Write(map[string]string{"kfarm.yaml": fmt.Sprintf(oldSuite, ", expect: 2") + "  - {name: later, command: cat more}\n"})
	column := func(query string) (values []string) {
		for _, row := range f.SQL(query) {
			values = append(values, fmt.Sprint(row["v"]))
		}
		return values
	}
	whole := commits[0] + "..trunk"

	t.Run("a backfill measures what is missing, coarse first", func(t *testing.T) {
		b := farmtest.JSON[api.Backfill](f.Host, 0, "backfill", "kfarm.yaml", whole)
		require.Equal(t, map[api.BackfillOutcome]int{api.BackfillMeasured: 10, api.BackfillUnbuilt: 1, api.BackfillPredates: 1}, b.Outcomes)
		require.Equal(t, []string{commits[12], commits[1], commits[6]}, column(`SELECT commit_sha AS v FROM runs WHERE run_id > 1 ORDER BY run_id LIMIT 3`))
		require.Equal(t, append(commits[1:3:3], commits[4:]...),
			column(`SELECT commit_sha AS v FROM tflops_history WHERE name = 'k/first' AND mainline AND branch = 'trunk' ORDER BY commit_time`))
		require.Equal(t, 12, f.Count("runs WHERE priority = 5 AND NOT dirty"))
		require.Equal(t, 0, f.Count("all_results WHERE status = 'lost'"))
		require.Equal(t, 3, f.Count("tflops_history WHERE name = 'later/row'"))

		f.Run("changes").Expect(0, "k/first")
		require.Equal(t, []string{commits[7]}, column(`SELECT commit_sha AS v FROM alerts WHERE state = 'open'`))

		f.Run("backfill", "kfarm.yaml", whole).Expect(0, "finished: 12 had results")
		require.Equal(t, 13, f.Count("runs"))
		f.Run("backfill", "kfarm.yaml", "trunk.."+commits[0]).Expect(2, "has no commits")
		f.Run("runs", "list", "--branch", "trunk", "--verdict", "incorrect", "--since", "2020-01-01").Expect(0, commits[3][:7])
	})

	t.Run("a schedule follows the newest commit", func(t *testing.T) {
		f.Run("schedule", "create", "nightly", "kfarm.yaml", "--every", "24h", "--paused", "--follow", "trunk").Expect(0, "now "+commits[12][:12])
		newest := repo.Commit(map[string]string{"times": rows(2, "first", "second", "third")})
		f.Must("run", "kfarm.yaml")
		f.Must("run", "kfarm.yaml", "--commit", commits[11])
		id := strings.TrimSpace(f.Must("schedule", "trigger", "nightly"))
		f.Run("runs", "watch", id).Expect(0, "k/third")
		require.Equal(t, []string{newest}, column(`SELECT commit_sha AS v FROM runs WHERE mainline AND run_id = `+id))
	})

	t.Run("the next run may give a renamed row, and omit a deleted one", func(t *testing.T) {
		repo.Commit(map[string]string{"times": rows(2, "renamed", "second")})
		f.Run("run", "kfarm.yaml").Expect(4, "k/first was measured")
		f.Run("series", "rename", "k/first", "k/renamed", "--project", "demo").Expect(0, "k/renamed, joining its results")

		f.Run("series", "delete", "--project", "demo", "--case", "k/third").Expect(2, "to delete: 1 series", "nothing was deleted")
		f.Run("series", "delete", "--project", "demo", "--variant", "", "--yes").Expect(2, "--variant is empty")
		require.Equal(t, 1, f.Count("series WHERE name = 'k/third'"))
		f.Run("series", "delete", "--project", "demo", "--case", "k/third", "--yes").Expect(0, "deleted 1 series")
		require.Equal(t, 0, f.Count("all_results WHERE name IN ('k/first', 'k/third')"))
		f.Run("runs", "show", "14").Expect(0, "later/row")
		f.Must("run", "kfarm.yaml")
	})

	t.Run("a backfill excuses no lost row", func(t *testing.T) {
		repo.Commit(map[string]string{"times": rows(2, "renamed", "other")})
		steady(t, f.NewMachine()).StartWorker("b")
		f.Must("machines", "drain", "b")
		f.Run("backfill", "kfarm.yaml", "trunk~1..trunk").Expect(0, "1 measured", "left out: b is drained")
		f.Run("backfill", "kfarm.yaml", "trunk~1..trunk").Expect(0, "1 had results", "left out: b is drained")
		f.Run("run", "kfarm.yaml").Expect(4, "k/second was measured")
	})

	t.Run("each commit's kernels are called in its own way", func(t *testing.T) {
		testenv.Tool(t, "cc")
		source := func(entry string) string { return "void " + entry + "(const float *x, float *y) { y[0] = x[0]; }\n" }
		const head = `project: demo
suite: copies
operations:
  copy:
    inputs: {x: {shape: [n]}}
    outputs: {y: {shape: [n]}}
    reference: {source: reference.c, entry: reference, args: [x, y]}
benchmarks:
  - op: copy
    timer: none
    cases: {one: {n: 1}}
    kernels:
`
		kernel := func(name, entry string) string {
			return fmt.Sprintf("      %s: {source: %[1]s.c, entry: %s, args: [x, y]}\n", name, entry)
		}
		repo.Git("checkout", "-qb", "kernels")
		repo.Commit(map[string]string{"README": ""})
		repo.Commit(map[string]string{
			"c/kfarm.yaml": head + kernel("a", "before"), "c/a.c": source("before"), "c/reference.c": strings.ReplaceAll(source("reference"), "float", "double"),
		})
		repo.Commit(map[string]string{"c/kfarm.yaml": head + kernel("a", "after") + kernel("b", "b"), "c/a.c": source("after"), "c/b.c": source("b")})
		f.Run("backfill", "c/kfarm.yaml", "trunk..kernels").Expect(0, "2 measured, 1 had none of these benchmarks")
		require.Equal(t, []string{"a unsupported", "b unsupported", "a ok", "a ok", "b ok"},
			column(`SELECT variant || ' ' || status AS v FROM all_results WHERE branch = 'kernels' ORDER BY commit_time, variant`))
	})
}
