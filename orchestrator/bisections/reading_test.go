package bisections

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/analysis/gate"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/api/bisection"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/suite"
)

// outcome is one result of a run, with its comparison if change is set.
type outcome struct {
	name   string
	status job.Status
	reason string
	change api.Change
	ratio  float64
}

func timed(name string, change api.Change, ratio float64) outcome {
	return outcome{name: name, status: job.OK, change: change, ratio: ratio}
}

func failed(name string, status job.Status, reason string) outcome {
	return outcome{name: name, status: status, reason: reason}
}

func TestReadingARun(t *testing.T) {
	for name, c := range map[string]struct {
		outcomes []outcome
		finding  bisection.Finding
		subject  string
	}{
		"the largest slowdown":    {[]outcome{timed("a/1", api.Slower, 1.1), timed("a/2", api.Slower, 1.3), timed("a/3", api.Faster, 0.1)}, bisection.Slower, "a/2"},
		"the largest speed-up":    {[]outcome{timed("a/1", api.Faster, 0.9), timed("a/2", api.Faster, 0.5), timed("a/3", api.Same, 1)}, bisection.Faster, "a/2"},
		"doubt before same":       {[]outcome{timed("a/1", api.Same, 1), timed("a/2", api.Inconclusive, 1)}, bisection.Inconclusive, "a/2"},
		"wrong before slow":       {[]outcome{timed("a/1", api.Slower, 2), failed("a/2", job.Incorrect, "no")}, bisection.Wrong, ""},
		"others do not count":     {[]outcome{timed("a/1", api.Same, 1), timed("b", api.Slower, 2), failed("c", job.Crashed, "no")}, bisection.Same, "a/1"},
		"its command crashed":     {[]outcome{failed("a", job.Crashed, "exit status 1")}, bisection.Wrong, ""},
		"its command hung":        {[]outcome{failed("a", job.Timeout, "still running after 1s")}, bisection.Wrong, ""},
		"the build hung":          {[]outcome{failed("a", job.Timeout, "still building after 1s")}, bisection.Untestable, ""},
		"it is unsupported":       {[]outcome{failed("a/1", job.Unsupported, "no")}, bisection.Untestable, ""},
		"it is gone":              {[]outcome{timed("b", api.Same, 1)}, bisection.Untestable, ""},
		"it has lost its time":    {[]outcome{timed("a/1", api.Vanished, 0)}, bisection.Untestable, ""},
		"it is a test":            {[]outcome{{name: "a/1", status: job.OK}}, bisection.Right, ""},
		"the machine was lost":    {[]outcome{failed("a", job.Lost, "gone")}, bisection.Void, ""},
		"the base failed":         {[]outcome{timed("a/1", api.Incomplete, 0)}, bisection.Void, ""},
		"the base lacks it":       {[]outcome{timed("a/1", api.New, 0)}, bisection.Void, ""},
		"no machine took the run": {nil, bisection.Void, ""},
	} {
		t.Run(name, func(t *testing.T) {
			var results []job.Result
			var comparisons []api.Comparison
			for _, o := range c.outcomes {
				r := job.Result{ID: job.ID{Name: o.name}, Status: o.status, Reason: o.reason}
				comparison := api.Comparison{ID: r.ID, Change: o.change}
				if o.change != "" && o.change != api.Vanished {
					r.Seconds = new(1.0)
				}
				if o.ratio > 0 {
					comparison.Ratio = &o.ratio
				}
				if results = append(results, r); o.change != "" {
					comparisons = append(comparisons, comparison)
				}
			}
			matches := suite.Following("a/*", suite.Filter{})
			reading, subject := interest{follows: func(id job.ID) bool { return matches(id.Name) }}.read(nil, results, comparisons)
			require.Equal(t, c.finding, reading.Finding)
			if c.subject == "" {
				require.Nil(t, subject)
			} else {
				require.Equal(t, c.subject, subject.Name)
			}
		})
	}
}

func TestARowThatTheCommitDropsIsSteppedOver(t *testing.T) {
	row, other := job.ID{Name: "a/1"}, job.Result{ID: job.ID{Name: "a/2"}, Status: job.OK}
	results, _ := gate.Earlier{Measured: []job.ID{row}}.Hold(job.Spec{ID: job.ID{Name: "a"}}, []job.Result{other}, suite.Succession{})
	require.Equal(t, job.Lost, results[1].Status)
	for _, follows := range []job.ID{row, {Name: "a/3"}} {
		reading, _ := interest{follows: func(id job.ID) bool { return id == follows }}.read(nil, results, nil)
		require.Equal(t, bisection.Untestable, reading.Finding)
	}
}

func TestAFigureThatTheCommitDropsIsSteppedOver(t *testing.T) {
	incomplete := api.Comparison{Figure: job.FigureCycles, Change: api.Incomplete, Reason: `the base printed retired: ["x"] and crashed`}
	require.Equal(t, bisection.Void, readComparison(incomplete).Finding)
	incomplete.Dropped = true
	require.Equal(t, bisection.Untestable, readComparison(incomplete).Finding)
}

func TestOneFigureIsFollowed(t *testing.T) {
	results := []job.Result{{Op: job.CommandOp, Status: job.OK, Timing: job.Timing{Seconds: new(1.0)}, TFLOPs: new(50.0)}}
	comparisons := []api.Comparison{
		{Figure: job.FigureSeconds, Change: api.Slower, Ratio: new(1.1)},
		{Figure: job.FigureCycles, Change: api.Slower, Ratio: new(3.0)},
	}
	read := func(figure string) bisection.Reading {
		reading, _ := interest{follows: func(job.ID) bool { return true }, figure: figure}.read(nil, results, comparisons)
		return reading
	}
	require.Equal(t, job.FigureCycles, read("").Figure)
	require.InDelta(t, 1.1, read(job.FigureSeconds).Ratio, 0)
	require.InDelta(t, 55, *read(job.FigureTFLOPs).BaseValue, 1e-9, "a rate that restates the time")
	require.Equal(t, bisection.Untestable, read("spills").Finding)

	comparisons = append(comparisons, api.Comparison{Figure: "spills", Change: api.Slower, BaseValue: new(0.0), HeadValue: new(8.0)})
	require.Equal(t, "spills", read("").Figure)
}
