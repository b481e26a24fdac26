package contest

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/abtest"
	"github.com/kernelfarm/kernelfarm/internal/api"
	"github.com/kernelfarm/kernelfarm/internal/job"
)

func kernel() job.Spec {
	return job.Spec{ID: job.ID{Name: "k"}, Op: "matmul", Timer: job.TimerDevice, Workspace: &job.Workspace{}, Budget: job.DefaultBudget()}
}

func command() job.Spec {
	return job.Spec{ID: job.ID{Name: "job"}, Op: job.CommandOp, Command: &job.Command{}, Workspace: &job.Workspace{}}
}

func termsFor(spec job.Spec, gate api.Gate) Terms {
	if gate != api.GateHistory {
		spec.Base = new(spec)
	}
	return Terms{Spec: spec, Gate: gate, Jobs: 1, MaxRounds: 60, MinEffect: func(string) float64 { return 0.03 }}
}

func timed(seconds float64) job.Result {
	return job.Result{Status: job.OK, MaxError: new(0.0), Timing: job.Timing{Seconds: &seconds}}
}

func printed(parts ...job.Part) job.Result { return job.Result{Status: job.OK, Parts: parts} }

func part(name string, seconds float64) job.Part {
	return job.Part{Name: name, Status: job.OK, Seconds: seconds}
}

func failed(status job.Status) job.Result { return job.Result{Status: status, Reason: "why"} }

func pair(base, head job.Result) job.Result {
	head.Base = &base
	return head
}

// play adds rounds until the job is judged, as the farm does.
func play(t *testing.T, terms Terms, measure func(round int) job.Result) (j *Judgement, rounds int) {
	t.Helper()
	var soFar []job.Result
	for j == nil {
		require.LessOrEqual(t, len(soFar), terms.MaxRounds, "the rounds must end")
		soFar = append(soFar, Vet(terms.Spec, measure(len(soFar))))
		var err error
		j, err = terms.Judge(soFar)
		require.NoError(t, err)
	}
	return j, len(soFar)
}

func changes(j *Judgement) map[string]api.Change {
	byName := map[string]api.Change{}
	for _, c := range j.Comparisons {
		byName[c.Name] = c.Change
	}
	return byName
}

func TestRoundZeroIsNotTimed(t *testing.T) {
	j, rounds := play(t, termsFor(kernel(), api.GatePaired), func(round int) job.Result {
		if round == 0 {
			return pair(timed(9), timed(1))
		}
		return pair(timed(2), timed(2.2))
	})
	c := j.Comparisons[0]
	require.Equal(t, api.Slower, c.Change)
	require.Equal(t, slices.Repeat([]float64{2}, rounds-1), c.BaseSamples)
	require.Equal(t, rounds-1, c.Rounds)
	require.InDelta(t, 1.1, *c.Ratio, 1e-9)
	require.Equal(t, 2.2, *j.Results[0].Seconds)
	require.Equal(t, "10.0% slower than the base", j.Results[0].Regression)
}

func TestWhatCannotBeCompared(t *testing.T) {
	untimed := job.Result{Status: job.OK, MaxError: new(0.0), Conditions: job.Conditions{Emulated: true}}
	noDevice := job.Result{Status: job.Unsupported, Fault: job.FaultNoDevice, Reason: "why"}
	for name, c := range map[string]struct {
		round  job.Result
		from   int
		status job.Status
		change api.Change
	}{
		"a wrong head":                  {pair(timed(1), failed(job.Incorrect)), 0, job.Incorrect, ""},
		"a head that goes wrong later":  {pair(timed(1), failed(job.Incorrect)), 3, job.Incorrect, ""},
		"a head that stops running":     {pair(timed(1), failed(job.Unsupported)), 3, job.Lost, ""},
		"a wrong base":                  {pair(failed(job.Incorrect), timed(1)), 0, job.OK, api.Inconclusive},
		"a base that crashes later":     {pair(failed(job.Crashed), timed(1)), 3, job.OK, api.Inconclusive},
		"a base that cannot run it":     {pair(failed(job.Unsupported), timed(1)), 0, job.OK, api.New},
		"a head that cannot run it":     {pair(timed(1), failed(job.Unsupported)), 0, job.Unsupported, api.Vanished},
		"a base that was lost":          {pair(failed(job.Lost), timed(1)), 2, job.Lost, ""},
		"a base without its device":     {pair(noDevice, timed(1)), 0, job.Lost, ""},
		"a head without its device":     {pair(timed(1), noDevice), 0, job.Unsupported, ""},
		"a worker that ignores a base":  {timed(1), 0, job.Lost, ""},
		"a base that claims no check":   {pair(job.Result{Status: job.OK, Timing: timed(1).Timing}, timed(1)), 0, job.OK, api.Inconclusive},
		"answers with no time at all":   {pair(untimed, untimed), 0, job.OK, ""},
		"a time that stops being given": {pair(timed(1), untimed), 2, job.Lost, ""},
	} {
		t.Run(name, func(t *testing.T) {
			j, rounds := play(t, termsFor(kernel(), api.GatePaired), func(round int) job.Result {
				if round < c.from {
					return pair(timed(1), timed(1))
				}
				return c.round
			})
			require.Equal(t, c.from+1, rounds)
			require.Len(t, j.Results, 1)
			require.Equal(t, c.status, j.Results[0].Status)
			require.Equal(t, c.change, changes(j)["k"])
			require.True(t, c.status == job.OK || j.Results[0].Seconds == nil)
		})
	}
}

