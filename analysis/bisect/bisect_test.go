package bisect

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api/bisection"
	"github.com/kernelfarm/kernelfarm/job"
)

// A line gives each commit's time, or one of these.
const (
	unbuildable = -1
	wrong       = -2
	untimed     = -3
)

type line []float64

func stepAt(commits, culprit int, after float64) line {
	return slices.Concat(slices.Repeat(line{1}, culprit), slices.Repeat(line{after}, commits-culprit))
}

func (l line) with(value float64, positions ...int) line {
	l = slices.Clone(l)
	for _, p := range positions {
		l[p] = value
	}
	return l
}

// judged is the reading of a gate with a minimum effect of 3%, whose interval reaches margin to either side.
func judged(ratio, margin float64) bisection.Reading {
	r := bisection.Reading{Finding: bisection.Inconclusive, Ratio: ratio, Low: ratio / (1 + margin), High: ratio * (1 + margin)}
	switch {
	case r.Low > 1 && ratio > 1.03:
		r.Finding = bisection.Slower
	case r.High < 1 && ratio < 1/1.03:
		r.Finding = bisection.Faster
	case r.Low > 1/1.03 && r.High < 1.03:
		r.Finding = bisection.Same
	}
	return r
}

func (l line) compare(p Probe) bisection.Reading {
	switch base, head := l[p.Base], l[p.Head]; {
	case head == unbuildable:
		return bisection.Reading{Finding: bisection.Untestable}
	case head == wrong:
		return bisection.Reading{Finding: bisection.Wrong}
	case base == unbuildable, base == wrong:
		return bisection.Reading{Finding: bisection.Void, Reason: "the base failed"}
	case head == untimed:
		return bisection.Reading{Finding: bisection.Right}
	default:
		return judged(head/base, 0.005)
	}
}

func run(t *testing.T, commits int, compare func(Probe) bisection.Reading) (Conclusion, []Step) {
	t.Helper()
	return runLine(t, Line{Commits: commits}, compare)
}

func runLine(t *testing.T, l Line, compare func(Probe) bisection.Reading) (Conclusion, []Step) {
	t.Helper()
	var steps []Step
	for {
		probe, end := l.Next(steps)
		if end != nil {
			return *end, steps
		}
		require.True(t, 0 <= probe.Base && probe.Base <= probe.Head && probe.Head < l.Commits, probe)
		require.Less(t, len(steps), MaxSteps+maxTries)
		steps = append(steps, Step{probe, compare(probe)})
	}
}

func TestEveryCulpritIsFoundInLogarithmicSteps(t *testing.T) {
	for commits := 2; commits <= 70; commits++ {
		for culprit := 1; culprit < commits; culprit++ {
			for after, verdict := range map[float64]job.Verdict{1.1: job.VerdictRegressed, 0.9: job.VerdictPass, wrong: job.VerdictIncorrect} {
				end, steps := run(t, commits, stepAt(commits, culprit, after).compare)
				require.Equal(t, []any{bisection.Found, culprit, verdict}, []any{end.Outcome, end.FirstBad, end.Verdict()})
				require.Equal(t, Probe{bisection.Confirm, 0, commits - 1}, steps[0].Probe)
				require.Equal(t, Probe{bisection.Verify, culprit - 1, culprit}, steps[len(steps)-1].Probe)
				if after == wrong {
					require.Equal(t, Probe{bisection.Confirm, 0, 0}, steps[1].Probe)
					steps = steps[1:]
				}
				require.LessOrEqual(t, len(steps), 2+bits.Len(uint(commits-2)))
			}
		}
	}
}

func TestAForkedLineStartsFromItsMergeBase(t *testing.T) {
	const commits = 12
	for _, after := range []float64{1.5, wrong} {
		for culprit := mergeBase; culprit < commits; culprit++ {
			end, steps := runLine(t, Line{commits, true}, stepAt(commits, culprit, after).compare)
			require.Equal(t, mergeBase, steps[slices.IndexFunc(steps, func(s Step) bool { return s.Phase == bisection.Halve })].Head)
			require.Equal(t, after == wrong, ChecksOnly(steps))
			want := bisection.Found
			if culprit == mergeBase {
				want = bisection.BadMergeBase
			}
			require.Equal(t, []any{want, culprit}, []any{end.Outcome, end.FirstBad})
			require.NotEqual(t, job.VerdictPass, end.Verdict())
		}
	}
}

func TestAFigureThatStartsAtZero(t *testing.T) {
	// The first step is as many times worse as the second, and a small part of the whole.
	spills := []float64{0, 0, 1, 1, 1, 1, 90, 90, 90}
	end, _ := run(t, len(spills), func(p Probe) bisection.Reading {
		base, head := spills[p.Base], spills[p.Head]
		r := bisection.Reading{Finding: bisection.Same}
		if base > 0 {
			r = judged(head/base, 0.005)
		} else if head > 0 {
			r.Finding = bisection.Slower
		}
		r.BaseValue, r.HeadValue = &base, &head
		return r
	})
	require.Equal(t, []any{bisection.Found, 6}, []any{end.Outcome, end.FirstBad})
}

