package tuner

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/bundle"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/suite"
)

const tiles = `defines: {A: 1, B: 1}, tune: {A: [1, 2, 3, 4, 5, 6], B: [1, 2, 3, 4, 5, 6]}, where: A*B < m`

func parse(t *testing.T, space string) *suite.Suite {
	parsed, err := suite.Parse("test", `{suite: s, benchmarks: [{name: b, op: matmul, params: {m: 32, n: 8, k: 8}, kernels: {own: {source: k.c, entry: k, `+space+`}}}]}`)
	require.NoError(t, err)
	return parsed
}

func machine(name, backend, chip string) api.Machine {
	return api.Machine{ID: name, Name: name, State: api.Online, Backends: []string{backend}, Devices: []protocol.Device{{Backend: backend, Info: protocol.Info{Chip: chip}}}}
}

func taskOf(t *testing.T, space string, budget int) Task {
	tasks, _, err := Plan(api.RunRequest{Seed: 1, Tune: &api.Tune{Budget: budget}}, parse(t, space), []api.Machine{machine("a", "cpu", "x")})
	require.NoError(t, err)
	return tasks[0]
}

// bowl is least at A=4, B=3.
func bowl(spec job.Spec) job.Result {
	a, b := sizes(spec)
	return timed(spec, 1+0.2*(math.Abs(a-4)+math.Abs(b-3)))
}

func sizes(spec job.Spec) (a, b float64) {
	all := spec.AllDefines()
	return float64(all["A"].Value().(int)), float64(all["B"].Value().(int))
}

func timed(spec job.Spec, seconds float64) job.Result {
	r := job.NewResult(spec, job.OK)
	r.Seconds, r.MaxError = &seconds, new(0.0)
	return r
}

// lab runs a task in steps of a second, in each of which every machine measures one thing.
type lab struct {
	slowness []float64
	noise    float64
	seed     uint64
	kernel   func(job.Spec) job.Result
	// stopAt interrupts it after so many trials.
	stopAt int

	trials  []api.Trial
	jobs    []api.Task
	steps   int
	summary api.TuningTask
}

func (l lab) run(t *testing.T, tuner *Tuner) lab {
	random, done := rand.New(rand.NewPCG(l.seed, 1)), map[int]bool{}
	if l.slowness == nil {
		l.slowness = []float64{1}
	}
	for ; len(done) < len(l.slowness) && (l.stopAt == 0 || len(l.trials) < l.stopAt); l.steps++ {
		require.Less(t, l.steps, 1000)
		var finish []func()
		for m, slowness := range l.slowness {
			step, err := tuner.Next(l.trials, fmt.Sprint(m), time.Unix(int64(l.steps), 0))
			require.NoError(t, err)
			if step.Done {
				done[m], l.summary = true, tuner.Conclusion(l.trials, fmt.Sprint(m))
			}
			if step.Trial == nil {
				continue
			}
			work, i := tuner.Job(l.trials, *step.Trial), len(l.trials)
			l.trials, l.jobs = append(l.trials, *step.Trial), append(l.jobs, work)
			measure := func(spec job.Spec) job.Result {
				r := l.kernel(spec)
				if r.Seconds != nil {
					*r.Seconds *= slowness * math.Exp(l.noise*random.NormFloat64())
				}
				return r
			}
			finish = append(finish, func() {
				result := measure(work.Spec)
				if work.Spec.Base != nil {
					result.Base = new(measure(*work.Spec.Base))
				}
				l.trials[i] = Read(l.trials, l.trials[i], work.Spec, result, time.Second)
			})
		}
		for _, f := range finish {
			f()
		}
	}
	return l
}

func (l lab) tried() (configurations []string) {
	for _, trial := range l.trials {
		if trial.Kind == api.TrialTry && trial.Status != job.Lost {
			configurations = append(configurations, trial.Defines.String())
		}
	}
	return configurations
}

func distinct[T comparable](items []T) int {
	set := map[T]bool{}
	for _, item := range items {
		set[item] = true
	}
	return len(set)
}

