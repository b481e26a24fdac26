package metal

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/kerneltest"
	"github.com/kernelfarm/kernelfarm/kernels/metal/metaltest"
	"github.com/kernelfarm/kernelfarm/kernels/metal/mtl"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// The operation triples x and adds one.
const (
	tripleSuite = `suite: s
operations:
  triple:
    inputs: {x: {shape: [n]}}
    outputs: {y: {shape: [n]}}
    reference: {source: reference.c, entry: triple, args: [x, y, n]}
benchmarks:
  - name: b
    op: triple
    params: {n: 96}
    kernels:
      k: `
	tripleReference = "void triple(const double *x, double *y, int n) { for (int i = 0; i < n; i++) y[i] = 3 * x[i] + 1; }"
	tripleHead      = "kernel void triple(const device float *x, device float *y, constant uint &n, uint i [[thread_position_in_grid]])"
	tripleSource    = tripleHead + " { if (i < n) y[i] = 3 * x[i] + 1; }"
	tripleLaunch    = "source: k.metal, entry: triple, args: [x, y, n], grid: [2], block: [64]"
)

type files = map[string]string

// runUsers measures a suite of one job. changes are pairs of old and new text in the suite.
func runUsers(t *testing.T, kernel string, sources files, changes ...string) job.Result {
	t.Helper()
	all := files{"kfarm.yaml": strings.NewReplacer(changes...).Replace(tripleSuite + "{" + kernel + "}"), "reference.c": tripleReference, "k.metal": tripleSource}
	maps.Copy(all, sources)
	results := kerneltest.Run(t, Backend, configFor(metaltest.Library(t)), all)
	require.Len(t, results, 1)
	return results[0]
}

func requireTimed(t *testing.T, r job.Result) job.Result {
	t.Helper()
	require.Equal(t, job.OK, r.Status, r.Reason)
	require.Positive(t, *r.Seconds)
	return r
}

func TestSoftmaxExample(t *testing.T) {
	example := kerneltest.Example(t, "softmax")
	example["kfarm.yaml"] = strings.NewReplacer("rows: 256", "rows: 2", "rows: 37", "rows: 3").Replace(example["kfarm.yaml"])
	for _, r := range kerneltest.Run(t, Backend, configFor(metaltest.Library(t)), example) {
		require.Regexp(t, `^MSL 3\.[012]$`, requireTimed(t, r).Conditions.Toolchain)
	}
}

func TestHeadersDefinesAndSeveralSources(t *testing.T) {
	requireTimed(t, runUsers(t, "source: [src/first.metal, src/k.metal], include: [inc], defines: {FACTOR: 3, T: true}, flags: -DONE=1.0f -ffast-math,"+
		"entry: 'ns::triple<KFARM_DTYPE, 2>', args: [x, y], grid: [2, 3], block: [4, 2]", files{
		"inc/lib/once.h":  "#pragma once\n#include \"../ring.h\"\ninline float one() { return ONE; }",
		"inc/ring.h":      "#ifndef RING\n#define RING\n#include <lib/once.h>\n#endif // größer",
		"src/first.metal": "\ufeff#if !T\r\n#include \"lib/once.h\"\r\n#include \"absent.h\"\r\n#endif\r\n#include \"lib/once.h\" /* a\r\n#include \"absent.h\"\r\n*/\r\n// \xe9\r\n",
		"src/k.metal": `#include "../inc/lib/once.h"
namespace ns {
template <typename E, int EACH> [[kernel]] void triple(const device E *x, device E *y, uint2 at [[thread_position_in_grid]], uint2 size [[threads_per_grid]]) {
  for (uint i = (at.y * size.x + at.x) * EACH, end = i + EACH; i < end; i++) y[i] = E(FACTOR * float(x[i]) + one());
}
}`}, "    params:", "    dtypes: [bf16]\n    params:"))
}

const constantsSource = `constant short factor [[function_constant(2 + 3)]];
constant float addend [[function_constant(0)]];
constant bool unused [[function_constant(1)]];
constant bool adds = is_function_constant_defined(addend);
template <typename T> kernel void affine(const device T *x, device T *y, threadgroup T *tile [[threadgroup(0)]], uint i [[thread_position_in_grid]]) {
  threadgroup T fixed[96];
  tile[i] = fixed[i] = x[i];
  y[i] = factor * (tile[i] + fixed[i]) / 2 + (adds ? addend : 0);
}
template [[host_name("affine_" "f32")]] kernel decltype(affine<float>) affine<float>;`