func TestEveryPatternOfUnbuildableCommits(t *testing.T) {
	const commits = 11
	for culprit := 1; culprit < commits; culprit++ {
		for pattern := range 1 << (commits - 2) {
			l := stepAt(commits, culprit, 1.2)
			for p := 1; p < commits-1; p++ {
				if pattern>>(p-1)&1 == 1 {
					l[p] = unbuildable
				}
			}
			good, bad, outcome := culprit-1, culprit, bisection.Found
			for ; l[good] == unbuildable; good-- {
				outcome = bisection.OneOfSeveral
			}
			for ; l[bad] == unbuildable; bad++ {
				outcome = bisection.OneOfSeveral
			}
			end, steps := run(t, commits, l.compare)
			require.Equal(t, []any{outcome, good, bad}, []any{end.Outcome, end.LastGood, end.FirstBad}, l)
			require.LessOrEqual(t, len(steps), commits, "no commit is tried twice")
			for p := good + 1; p < bad; p++ {
				require.Contains(t, end.Skipped, p)
			}
		}
	}
}

func TestOutcomes(t *testing.T) {
	ramp := func(each float64) (l line) {
		for i := range 33 {
			l = append(l, math.Pow(each, float64(i)))
		}
		return l
	}
	for name, c := range map[string]struct {
		line      line
		outcome   bisection.Outcome
		good, bad int
		verdict   job.Verdict
	}{
		"the same":                        {stepAt(9, 4, 1.01), bisection.NoDifference, 0, 8, job.VerdictPass},
		"a gradual speed-up":              {append(ramp(0.95), math.Pow(0.95, 33)), bisection.Gradual, 16, 17, job.VerdictPass},
		"a test that passes":              {line{untimed, untimed, untimed}, bisection.NoDifference, 0, 2, job.VerdictPass},
		"at the edge of the effect":       {stepAt(9, 4, 1.029), bisection.Unconfirmed, 0, 8, job.VerdictInconclusive},
		"the bad end does not build":      {line{1, 1, unbuildable}, bisection.Failed, 0, 2, job.VerdictIncomplete},
		"the good end is wrong":           {line{wrong, 1, 2}, bisection.Failed, 0, 2, job.VerdictIncomplete},
		"both ends are wrong":             {line{wrong, wrong, wrong}, bisection.Failed, 0, 2, job.VerdictIncomplete},
		"a small slowdown comes first":    {line{1, 1.05, 1.05, 1.05, 1.05, 1.05, 1.6, 1.6, 1.6}, bisection.Found, 5, 6, job.VerdictRegressed},
		"a small slowdown follows":        {line{1, 1, 1.5, 1.5, 1.5, 1.5, 1.6, 1.6, 1.6}, bisection.Found, 1, 2, job.VerdictRegressed},
		"a speed-up comes first":          {line{1, 0.5, 0.5, 0.5, 0.5, 1.2, 1.2}, bisection.Found, 4, 5, job.VerdictRegressed},
		"two like slowdowns":              {line{1, 1, 1.2, 1.2, 1.2, 1.2, 1.5, 1.5}, bisection.Gradual, 5, 6, job.VerdictRegressed},
		"a creep below the effect":        {append(ramp(1.01), math.Pow(1.01, 33)), bisection.Gradual, 16, 17, job.VerdictRegressed},
		"a creep above it":                {append(ramp(1.05), math.Pow(1.05, 33)), bisection.Gradual, 16, 17, job.VerdictRegressed},
		"a wrong commit has no time":      {stepAt(9, 7, 2).with(wrong, 4), bisection.Found, 6, 7, job.VerdictRegressed},
		"a wrong parent":                  {stepAt(9, 5, 2).with(wrong, 4), bisection.OneOfSeveral, 3, 5, job.VerdictRegressed},
		"slow commits are not wrong ones": {line{1, 1, 2, 2, 2, 2, wrong, wrong, wrong}, bisection.Found, 5, 6, job.VerdictIncorrect},
		"a test that starts to fail":      {line{untimed, untimed, untimed, wrong, wrong}, bisection.Found, 2, 3, job.VerdictIncorrect},
		"wrong after a broken build":      {line{1, 1, unbuildable, wrong, wrong}, bisection.OneOfSeveral, 1, 3, job.VerdictIncorrect},
	} {
		t.Run(name, func(t *testing.T) {
			end, _ := run(t, len(c.line), c.line.compare)
			require.Equal(t, []any{c.outcome, c.good, c.bad, c.verdict}, []any{end.Outcome, end.LastGood, end.FirstBad, end.Verdict()})
		})
	}
}

// except is l, but for the first so many comparisons of one probe.
func except(l line, probe Probe, times int, reading bisection.Reading) func(Probe) bisection.Reading {
	return func(p Probe) bisection.Reading {
		if p == probe && times > 0 {
			times--
			return reading
		}
		return l.compare(p)
	}
}

