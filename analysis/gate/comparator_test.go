package gate

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/analysis/abtest"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
)

func kernel() job.Spec {
	return job.Spec{ID: job.ID{Name: "k"}, Op: "matmul", Timer: job.TimerDevice, Workspace: &job.Workspace{}, Budget: job.DefaultBudget()}
}

func command() job.Spec {
	return job.Spec{ID: job.ID{Name: "job"}, Op: job.CommandOp, Command: &job.Command{}, Workspace: &job.Workspace{}}
}

func termsFor(spec job.Spec, gate api.Gate) Terms {
	spec.Base = new(spec)
	return Terms{Spec: spec, Gate: gate, Compare: &api.Compare{}, Jobs: 1, MaxRounds: 60, MinEffect: func(string) (float64, string) { return 0.03, "" }}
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

type shelf struct {
	rounds  []job.Result
	history []float64
	// atBase is nil for the one figure of kernel().
	atBase  []StoredFigure
	earlier Earlier
}

func (s *shelf) AtBase() ([]StoredFigure, error) {
	if s.atBase == nil {
		return []StoredFigure{{kernel().ID, job.FigureSeconds}}, nil
	}
	return s.atBase, nil
}

func (s *shelf) Rounds(from int, visit func(job.Result)) error {
	for _, round := range s.rounds[from:] {
		visit(round)
	}
	return nil
}

func (s *shelf) History(job.ID, job.Figure) ([]float64, error) { return s.history, nil }
func (s *shelf) Earlier() (Earlier, error)                     { return s.earlier, nil }

// play adds rounds until the job is judged, as the farm does. A comparator that is made anew must agree.
func play(t *testing.T, terms Terms, measure func(round int) job.Result, history ...float64) (j *Judgement, rounds int) {
	t.Helper()
	return playOn(t, &shelf{history: history}, terms, measure)
}

func playOn(t *testing.T, records *shelf, terms Terms, measure func(round int) job.Result) (j *Judgement, rounds int) {
	t.Helper()
	c := New(terms)
	for j == nil {
		require.LessOrEqual(t, len(records.rounds), 2*max(terms.MaxRounds, 12)+10, "the rounds must end")
		spec := terms.Spec
		if c.Screening() {
			spec.Base = nil
		}
		records.rounds = append(records.rounds, Vet(spec, measure(len(records.rounds))))
		var err error
		j, err = c.Judge(records)
		require.NoError(t, err)
	}
	again, err := New(terms).Judge(records)
	require.NoError(t, err)
	require.Equal(t, j, again)
	return j, len(records.rounds)
}

// verdict is that of a run with only this job.
func verdict(j *Judgement) job.Verdict {
	tally := job.TallyOf(j.Results)
	for _, c := range j.Comparisons {
		switch c.Change {
		case api.Incomplete:
			tally.Missing++
		case api.Inconclusive:
			tally.Inconclusive++
		}
	}
	return tally.Verdict(1)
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
	because := func(reason string) job.Result { return job.Result{Status: job.Crashed, Reason: reason} }
	for name, c := range map[string]struct {
		round        job.Result
		from, rounds int
		status       job.Status
		change       api.Change
	}{
		"a wrong head":                  {pair(timed(1), failed(job.Incorrect)), 0, 1, job.Incorrect, ""},
		"a head that goes wrong later":  {pair(timed(1), failed(job.Incorrect)), 3, 4, job.Incorrect, ""},
		"a head that stops running":     {pair(timed(1), failed(job.Unsupported)), 3, 4, job.Lost, ""},
		"a wrong base":                  {pair(failed(job.Incorrect), timed(1)), 0, 3, job.OK, api.New},
		"a base that always crashes":    {pair(because("signal: segmentation fault"), timed(1)), 0, 3, job.OK, api.New},
		"a base that is always killed":  {pair(because("the command failed (signal: killed)"), timed(1)), 0, 3, job.OK, api.Incomplete},
		"a base that does not build":    {pair(because("the build failed"), timed(1)), 0, 1, job.OK, api.Incomplete},
		"a base that crashes later":     {pair(failed(job.Crashed), timed(1)), 3, 6, job.OK, api.Incomplete},
		"a base that cannot run it":     {pair(failed(job.Unsupported), timed(1)), 0, 1, job.OK, api.New},
		"a head that cannot run it":     {pair(timed(1), failed(job.Unsupported)), 0, 1, job.Lost, api.Incomplete},
		"a base that was lost":          {pair(failed(job.Lost), timed(1)), 2, 5, job.OK, api.Incomplete},
		"a base without its device":     {pair(noDevice, timed(1)), 0, 3, job.OK, api.Incomplete},
		"a head without its device":     {pair(timed(1), noDevice), 0, 1, job.Unsupported, ""},
		"a worker that ignores a base":  {timed(1), 0, 3, job.OK, api.Incomplete},
		"answers with no time at all":   {pair(untimed, untimed), 0, 1, job.OK, ""},
		"a time that stops being given": {pair(timed(1), untimed), 2, 3, job.Lost, ""},
	} {
		t.Run(name, func(t *testing.T) {
			j, rounds := play(t, termsFor(kernel(), api.GatePaired), func(round int) job.Result {
				if round < c.from {
					return pair(timed(1), timed(1))
				}
				return c.round
			})
			require.Equal(t, c.rounds, rounds)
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
		"same": api.Same, "faster": api.Faster, "noisy": api.Inconclusive, "added": api.New, "gone": api.Incomplete,
	}, changes(j))
	require.Len(t, j.Results, 6)
	require.Equal(t, 45, rounds, "the rest could not have decided the noisy one")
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
		"left out by the head": {pair(fast, without), pair(fast, slow), job.Lost, api.Incomplete},
		"untimed at the head":  {pair(fast, with(part("x", 0))), pair(fast, slow), job.Lost, api.Incomplete},
		"skipped, then timed":  {pair(fast, skipped), pair(fast, slow), job.Lost, api.Incomplete},
		"skipped, then wrong":  {pair(fast, skipped), pair(fast, wrong), job.Incorrect, ""},
		"skipped throughout":   {pair(fast, skipped), pair(fast, skipped), job.Lost, api.Incomplete},
		"left out by the base": {pair(without, slow), pair(fast, slow), job.OK, api.Slower},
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
	j, _ := play(t, terms, func(round int) job.Result {
		noise := float64(round) / 100
		return pair(timed(1+noise), timed(3+noise))
	})
	require.Equal(t, api.Slower, j.Comparisons[0].Change)
	require.Equal(t, 12, j.Comparisons[0].Rounds)
}

func TestHistoryOnlyScreens(t *testing.T) {
	for name, c := range map[string]struct {
		stored           int
		then, base, head float64
		want             api.Change
		rounds           int
	}{
		"unchanged":              {20, 1, 1, 1, api.Same, 2},
		"slower":                 {20, 1, 1, 1.1, api.Slower, 8},
		"a machine that drifted": {20, 1, 2, 2, api.Same, 8},
		"a short history":        {1, 1, 1, 2, api.Slower, 7},
		"no history":             {0, 1, 1, 1, api.Same, 7},
	} {
		history := slices.Repeat([]float64{c.then}, c.stored)
		measure := func(int) job.Result { return pair(timed(c.base), timed(c.head)) }
		terms := termsFor(kernel(), api.GateHistory)
		j, rounds := play(t, terms, measure, history...)
		require.Equal(t, []any{c.want, c.rounds, c.base}, []any{j.Comparisons[0].Change, rounds, *j.Comparisons[0].BaseSeconds}, name)

		terms.Compare, terms.Spec.Base = nil, nil
		j, _ = play(t, terms, measure, history...)
		require.Equal(t, name == "unchanged", verdict(j) == job.VerdictPass, name)
		require.Equal(t, name != "unchanged", verdict(j) == job.VerdictIncomplete, name)
	}
}

func TestASelfTestCountsBothErrors(t *testing.T) {
	var rates SelfTest
	for trial, c := range []struct{ head, minEffect float64 }{{1, 0.03}, {1, 0.2}, {1.05, 0.03}, {1, 0.03}} {
		terms := termsFor(kernel(), api.GateSelfTest)
		terms.MinEffect = func(string) (float64, string) { return c.minEffect, "" }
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
	require.NotNil(t, Task(1, spec, 0, 0).Spec.Twin)
	headFirst := 0
	for round := 1; round <= 60; round++ {
		task := Task(1, spec, round, 0)
		require.True(t, task.Spec.Twin == nil && task.Spec.Base.Twin == nil)
		require.Equal(t, task.Spec.Budget, task.Spec.Base.Budget)
		if task.Round.HeadFirst {
			headFirst++
		}
	}
	require.Equal(t, 30, headFirst)
}