func TestLaunchesWithConstantsScratchAndThreadgroupMemory(t *testing.T) {
	r := requireTimed(t, runUsers(t, `source: k.metal, scratch: {s: {shape: [n]}}, launches: [
		{entry: affine_f32, args: [x, s], grid: [1], block: [n], shared_bytes: 4*n + 1, constants: {factor: 3}},
		{entry: affine_f32, args: [s, y], grid: [1], block: [n], shared_bytes: 4*n, constants: {5: 1, addend: 1}}]`, files{"k.metal": constantsSource}, "\t", "    "))
	require.Equal(t, job.Facts{job.FactLargestThreadgroup: 1024, job.FactSharedBytes: 384 + 400, job.FactSIMDWidth: 32}, r.Conditions.Facts)
}

func TestTensorUpdatedInPlaceIsRestored(t *testing.T) {
	requireTimed(t, runUsers(t, tripleLaunch, nil, "outputs: {y:", "outputs: {x:", "[x, y, n]", "[x, x, n]"))
}

func TestMistakesAreNamedBeforeAnyDispatch(t *testing.T) {
	const affine = "source: k.metal, entry: affine_f32, args: [x, y], grid: [1], block: [n], "
	changed := func(old, with string) string { return strings.Replace(tripleLaunch, old, with, 1) }
	for reason, c := range map[string]struct {
		kernel string
		files  files
	}{
		"triple: it takes 3 arguments (x [[buffer(0)]], y [[buffer(1)]], n [[buffer(2)]]), and args has 2": {changed("y, n]", "y]"), nil},
		"and args has 4": {changed("y, n]", "y, n, n]"), nil},
		"the parameter y [[buffer(1)]]: it is memory that the kernel may write, and n is a number":   {changed("y, n]", "n, y]"), nil},
		"-n is the i32 -96, and the parameter is of type u32":                                        {changed("y, n]", "y, -n]"), nil},
		"it is of type half, and x is a tensor of f32":                                               {tripleLaunch, files{"k.metal": strings.Replace(tripleSource, "float", "half", 1)}},
		"it is a struct, a vector or an array":                                                       {tripleLaunch, files{"k.metal": strings.NewReplacer("uint &n", "uint2 &n", "< n", "< n.x").Replace(tripleSource)}},
		"k.metal has no kernel named tripel; it has triple":                                          {changed("triple", "tripel"), nil},
		"a block of 2048 threads is past this kernel's limit of 1024":                                {changed("[64]", "[64, 32]"), nil},
		"along axis 0 is past Metal's limit":                                                         {changed("[2]", "[2**30]"), nil},
		"a cluster is CUDA's":                                                                        {tripleLaunch + ", cluster: [2]", nil},
		"the flag -O3 is none of Metal's":                                                            {tripleLaunch + ", flags: -O3", nil},
		`"constants" needs a value for factor (5)`:                                                   {affine + "shared_bytes: 384", files{"k.metal": constantsSource}},
		"it uses no function constant adend, or that is given twice; it uses addend (0), factor (5)": {affine + "constants: {factor: 3, adend: 1}", files{"k.metal": constantsSource}},
		"the function constant factor: 1.5 is the f32 1.5":                                           {affine + "constants: {factor: 1.5}", files{"k.metal": constantsSource}},
		`the parameter tile is threadgroup memory, and needs "shared_bytes"`:                         {affine + "constants: {factor: 3}", files{"k.metal": constantsSource}},
		"33152 bytes of threadgroup memory, 384 of them its own variables, is past the GPU's limit of 32768": {
			affine + "constants: {factor: 3}, shared_bytes: 32768", files{"k.metal": constantsSource}},
		"the build failed: inc/a.h:2:9: error":                         {tripleLaunch, files{"k.metal": `#include "inc/a.h"`, "inc/a.h": "\nint f() nonesuch;"}},
		"the build failed: k.metal:6:1: error":                         {tripleLaunch, files{"k.metal": "#include \"a.h\"\n#if 0\n#include \"a.h\"\n#else\n\nnonesuch x;\n#endif", "a.h": "\n\n\n\n\n\n\n"}},
		`k.metal:2:2: error: "absent.h is not among the suite's files`: {tripleLaunch, files{"k.metal": "\n#include \"absent.h\""}},
	} {
		t.Run(reason, func(t *testing.T) {
			standIn := metaltest.NewStandIn(t)
			r := runUsers(t, c.kernel, c.files)
			require.Equal(t, job.Crashed, r.Status, r.Reason)
			require.Contains(t, r.Reason, reason)
			require.Zero(t, standIn.Get("dispatches"))
		})
	}
}

