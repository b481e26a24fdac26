package native_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/stats"
	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/cpu"
	"github.com/kernelfarm/kernelfarm/kernels/kerneltest"
)

type files = map[string]string

// cacheDir is shared, so that the harness is compiled once.
var cacheDir string

func TestMain(m *testing.M) {
	var err error
	if cacheDir, err = os.MkdirTemp("", "native"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(cacheDir)
	m.Run()
}

func run(t testing.TB, all files) []job.Result {
	t.Helper()
	testenv.Tool(t, "cc", "gcc", "clang")
	return kerneltest.Run(t, cpu.Backend, protocol.Config{CacheDir: cacheDir, Threads: 2}, all)
}

func requireOK(t testing.TB, results ...job.Result) {
	t.Helper()
	for _, r := range results {
		require.Equal(t, job.OK, r.Status, r.Reason)
		require.Positive(t, *r.Seconds)
	}
}

func TestTheExamplesAreRightAndTimed(t *testing.T) {
	for _, name := range []string{"softmax", "matmul"} {
		results := run(t, kerneltest.Example(t, name))
		requireOK(t, results...)
		last := results[len(results)-1].Conditions
		require.Equal(t, "c", last.Path)
		require.Equal(t, 2, last.Threads)
		require.NotEmpty(t, last.Toolchain)
	}
}

// doubling is an operation whose kernel, k, is described by the given YAML.
func doubling(kernel string, sources files) files {
	all := files{
		"kfarm.yaml": `
project: p
suite: s
operations:
  double:
    inputs: {x: {shape: [n]}}
    outputs: {y: {shape: [n]}}
    reference: {source: reference.c, entry: twice, args: [x, y, n]}
benchmarks:
  - {name: b, op: double, cases: {c: {n: 1000}}, kernels: {k: {` + kernel + `}}}
`,
		"reference.c": "void twice(const double *x, double *y, int n) { for (int i = 0; i < n; i++) y[i] = 2 * x[i]; }",
	}
	maps.Copy(all, sources)
	return all
}

const (
	usual = "source: k.c, entry: twice, args: [x, y, n]"
	loop  = " { for (int i = 0; i < (int)n; i++) y[i] = 2 * x[i]; }\n"
	twice = "void twice(const float *x, float *y, int n)" + loop
)

// compilers runs a test with each compiler that the machine has, since their messages and debugging information differ.
func compilers(t *testing.T, test func(t *testing.T)) {
	for c, cxx := range map[string]string{"gcc": "g++", "clang": "clang++"} {
		t.Run(c, func(t *testing.T) {
			t.Setenv("CC", testenv.Tool(t, c+"-19", c))
			t.Setenv("CXX", testenv.Tool(t, cxx+"-19", cxx))
			test(t)
		})
	}
}

func TestEveryKindOfSourceIsCalled(t *testing.T) {
	var parameters, args, checks string
	for i := range 24 {
		kind := []string{"float", "int", "double", "short", "long", "signed char"}[i%6]
		parameters, args, checks = parameters+fmt.Sprintf(", %s a%d", kind, i), args+fmt.Sprint(", ", -i), checks+fmt.Sprintf(" || a%d != %d", i, -i)
	}
	cases := map[string]files{
		"static, beside a main": doubling(usual, files{"k.c": "static " + twice + "int main(void) { return 1; }"}),
		"named like libc's":     doubling("source: k.c, entry: sync, args: [x, y, n]", files{"k.c": strings.Replace(twice, "twice", "sync", 1)}),
		"tensors by default":    doubling("source: k.c, entry: twice, defines: {N: =n}", files{"k.c": "void twice(const float *x, float *y) { int n = N;" + loop + "}"}),
		"converted numbers": doubling("source: k.c, entry: f, args: [x, y, n, 2, i64(n), true]", files{"k.c": `#include <stddef.h>
			int f(const float x[], float *restrict y, size_t n, double by, size_t m, _Bool yes) { for (size_t i = 0; i < n && i < m; i++) y[i] = by * x[i] * yes; return 0; }`}),
		"arguments on the stack": doubling("source: k.c, entry: f, args: [n"+args+", 1.5, x, y]",
			files{"k.c": "void f(int n" + parameters + ", float z, const float *x, float *y) { if (z != 1.5f" + checks + ") return;" + loop + "}"}),
		"a template in a namespace": doubling("source: k.cpp, entry: 'fast::scale<KFARM_DTYPE, BY>', args: [x, y, n], defines: {BY: 2}",
			files{"k.cpp": "namespace fast { template <class T, int By> void scale(const T *x, T *y, long n) { for (long i = 0; i < n; i++) y[i] = By * x[i]; } }"}),
		"mixed sources, headers and flags": doubling("source: [first.c, src/k.cpp, two.S], include: inc, flags: -std=c++20 -std=c11 -DFLAG -Wall -Werror, entry: twice, args: [x, y, n]", files{
			"first.c":   "// A helper of twice.\n#include <one.h>\nint one(void) { return ONE; }\n",
			"inc/one.h": "#ifdef FLAG\n#define ONE 1\n#endif\n",
			"two.S":     "#ifdef __APPLE__\n#define two _two\n#else\n.section .note.GNU-stack,\"\",%progbits\n#endif\n.data\n.balign 4\n.globl two\ntwo: .long 2\n",
			"src/k.cpp": `extern "C" { int one(); extern int two; } consteval int zero() { return 0; }
				void twice(const float *x, float *y, int n) { for (int i = zero(); i < n; i++) y[i] = one() * two * x[i]; }`,
		}),
		"launches with scratch": doubling("source: k.c, scratch: {t: {shape: [n], dtype: f64}}, launches: [{entry: widen, args: [x, t, n]}, {entry: twice, args: [t, y, n]}]",
			files{"k.c": "void widen(const float *x, double *t, int n) { while (n--) t[n] = x[n]; }\nvoid twice(const double *x, float *y, int n)" + loop}),
		"a named compiler for C++": doubling("source: k.cpp, compiler: cc, entry: twice, args: [x, y, n]", files{"k.cpp": "int *kept = new int;\n" + twice}),
	}
	compilers(t, func(t *testing.T) {
		for name, all := range cases {
			t.Run(name, func(t *testing.T) { requireOK(t, run(t, all)...) })
		}
	})
}

func TestOpenMPGetsTheConfiguredThreads(t *testing.T) {
	r := run(t, doubling(usual, files{"k.c": `#include "k.h"`, "k.h": `void twice(const float *x, float *y, int n) {
		int threads = 0;
		#pragma omp parallel reduction(+: threads)
		threads++;
		for (int i = 0; i < n; i++) y[i] = threads * x[i];
	}`}))[0]
	if r.Fault == job.FaultNoDevice {
		testenv.Missing(t, r.Reason)
	}
	requireOK(t, r)
	require.Equal(t, "c openmp", r.Conditions.Path)
}

// built returns the file that a command makes of a source.
func built(t *testing.T, name, source, output string, command ...string) string {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(source), 0o600))
	cmd := exec.Command("sh", "-c", strings.Join(command, " && "))
	cmd.Dir = dir
	printed, err := cmd.CombinedOutput()
	require.NoError(t, err, string(printed))
	content, err := os.ReadFile(filepath.Join(dir, output))
	require.NoError(t, err)
	return string(content)
}

