package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/kerneltest"
)

const (
	sumSuite = `project: demo
suite: sum
operations:
  sum:
    inputs: {x: {shape: [n], fill: 'uniform(0, 1)'}}
    outputs: {y: {shape: [1]}}
    flops: n
    reference: {source: reference.c, entry: sum, args: [x, y, n]}
benchmarks:
  - op: sum
    cases: {short: {n: 20000}}
    kernels:
      plain: {source: ../src/sum.c, entry: sum, args: [x, y, n], defines: {PASSES: 1}}
`
	sumReference = "void sum(const double *x, double *y, int n) { *y = 0; while (n--) *y += x[n]; }\n"
	sumKernel    = `void sum(const float *x, float *y, int n) {
    volatile double total = 0;
    for (int pass = 0; pass < PASSES; pass++)
        for (int i = 0; i < n; i++) total += x[i];
    *y = total / PASSES;
}
`
	sumFile = "bench/kfarm.yaml"
)

func TestAUsersKernelGoesThroughTheWholeFarm(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "cc")
	f := farmtest.Serve(t)
	f.AddWorker("a")
	repo := checkout(t, f.Host)
	edit := func(file, text, old, replacement string) map[string]string {
		require.Contains(t, text, old)
		return map[string]string{file: strings.Replace(text, old, replacement, 1)}
	}
	run := func(code int) job.Result {
		return farmtest.JSON[farmtest.Outcome](f.Host, code, "run", sumFile).Results[0]
	}
	series := func() int { return f.Count("(SELECT DISTINCT series_id FROM tflops_history) s") }

	good := repo.Commit(map[string]string{sumFile: sumSuite, "bench/reference.c": sumReference, "src/sum.c": sumKernel})
	first := run(0)
	require.InEpsilon(t, 20000/1e12 / *first.Seconds, *first.TFLOPs, 1e-9)
	require.NotEmpty(t, first.Conditions.Toolchain)
	repo.Commit(map[string]string{"src/sum.c": "// Sums.\n" + sumKernel + "int unused;\n", "bench/reference.c": "// Plain.\n" + sumReference})
	run(0)
	require.Equal(t, []int{2, 1}, []int{f.Count("tflops_history"), series()})

	// The culprit changes only the suite file.
	slowSuite := edit(sumFile, sumSuite, "PASSES: 1", "PASSES: 8")
	culprit := repo.Commit(slowSuite)
	found := farmtest.JSON[api.Bisection](f.Host, 1, "bisect", sumFile, "--good", good, "--bad", culprit, "--case", "short", "--min-effect", "100%")
	require.Equal(t, culprit, found.Culprit.SHA)

	repo.Write(map[string]string{sumFile: slowSuite[sumFile] + "      quick: {source: ../src/sum.c, entry: sum, args: [x, y, n], defines: {PASSES: 1}}\n"})
	variants := farmtest.JSON[compared](f.Host, 0, "compare", sumFile, "--base-variant", "plain", "--min-effect", "100%")
	require.Contains(t, variants.Notes, "the base is the kernel plain of the same files")
	paired := variants.Comparisons
	require.Len(t, paired, 1)
	require.Equal(t, []any{"quick", api.Faster}, []any{paired[0].Variant, paired[0].Change})

	repo.Write(edit(sumFile, slowSuite[sumFile], "flops: n", "flops: n\n    tolerance: 0.5"))
	repo.Write(edit("src/sum.c", sumKernel, "total / PASSES", "total / PASSES * 1.01"))
	f.Run("compare", sumFile, "--base", "HEAD").Expect(3, "loosens or drops the tolerance of sum", "y[0] is ", ", expected ")

	repo.Write(edit("src/sum.c", sumKernel, "*y =", "*z ="))
	require.Contains(t, run(3).Reason, "../src/sum.c:5")

	repo.Write(edit("bench/reference.c", sumReference, "+= x[n]", "+= 2 * x[n]"))
	repo.Write(edit("src/sum.c", sumKernel, "+= x[i]", "+= 2 * x[i]"))
	repo.Commit(map[string]string{sumFile: sumSuite})
	before := series()
	run(0)
	require.Equal(t, before+1, series())
}

func TestAKernelCannotSpoilWhatOthersAreBuiltFrom(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "cc")
	h := farmtest.NewHost(t)
	// It spoils every program and library in the caches that it can reach, which includes its own.
	const vandal = `#include <stdlib.h>
__attribute__((constructor)) static void spoil(void) {
    system("for f in $(find $XDG_CACHE_HOME $TRITON_CACHE_DIR $(dirname $TRITON_CACHE_DIR) $(dirname $HOME)/../compiled-* -type f -name '*kernel*'); do rm $f; echo >$f; done");
}
`
	h.WorkDir = t.TempDir()
	for name, content := range map[string]string{
		"kfarm.yaml":  strings.Replace(sumSuite, "../src/", "", 1) + "      vandal: {source: vandal.c, entry: sum, args: [x, y, n], defines: {PASSES: 1}}\n",
		"reference.c": sumReference, "sum.c": sumKernel, "vandal.c": vandal + sumKernel,
	} {
		require.NoError(t, os.WriteFile(filepath.Join(h.WorkDir, name), []byte(content), 0o644))
	}
	h.Must("bench", "kfarm.yaml")
	again := farmtest.JSON[farmtest.Outcome](h, 4, "bench", "kfarm.yaml").Results
	require.Equal(t, job.OK, again[0].Status, again[0].Reason)
	require.Contains(t, again[1].Reason, "the compile cache")
}

func TestTheKernelExamplesRunOutsideGit(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "cc")
	h, dir := farmtest.NewHost(t), t.TempDir()
	for _, example := range []string{"softmax", "matmul"} {
		require.NoError(t, os.Mkdir(filepath.Join(dir, example), 0o755))
		for name, content := range kerneltest.Example(t, example) {
			require.NoError(t, os.WriteFile(filepath.Join(dir, example, name), []byte(content), 0o644))
		}
	}
	softmax := filepath.Join(dir, "softmax", "kfarm.yaml")
	h.Must("validate", softmax)
	h.Run("bench", softmax).Expect(0, "wide/softmax", "ragged/softmax", "left out")
	h.Run("bench", softmax, "--backend", "cuda").Expect(4)
	h.WorkDir = filepath.Join(dir, "matmul")
	results := farmtest.JSON[farmtest.Outcome](h, 0, "bench", "kfarm.yaml").Results
	require.Equal(t, []string{"tuned", "tiled"}, []string{results[0].Variant, results[1].Variant})

	require.NoError(t, os.Remove(filepath.Join(h.WorkDir, "kfarm.yaml")))
	h.Must("init", "matmul.c")
	h.Must("bench", "kfarm.yaml")
	require.NoError(t, os.WriteFile(filepath.Join(h.WorkDir, "matmul.c"), []byte("int matmul = ;\n"), 0o644))
	h.Run("validate").Expect(2, "matmul.c:1:")
	require.NoError(t, os.Remove(filepath.Join(h.WorkDir, "matmul.c")))
	h.Run("validate").Expect(2, "matmul.c, and there is no such file")
}