func TestTheWinnerIsConfirmedOnFreshInputs(t *testing.T) {
	l := lab{kernel: bowl, noise: 0.01}.run(t, New(taskOf(t, tiles, 20), nil))
	require.Equal(t, "A=1 B=1", l.tried()[0])
	require.Equal(t, []int{20, 20}, []int{len(l.tried()), distinct(l.tried())})
	w := l.summary.Winner
	require.Equal(t, "A=4 B=3", w.Entry.String())
	require.True(t, w.Changed && *w.Low < 2 && 2 < *w.High && *w.High < 2.1, "%v to %v", *w.Low, *w.High)
	require.InDelta(t, 1, *w.Seconds, 0.02)

	seeds, headFirst := []int64{l.jobs[0].Spec.Seed}, 0
	for i, work := range l.jobs {
		if l.trials[i].Kind == api.TrialFinal {
			require.Equal(t, work.Spec.Seed, work.Spec.Base.Seed)
			require.Zero(t, work.Spec.Budget.GiveUpAbove)
			seeds = append(seeds, work.Spec.Seed)
			if work.Round.HeadFirst {
				headFirst++
			}
		}
	}
	require.Equal(t, []int{11, 11, 5}, []int{len(seeds), distinct(seeds), headFirst})
	require.Equal(t, []job.Seconds{600, 15}, []job.Seconds{l.jobs[0].Spec.Budget.Timeout, l.jobs[1].Spec.Budget.Timeout})
	require.InDelta(t, 3, float64(l.jobs[1].Spec.Budget.GiveUpAbove), 0.1)
}

func TestLuckDoesNotReplaceTheCurrentConfiguration(t *testing.T) {
	testenv.Slow(t)
	changed := 0
	for seed := range uint64(100) {
		flat := lab{kernel: func(spec job.Spec) job.Result { return timed(spec, 1) }, noise: 0.05, seed: seed, slowness: []float64{1, 1.5}}
		w := flat.run(t, New(taskOf(t, tiles, 6), nil)).summary.Winner
		if w.Changed {
			changed++
		} else {
			require.Equal(t, []any{"A=1 B=1", 1.0}, []any{w.Defines.String(), *w.Speedup})
		}
	}
	require.LessOrEqual(t, changed, 3)
}

func TestOnlyWhatIsAlwaysRightCanWin(t *testing.T) {
	traps := func(spec job.Spec) job.Result {
		switch a, b := sizes(spec); {
		case a == 1 && b == 1:
			return job.Failure(spec, job.Crashed, "the build failed")
		case a == 5:
			return job.Failure(spec, job.Timeout, "hung")
		case a == 6:
			return job.Failure(spec, job.Unsupported, "too many threads")
		// The fastest is right only for the inputs of its try.
		case a == 4 && b == 3 && spec.Seed != 1:
			return job.Failure(spec, job.Incorrect, "wrong")
		case a == 3 && b == 3:
			return timed(spec, 1.05)
		}
		return bowl(spec)
	}
	l := lab{kernel: traps}.run(t, New(taskOf(t, tiles, 99), nil))
	require.Equal(t, 35, l.summary.Tries, "all that where allows")
	require.Equal(t, "A=3 B=3", l.summary.Winner.Entry.String())
	require.Nil(t, l.summary.Winner.Speedup)
	require.Equal(t, blindLimit, l.jobs[1].Spec.Budget.Timeout)

	task := taskOf(t, tiles, 99)
	lucky := lab{kernel: func(spec job.Spec) job.Result {
		spec.Seed = 1
		return traps(spec)
	}}.run(t, New(task, []Record{{Code: task.Code, Done: true, Trials: l.trials}}))
	require.Equal(t, "A=3 B=3", lucky.summary.Winner.Entry.String(), "what failed in an earlier tuning's final stays out")

	wrong := lab{kernel: func(spec job.Spec) job.Result { return job.Failure(spec, job.Incorrect, "wrong") }}.run(t, New(taskOf(t, tiles, 5), nil))
	tuning := api.Tuning{Tasks: []api.TuningTask{l.summary, wrong.summary}}
	tuning.Conclude()
	require.Equal(t, []any{job.VerdictIncorrect, 1}, []any{tuning.Verdict, len(tuning.Winners)})
}