func TestLibrariesAreCalled(t *testing.T) {
	testenv.Tool(t, "cc")
	for name, command := range map[string]string{"k.o": "true", "libk.a": "ar rcs libk.a k.o", "libk.so": "cc -shared k.o -o libk.so"} {
		t.Run(name, func(t *testing.T) {
			library := files{"build/" + name: built(t, "k.c", twice, name, "cc -O2 -fPIC -c k.c", command)}
			requireOK(t, run(t, doubling("source: build/"+name+", entry: twice, args: [x, y, n]", library))...)
			require.Contains(t, run(t, doubling("source: build/"+name+", entry: thrice", library))[0].Reason, "the functions there are twice")

			library["k.h"] = "void twice(const float *, float *, int);"
			require.Contains(t, run(t, doubling("source: [build/"+name+", k.h], entry: twice", library))[0].Reason, "twice takes 3 arguments")
		})
	}
	t.Run("Rust", func(t *testing.T) {
		testenv.Tool(t, "rustc")
		library := files{"libk.a": built(t, "k.rs", `#[no_mangle] pub unsafe extern "C" fn twice(x: *const f32, y: *mut f32, n: usize) {
			for i in 0..n { *y.add(i) = 2.0 * *x.add(i) } }`, "libk.a", "rustc -O -g --crate-type staticlib k.rs")}
		requireOK(t, run(t, doubling("source: libk.a, entry: twice, args: [x, y, i64(n)]", library))...)
		if runtime.GOOS == "linux" {
			require.Contains(t, run(t, doubling("source: libk.a, entry: twice", library))[0].Reason, "twice takes 3 arguments (*const f32, *mut f32, usize)")
		}
	})
}

