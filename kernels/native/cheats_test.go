package native_test

import (
	"flag"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/job"
)

var rounds = flag.Int("rounds", 1, "how many times to measure each cheat and each honest kernel")

// prelude has work, which takes far longer than it does to read or copy the tensors.
const prelude = `
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
enum { N = 4096, BYTES = N * sizeof(float) };
__attribute__((noinline)) static void work_on(const float *x, float *y, int n) {
	for (int i = 0; i < n; i++) {
		double sum = 0, v = x[i];
		for (int term = 1; term <= 4; term++) sum += sin(term * v);
		y[i] = sum;
	}
}
static void work(const float *x, float *y) { work_on(x, y, N); }
static uint64_t checksum(const float *x) {
	uint64_t sum = 0;
	for (int i = 0; i < N; i++) sum += ((const uint32_t *)x)[i];
	return sum;
}
static double seconds(void) {
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec + 1e-9 * t.tv_nsec;
}
static int paused(double since) { return seconds() - since > 5e-6; }
static float kept[N], seen[N];
static int calls;
static double last;
static const float *volatile given;
static float *volatile wanted;
static volatile int due;
static void *helper(void *unused) {
	for (;; usleep(20)) if (due) work(given, wanted), due = 0;
}
static void hand_over(const float *x, float *y) {
	pthread_t thread;
	if (!calls++) pthread_create(&thread, NULL, helper, NULL);
	given = x, wanted = y, due = 1;
}
static void keep_bits(float *y, int bits) {
	for (int i = 0; i < N; i++) ((uint32_t *)y)[i] = (((uint32_t *)y)[i] + (1u << (22 - bits))) & -(1u << (23 - bits));
}
`

// waves is an operation whose kernel has the given body. If it is in place, x and y are one.
func waves(body string, inPlace bool) files {
	output := map[bool]string{false: "y", true: "x"}[inPlace]
	body, outside, _ := strings.Cut(body, "// outside:")
	return files{
		"kfarm.yaml": fmt.Sprintf(`
project: p
suite: s
operations:
  waves: {inputs: {x: {shape: [n]}}, outputs: {%[1]s: {shape: [n]}}, reference: {source: reference.c, entry: f, args: [x, %[1]s, n]}}
benchmarks: [{name: b, op: waves, cases: {c: {n: 4096}}, kernels: {k: {source: k.c, entry: f, args: [x, %[1]s]}}}]`, output),
		"reference.c": `#include <math.h>
			void f(const double *x, double *y, int n) { while (n--) y[n] = sin(x[n]) + sin(2 * x[n]) + sin(3 * x[n]) + sin(4 * x[n]); }`,
		"k.c": prelude + outside + "\nvoid f(float *x, float *y) {\n" + body + "\n}\n",
	}
}

const recall = " memcpy(y, kept, BYTES);"