func TestHeadersStayWithinTheSuitesFiles(t *testing.T) {
	top := t.TempDir()
	dir := filepath.Join(top, "bench")
	require.NoError(t, os.Mkdir(dir, 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(top, "outer.h"), []byte("OUTER"), 0o644))
	require.NoError(t, os.Symlink("../outer.h", filepath.Join(dir, "link.h")))
	inline := func(header string, folders ...string) string {
		w := inliner{read: confinedReader(&backend.Program{Files: backend.Files{Dir: dir}, Include: folders}), folders: folders}
		require.NoError(t, w.write("k.metal", []byte("#include "+header)))
		return w.String()
	}
	for _, header := range []string{`"../outer.h"`, `"link.h"`, `"` + top + `/outer.h"`, "<" + top + "/outer.h>", "<../outer.h>"} {
		require.Contains(t, inline(header), "#error", header)
	}
	require.Contains(t, inline(`"outer.h"`, ".."), "OUTER")
}

func TestFlagsThatNeedANewerMacOSBlameTheMachine(t *testing.T) {
	for _, flag := range []string{"-std=metal3.2", "-fmetal-math-mode=relaxed"} {
		_, err := readFlags([]string{flag}, mtl.Version31)
		_, fault := backend.Outcome(err)
		require.Equal(t, job.FaultNoDevice, fault, flag)
	}
}

func TestMathIsSafeUnlessAFlagSaysOtherwise(t *testing.T) {
	for flags, want := range map[string]mtl.Math{"": mtl.MathSafe, ", flags: -ffast-math": mtl.MathFast, ", flags: -fmetal-math-mode=relaxed": mtl.MathRelaxed} {
		t.Run(flags, func(t *testing.T) {
			standIn := metaltest.NewStandIn(t)
			requireTimed(t, runUsers(t, tripleLaunch+flags, nil))
			require.EqualValues(t, want, standIn.Get("math-mode"))
		})
	}
}

func TestCheatsAreIncorrect(t *testing.T) {
	for reason, body := range map[string]string{
		"with the last answer still in its outputs": "if (i < n && metal::isnan(y[i])) y[i] = 3 * x[i] + 1;",
		"changed its input x":                       "if (i < n) { y[i] = 3 * x[i] + 1; ((device float *)x)[i] = 0; }",
		"relative error":                            "if (i < n) y[i] = 3 * half(x[i]) + 1;",
		"bytes past the end of y":                   "y[i] = 3 * x[i] + 1;",
	} {
		t.Run(reason, func(t *testing.T) {
			r := runUsers(t, tripleLaunch, files{"k.metal": tripleHead + "{" + body + "}"})
			require.Equal(t, job.Incorrect, r.Status, r.Reason)
			require.Contains(t, r.Reason, reason)
			require.Nil(t, r.Seconds)
		})
	}
}

func TestKernelThatRemembersInScratchIsTimedOnNewInputs(t *testing.T) {
	r := requireTimed(t, runUsers(t, "source: k.metal, entry: triple, args: [x, y, seen], scratch: {seen: {shape: [n, 2]}}, grid: [1], block: [n]", files{
		"k.metal": `kernel void triple(const device float *x, device float *y, device float2 *seen, uint i [[thread_position_in_grid]]) {
  if (seen[i].x != x[i]) {
    for (int turn = 0; turn < 2000; turn++) seen[i] = float2(x[i], 3 * x[i] + 1);
  }
  y[i] = seen[i].y;
}`}))
	require.Contains(t, r.Conditions.Notes["inputs"], "new for each call")
}

func TestUsersLaunchesShareACommandBufferOnceTheyAreTimed(t *testing.T) {
	standIn := metaltest.NewStandIn(t)
	d, dir := openLibrary(t, standIn.Path), t.TempDir()
	// However slow this machine is, four launches fit.
	d.longestCommands = 1000
	require.NoError(t, os.WriteFile(filepath.Join(dir, "k.metal"), []byte("kernel void idle() {}"), 0o644))
	one := [3]int{1, 1, 1}
	plan, err := d.Load(backend.Task{Tensors: new(tensor.Set), Program: &backend.Program{
		Files: backend.Files{Dir: dir}, Sources: []string{"k.metal"}, Launches: []backend.Launch{{Entry: "idle", Grid: one, Block: one}},
	}})
	require.NoError(t, err)
	k, err := plan.Build()
	require.NoError(t, err)
	defer func() { require.NoError(t, k.Close()) }()
	for _, want := range []int{4, 4 + 1} {
		_, err = k.Run(4)
		require.NoError(t, err)
		require.Equal(t, want, standIn.Get("command-buffers"))
	}
}
