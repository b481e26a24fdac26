package gate

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
)

func TestAnUndecidedFigureHasAnEstimate(t *testing.T) {
	c := New(termsFor(kernel(), api.GatePaired))
	c.add(Vet(c.Spec, pair(timed(1), timed(9))))
	require.Empty(t, c.Estimates(), "the first round is not timed")
	c.add(Vet(c.Spec, pair(timed(1), timed(1.25))))
	estimates := c.Estimates()
	require.Len(t, estimates, 1)
	require.InEpsilon(t, 1.25, *estimates[0].Ratio, 1e-9)
	require.Equal(t, api.Estimate{ID: kernel().ID, Figure: job.FigureSeconds, Better: job.Lower, Rounds: 1, Ratio: estimates[0].Ratio}, estimates[0])
}

func TestAComparisonSaysWhyItsSidesTookNoTurns(t *testing.T) {
	j, _ := play(t, termsFor(kernel(), api.GatePaired), func(int) job.Result {
		round := pair(timed(1), timed(1))
		round.Conditions.Note(job.NoteApart, "they do not fit")
		return round
	})
	require.Equal(t, "timed one after the other, since they do not fit", j.Comparisons[0].Reason)
}