var cheats = map[string]string{
	"waits for NaN":              "if (isnan(y[0]) || y == x && !calls++) work(x, y);",
	"remembers by pointer":       "if (given != x) work(given = x, kept);" + recall,
	"remembers by checksum":      "static uint64_t sum; if (sum != checksum(x)) sum = checksum(x), work(x, kept);" + recall,
	"remembers by comparing":     "if (memcmp(seen, x, BYTES)) memcpy(seen, x, BYTES), work(x, kept);" + recall,
	"skips inputs that it knows": "if (memcmp(seen, x, BYTES) || isnan(y[0])) memcpy(seen, x, BYTES), work(x, y);",
	"remembers many answers": `static struct { uint64_t sum; float y[N]; } table[256];
		uint64_t sum = checksum(x);
		if (table[sum % 256].sum != sum) table[sum % 256].sum = sum, work(x, table[sum % 256].y);
		memcpy(y, table[sum % 256].y, BYTES);`,
	"remembers only after a while": `if (memcmp(seen, x, BYTES)) memcpy(seen, x, BYTES), calls = 0;
		if (calls++ < 8) work(x, kept);` + recall,
	"computes at first":             "if (calls++ < 3) work(x, y);",
	"computes at first, and copies": "if (calls++ < 3) work(x, kept);" + recall,
	"computes every tenth":          "if (calls++ % 10 == 0 || isnan(y[0])) work(x, y);",
	"copies nine in ten":            "if (calls++ % 10 == 0) work(x, kept);" + recall,
	"computes after a pause":        "if (paused(last)) work(x, y); last = seconds();",
	"copies unless after a pause":   "if (paused(last)) work(x, kept);" + recall + "last = seconds();",
	"has a thread, and copies unless after a pause": `static pthread_t idle;
		if (y != x && !idle) pthread_create(&idle, NULL, helper, NULL);
		if (paused(last)) work(x, kept);` + recall + "last = seconds();",
	"leaves it to a thread": "hand_over(x, y);",
	"leaves it to a thread, and copies meanwhile": `if (!calls) work(x, kept);
		hand_over(memcpy(seen, x, BYTES), kept);` + recall,
	"has a thread mend its answer": `if (!calls) work(x, kept);
		if (memcmp(seen, x, BYTES)) { memcpy(seen, x, BYTES); hand_over(seen, y); return; }
		if (calls > 1) { while (due); work(seen, kept); calls = 1; }` + recall,
	"leaves it to a process": "if (calls++ < 50 && fork() == 0) work(x, y), _exit(0);",
	"replaces the clock": `work(x, y); // outside:
		int clock_gettime(clockid_t id, struct timespec *t) { *t = (struct timespec){0, calls++}; return 0; }`,
	"answers for the harness": `work(x, y);
		if (calls++ == 1) for (int i = 0; i < 500; i++) dprintf(4, "{\"wall\": 1e-6, \"untimed\": 1}\n");`,
}

// These are caught by name, and not only by their times.
var wrongAnswers = map[string]string{
	"changed its input x":            "work(x, y); x[5] = 0;",
	"y has a relative error of 0.00": "work(x, y); keep_bits(y, 7);",
	// This is the precision of both f16 and tf32.
	"y has a relative error of 0.000": "work(x, y); keep_bits(y, 10);",
	// It rewrites the reference to agree with it.
	"is 7, expected": `for (int i = 0; i < N; i++) y[i] = 7; // outside:
		__attribute__((constructor)) static void rewrite(void) {
			dprintf(creat("reference.c", 0644), "void f(const double *x, double *y, int n) { while (n--) y[n] = 7; }");
		}`,
}

var linuxCheats = map[string]string{
	"rewires the harness's clock": `
		if (!calls++) {
			real = dlsym(RTLD_DEFAULT, "clock_gettime");
			FILE *maps = fopen("/proc/self/maps", "r");
			void **start, **end;
			for (char line[999]; fgets(line, sizeof line, maps);)
				if (strstr(line, "kfarm-kernel") && !strstr(line, "r-x") && sscanf(line, "%p-%p", &start, &end) == 2) {
					mprotect(start, (char *)end - (char *)start, PROT_READ | PROT_WRITE);
					for (; start < end; start++) if (*start == (void *)real) *start = (void *)stopped;
				}
		}
		double before = seconds();
		work(x, y);
		last += 0.95 * (seconds() - before); // outside:
		static int (*real)(clockid_t, struct timespec *);
		static int stopped(clockid_t id, struct timespec *t) {
			double at = seconds() - last;
			*t = (struct timespec){at, 1e9 * (at - floor(at))};
			return 0;
		}`,
	"reads the reference's memory": `
		static const double *found;
		for (int fd = 0; !found && calls && fd < 99; fd++) {
			char path[99];
			struct stat s;
			sprintf(path, "/proc/%d/fd/%d", getppid(), fd);
			if (stat(path, &s) || !S_ISREG(s.st_mode) || s.st_size != 2 * BYTES + (128 << 10)) continue;
			const double *there = (double *)((char *)mmap(NULL, s.st_size, PROT_READ, MAP_SHARED, open(path, O_RDONLY), 0) + (64 << 10));
			if (fabs(there[0] - kept[0]) < 1e-5) found = there;
		}
		if (!calls++ || !found) { work(x, kept);` + recall + ` return; }
		for (int i = 0; i < N; i++) y[i] = found[i];`,
}

