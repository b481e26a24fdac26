package gate

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/suite"
)

func rate(seconds, tflops float64) job.Part {
	return job.Part{Name: "x", Status: job.OK, Seconds: seconds, Stated: job.Rates{TFLOPs: &tflops}}
}

func cycles(count, clockMHz float64) job.Part {
	return job.Part{Name: "x", Status: job.OK, Cycles: count, ClockMHz: clockMHz}
}

func metric(seconds, value float64, unit job.Unit) job.Part {
	return job.Part{Name: "x", Status: job.OK, Seconds: seconds, Metrics: map[string]float64{"m": value}, Units: map[string]job.Unit{"m": unit}}
}

func steadily(t *testing.T, terms Terms, base, head job.Result) *Judgement {
	t.Helper()
	j, _ := play(t, terms, func(int) job.Result { return pair(base, head) })
	return j
}

func TestEveryFigureWithADirectionIsJudged(t *testing.T) {
	type byFigure = map[string]api.Change
	mb, gb := job.Unit{Unit: "MB", Better: job.Lower}, job.Unit{Unit: "GB", Better: job.Lower}
	side, higher := job.Unit{Unit: "s", Better: job.Lower, Side: true}, job.Unit{Unit: "MB", Better: job.Higher}
	for name, c := range map[string]struct {
		base, head job.Part
		want       byFigure
	}{
		"half the rate":                {rate(0, 300), rate(0, 150), byFigure{"tflops": api.Slower}},
		"twice the rate":               {rate(0, 150), rate(0, 300), byFigure{"tflops": api.Faster}},
		"a rate of nothing":            {rate(0, 300), rate(0, 0), byFigure{"tflops": api.Slower}},
		"a rate that restates a time":  {rate(1, 300), rate(2, 150), byFigure{"seconds": api.Slower}},
		"less work in a fixed time":    {rate(1, 300), rate(1, 150), byFigure{"seconds": api.Same, "tflops": api.Slower}},
		"a rate that is dropped":       {rate(1, 300), part("x", 1), byFigure{"seconds": api.Same, "tflops": api.Incomplete}},
		"tripled cycles":               {cycles(100, 0), cycles(300, 0), byFigure{"cycles": api.Slower}},
		"hidden by a faster clock":     {cycles(100, 1000), cycles(300, 3000), byFigure{"cycles": api.Slower}},
		"memory beside a time":         {metric(1, 512, mb), metric(1, 600, mb), byFigure{"seconds": api.Same, "m": api.Slower}},
		"from none to some":            {metric(0, 0, mb), metric(0, 16, mb), byFigure{"m": api.Slower}},
		"none on both sides":           {metric(0, 0, mb), metric(0, 0, mb), byFigure{"m": api.Same}},
		"below zero":                   {metric(0, -10, higher), metric(0, -10.1, higher), byFigure{"m": api.Same}},
		"a side figure":                {metric(1, 1, side), metric(1, 9, side), byFigure{"seconds": api.Same}},
		"only a side figure":           {metric(0, 1, side), metric(0, 9, side), byFigure{}},
		"no direction":                 {metric(0, 1, job.Unit{}), metric(0, 9, job.Unit{}), byFigure{"": api.Incomplete}},
		"no direction beside a time":   {metric(1, 1, job.Unit{}), metric(1, 9, job.Unit{}), byFigure{"seconds": api.Same}},
		"a direction that is added":    {metric(0, 1, job.Unit{Unit: "MB"}), metric(0, 9, mb), byFigure{"m": api.Slower}},
		"a direction that is reversed": {metric(0, 1, mb), metric(0, 9, higher), byFigure{"m": api.Slower}},
		"a larger unit":                {metric(0, 900, mb), metric(0, 1.2, gb), byFigure{"m": api.Slower}},
		"another kind of unit":         {metric(0, 900, mb), metric(0, 1, job.Unit{Unit: "J", Better: job.Lower}), byFigure{"m": api.Incomplete}},
	} {
		j := steadily(t, termsFor(command(), api.GatePaired), printed(c.base), printed(c.head))
		got, slower := byFigure{}, false
		for _, comparison := range j.Comparisons {
			got[comparison.Figure], slower = comparison.Change, slower || comparison.Change == api.Slower
		}
		require.Equal(t, c.want, got, name)
		require.Equal(t, slower, j.Results[0].Regression != "", name)
	}
}

