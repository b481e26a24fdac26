package report

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/analysis/bisect"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/api/bisection"
)

func TestConclusionsInWords(t *testing.T) {
	line := []api.Revision{{SHA: "aaaa"}, {SHA: "bbbb"}, {SHA: "cccc", Subject: "Merge", Merge: true}, {SHA: "dddd"}}
	slower := func(ratio float64) bisection.Reading {
		return bisection.Reading{Finding: bisection.Slower, Ratio: ratio}
	}
	for want, c := range map[string]bisect.Conclusion{
		"cccc (Merge) against its parent bbbb: slower, +40.0%; it is a merge, and the commits that it brought in were not searched; all the commits together make +50.0%": {
			Outcome: bisection.Found, Last: slower(1.4)},
		"no one commit explains the change of +50.0%; half of it is reached at cccc (Merge), which against bbbb is: slower, +5.0%": {
			Outcome: bisection.Gradual, Last: slower(1.05)},
		"the search led to cccc (Merge), but comparing it with bbbb did not bear that out: same, +0.0% (-1.0% to +1.0%)": {
			Outcome: bisection.Unverified, Last: bisection.Reading{Finding: bisection.Same, Ratio: 1, Low: 0.99, High: 1.01}},
		"a is retired; it had narrowed the search to bbbb..cccc": {
			Outcome: bisection.Failed, Last: bisection.Reading{Finding: bisection.Void, Reason: "a is retired"}},
	} {
		c.LastGood, c.FirstBad, c.Total = 1, 2, slower(1.5)
		require.Equal(t, want, Conclusion(c, line))
	}
}

func TestABisectionCannotSteerATerminal(t *testing.T) {
	const escape = "\x1b[2J"
	text := Bisection(api.Bisection{
		Case: escape, Outcome: bisection.OneOfSeveral, Summary: escape, Suspects: []api.Revision{{Subject: escape}},
		Steps: []api.BisectionStep{{Reading: bisection.Reading{Finding: bisection.Wrong, Reason: escape}}},
	})
	require.NotContains(t, text, "\x1b")
	require.Contains(t, text, `wrong (\x1b[2J)`)
}
