package store_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/postgres/postgrestest"
	"github.com/kernelfarm/kernelfarm/orchestrator/store"
)

func TestAVanishedOrchestratorDoesNotKeepARunLocked(t *testing.T) {
	s, err := store.Open(t.Context(), postgrestest.Start(t).NewDatabase(t))
	require.NoError(t, err)
	defer s.Close()
	run, err := s.CreateRun(t.Context(), api.RunRequest{Project: "p", Suite: "s", Seed: 1, Priority: 3})
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	require.Error(t, s.VanishDuringChange(ctx, run.ID, func() { require.NoError(t, s.FinishRun(ctx, run.ID, job.Lost, "ended by another")) }))
}