func TestMistakesAreNamed(t *testing.T) {
	body := func(code string) files {
		return files{"k.c": "#include <stdio.h>\n#include <stdlib.h>\nvoid twice(const float *x, float *y, int n) {\n" + code + "\n}\n"}
	}
	withArgs := func(args string) files {
		return doubling("source: k.c, entry: twice, args: "+args, files{"k.c": twice})
	}
	inCXX := func(entry, source string) files {
		return doubling("source: k.cpp, args: [x, y, n], entry: '"+entry+"'", files{"k.cpp": source})
	}
	cases := map[string]files{
		`^the build failed: k.c:4:\d+: error: .*oops`:                           doubling(usual, body("y[0] = oops;")),
		`^the build failed: inc/k.h:2:\d+: error`:                               doubling(usual, files{"k.c": `#include "inc/k.h"`, "inc/k.h": "\nint x = ;\n"}),
		`^the build failed: k.c:\d+:\d+: error: expected`:                       doubling(usual, files{"k.c": "void twice(void) {\n"}),
		`^the build failed: (k.c:4:.*undefined reference to .|"_)absent`:        doubling(usual, body("void absent(void); absent();")),
		`^the build failed: k.c: no such file`:                                  doubling(usual, nil),
		`^the build failed: .*-fnonsense`:                                       doubling(usual+", flags: -fnonsense", files{"k.c": twice}),
		`^the build failed: k.cpp:2:\d+: error`:                                 inCXX("f<float>", "template <class T> void f(T *x, T *y, int) {\nx->no(); }"),
		`no function twice in k.c; the functions there are other$`:              doubling(usual, files{"k.c": "void other(void) {}"}),
		`no function fast::twice in k.cpp; the functions there are slow::twice`: inCXX("fast::twice", "namespace slow {"+twice+"}"),
		`no single function twice in k.cpp`:                                     inCXX("twice", twice+"void twice(int) {}"),
		`only pointers and numbers can be passed, not Size`:                     inCXX("f", "struct Size { int n; }; void f(float *, float *, Size) {}"),
		`f returns Big`: inCXX("f", "struct Big { long n[9]; }; Big f(float *, float *, int) { return {}; }"),
		`^twice takes 3 arguments \(float\*, float\*, int\), and args gives 2 \[x, y\]`:          withArgs("[x, y]"),
		`^argument 2 of twice.*: n is a number, and the parameter is the pointer float\*`:        withArgs("[x, n, y]"),
		`^argument 3 of twice.*: y is a tensor, and the parameter is the number int`:             withArgs("[x, y, y]"),
		`^argument 3 of twice.*: 0.5 is the f32 0.5, and the parameter is of type i32`:           withArgs("[x, y, 0.5]"),
		`x holds f32, and the parameter is double\*`:                                             doubling(usual, files{"k.c": strings.ReplaceAll(twice, "float", "double")}),
		`a reference gets x as double\*.*, and the parameter is float\* \(in the reference\)`:    doubling(usual, files{"k.c": twice, "reference.c": twice}),
		`^twice crashed with SIGSEGV \(segmentation fault\), 396000 bytes past the end of y`:     doubling(usual, body("y[100 * n] = 1;")),
		`^twice crashed with SIGSEGV \(segmentation fault\), 400000 bytes before the start of x`: doubling(usual, body("y[0] = x[-100 * n];")),
		`^twice crashed with SIGABRT.*it last printed: giving up`:                                doubling(usual, body(`puts("giving up"); abort();`)),
		`^twice crashed with SIGSEGV`:                 doubling(usual, body("volatile char deep[999]; deep[0] = 1; if (n) twice(x, y, n); y[0] = deep[0];")),
		`exited with status 0 before it had finished`: doubling(usual, body(loop+"exit(0);")),
	}
	compilers(t, func(t *testing.T) {
		for reason, all := range cases {
			r := run(t, all)[0]
			assert.Regexp(t, reason, r.Reason)
			assert.Equal(t, job.Crashed, r.Status, r.Reason)
		}
	})
	for reason, code := range map[string]string{
		`y\[7\] is 5, expected`:           loop + "y[7] = 5;",
		`y\[999\] was never written`:      "n--;" + loop,
		`wrote 1 bytes past the end of y`: loop + "y[n] = 0;",
	} {
		r := run(t, doubling(usual, body(code)))[0]
		assert.Regexp(t, reason, r.Reason)
		assert.Equal(t, job.Incorrect, r.Status, r.Reason)
	}
}

