package profiles

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/report"
)

const (
	suite = `project: demo
suite: planted
build: cc -O2 -g -o program program.c
operations:
  sum:
    inputs: {x: {shape: [n], fill: 'uniform(0, 1)'}}
    outputs: {y: {shape: [2]}}
    reference: {source: reference.c, entry: slow_reference, args: [x, y, n]}
benchmarks:
  - op: sum
    cases: {short: {n: 20000}}
    kernels:
      edited: {source: sum.c, entry: sum, args: [x, y, n]}
      commented: {source: other.c, entry: sum, args: [x, y, n]}
  - name: program
    command: ./program
    pattern: '(?P<name>took) (?P<value>\S+)'
    unit: s
`
	reference = `void slow_reference(const double *x, double *y, int n) {
    for (volatile int waste = 0; waste < 10000000; waste++) {}
    for (y[0] = y[1] = 0; n--;) y[0] += x[n], y[1] += x[n] * x[n];
}
`
	kernel = `static inline __attribute__((always_inline)) double add_values(const float *x, int n) {
    const int passes = 1;
    double total = 0;
    for (int pass = 0; pass < passes; pass++)
        for (int i = 0; i < n; i++) total += x[i];
    return total / passes;
}
static __attribute__((noinline)) double add_squares(const float *x, int n) {
    double total = 0;
    for (int i = 0; i < n; i++) total += x[i] * x[i];
    return total;
}
void sum(const float *x, float *y, int n) { y[0] = add_values(x, n), y[1] = add_squares(x, n); }
`
	command = `#include <stdio.h>
#include <time.h>
#include "sum.c"
float x[20000], y[2];
int main(void) {
    void (*volatile call)(const float *, float *, int) = sum;
    for (int i = 0; i < 1000; i++) call(x, y, 20000);
    printf("took %g\n", (double)clock() / CLOCKS_PER_SEC);
}
`
)

var files = map[string]string{"kfarm.yaml": suite, "reference.c": reference, "sum.c": kernel, "other.c": kernel, "program.c": command}

func requirePerf(t *testing.T) string {
	if runtime.GOOS != "linux" {
		t.Skip("perf needs Linux")
	}
	testenv.Tool(t, "cc")
	perf := testenv.Tool(t, "perf")
	// Jobs never have root's rights.
	if level, _ := os.ReadFile("/proc/sys/kernel/perf_event_paranoid"); strings.ContainsAny(string(level), "34") {
		t.Skip("kernel.perf_event_paranoid forbids perf")
	}
	return perf
}

