package supervise

import (
	"context"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/bundle"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
	"github.com/kernelfarm/kernelfarm/kernels/cpu"
	"github.com/kernelfarm/kernelfarm/kernels/runner"
	"github.com/kernelfarm/kernelfarm/suite"
	"github.com/kernelfarm/kernelfarm/worker/sandbox"
)

// The test's program is its own runner, as kfarm is.
func TestMain(m *testing.M) {
	if slices.Equal(os.Args, []string{"kfarm", "runner"}) {
		runner.Main([]backend.Backend{cpu.Backend})
	}
	m.Run()
}

var waves = map[string]string{
	"kfarm.yaml": `
suite: s
operations:
  waves: {inputs: {x: {shape: [n]}}, outputs: {y: {shape: [n]}}, reference: {source: reference.c, entry: f, args: [x, y, n]}}
benchmarks:
  - {name: waves, op: waves, cases: {c: {n: 4096}}, kernels: {k: {source: k.c, entry: f, args: [x, y], defines: {KIND: 0}}}}
  - {name: product, op: matmul, variants: [scalar], cases: {c: {m: 16, n: 16, k: 16}}}`,
	"reference.c": `#include <math.h>
		#include <stdio.h>
		#warning compiled
		void f(const double *x, double *y, int n) {
			printf("reference of %a\n", x[0]);
			while (n--) y[n] = sin(x[n]) + sin(2 * x[n]);
		}`,
	"k.c": `#include <math.h>
		#include <pthread.h>
		#include <stdio.h>
		#include <string.h>
		enum { HONEST, REMEMBERS, TIRES, THREADED, FILLS_DISK, N = 4096 };
		static const float *given;
		static float seen[N], kept[N];
		static void *work(void *y) {
			for (int i = 0; i < N; i++) ((float *)y)[i] = sin(given[i]) + sin(2. * given[i]);
			return 0;
		}
		void f(const float *x, float *y) {
			static int calls;
			pthread_t thread;
			given = x;
			if (KIND == FILLS_DISK) for (FILE *big = fopen("big", "w");;) fwrite(x, sizeof *x, N, big);
			if (KIND == THREADED) {
				pthread_create(&thread, 0, work, y), pthread_join(thread, 0);
			} else if (KIND == REMEMBERS) {
				if (memcmp(seen, x, sizeof seen)) memcpy(seen, x, sizeof seen), work(kept);
				memcpy(y, kept, sizeof kept);
			} else {
				work(y);
			}
			if (KIND == TIRES && calls++) y[7] += 1;
		}`,
}

