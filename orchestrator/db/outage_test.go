package db_test

import (
	"context"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/postgres/postgrestest"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
)

func TestAVanishedOrchestratorDoesNotKeepARunLocked(t *testing.T) {
	s, err := db.Open(t.Context(), postgrestest.Start(t).NewDatabase(t))
	require.NoError(t, err)
	defer s.Close()
	run, err := runs.Insert(t.Context(), s, api.RunRequest{Project: "p", Suite: "s", Seed: 1, Priority: 3})
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	require.Error(t, s.WithIdleLimit(time.Second).Transact(ctx, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `SELECT FROM kfarm.runs FOR UPDATE`)
		require.NoError(t, err)
		require.NoError(t, runs.Finish(ctx, s, run.ID, job.Lost, "ended by another"))
		return nil
	}))
}