func TestAMachinesFaultIsNotTheConfigurations(t *testing.T) {
	calls := 0
	flaky := lab{kernel: func(spec job.Spec) job.Result {
		if calls++; calls%5 == 1 {
			return job.GaveUp(spec, 3, "the disk is full")
		}
		return bowl(spec)
	}}.run(t, New(taskOf(t, tiles, 20), nil))
	require.Empty(t, flaky.summary.Failed)
	require.Equal(t, []any{20, "A=4 B=3"}, []any{flaky.summary.Tries, flaky.summary.Winner.Entry.String()})

	dead := lab{kernel: func(spec job.Spec) job.Result { return job.GaveUp(spec, 3, "no compiler") }}.run(t, New(taskOf(t, tiles, 20), nil))
	tuning := api.Tuning{Tasks: []api.TuningTask{dead.summary}}
	tuning.Conclude()
	require.Equal(t, []any{job.VerdictIncomplete, 3}, []any{tuning.Verdict, len(dead.trials)})

	greedy := lab{kernel: func(spec job.Spec) job.Result {
		if a, _ := sizes(spec); a > 4 {
			return job.Failure(spec, job.Crashed, "out of memory").Because(job.CauseKilled)
		}
		return bowl(spec)
	}}.run(t, New(taskOf(t, tiles, 99), nil))
	require.Equal(t, []any{11, "A=4 B=3"}, []any{greedy.summary.Failed[job.Crashed], greedy.summary.Winner.Entry.String()})
}

func TestMachinesShareTheWorkWithTheirSpeedsAllowedFor(t *testing.T) {
	task := taskOf(t, strings.ReplaceAll(tiles, "5, 6]", "5, 6, 7, 8, 9, 10, 11, 12]"), 50)
	one := lab{kernel: bowl, noise: 0.005}.run(t, New(task, nil))
	for _, slowness := range [][]float64{{1, 2, 3, 4}, {4, 3, 2, 1}, {3, 1, 4, 2}} {
		tuner := New(task, nil)
		four := lab{kernel: bowl, noise: 0.005, slowness: slowness}.run(t, tuner)
		require.Equal(t, []any{50, 50, "A=4 B=3"}, []any{len(four.tried()), distinct(four.tried()), four.summary.Winner.Entry.String()})
		require.InDelta(t, 2, *four.summary.Winner.Speedup, 0.03)
		require.GreaterOrEqual(t, one.steps, 3*four.steps)
		tries, effects := tuner.Detail(four.trials)
		for _, try := range tries {
			require.InEpsilon(t, *bowl(job.Spec{Defines: try.Defines}).Seconds/2, try.Value/tries[0].Value, 0.05)
		}
		require.Len(t, effects, 2)
	}
}

func TestNoMachineIdlesInTheFinals(t *testing.T) {
	shallow := func(spec job.Spec) job.Result {
		a, b := sizes(spec)
		return timed(spec, 1+0.04*(math.Abs(a-4)+math.Abs(b-3)))
	}
	l := lab{kernel: shallow, noise: 0.002, slowness: []float64{1, 1, 1, 1}}.run(t, New(taskOf(t, tiles, 99), nil))
	finals := l.trials[slices.IndexFunc(l.trials, inFinals):]
	steps := 1 + finals[len(finals)-1].StartedAt.Sub(finals[0].StartedAt).Seconds()
	require.Equal(t, []any{6, 10, 4.0}, []any{count(finals, api.TrialHeat), count(finals, api.TrialFinal), steps})
	require.Equal(t, "A=4 B=3", l.summary.Winner.Entry.String())
}