func TestACommandsResultsAreJudgedOneByOne(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	noisy := func() float64 { return 1 + rng.Float64() }
	j, rounds := play(t, termsFor(command(), api.GatePaired), func(int) job.Result {
		return pair(
			printed(part("same", 1), part("faster", 2), part("noisy", noisy()), part("gone", 1), part("test", 0)),
			printed(part("same", 1), part("faster", 1), part("noisy", noisy()), part("added", 1), part("test", 0)))
	})
	require.Equal(t, map[string]api.Change{
		"same": api.Same, "faster": api.Faster, "noisy": api.Inconclusive, "added": api.New, "gone": api.Vanished,
	}, changes(j))
	require.Len(t, j.Results, 5)
	require.Equal(t, 61, rounds)
	require.Equal(t, abtest.Rule{Family: 4}.FewestRounds(), j.Comparisons[0].Rounds, "it was decided long before the job ended")
}

func TestACommandThatChangesItsResultsNeverPasses(t *testing.T) {
	wrong := func(name string) job.Part { return job.Part{Name: name, Status: job.Incorrect, Reason: "why"} }
	for want, later := range map[job.Verdict][]job.Result{
		job.VerdictIncomplete: {printed(part("a", 1))},
		job.VerdictIncorrect:  {printed(part("a", 1), wrong("b")), printed(part("a", 1), part("b", 1), wrong("c")), failed(job.Timeout)},
	} {
		for _, odd := range later {
			j, _ := play(t, termsFor(command(), api.GatePaired), func(round int) job.Result {
				usual := printed(part("a", 1), part("b", 1))
				if round == 2 {
					return pair(usual, odd)
				}
				return pair(usual, usual)
			})
			require.Equal(t, want, job.TallyOf(j.Results).Verdict(1), odd)
		}
	}
}

func TestAResultThatOnlyTheFirstRoundLacksNeverPasses(t *testing.T) {
	with := func(x job.Part) job.Result { return printed(part("a", 1), x) }
	without, fast, slow := printed(part("a", 1)), with(part("x", 1)), with(part("x", 3))
	skipped, wrong := with(job.Part{Name: "x", Status: job.Unsupported}), with(job.Part{Name: "x", Status: job.Incorrect})
	for name, c := range map[string]struct {
		first, later job.Result
		status       job.Status
		change       api.Change
	}{
		"left out by the head": {pair(fast, without), pair(fast, slow), job.Lost, ""},
		"untimed at the head":  {pair(fast, with(part("x", 0))), pair(fast, slow), job.Lost, ""},
		"skipped, then timed":  {pair(fast, skipped), pair(fast, slow), job.Lost, ""},
		"skipped, then wrong":  {pair(fast, skipped), pair(fast, wrong), job.Incorrect, ""},
		"skipped throughout":   {pair(fast, skipped), pair(fast, skipped), job.Unsupported, api.Vanished},
		"left out by the base": {pair(without, slow), pair(fast, slow), job.OK, api.Inconclusive},
	} {
		t.Run(name, func(t *testing.T) {
			j, _ := play(t, termsFor(command(), api.GatePaired), func(round int) job.Result {
				if round == 0 {
					return c.first
				}
				return c.later
			})
			require.Len(t, j.Results, 2)
			require.Equal(t, c.status, j.Results[1].Status)
			require.Equal(t, c.change, changes(j)["x"])
		})
	}
}

