package bisections

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/api"
	"github.com/kernelfarm/kernelfarm/internal/bisect"
	"github.com/kernelfarm/kernelfarm/internal/job"
	"github.com/kernelfarm/kernelfarm/kernels/suites"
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
		finding  bisect.Finding
		subject  string
	}{
		"the largest slowdown":    {[]outcome{timed("a/1", api.Slower, 1.1), timed("a/2", api.Slower, 1.3), timed("a/3", api.Faster, 0.1)}, bisect.Slower, "a/2"},
		"the largest speed-up":    {[]outcome{timed("a/1", api.Faster, 0.9), timed("a/2", api.Faster, 0.5), timed("a/3", api.Same, 1)}, bisect.Faster, "a/2"},
		"doubt before same":       {[]outcome{timed("a/1", api.Same, 1), timed("a/2", api.Inconclusive, 1)}, bisect.Inconclusive, "a/2"},
		"wrong before slow":       {[]outcome{timed("a/1", api.Slower, 2), failed("a/2", job.Incorrect, "no")}, bisect.Wrong, ""},
		"others do not count":     {[]outcome{timed("a/1", api.Same, 1), timed("b", api.Slower, 2), failed("c", job.Crashed, "no")}, bisect.Same, "a/1"},
		"its command crashed":     {[]outcome{failed("a", job.Crashed, "exit status 1")}, bisect.Wrong, ""},
		"its command hung":        {[]outcome{failed("a", job.Timeout, "still running after 1s")}, bisect.Wrong, ""},
		"the build hung":          {[]outcome{failed("a", job.Timeout, "still building after 1s")}, bisect.Untestable, ""},
		"it is unsupported":       {[]outcome{failed("a/1", job.Unsupported, "no")}, bisect.Untestable, ""},
		"it is gone":              {[]outcome{timed("b", api.Same, 1)}, bisect.Untestable, ""},
		"it has lost its time":    {[]outcome{timed("a/1", api.Vanished, 0)}, bisect.Untestable, ""},
		"it is a test":            {[]outcome{{name: "a/1", status: job.OK}}, bisect.Right, ""},
		"the machine was lost":    {[]outcome{failed("a", job.Lost, "gone")}, bisect.Void, ""},
		"the base failed":         {[]outcome{timed("a/1", api.Inconclusive, 0)}, bisect.Void, ""},
		"the base lacks it":       {[]outcome{timed("a/1", api.New, 0)}, bisect.Void, ""},
		"no machine took the run": {nil, bisect.Void, ""},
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
				results, comparisons = append(results, r), append(comparisons, comparison)
			}
			matches := suites.NameMatcher("a/*")
			reading, subject := read(func(id job.ID) bool { return matches(id.Name) }, nil, results, comparisons)
			require.Equal(t, c.finding, reading.Finding)
			if c.subject == "" {
				require.Nil(t, subject)
			} else {
				require.Equal(t, c.subject, subject.Name)
			}
		})
	}
}