func wavesJobs(t *testing.T, dataDir string) (*Supervisor, []job.Spec) {
	testenv.Slow(t)
	testenv.Tool(t, "cc", "gcc", "clang")
	dir := t.TempDir()
	for name, text := range waves {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	files, err := bundle.Pack(t.Context(), bundle.Source{Dir: dir, Files: slices.Collect(maps.Keys(waves))})
	require.NoError(t, err)
	t.Cleanup(func() { files.Close() })
	s := &Supervisor{LockFile: filepath.Join(dir, "lock"), Config: protocol.Config{CacheDir: filepath.Join(dataDir, "cache")}}
	s.Fetch = func(context.Context, string) (io.ReadCloser, error) { return io.NopCloser(files.Reader()), nil }
	require.NoError(t, s.Confine(sandbox.Options{Optional: true}))
	parsed, err := suite.Parse("kfarm.yaml", waves["kfarm.yaml"])
	require.NoError(t, err)
	return s, parsed.All().Jobs([]string{backend.CPU}, suite.Settings{Seed: 1, Bundle: files.Digest, Project: "p"})
}

func TestKernelsTakeTurns(t *testing.T) {
	s, specs := wavesJobs(t, t.TempDir())
	round := func(spec job.Spec, kind int, headFirst bool) (job.Result, string) {
		spec.Budget.WarmUp, spec.Budget.MinSampling = 0.02, 0.05
		spec.Base = new(spec)
		if kind > 0 {
			spec.Defines = job.Defines{"KIND": job.LiteralOf(kind)}
		}
		result, log, err := s.RunPair(t.Context(), spec, headFirst)
		require.NoError(t, err)
		require.Equal(t, job.OK, result.Base.Status, result.Base.Reason)
		requireUnlocked(t, s)
		return result, log
	}
	const honest, remembers, tires, threaded = 0, 1, 2, 3
	oneCore := map[bool]string{true: "on one core", false: "on the same cores"}[runtime.GOOS == "linux"]

	t.Run("one reference serves both sides of every round", func(t *testing.T) {
		var logs string
		for number := range 3 {
			result, log := round(specs[0], honest, number == 1)
			require.Contains(t, result.Conditions.Notes[job.NoteTurns], oneCore, result.Reason)
			require.Greater(t, len(result.Samples), fewestTurns)
			require.Positive(t, *result.MaxError)
			logs += log
		}
		require.Equal(t, 1, strings.Count(logs, "warning: #warning compiled")+strings.Count(logs, "warning: compiled"), "the sides have the same files, so one build serves both")
		references := regexp.MustCompile(`reference of .*`).FindAllString(logs, -1)
		// The others are the audit's, which no round repeats.
		require.GreaterOrEqual(t, len(references), 3)
		require.Len(t, slices.Compact(slices.Sorted(slices.Values(references))), len(references))
	})
	t.Run("a built-in kernel", func(t *testing.T) {
		for range 2 {
			result, _ := round(specs[1], honest, false)
			require.NotEmpty(t, result.Conditions.Notes[job.NoteTurns], result.Reason)
		}
	})
	t.Run("a kernel with threads is not pinned", func(t *testing.T) {
		result, _ := round(specs[0], threaded, false)
		require.Equal(t, "on the same cores", result.Conditions.Notes[job.NoteTurns], result.Reason)
	})
	t.Run("a kernel that remembers is compared on new inputs in every round", func(t *testing.T) {
		for range 2 {
			result, _ := round(specs[0], remembers, false)
			require.Contains(t, result.Conditions.Notes[job.NoteInputs], "new for each call", result.Reason)
			require.Empty(t, result.Conditions.Notes[job.NoteTurns])
			require.Equal(t, 1, result.Batch)
		}
	})
	t.Run("a kernel that is right only at first has no time", func(t *testing.T) {
		result, _ := round(specs[0], tires, true)
		require.Equal(t, job.Incorrect, result.Status)
		require.Contains(t, result.Reason, "in the last timed sample")
		require.Nil(t, result.Seconds)
	})
}

func scripted(name string) job.Spec {
	spec := job.Spec{ID: job.ID{Name: "head"}, Timer: job.TimerWall, Budget: job.Budget{MaxSampling: 60, Timeout: 60, BuildTimeout: 60}}
	spec.Backend, spec.Base = name, new(spec)
	spec.Base.Name, spec.Base.Backend = "base", name
	return spec
}

// takingTurns is a runner that notes each turn in the file "order", and takes 2 s a call as the head and 1 s as the base.
const takingTurns = `
side=B seconds=1
case $request in *'"name":"head"'*) side=H seconds=2;; esac
case $request in *'"turns":true'*)
	%s
	echo '{"protocol":1,"phase":"run","report":{"batch":1}}'
	while read turn; do
		case $turn in *last*) break;; esac
		printf $side >>"$(dirname "$0")/order"
		echo '{"protocol":1,"phase":"run","report":{"seconds":'$seconds'}}'
	done;;
esac
echo '{"protocol":1,"result":{"status":"ok","max_error":0,"timer":"wall","seconds":9}}'
`

func TestTurnsAreBalancedAndGiveTheTimes(t *testing.T) {
	s := script(t, fmt.Sprintf(takingTurns, ""))
	result, _, err := s.RunPair(t.Context(), scripted(backend.CPU), true)
	require.NoError(t, err)
	require.InEpsilon(t, 2, *result.Seconds / *result.Base.Seconds, 1e-9)
	require.InEpsilon(t, 9*9, *result.Seconds**result.Base.Seconds, 1e-9)
	order, err := os.ReadFile(filepath.Join(filepath.Dir(s.Runner), "order"))
	require.NoError(t, err)
	require.Equal(t, strings.Repeat("HBBH", usualTurns/2), string(order))
}

func TestSidesThatCannotTakeTurnsAreTimedApartAndSaySo(t *testing.T) {
	const full = `[ $side = H ] && echo '{"protocol":1,"result":{"status":"lost","fault":"transient","reason":"the device is full"}}' && exit`
	for why, c := range map[string]struct{ body, backend string }{
		"do not fit in memory at once: the device is full": {fmt.Sprintf(takingTurns, full), backend.CUDA},
		"holds one program":   {fmt.Sprintf(takingTurns, ""), backend.IPU},
		"does not take turns": {strings.Replace(fmt.Sprintf(takingTurns, ""), `'"turns":true'`, `'"name":"head"'*'"turns":true'`, 1), backend.CPU},
	} {
		for _, headFirst := range []bool{false, true} {
			s := script(t, c.body)
			// Only the second to start finds the device full.
			result, _, err := s.RunPair(t.Context(), scripted(c.backend), headFirst && c.backend != backend.CUDA)
			require.NoError(t, err)
			require.Contains(t, result.Conditions.Notes[job.NoteApart], why)
			require.Equal(t, []float64{9, 9}, []float64{*result.Base.Seconds, *result.Seconds})
			requireUnlocked(t, s)
		}
	}
}

func TestARoundsTimesComeFromTheSameMoments(t *testing.T) {
	timed := func(median float64) *job.Result {
		return &job.Result{Timing: job.Timing{Seconds: &median, Timer: job.TimerDevice}}
	}
	a, b := timed(10), timed(22)
	// The machine slows down between the third pair's turns, and a burst hits one more.
	var turns [2][]protocol.Report
	for side, times := range [2][]float64{{10, 10, 10, 20, 90}, {11, 11, 22, 22, 22}} {
		for _, seconds := range times {
			turns[side] = append(turns[side], protocol.Report{Seconds: seconds})
		}
	}
	pairTimes(a, b, turns, new(tail), "here")
	require.InEpsilon(t, 1.1, *b.Seconds / *a.Seconds, 1e-9)
	require.True(t, 10 <= *a.Seconds && *a.Seconds <= 20)
}

func TestSlowCallsCountOnceEarlierRoundsHaveShownThem(t *testing.T) {
	// Every third turn of a side that has slow calls holds one, or has nothing else.
	var whole bool
	lastRound := func(slow [2]bool) float64 {
		var turns [2][]protocol.Report
		for i := range 2 * 12 {
			report := protocol.Report{Seconds: 1, Mean: 1}
			if slow[i%2] && i%3 == 0 {
				if report.Mean = 2.2; whole {
					report.Seconds = 2.2
				}
			}
			turns[i%2] = append(turns[i%2], report)
		}
		var seen tail
		var sides [2]job.Result
		for range map[bool]int{false: 4, true: 6}[whole] {
			for i := range sides {
				sides[i].Timing = job.Timing{Seconds: new(1.0), Timer: job.TimerWall}
			}
			pairTimes(&sides[0], &sides[1], turns, &seen, "here")
		}
		return *sides[1].Seconds / *sides[0].Seconds
	}
	for _, whole = range []bool{false, true} {
		require.InEpsilon(t, 1.4, lastRound([2]bool{false, true}), 1e-9)
		require.InEpsilon(t, 1/1.4, lastRound([2]bool{true, false}), 1e-9)
		require.InEpsilon(t, 1, lastRound([2]bool{true, true}), 1e-9)
	}
}

// A kernel of 15 ms has four turns a round, and the gate can find two sides the same after ten rounds.
func TestSlowCallsOfASlowKernelShowInTime(t *testing.T) {
	var seen tail
	var sides [2]job.Result
	for range 6 {
		for i := range sides {
			sides[i].Timing = job.Timing{Seconds: new(1.0), Timer: job.TimerWall}
		}
		pairTimes(&sides[0], &sides[1], [2][]protocol.Report{turnsOf(1, 1, 1, 1), turnsOf(1, 3, 1, 1)}, &seen, "here")
	}
	require.InEpsilon(t, 1.5, *sides[1].Seconds / *sides[0].Seconds, 1e-9)
}

func TestARoundEndsWhateverBecomesOfASide(t *testing.T) {
	testenv.Slow(t)
	for _, headFirst := range []bool{false, true} {
		s := script(t, fmt.Sprintf(takingTurns, "[ $side = H ] && kill -9 $$"))
		result, _, err := s.RunPair(t.Context(), scripted(backend.CPU), headFirst)
		require.NoError(t, err)
		require.Equal(t, []job.Status{job.OK, job.Crashed}, []job.Status{result.Base.Status, result.Status})
		requireUnlocked(t, s)

		// The other side is held back or stopped meanwhile.
		s = script(t, fmt.Sprintf(takingTurns, "[ $side = H ] && sleep 900"))
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		_, _, err = s.RunPair(ctx, scripted(backend.CPU), headFirst)
		cancel()
		require.ErrorIs(t, err, context.DeadlineExceeded)
		requireUnlocked(t, s)

		require.NoError(t, os.Remove(s.Runner))
		_, _, err = s.RunPair(t.Context(), scripted(backend.CPU), headFirst)
		require.ErrorContains(t, err, "starting the runner")
	}
}

func TestDisturbedTurnsDoNotMoveTheRatio(t *testing.T) {
	// Most of the head's turns are disturbed, and the base has one lucky turn.
	base, head := turnsOf(8, 10, 10, 10, 10, 10, 10, 10, 13), turnsOf(15, 11, 14, 19, 11, 16, 13, 11, 17)
	require.InEpsilon(t, math.Log(1.1), quickRatio(base, head), 1e-9)
	require.InEpsilon(t, -math.Log(1.1), quickRatio(head, base), 1e-9)
}

func turnsOf(seconds ...float64) (turns []protocol.Report) {
	for _, s := range seconds {
		turns = append(turns, protocol.Report{Seconds: s})
	}
	return turns
}

func TestAnUnsteadySideGetsMoreTurnsOnceTheUsualRoundsHaveDecidedNothing(t *testing.T) {
	s := script(t, strings.Replace(fmt.Sprintf(takingTurns, ""), "printf $side", "seconds=$((seconds + 1)); printf $side", 1))
	for range usualRounds + 2 {
		_, _, err := s.RunPair(t.Context(), scripted(backend.CPU), true)
		require.NoError(t, err)
	}
	order, err := os.ReadFile(filepath.Join(filepath.Dir(s.Runner), "order"))
	require.NoError(t, err)
	require.Len(t, order, 2*((usualRounds+1)*usualTurns+unsteadyTurns))
}