func TestStoredTriesAreNotRepeated(t *testing.T) {
	task := taskOf(t, tiles, 10)
	record := func(l lab) Record {
		return Record{ID: task.Spec.ID, Chip: "x", Code: task.Code, Done: l.summary.Done, Trials: l.trials}
	}
	interrupted := lab{kernel: bowl, stopAt: 4}.run(t, New(task, nil))
	resumed := lab{kernel: bowl}.run(t, New(task, []Record{record(interrupted)}))
	again := lab{kernel: bowl}.run(t, New(task, []Record{record(resumed), record(interrupted)}))
	require.Equal(t, []int{6, 10}, []int{len(resumed.tried()), len(again.tried())})
	require.Equal(t, 20, distinct(slices.Concat(interrupted.tried(), resumed.tried(), again.tried())))

	edited := task
	edited.Code, edited.Budget = "edited", 3
	warm := lab{kernel: bowl}.run(t, New(edited, []Record{record(again), record(resumed), record(interrupted)}))
	require.Equal(t, []any{0, "A=4 B=3"}, []any{warm.summary.Stored, warm.summary.Winner.Entry.String()})

	task.Fresh = true
	require.Equal(t, interrupted.tried(), lab{kernel: bowl, stopAt: 4}.run(t, New(task, []Record{record(interrupted)})).tried())
}

func TestAnUpgradeOutdatesStoredTries(t *testing.T) {
	with := func(compiler string, kernel func(job.Spec) job.Result) lab {
		return lab{kernel: func(spec job.Spec) job.Result {
			r := kernel(spec)
			r.Conditions.Toolchain = compiler
			return r
		}}
	}
	shifted := func(spec job.Spec) job.Result {
		a, b := sizes(spec)
		return timed(spec, 2+math.Abs(a-2)+math.Abs(b-5))
	}
	task := taskOf(t, tiles, 99)
	// The first tuning tries the whole space, so only a heat can show the upgrade.
	records := []Record{{Code: task.Code, Done: true, Trials: with("cc 1", bowl).run(t, New(task, nil)).trials}}
	require.Empty(t, with("cc 1", bowl).run(t, New(task, records)).tried())
	for _, machines := range [][]float64{{1}, {1, 1, 1}} {
		upgraded := with("cc 2", shifted)
		upgraded.slowness = machines
		upgraded = upgraded.run(t, New(task, records))
		require.Equal(t, []any{35, 0, "A=2 B=5"}, []any{len(upgraded.tried()), upgraded.summary.Stored, upgraded.summary.Winner.Entry.String()})

		later := with("cc 2", shifted).run(t, New(task, append([]Record{{Code: task.Code, Done: true, Trials: upgraded.trials}}, records...)))
		require.Equal(t, []any{0, 35, "A=2 B=5"}, []any{len(later.tried()), later.summary.Stored, later.summary.Winner.Entry.String()})
	}
}

func TestOnlyFilesThatAKernelReachesOutdateItsTries(t *testing.T) {
	code := func(build, edited string) string {
		dir := t.TempDir()
		files := map[string]string{"k.c": `#include "tile.h"`, "tile.h": "", "forced.inc": "", "README.md": "", "other.c": ""}
		files[edited] += " "
		require.NoError(t, os.Mkdir(filepath.Join(dir, "bench"), 0o700))
		for name, text := range files {
			require.NoError(t, os.WriteFile(filepath.Join(dir, "bench", name), []byte(text), 0o600))
		}
		packed, err := bundle.Pack(t.Context(), bundle.Source{Dir: dir, Files: []string{"bench"}})
		require.NoError(t, err)
		defer packed.Close()
		parsed, err := suite.Parse("test", `{suite: s, `+build+`benchmarks: [{name: b, op: matmul, params: {m: 32, n: 8, k: 8},
			kernels: {own: {source: k.c, entry: k, flags: [-O2, -include, forced.inc], `+tiles+`}}}]}`)
		require.NoError(t, err)
		read, err := packed.ReadCode()
		require.NoError(t, err)
		reaches := Reaches(parsed.All(), "bench", read.Reach)
		request := api.RunRequest{Seed: 1, Bundle: packed.Digest, SuiteDir: "bench", Tune: &api.Tune{Budget: 1, Reaches: reaches}}
		tasks, _, err := Plan(request, parsed, []api.Machine{machine("a", "cpu", "x")})
		require.NoError(t, err)
		return tasks[0].Code
	}
	for edited, matters := range map[string]bool{"k.c": true, "tile.h": true, "forced.inc": true, "README.md": false, "other.c": false} {
		require.Equal(t, matters, code("", edited) != code("", "new.txt"), edited)
	}
	require.NotEqual(t, code("build: make, ", "README.md"), code("build: make, ", "new.txt"))
}

