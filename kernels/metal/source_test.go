package metal

import (
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/measure"
	"github.com/kernelfarm/kernelfarm/kernels/metal/metaltest"
	"github.com/kernelfarm/kernelfarm/kernels/metal/mtl"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

func entriesOf(t *testing.T, specs []job.Spec) map[entry]bool {
	entries := map[entry]bool{}
	for _, spec := range specs {
		if p, err := newProgram(taskOf(t, spec)); err == nil {
			for _, l := range slices.Concat(p.setup, p.iteration) {
				if l.vendor == nil {
					entries[l.entry] = true
				}
			}
		}
	}
	return entries
}

func TestConformanceTableLaunchesEveryKernel(t *testing.T) {
	launched := map[string]bool{}
	for e := range entriesOf(t, conformanceJobs(t)) {
		launched[e.name] = true
	}
	var written []string
	files, err := fs.Glob(sources, "msl/*.metal")
	require.NoError(t, err)
	for _, file := range files {
		content, err := fs.ReadFile(sources, file)
		require.NoError(t, err)
		for _, match := range regexp.MustCompile(`kernel void (\w+)`).FindAllStringSubmatch(string(content), -1) {
			written = append(written, match[1])
		}
	}
	require.ElementsMatch(t, written, slices.Collect(maps.Keys(launched)))
}

func TestEveryLibraryCompiles(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles every kernel for every head size")
	}
	path := metaltest.StrictLibrary(t)
	gpu, err := mtl.Open(path)
	if err != nil && path == "" {
		testenv.Missing(t, err.Error())
	}
	require.NoError(t, err)
	defer gpu.Release()
	compiled := newCompiler(gpu)
	defer compiled.release()
	specs := allBuiltinJobs(t)
	if path != "" {
		// The stand-in only parses here, which one type does for all.
		specs = slices.DeleteFunc(specs, func(spec job.Spec) bool { return spec.DType != "f16" })
	}
	for e := range entriesOf(t, specs) {
		_, err = compiled.library(e.library)
		require.NoError(t, err, e.library.defines)
	}
}

// damage replaces the nth occurrence of some text in a file of msl/, until the test ends.
func damage(t *testing.T, file, text, replacement string, nth int) {
	names, err := fs.Glob(embedded, "msl/*")
	require.NoError(t, err)
	damaged := fstest.MapFS{}
	for _, name := range names {
		content, err := embedded.ReadFile(name)
		require.NoError(t, err)
		damaged[name] = &fstest.MapFile{Data: content}
	}
	parts := strings.Split(string(damaged["msl/"+file].Data), text)
	require.Greater(t, len(parts), nth, "%s has too few of %q", file, text)
	damaged["msl/"+file].Data = []byte(strings.Join(parts[:nth], text) + replacement + strings.Join(parts[nth:], text))
	sources = damaged
	t.Cleanup(func() { sources = embedded })
}

func TestFaultsInTheRealKernelsAreCaught(t *testing.T) {
	const barrier = "threadgroup_barrier(mem_flags::mem_threadgroup);"
	for name, c := range map[string]struct {
		job, file, text, replacement string
		nth                          int
		status                       job.Status
		reason                       string
	}{
		"no barrier before a tile is replaced": {"d64-ragged/forward", "attention_forward.metal", barrier, "", 1, job.Crashed, "read with no barrier between"},
		"no barrier before a tile is read":     {"d64-ragged/forward", "attention_forward.metal", barrier, "", 2, job.Crashed, "wrote with no barrier between"},
		"no barrier in a reduction":            {"read-bandwidth", "common.h", barrier, "", 1, job.Crashed, "threadgroup partial"},
		"unbound buffer index":                 {"peak-flops", "ceilings.metal", "y [[buffer(2)]]", "y [[buffer(4)]]", 1, job.Crashed, "nothing is bound to y"},
		"swapped buffer indices": {"d64-ragged/forward", "attention_forward.metal",
			"k [[buffer(5)]],\n                          const device element *v", "v [[buffer(5)]], const device element *k", 1, job.Incorrect, "relative error"},
		"read past the last row": {"d64-ragged/forward", "attention_tiles.h", "if (tile.first + row < tile.end) ", "", 1, job.Crashed, "overruns k"},
		"arguments that have drifted": {"7x33x131/matmul", "matmul.metal", "uint m, n, k;", "uint m, n, k, extra;", 1,
			job.Crashed, "has 16 bytes, and was given 12"},
		"wrong lane layout": {"d64-ragged/forward", "fragments.h", "lane / 16 * 4 + lane / 2 % 4", "lane / 4", 1, job.Crashed, "no barrier between"},
		"compile error names its file": {"read-bandwidth", "common.h", "(a + b - 1)", "(a + c - 1)", 1,
			job.Crashed, "the build failed: common.h:25:84: error: use of undeclared identifier 'c'"},
	} {
		t.Run(name, func(t *testing.T) {
			d, _ := openStandIn(t)
			damage(t, c.file, c.text, c.replacement, c.nth)
			result := measure.Run(conformanceJob(t, c.job, backend.Tuned), d, measure.Options{Placement: tensor.FlushEnd})
			require.Equal(t, c.status, result.Status, result.Reason)
			require.Contains(t, result.Reason, c.reason)
		})
	}
}
