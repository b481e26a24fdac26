package native_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/tensor"
)

// operation has one source for its reference and its kernel, whose entries are reference and kernel.
func operation(tensors, args, source string) files {
	return files{"k.c": "#include <math.h>\n#include <stdint.h>\n#include <string.h>\nenum { N = 1024 };\n#define EACH for (int i = 0; i < N; i++)\n" + source,
		"kfarm.yaml": fmt.Sprintf(`
project: p
suite: s
operations:
  o: {%s, reference: {source: k.c, entry: reference, args: [%[2]s]}}
benchmarks: [{name: b, op: o, cases: {c: {n: 1024}}, kernels: {k: {source: k.c, entry: kernel, args: [%[2]s]}}}]`, tensors, args)}
}

// requireChecked requires the kernel to pass as it is, and to fail for the given reason once right is replaced by wrong.
func requireChecked(t *testing.T, all files, right, wrong, reason string) {
	t.Helper()
	requireOK(t, run(t, all)...)
	require.Equal(t, 1, strings.Count(all["k.c"], right))
	all["k.c"] = strings.Replace(all["k.c"], right, wrong, 1)
	r := run(t, all)[0]
	require.Equal(t, job.Incorrect, r.Status, r.Reason)
	require.Regexp(t, reason, r.Reason)
}

func TestEveryTypeReachesTheReferenceAndTheKernelAlike(t *testing.T) {
	const small = `static float small(unsigned bits, int exponents, int fractions) {
		int bias = (1 << (exponents - 1)) - 1, e = bits >> fractions & ((1 << exponents) - 1), m = bits & ((1 << fractions) - 1);
		return (bits >> (exponents + fractions) & 1 ? -1 : 1) * ldexpf(e ? m + (1 << fractions) : m, (e ? e : 1) - bias - fractions);
	}
	typedef struct { uint16_t scale; int8_t values[32]; } q8;
	typedef struct { uint16_t scale; uint8_t values[16]; } q4;
	`
	for dtype, c := range map[tensor.DType]struct{ element, wide, value string }{
		tensor.F64: {"double", "double", "x[i]"}, tensor.F16: {"uint16_t", "double", "small(x[i], 5, 10)"},
		tensor.BF16: {"uint16_t", "double", "small(x[i], 8, 7)"}, tensor.F8E4M3: {"uint8_t", "double", "small(x[i], 4, 3)"},
		tensor.F8E5M2: {"char", "double", "small((uint8_t)x[i], 5, 2)"}, tensor.I8: {"int8_t", "int8_t", "x[i]"},
		tensor.U16: {"uint16_t", "uint16_t", "x[i]"}, tensor.I64: {"int64_t", "int64_t", "x[i]"}, tensor.Bool: {"_Bool", "_Bool", "x[i]"},
		tensor.Q80: {"q8", "double", "small(x[i / 32].scale, 5, 10) * x[i / 32].values[i % 32]"},
		tensor.Q40: {"q4", "double", "small(x[i / 32].scale, 5, 10) * ((x[i / 32].values[i % 16] >> (i % 32 / 16 * 4) & 15) - 8)"},
	} {
		t.Run(string(dtype), func(t *testing.T) {
			requireChecked(t, operation("inputs: {x: {shape: [n], dtype: "+string(dtype)+"}}, outputs: {y: {shape: [n]}}", "x, y", fmt.Sprintf(`%s
				void reference(const %s *x, double *y) { EACH y[i] = x[i]; }
				void kernel(const %s *x, float *y) { EACH y[i] = 1.0f * %s; }`, small, c.wide, c.element, c.value)), "1.0f", "1.01f", "y has a relative error")
		})
	}
}

func TestEachFillKeepsToItsRange(t *testing.T) {
	for fill, holds := range map[string]string{
		"normal(100, 1)": "low > 90 && low < 99 && high > 101 && high < 110", "uniform(2, 3)": "low >= 2 && low < 2.1 && high > 2.9 && high <= 3",
		"integers(-3, 4)": "low == -3 && high == 3", "indices(5)": "low == 0 && high == 4", "constant(7)": "low == 7 && high == 7", "zeros": "low == 0 && high == 0",
	} {
		requireOK(t, run(t, operation("inputs: {x: {shape: [n], fill: '"+fill+"'}}, outputs: {y: {shape: [1], dtype: i32}}", "x, y", `
			void reference(const double *x, int *y) { *y = 1; }
			void kernel(const float *x, int *y) { float low = *x, high = *x; EACH low = fminf(low, x[i]), high = fmaxf(high, x[i]); *y = `+holds+`; }`))...)
	}
}

