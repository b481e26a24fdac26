package supervise

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job"
)

func TestAResultHasItsSettingsEvenIfTheRunnerDies(t *testing.T) {
	spec := untimed(60)
	spec.Backend = "cuda"
	for body, status := range map[string]job.Status{rightAnswer: job.OK, "exit 7": job.Crashed} {
		s := script(t, body)
		s.Config.Options = map[string]string{"cuda.path": "mma"}
		result, _, err := s.Run(t.Context(), spec)
		require.NoError(t, err)
		require.Equal(t, []any{status, "cuda.path=mma"}, []any{result.Status, result.Conditions.Settings})
		require.NotEmpty(t, result.Conditions.OS)
	}
}