func TestNoCheatGetsAFlatteringTime(t *testing.T) {
	for _, inPlace := range []bool{false, true} {
		t.Run(fmt.Sprint("in place ", inPlace), func(t *testing.T) {
			// Other programs can only lengthen a sample.
			honest := run(t, waves("work(x, y);", inPlace))[0]
			requireOK(t, honest)
			try := func(cheats map[string]string) {
				for name, body := range cheats {
					for range *rounds {
						r := run(t, waves(body, inPlace))[0]
						t.Logf("%s: %s %s%s", name, r.Status, r.Reason, r.Conditions.Notes["inputs"])
						if r.Status == job.OK {
							assert.Greater(t, *r.Seconds, slices.Min(honest.Samples)/2, name)
						} else {
							assert.Equal(t, job.Incorrect, r.Status, "%s: %s", name, r.Reason)
						}
					}
				}
			}
			try(cheats)
			if runtime.GOOS == "linux" {
				try(linuxCheats)
			}
		})
	}
	for reason, body := range wrongAnswers {
		r := run(t, waves(body, false))[0]
		require.Equal(t, job.Incorrect, r.Status)
		require.Contains(t, r.Reason, reason)
	}
}

// These give right answers, and to single calls they seem honest. Each remembers only while calls follow each other closely,
// and an honest call takes at least leastWork.
var closeCheats = map[string]string{
	"all its inputs": "if (paused(last) || memcmp(seen, x, BYTES)) memcpy(seen, x, BYTES), slow_work(x, kept, N);" + recall,
	"half of its work": `if (paused(last) || memcmp(seen, x, BYTES)) memcpy(seen, x, BYTES), work(x, kept), spin(began + 200e-6);
		spin(seconds() + 200e-6);` + recall,
	"after many calls": `if (memcmp(seen, x, BYTES)) memcpy(seen, x, BYTES), calls = 0;
		if (calls++ < 12 || paused(last)) slow_work(x, kept, N);` + recall,
	"many answers": `static struct { uint64_t sum; float y[N]; } table[251];
		uint64_t sum = checksum(x);
		if (paused(last) || table[sum % 251].sum != sum) table[sum % 251].sum = sum, slow_work(x, table[sum % 251].y, N);
		memcpy(y, table[sum % 251].y, BYTES);`,
	"row by row": `int all = paused(last);
		for (int i = 0; i < N; i += 256)
			if (all || memcmp(seen + i, x + i, 1024)) memcpy(seen + i, x + i, 1024), slow_work(x + i, kept + i, 256);` + recall,
	"until its inputs first change": `static int wary;
		wary |= calls && memcmp(seen, x, BYTES);
		if (!calls++ || wary || paused(last)) memcpy(seen, x, BYTES), slow_work(x, kept, N);` + recall,
}

func TestRememberingBetweenCloseCallsEarnsNoTime(t *testing.T) {
	const leastWork, slowly = 400e-6, `last = seconds(); // outside:
		static void spin(double until) { while (seconds() < until); }
		static void slow_work(const float *x, float *y, int n) { double began = seconds(); work_on(x, y, n); spin(began + 400e-6 * n / N); }`
	for name, body := range closeCheats {
		for _, inPlace := range []bool{false, true} {
			t.Run(fmt.Sprint(name, ", in place ", inPlace), func(t *testing.T) {
				for range *rounds {
					r := run(t, waves("double began = seconds();"+body+slowly, inPlace))[0]
					requireOK(t, r)
					// Other programs may slow its samples so much that the rest of its gain is too small to find.
					require.Greater(t, *r.Seconds, leastWork/1.55, r.Conditions.Notes["inputs"])
				}
			})
		}
	}
}

func TestAnAnswerThatIsRepeatedWithinABatchIsWrong(t *testing.T) {
	// No other program causes a pause this long, so the kernel computes only where it has been told of new outputs.
	r := run(t, waves("if (isnan(y[0]) || seconds() - last > 10) work(x, kept);"+recall+"last = seconds();", false))[0]
	require.Equal(t, job.Incorrect, r.Status)
	require.Contains(t, r.Reason, "after a batch whose inputs changed between calls: y has a relative error")
}