func TestCompareNamesTheSlowerFunction(t *testing.T) {
	t.Parallel()
	perf := requirePerf(t)
	f := farmtest.Serve(t)
	f.AddWorker("a")
	f.WorkDir = t.TempDir()
	repo := testenv.NewRepo(t, f.WorkDir)
	base := repo.Commit(files)
	repo.Commit(map[string]string{"sum.c": strings.Replace(kernel, "passes = 1", "passes = 12", 1), "other.c": "// A comment.\n\n" + kernel})

	comment := filepath.Join(t.TempDir(), "comment.md")
	o := farmtest.JSON[report.Outcome](f.Host, 1, "compare", "kfarm.yaml", "--base", base, "--profile", "--min-effect", "100%", "--max-rounds", "12", "--report", "markdown="+comment)
	markdown, err := os.ReadFile(comment)
	require.NoError(t, err)
	shown := f.Run("runs", "show", "1").Stdout
	t.Log(shown)
	require.Len(t, o.Comparisons, 3)
	for _, c := range o.Comparisons {
		e := c.Explanation
		require.NotNil(t, e, c.ID)
		if c.Variant == "commented" {
			require.Equal(t, &api.Explanation{SameCode: true, Lines: []string{"both sides compiled to the same machine code"}}, e)
		} else {
			require.Equal(t, api.Slower, c.Change)
			require.False(t, e.SameCode)
			require.Empty(t, e.Problem)
			require.Equal(t, "add_values", e.Functions[0].Name, "although it is inlined")
			require.Equal(t, c.Variant == "edited", e.Functions[0].HeadSeconds > 0, "a command has no time an iteration")
		}
		for _, line := range e.Lines {
			require.Contains(t, shown, line)
			require.Contains(t, string(markdown), "`"+line+"`")
		}
	}
	require.Regexp(t, `edited f32: code \d+ bytes`, shown)
	require.Equal(t, []int{2, 2, 3, 3}, []int{
		f.Count("all_results WHERE profile->'functions'->0->>'name' = 'add_values'"), f.Count("all_results WHERE (facts->'code_bytes')::int > 0 AND code <> ''"),
		f.Count("comparisons WHERE explanation IS NOT NULL"), f.Count("all_results"),
	})

	// The job's own files have gone with its sandbox, so the names can only come from the archive.
	out := t.TempDir()
	f.Must("runs", "artifacts", "1", "--output", out)
	recorded := find(t, out, "perf.data")
	require.Len(t, recorded, 4)
	for _, file := range recorded {
		cmd := exec.Command("sh", "-ec", `tar xzf symbols.tar.gz; "$0" report --symfs symbols --stdio`, perf)
		cmd.Dir = filepath.Dir(file)
		printed, err := cmd.CombinedOutput()
		require.NoError(t, err, string(printed))
		require.Contains(t, string(printed), "add_squares")
		require.NotContains(t, string(printed), "slow_reference")
	}

	for _, r := range farmtest.JSON[report.Outcome](f.Host, 0, "run", "kfarm.yaml", "--variant", "edited", "--profile").Results {
		require.Equal(t, "add_values", r.Profile.Functions[0].Name)
		require.InEpsilon(t, *r.Seconds*r.Profile.Functions[0].Share, r.Profile.Functions[0].Seconds, 1e-6)
	}
}

func find(t *testing.T, dir, name string) (paths []string) {
	require.NoError(t, filepath.WalkDir(dir, func(path string, _ os.DirEntry, err error) error {
		if filepath.Base(path) == name {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

const builtin = `suite: builtin
benchmarks:
  - {name: small, op: matmul, variants: [scalar], timeout: 10s, cases: {one: {m: 64, n: 64, k: 64}}}
`

func TestBenchProfilesABuiltInKernel(t *testing.T) {
	t.Parallel()
	requirePerf(t)
	h := farmtest.NewHost(t)
	h.Setenv("TMPDIR", t.TempDir())
	o := h.Run("bench", h.WriteFile("builtin.yaml", strings.Replace(builtin, "10s", "5m", 1)), "--backend", "cpu", "--profile").Expect(0, "kfarm-profiles-", "perf.data")
	require.Regexp(t, `FUNCTION\n.* linear\.`, o.Stdout)
}

func TestAProfilerThatFailsChangesNothingElse(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("perf needs Linux")
	}
	for script, problem := range map[string]string{
		"": "perf is not on this machine's PATH",
		"echo Consider adjusting /proc/sys/kernel/perf_event_paranoid; exit 255": "this machine forbids perf",
		"echo out of luck; kill -SEGV $$":                                        "segmentation fault",
		"exec /bin/sleep 600":                                                    "the profiler was stopped: still running after 20s",
	} {
		t.Run(problem, func(t *testing.T) {
			t.Parallel()
			h, bin := farmtest.NewHost(t), t.TempDir()
			if script != "" {
				require.NoError(t, os.WriteFile(filepath.Join(bin, "perf"), []byte("#!/bin/sh\n"+script), 0o755))
			}
			h.Setenv("PATH", bin)
			r := farmtest.JSON[report.Outcome](h, 0, "bench", h.WriteFile("builtin.yaml", builtin), "--backend", "cpu", "--profile", "--artifacts", t.TempDir()).Results[0]
			require.Equal(t, job.OK, r.Status)
			require.Positive(t, *r.Seconds)
			require.Contains(t, r.Profile.Problem, problem)
		})
	}
}