func TestAMissingToolIsTheMachinesFault(t *testing.T) {
	withoutOpenMP := filepath.Join(t.TempDir(), "cc")
	require.NoError(t, os.WriteFile(withoutOpenMP, []byte("#!/bin/sh\ncase \" $* \" in *' -fopenmp '*) exit 1;; esac\nexec cc \"$@\"\n"), 0o700))
	for compiler, reason := range map[string]string{"no-such-cc": "cannot run the C or C++ compiler no-such-cc", withoutOpenMP: "the source uses OpenMP"} {
		r := run(t, doubling(usual+", compiler: "+compiler, files{"k.c": "#include <omp.h>\n" + twice}))[0]
		require.Equal(t, job.FaultNoDevice, r.Fault, r.Reason)
		require.Contains(t, r.Reason, reason)
	}
}

// BenchmarkHarness reports the time of a kernel that does next to nothing, which is all the harness's.
func BenchmarkHarness(b *testing.B) {
	for name, output := range map[string]string{"plain": "y", "in place": "x"} {
		b.Run(name, func(b *testing.B) {
			all := files{"k.c": "void set(KFARM_DTYPE *y) { *y = 1; }", "kfarm.yaml": fmt.Sprintf(`
project: p
suite: s
operations:
  one: {inputs: {x: {shape: [1]}}, outputs: {%[1]s: {shape: [1]}}, reference: {source: k.c, entry: set, args: [%[1]s]}}
benchmarks: [{name: b, op: one, cases: {c: {n: 1}}, kernels: {k: {source: k.c, entry: set, args: [%[1]s]}}}]`, output)}
			var seconds []float64
			for b.Loop() {
				r := run(b, all)[0]
				requireOK(b, r)
				seconds = append(seconds, *r.Seconds)
			}
			b.ReportMetric(1e9*stats.Median(seconds), "ns/call")
		})
	}
}

func TestTheBuiltInPlainProductNeedsACompilerOnlyForItself(t *testing.T) {
	all := files{"kfarm.yaml": `
project: p
suite: s
benchmarks:
  - {name: alone, op: matmul, variants: [plain-c], cases: {c: {m: 5, n: 7, k: 33}}}
  - {name: twin, op: matmul, twin: {variant: plain-c, max_abs: 1e-4}, cases: {c: {m: 5, n: 7, k: 33}}}`}
	results := run(t, all)
	requireOK(t, results...)
	require.NotEmpty(t, results[0].Conditions.Toolchain)

	t.Setenv("CC", "no-such-cc")
	r := run(t, all)[0]
	require.Equal(t, job.Unsupported, r.Status)
	require.Empty(t, r.Fault)
}

func TestAFunctionStartsACacheLineWhateverComesBeforeIt(t *testing.T) {
	for _, before := range []string{"", "int other(int x) { return x; }"} {
		requireOK(t, run(t, files{
			"kfarm.yaml": `
suite: s
operations:
  copy: {inputs: {x: {shape: [1, 16]}}, outputs: {y: {shape: [1, 16]}}, reference: {source: r.c, entry: f, args: [x, y]}}
benchmarks:
  - {name: b, op: copy, cases: {c: {}}, kernels: {k: {source: k.c, entry: f, args: [x, y]}}}`,
			"r.c": "void f(const double *x, double *y) { for (int i = 0; i < 16; i++) y[i] = x[i]; }",
			"k.c": before + `
				void f(const float *x, float *y) {
					void *volatile self = f;
					for (int i = 0; i < 16; i++) y[i] = x[i] + (unsigned long)self % 64;
				}`,
		})...)
	}
}