func TestAMisledSearchNamesNoCulprit(t *testing.T) {
	for after, lie := range map[float64]bisection.Reading{1.2: judged(1.2, 0.005), wrong: {Finding: bisection.Wrong}} {
		end, _ := run(t, 9, except(stepAt(9, 7, after), Probe{bisection.Halve, 0, 4}, 1, lie))
		require.Equal(t, []any{bisection.Unverified, 4, bisection.Same}, []any{end.Outcome, end.FirstBad, end.Last.Finding})
	}
	for _, jump := range []bisection.Reading{judged(1.2, 0.3), judged(1.04, 0.005), {Finding: bisection.Wrong}, {Finding: bisection.Untestable}} {
		end, _ := run(t, 9, except(stepAt(9, 7, 1.2), Probe{bisection.Verify, 6, 7}, 1, jump))
		require.Equal(t, bisection.Unverified, end.Outcome, jump)
	}
}

func TestADoubtfulStepIsRepeated(t *testing.T) {
	l, middle := stepAt(9, 7, 1.2), Probe{bisection.Halve, 0, 4}
	_, plain := run(t, 9, l.compare)
	end, steps := run(t, 9, except(l, middle, 1, judged(1.11, 0.1)))
	require.Equal(t, []any{bisection.Found, 7, len(plain) + 1}, []any{end.Outcome, end.FirstBad, len(steps)})
	end, steps = run(t, 9, except(l, middle, 99, bisection.Reading{Finding: bisection.Inconclusive, Ratio: 1.05}))
	require.Equal(t, []any{bisection.Found, 7, len(plain) + maxTries - 1}, []any{end.Outcome, end.FirstBad, len(steps)})
}

func TestAFaultOfTheFarmIsRetriedAndNeverBlamesACommit(t *testing.T) {
	l, fault := stepAt(9, 7, 1.2), bisection.Reading{Finding: bisection.Void, Reason: "lost"}
	_, plain := run(t, 9, l.compare)
	for _, step := range plain {
		end, _ := run(t, 9, except(l, step.Probe, maxTries-1, fault))
		require.Equal(t, []any{bisection.Found, 7, []int(nil)}, []any{end.Outcome, end.FirstBad, end.Skipped})
		end, _ = run(t, 9, except(l, step.Probe, maxTries, fault))
		require.Equal(t, []any{bisection.Failed, "lost"}, []any{end.Outcome, end.Last.Reason})
		require.True(t, end.LastGood < 7 && end.FirstBad >= 7)
	}
}

func TestALongUnbuildableStretch(t *testing.T) {
	broken := func(culprit int) line {
		l := stepAt(4096, culprit, 1.2)
		for p := 1000; p < 3000; p++ {
			l[p] = unbuildable
		}
		return l
	}
	for _, culprit := range []int{1, 999, 3001, 4095} {
		end, steps := run(t, 4096, broken(culprit).compare)
		require.Equal(t, []any{bisection.Found, culprit}, []any{end.Outcome, end.FirstBad})
		require.Less(t, len(steps), 30)
	}
	end, steps := run(t, 4096, broken(2000).compare)
	require.Equal(t, []any{bisection.OneOfSeveral, 999, 3000}, []any{end.Outcome, end.LastGood, end.FirstBad})
	require.Len(t, steps, MaxSteps+1)
}

// Each reading of a 10% slowdown is off by 2% (one standard deviation), and has a 99% interval.
func TestNoiseSeldomBlamesTheWrongCommit(t *testing.T) {
	const searches, commits, noise = 2000, 200, 0.02
	random, right, blamed := rand.New(rand.NewPCG(1, 2)), 0, 0
	for range searches {
		culprit := 1 + random.IntN(commits-1)
		l := stepAt(commits, culprit, 1.1)
		end, _ := run(t, commits, func(p Probe) bisection.Reading {
			return judged(l[p.Head]/l[p.Base]*math.Exp(noise*random.NormFloat64()), math.Expm1(2.58*noise))
		})
		switch {
		case end.Outcome != bisection.Found:
		case end.FirstBad == culprit:
			right++
		default:
			blamed++
		}
	}
	t.Logf("of %d searches, %d found the culprit and %d blamed another commit", searches, right, blamed)
	require.Greater(t, right, searches*9/10)
	require.LessOrEqual(t, blamed, searches/200)
}

func TestAnInterruptedSearchKeepsWhatItKnows(t *testing.T) {
	_, steps := run(t, 9, stepAt(9, 7, 1.2).compare)
	for taken, want := range [][2]int{{0, 8}, {0, 8}, {4, 8}, {6, 8}, {6, 7}} {
		end := Line{Commits: 9}.Interrupt(steps[:taken], bisection.Cancelled, "why")
		require.Equal(t, []any{bisection.Cancelled, want, "why", job.VerdictIncomplete}, []any{end.Outcome, [2]int{end.LastGood, end.FirstBad}, end.Last.Reason, end.Verdict()})
	}
}
