package gate

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/suite"
)

func successionOf(t *testing.T, lines string) suite.Succession {
	t.Helper()
	suite, err := suite.Parse("", "suite: s\nbenchmarks: [{name: b, command: c}]\n"+lines)
	require.NoError(t, err)
	return suite.Succession
}

func TestAKilledBaseIsNotAWrongOne(t *testing.T) {
	for _, c := range []struct {
		status job.Status
		reason string
		want   job.Verdict
	}{
		{job.Incorrect, "the check failed (signal: killed), so nothing was timed", job.VerdictIncomplete},
		{job.Incorrect, "the check failed (exit status 137), so nothing was timed", job.VerdictIncomplete},
		{job.Incorrect, "the machine ran out of memory, and the check failed (exit status 2), so nothing was timed", job.VerdictIncomplete},
		{job.Crashed, "the machine ran out of memory, and the command failed (exit status 2)", job.VerdictIncomplete},
		{job.Incorrect, "the check failed (exit status 1), so nothing was timed: test_SIGTERM failed", job.VerdictPass},
	} {
		j := steadily(t, termsFor(command(), api.GatePaired), job.Result{Status: c.status, Reason: c.reason}, printed(part("x", 100)))
		require.Equal(t, c.want, verdict(j), c.reason)
	}
}

func TestOneBadRoundOfTheBaseExcusesNothing(t *testing.T) {
	first := func(spec job.Spec, bad, base, head job.Result) job.Verdict {
		j, _ := play(t, termsFor(spec, api.GatePaired), func(round int) job.Result {
			if round == 0 {
				return pair(bad, head)
			}
			return pair(base, head)
		})
		return verdict(j)
	}
	cutShort := printed(job.Part{Name: "package", Status: job.Crashed, Reason: "signal: killed"})
	require.Equal(t, job.VerdictRegressed, first(command(), cutShort, printed(part("x", 1)), printed(part("x", 100))))

	j, _ := play(t, termsFor(kernel(), api.GatePaired), func(round int) job.Result {
		return pair([]job.Result{{Status: job.Crashed, Reason: "signal: killed"}, timed(1)}[min(round, 1)], failed(job.Unsupported))
	})
	require.Equal(t, job.Lost, j.Results[0].Status, "the head has dropped a kernel")
}

func TestAHeadThatMendsItsBaseKeepsItsRows(t *testing.T) {
	records := &shelf{earlier: Earlier{Measured: []job.ID{{Name: "x"}, {Name: "y"}}}}
	j, _ := playOn(t, records, termsFor(command(), api.GatePaired), func(int) job.Result { return pair(failed(job.Incorrect), printed(part("x", 1))) })
	require.Equal(t, map[string]api.Change{"x": api.New, "y": api.Incomplete}, changes(j))
}

func TestOnlyTheBasesOwnResultsClearAHead(t *testing.T) {
	x, y := StoredFigure{job.ID{Name: "x"}, job.FigureSeconds}, StoredFigure{job.ID{Name: "y"}, job.FigureSeconds}
	for name, c := range map[string]struct {
		atBase     []StoredFigure
		base, head job.Result
		want       job.Verdict
	}{
		"cleared":                     {[]StoredFigure{x}, failed(job.Lost), printed(part("x", 2)), job.VerdictPass},
		"a faster base, never stored": {[]StoredFigure{}, printed(part("x", 1)), printed(part("x", 2)), job.VerdictRegressed},
		"a dropped row":               {[]StoredFigure{x, y}, printed(part("x", 2), part("y", 2)), printed(part("x", 2)), job.VerdictIncomplete},
	} {
		records := &shelf{history: slices.Repeat([]float64{2}, 20), atBase: c.atBase}
		j, _ := playOn(t, records, termsFor(command(), api.GateHistory), func(int) job.Result { return pair(c.base, c.head) })
		require.Equal(t, c.want, verdict(j), name)
	}
}

func TestLinesThatBothSuitesHave(t *testing.T) {
	zero := job.Part{Name: "y", Status: job.Lost, Reason: "a time of 0"}
	for _, c := range []struct {
		lines      string
		base, head job.Result
		want       job.Verdict
	}{
		{"retired: [y]", printed(part("x", 1), zero), printed(part("x", 1), zero), job.VerdictPass},
		{"renamed: {x: z}", printed(part("x", 1)), printed(part("z", 2)), job.VerdictRegressed},
		{"renamed: {x: z}", printed(part("x", 1)), printed(part("x", 1)), job.VerdictPass},
		{"renamed: {x: z}", printed(part("x", 9), part("z", 1)), printed(part("x", 9), part("z", 1)), job.VerdictPass},
		{"renamed: {x: z}", printed(part("x", 9), part("z", 1)), printed(part("z", 1)), job.VerdictIncomplete},
	} {
		for _, sinceBase := range []string{"", c.lines} {
			terms := termsFor(command(), api.GatePaired)
			terms.Succession, terms.SinceBase = successionOf(t, c.lines), successionOf(t, sinceBase)
			require.Equal(t, c.want, verdict(steadily(t, terms, c.base, c.head)), "%v, since the base: %q", c, sinceBase)
		}
	}
}

func TestARowThatKeepsOnlyALesserFigureIsMissing(t *testing.T) {
	memory := job.Part{Name: "x", Status: job.OK, Metrics: map[string]float64{"memory": 5}, Units: map[string]job.Unit{"memory": {Better: job.Lower}}}
	earlier := Earlier{Measured: []job.ID{{Name: "x"}}, MainFigures: map[job.ID]string{{Name: "x"}: job.FigureSeconds}}
	results := printed(memory).Expand(command())
	held, _ := earlier.Hold(command(), results, suite.Succession{})
	require.Equal(t, job.Lost, held[0].Status)
	require.Contains(t, held[0].Reason, `retired: ["x:seconds"]`)
	held, _ = earlier.Hold(command(), results, successionOf(t, "retired: ['x:seconds']"))
	require.Equal(t, results, held)
}

func TestABuildThatFailsInALaterRoundIsNoWrongBase(t *testing.T) {
	j, _ := play(t, termsFor(command(), api.GatePaired), func(round int) job.Result {
		return pair([]job.Result{failed(job.Lost), {Status: job.Crashed, Reason: "the build failed"}}[min(round, 1)], printed(part("x", 100)))
	})
	require.True(t, verdict(j) == job.VerdictIncomplete && j.Comparisons[0].BaseUnbuilt)
}
