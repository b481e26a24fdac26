package measure

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/host"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/kernels/backend"
)

func TestOnlyWhatCanNeverFitIsUnsupported(t *testing.T) {
	memory := host.Memory{Limit: 16e9, Available: 4e9}
	require.NoError(t, requireMemory(3e9, memory))
	for needed, want := range map[int64]job.Status{5e9: job.Lost, 15e9: job.Lost, 17e9: job.Unsupported} {
		status, fault := backend.Outcome(requireMemory(needed, memory))
		require.Equal(t, want, status, needed)
		require.Equal(t, want == job.Lost, fault == job.FaultTransient, needed)
	}
}
