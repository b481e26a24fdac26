package worker

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
)

func TestOnlyANewFailureIsNewsInALaterRound(t *testing.T) {
	var f failures
	round := func(r api.Round, wrong ...string) bool {
		result := job.Result{Status: job.OK}
		for _, name := range wrong {
			result.Parts = append(result.Parts, job.Part{Name: name, Status: job.Incorrect})
		}
		return f.isNews(api.Task{JobID: 1, Round: &r}, result)
	}
	require.True(t, round(api.Round{}, "a"))
	require.False(t, round(api.Round{Number: 1}, "a"))
	require.True(t, round(api.Round{Number: 2, FirstPair: true}))
	require.True(t, round(api.Round{Number: 3}, "a", "b"))
	require.False(t, round(api.Round{Number: 4}))
}