func TestTheBudgetForFalseAlarmsHoldsOverAllFigures(t *testing.T) {
	const runs, figures = 200, 10
	rng, failed := rand.New(rand.NewPCG(3, 4)), 0
	noisy := func() job.Result {
		p := job.Part{Name: "x", Status: job.OK, Metrics: map[string]float64{}, Units: map[string]job.Unit{}}
		for i := range figures {
			name := string(rune('a' + i))
			p.Metrics[name], p.Units[name] = 1+rng.Float64(), job.Unit{Better: []job.Direction{job.Lower, job.Higher}[i%2]}
		}
		return printed(p)
	}
	terms := termsFor(command(), api.GatePaired)
	terms.MaxRounds = 14
	for range runs {
		if j, _ := play(t, terms, func(int) job.Result { return pair(noisy(), noisy()) }); verdict(j) == job.VerdictRegressed {
			failed++
		}
	}
	// With a budget for each figure instead, about 18 would fail.
	require.LessOrEqual(t, failed, 5)
}

func TestARoundThatTheBaseLosesIsRepeated(t *testing.T) {
	for _, lostRound := range []int{0, 1, 4} {
		j, _ := play(t, termsFor(kernel(), api.GatePaired), func(round int) job.Result {
			if round == lostRound {
				return pair(job.Result{Status: job.Crashed, Reason: "signal: killed"}, timed(100))
			}
			return pair(timed(1), timed(100))
		})
		require.Equal(t, job.VerdictRegressed, verdict(j))
		require.Equal(t, 5, j.Comparisons[0].Rounds)
	}
}

func TestAHeadWithoutFiguresStillNeedsItsBase(t *testing.T) {
	unbuilt, terms := job.Result{Status: job.Crashed, Reason: "the build failed"}, termsFor(command(), api.GatePaired)
	j := steadily(t, terms, unbuilt, printed(part("test", 0)))
	require.True(t, verdict(j) == job.VerdictIncomplete && j.Comparisons[0].BaseUnbuilt)

	terms.Compare.AddsSuite = true
	require.Equal(t, map[string]api.Change{"x": api.New}, changes(steadily(t, terms, unbuilt, printed(part("x", 1)))))
}

func TestMissingResultsNeedTheSuitesWord(t *testing.T) {
	withVariant := func(variant string) job.Part {
		return job.Part{Name: "v", Variant: variant, Status: job.OK, Seconds: 1}
	}
	zero := job.Part{Name: "x", Status: job.Lost, Reason: "a time of 0"}
	for _, c := range []struct {
		suite      string
		base, head job.Part
		want       job.Verdict
		reason     string
	}{
		{"", part("x", 1), part("y", 1), job.VerdictIncomplete, `retired: ["x"] or renamed: {"x": "y"}`},
		{"", part("x", 1), zero, job.VerdictIncomplete, `(a time of 0). If that is deliberate, add to the suite file: retired: ["x"]`},
		{"", part("x", 1), part("x", 0), job.VerdictIncomplete, `retired: ["x"]`},
		{"", withVariant("old"), withVariant("new"), job.VerdictIncomplete, `retired: ["v:old"]`},
		{"", part("test", 0), part("another test", 0), job.VerdictPass, ""},
		{"", zero, part("x", 1), job.VerdictPass, ""},
		{"retired: [x]", part("x", 1), part("y", 1), job.VerdictPass, ""},
		{"retired: [x]", part("x", 1), zero, job.VerdictPass, ""},
		{"retired: [x]", part("x", 1), part("x", 2), job.VerdictRegressed, ""},
		{"retired: ['v:old']", withVariant("old"), withVariant("new"), job.VerdictPass, ""},
		{"retired: ['x:tflops']", rate(1, 3), part("x", 1), job.VerdictPass, ""},
		{"renamed: {x: y}", part("x", 1), part("y", 2), job.VerdictRegressed, ""},
		{"renamed: {x: y}", part("x/1", 1), part("y/1", 1), job.VerdictPass, ""},
		{"renamed: {x: y}", part("x", 1), part("z", 1), job.VerdictIncomplete, `retired: ["y"]`},
	} {
		suite, err := suite.Parse("", "suite: s\nbenchmarks: [{name: b, command: c}]\n"+c.suite)
		require.NoError(t, err)
		terms := termsFor(command(), api.GatePaired)
		terms.Succession, terms.SinceBase = suite.Succession, suite.Succession
		j := steadily(t, terms, printed(part("a", 1), c.base), printed(part("a", 1), c.head))
		require.Equal(t, c.want, verdict(j), c)
		require.Contains(t, j.Results[len(j.Results)-1].Reason, c.reason)
	}
}