func TestARateWithoutATimeIsInconclusive(t *testing.T) {
	rate := func(gflops float64) job.Result {
		return printed(job.Part{Name: "rate", Status: job.OK, Metrics: map[string]float64{"gflops": gflops}}, part("test", 0),
			job.Part{Name: "all tests", Status: job.OK, Metrics: map[string]float64{"passed": 3}})
	}
	j, _ := play(t, termsFor(command(), api.GatePaired), func(int) job.Result { return pair(rate(100), rate(20)) })
	require.Equal(t, map[string]api.Change{"rate": api.Inconclusive}, changes(j))
}

func TestATestThatFailsInALaterRoundCounts(t *testing.T) {
	j, _ := play(t, termsFor(command(), api.GatePaired), func(round int) job.Result {
		usual := printed(part("a", 1), part("test", 0))
		if round == 2 {
			return pair(usual, printed(part("a", 1), job.Part{Name: "test", Status: job.Incorrect, Reason: "why"}))
		}
		return pair(usual, usual)
	})
	require.Equal(t, "in round 3: why", j.Results[1].Reason)
}

func TestTooFewRoundsForTheRunAreRaised(t *testing.T) {
	terms := termsFor(kernel(), api.GatePaired)
	terms.Jobs, terms.MaxRounds = 20, 10
	var rounds []job.Result
	for round := range 13 {
		noise := float64(round) / 100
		rounds = append(rounds, Vet(terms.Spec, pair(timed(1+noise), timed(3+noise))))
	}
	j, err := terms.Judge(rounds)
	require.NoError(t, err)
	require.Equal(t, api.Slower, j.Comparisons[0].Change)
	require.Equal(t, 12, j.Comparisons[0].Rounds)
}

func TestAgainstHistory(t *testing.T) {
	for _, c := range []struct {
		stored  int
		seconds float64
		want    api.Change
	}{{20, 1, api.Same}, {20, 1.1, api.Slower}, {1, 2, api.Inconclusive}, {0, 1, api.Inconclusive}} {
		terms := termsFor(kernel(), api.GateHistory)
		terms.History = func(string) ([]float64, error) { return slices.Repeat([]float64{1}, c.stored), nil }
		j, _ := play(t, terms, func(int) job.Result { return timed(c.seconds) })
		require.Equal(t, c.want, j.Comparisons[0].Change)
		require.Equal(t, c.want == api.Inconclusive, j.Comparisons[0].Reason != "")
		require.Equal(t, c.stored == 0, j.Comparisons[0].Ratio == nil)
	}
}

func TestASelfTestCountsBothErrors(t *testing.T) {
	var rates SelfTest
	for trial, c := range []struct{ head, minEffect float64 }{{1, 0.03}, {1, 0.2}, {1.05, 0.03}, {1, 0.03}} {
		terms := termsFor(kernel(), api.GateSelfTest)
		terms.MinEffect = func(string) float64 { return c.minEffect }
		j, _ := play(t, terms, func(int) job.Result { return pair(timed(1), timed(c.head)) })
		rates.Add(int64(trial), j.Comparisons)
	}
	require.Equal(t, []int{1, 3, 0, 4}, []int{rates.FalseAlarms.Count, rates.Planted.Count, rates.Undecided.Count, rates.Planted.Of})
	require.InDeltaSlice(t, []float64{0.25, 0.0456, 0.6994}, []float64{rates.FalseAlarms.Rate, rates.FalseAlarms.Low, rates.FalseAlarms.High}, 1e-4)
}

func TestRoundsAreBalancedAndOnlyTheFirstRunsTheTwin(t *testing.T) {
	spec := kernel()
	spec.Twin, spec.Seed = &job.Twin{Variant: "vanilla"}, 7
	spec.Base = new(spec)
	require.NotNil(t, Task(1, spec, 0).Spec.Twin)
	headFirst := 0
	for round := 1; round <= 60; round++ {
		task := Task(1, spec, round)
		require.True(t, task.Spec.Twin == nil && task.Spec.Base.Twin == nil)
		require.Equal(t, task.Spec.Budget, task.Spec.Base.Budget)
		if task.Round.HeadFirst {
			headFirst++
		}
	}
	require.Equal(t, 30, headFirst)
}