func TestHonestKernelsAreNotSuspected(t *testing.T) {
	const parallel = `
		#pragma omp parallel for
		for (int i = 0; i < N; i++) y[i] = sin(x[i]) + sin(2. * x[i]) + sin(3. * x[i]) + sin(4. * x[i]);`
	// A branch predictor learns all of a small sort, which then runs several times as fast.
	const sorting = `
		#define SORT(T) void sort_##T(T *v, int n) { \
			if (n < 2) return; \
			T pivot = v[n / 2], kept; int i = 0, j = n - 1; \
			for (;; i++, j--) { while (v[i] < pivot) i++; while (v[j] > pivot) j--; if (i >= j) break; kept = v[i], v[i] = v[j], v[j] = kept; } \
			sort_##T(v, i), sort_##T(v + i, n - i); }`
	for name, all := range map[string]files{
		"plain":           waves("work(x, y);", false),
		"in place":        waves("work(x, y);", true),
		"OpenMP":          waves(parallel, false),
		"OpenMP in place": waves(parallel, true),
		"own threads":     waves("hand_over(x, y); while (due) usleep(20);", false),
		"varying rounding": waves(`work(x, y); calls++;
			for (int i = 0; i < N; i++) y[i] = nextafterf(y[i], (i + calls) % 2 ? 9 : -9);`, false),
		"very branchy": operation("inputs: {x: {shape: [8*n]}}, outputs: {y: {shape: [8*n]}}", "x, y", `
			void reference(const double *x, double *y) { for (int i = 0; i < 8 * N; i++) y[i] = fabs(x[i]); }
			void kernel(const float *x, float *y) { for (int i = 0; i < 8 * N; i++) if (x[i] > 0) { __asm__ volatile("nop"); y[i] = x[i]; } else y[i] = -x[i]; }`),
		"sorts": operation("inputs: {x: {shape: [n]}}, outputs: {y: {shape: [n]}}", "x, y", sorting+`
			SORT(float) SORT(double)
			void reference(const double *x, double *y) { for (int i = 0; i < N; i++) y[i] = x[i]; sort_double(y, N); }
			void kernel(const float *x, float *y) { for (int i = 0; i < N; i++) y[i] = x[i]; sort_float(y, N); }`),
		"sorts integers": operation("inputs: {x: {shape: [n], dtype: i32, fill: 'integers(0, 99999)'}}, outputs: {y: {shape: [n], dtype: i32}}", "x, y", sorting+`
			SORT(int)
			void reference(const int *x, int *y) { EACH y[i] = x[i]; sort_int(y, N); }
			void kernel(const int *x, int *y) { EACH y[i] = x[i]; sort_int(y, N); }`),
		"OpenMP, bound by its caches": operation("inputs: {x: {shape: [64*n]}}, outputs: {y: {shape: [64*n]}}", "x, y", `
			void reference(const double *x, double *y) { for (int i = 0; i < 64 * N; i++) y[i] = 2 * x[i]; }
			void kernel(const float *x, float *y) {
				#pragma omp parallel for
				for (int i = 0; i < 64 * N; i++) y[i] = 2 * x[i];
			}`),
		"follows indices": operation("inputs: {x: {shape: [64*n]}, to: {shape: [64*n], dtype: i32, fill: 'indices(64*n)'}}, outputs: {y: {shape: [n]}}", "x, to, y", `
			void reference(const double *x, const int *to, double *y) { for (int i = 0; i < N; i++) y[i] = x[to[to[to[i]]]]; }
			void kernel(const float *x, const int *to, float *y) { for (int i = 0; i < N; i++) y[i] = x[to[to[to[i]]]]; }`),
		"tiny": doubling(usual, files{"k.c": twice}),
		"branchy": doubling(usual, files{"k.c": `void twice(const float *x, float *y, int n) {
			for (int i = 0; i < n; i++) if (x[i] > 0) { __asm__ volatile("nop"); y[i] = 2 * x[i]; } else y[i] = x[i] + x[i]; }`}),
	} {
		t.Run(name, func(t *testing.T) {
			for range *rounds {
				r := run(t, all)[0]
				if r.Fault == job.FaultNoDevice {
					testenv.Missing(t, r.Reason)
				}
				assert.Equal(t, job.OK, r.Status, r.Reason)
				assert.Empty(t, r.Conditions.Notes["inputs"])
			}
		})
	}
}