func TestTimeEndsTheSearch(t *testing.T) {
	task := taskOf(t, tiles, api.MaxTries)
	task.Seconds = 7
	l := lab{kernel: bowl}.run(t, New(task, nil))
	require.Equal(t, 7, l.summary.Tries)
	require.True(t, l.summary.Winner.Changed)
}

func TestACommandCannotWinByLeavingOutRows(t *testing.T) {
	parsed, err := suite.Parse("test", `{suite: s, benchmarks: [{name: c, command: x, defines: {A: 1, B: 1}, tune: [{A: 1}, {A: 2}, {A: 3}, {A: 4}]}]}`)
	require.NoError(t, err)
	tasks, notes, err := Plan(api.RunRequest{Seed: 1, Tune: &api.Tune{Budget: 9}}, parsed, []api.Machine{machine("a", "cpu", "x")})
	require.NoError(t, err)
	require.Contains(t, notes[0], `no "check"`)
	w := lab{kernel: func(spec job.Spec) job.Result {
		a, _ := sizes(spec)
		r := job.NewResult(spec, job.OK)
		r.Parts = []job.Part{{Name: "x", Status: job.OK, Stated: job.Rates{GBps: new(a)}}, {Name: "y", Status: job.OK, Stated: job.Rates{GBps: new(4 * a)}}}
		switch a {
		case 3:
			r.Parts[0].Status = job.Incorrect
		case 4:
			r.Parts = r.Parts[1:]
		}
		return r
	}}.run(t, New(tasks[0], nil)).summary.Winner
	require.Equal(t, []any{"A=2 B=1", "A=2", "gbps"}, []any{w.Defines.String(), w.Entry.String(), w.Figure})
	require.InDeltaSlice(t, []float64{4, 2}, []float64{w.Value, *w.Speedup}, 1e-9)
}

func TestPlanning(t *testing.T) {
	testenv.Slow(t)
	request := api.RunRequest{Tune: &api.Tune{Budget: 1}}
	fleet := []api.Machine{machine("a", "cpu", "x"), machine("b", "cpu", "y"), machine("c", "cpu", "x"), machine("d", "cuda", "NVIDIA H100")}
	tasks, _, err := Plan(request, parse(t, tiles), fleet)
	require.NoError(t, err)
	require.Equal(t, [][]string{{"a", "c"}, {"b"}}, [][]string{tasks[0].Machines, tasks[1].Machines})
	require.NotEqual(t, tasks[0].Code, tasks[1].Code)

	_, _, err = Plan(request, parse(t, "defines: {A: 1}"), fleet)
	require.ErrorContains(t, err, "nothing to tune")

	beside, err := suite.Load("../../examples/matmul/kfarm.yaml")
	require.NoError(t, err)
	for named, want := range map[string]string{"": "tiled", "tuned": "tuned", "tiled tuned": "tiled tuned"} {
		narrowed := request
		narrowed.Filter.Variants = strings.Fields(named)
		tasks, _, err = Plan(narrowed, beside, fleet[:1])
		require.NoError(t, err)
		var variants []string
		for _, task := range tasks {
			variants = append(variants, task.Spec.Variant)
		}
		require.ElementsMatch(t, strings.Fields(want), variants, "a built-in kernel beside the user's is tuned only by name")
	}

	for _, name := range []string{"training", "decode"} {
		builtin, err := suite.Builtin(name)
		require.NoError(t, err)
		tasks, _, err = Plan(request, builtin, fleet[3:])
		require.NoError(t, err)
		require.NoError(t, Check(tasks))
	}

	var lists []string
	for _, name := range strings.Fields("A B C D E F G H I") {
		lists = append(lists, name+": [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]")
	}
	billion := "tune: {" + strings.Join(lists, ", ") + "}, where: "
	require.NoError(t, CheckSuite(parse(t, billion+"A + B + C + D + E + F + G + H + I < m").All()))
	require.ErrorContains(t, CheckSuite(parse(t, billion+"A*I > 100").All()), "b own: the space has no configuration")
	require.ErrorContains(t, CheckSuite(parse(t, "tune: [{A: 1}], where: m < 0").All()), "no configuration")
}