func TestOperationsOfEveryKindAreChecked(t *testing.T) {
	const plain = "inputs: {x: {shape: [n]}}, outputs: {y: {shape: [n]}}"
	both := func(body string) string {
		return "void reference(const double *x, double *y) { EACH y[i] = " + body + "; }\nvoid kernel(const float *x, float *y) { EACH y[i] = " + body + "; /**/ }"
	}
	for name, c := range map[string]struct{ tensors, args, source, mistake, reason string }{
		"all zero":           {plain, "x, y", both("0 * x[i]"), "y[3] = 0.01;", `y\[3\] is 0.01, expected -?0`},
		"rightly infinite":   {plain, "x, y", both("i % 2 ? x[i] : -INFINITY"), "y[2] = INFINITY;", `y\[2\] is \+Inf, expected -Inf`},
		"beside infinities":  {plain, "x, y", both("i % 2 ? x[i] : -INFINITY"), "y[3] += 0.1;", `y\[3\] is`},
		"beside a mask":      {plain, "x, y", both("i % 2 ? x[i] : -1e9"), "y[3] += 0.1;", `y\[3\] is`},
		"a mask that is off": {plain, "x, y", both("i % 2 ? x[i] : -1e9"), "y[2] = 0;", `y\[2\] is 0, expected -1e\+09`},
		"gathered integers": {"inputs: {x: {shape: [n], dtype: i32}, at: {shape: [n], dtype: i64, fill: indices(n)}}, outputs: {y: {shape: [n], dtype: i32}}", "x, at, y", `
			void reference(const int *x, const int64_t *at, int *y) { EACH y[i] = x[at[i]]; }
			void kernel(const int *x, const int64_t *at, int *y) { reference(x, at, y); /**/ }`, "y[9]++;", `y\[9\] is .*1 of 1024 elements differ`},
		"in place": {"inputs: {x: {shape: [n]}, y: {shape: [n]}}, outputs: {y: {}}", "x, y", `
			void reference(const double *x, double *y) { EACH y[i] += x[i]; }
			void kernel(const float *x, float *y) { EACH y[i] += x[i]; /**/ }`, "y[4] += 1;", `y\[4\] is`},
		"a sparse update": {"inputs: {y: {shape: [n]}}, outputs: {y: {}}", "y", `
			void reference(double *y) { y[700] += 1; }
			void kernel(float *y) { y[700] += 1; /**/ }`, "y[700] -= 1;", `y\[700\] is`},
		"generated": {plain + ", generator: {source: k.c, entry: ascend, args: [x, seed]}", "x, y", `
			void ascend(double *x, const int64_t *seed) { EACH x[i] = (i ? x[i - 1] : *seed % 7) + fabs(x[i]); }
			void reference(const double *x, double *y) { EACH y[i] = fmax(x[i], i ? y[i - 1] : 0); }
			void kernel(const float *x, float *y) { EACH y[i] = x[i]; /**/ }`, "y[800] = 0;", `y\[800\] is 0`},
	} {
		t.Run(name, func(t *testing.T) {
			requireChecked(t, operation(c.tensors, c.args, c.source), "/**/", c.mistake, c.reason)
		})
	}
}

func TestAUsersAttentionStandsBesideTheBuiltInOne(t *testing.T) {
	all := files{"kfarm.yaml": `
project: p
suite: s
benchmarks:
  - name: b
    op: attention-forward
    cases: {c: {batch: 2, heads: 2, seq: 48, head_dim: 16, causal: true}}
    kernels: {mine: {source: k.c, entry: attend, args: [q, k, v, o, lse, batch*heads, seq, head_dim, scale, causal]}}
    variants: [tuned]
`, "k.c": `#include <math.h>
void attend(const float *q, const float *k, const float *v, float *o, float *lse, int heads, int seq, int dim, float scale, int causal) {
	for (int row = 0; row < heads * seq; row++) {
		const int first = row / seq * seq, end = causal ? row + 1 : first + seq;
		double total = 0, sums[64] = {0};
		for (int key = first; key < end; key++) {
			double logit = 0;
			for (int i = 0; i < dim; i++) logit += q[row * dim + i] * k[key * dim + i];
			total += exp(scale * logit);
			for (int i = 0; i < dim; i++) sums[i] += exp(scale * logit) * v[key * dim + i];
		}
		for (int i = 0; i < dim; i++) o[row * dim + i] = sums[i] / total;
		lse[row] = log(total);
	}
}`}
	require.Len(t, run(t, all), 2)
	requireOK(t, run(t, all)...)
	all["k.c"] = strings.Replace(all["k.c"], "lse[row] = log(total);", "", 1)
	require.Contains(t, run(t, all)[1].Reason, "lse[0 0 0] was never written")
	all["k.c"], all["kfarm.yaml"] = strings.Replace(all["k.c"], "float *lse,", "", 1), strings.Replace(all["kfarm.yaml"], "lse,", "", 1)
	requireOK(t, run(t, all)...)
	all["k.c"] = strings.Replace(all["k.c"], "causal ?", "0 ?", 1)
	require.Equal(t, job.Incorrect, run(t, all)[1].Status)
}

func TestASingleNumberIsJudgedByItsUsualSize(t *testing.T) {
	// The answer is 1, but under the job's own seed it cancels to nearly nothing.
	all := operation("inputs: {x: {shape: []}}, outputs: {y: {shape: []}}, generator: {source: k.c, entry: generate, args: [x, seed]}", "x, y", `
		void generate(double *x, const int64_t *seed) { *x = *seed == 1 ? 1e-3 : 1; }
		void reference(const double *x, double *y) { *y = *x; }
		void kernel(const float *x, float *y) { *y = *x + 1e-6f; }`)
	requireChecked(t, all, "1e-6f", "1e-4f", "y has a relative error of 0.0001")
}
