package samplefarm_test

import (
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/e2e/samplefarm"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/postgres/postgrestest"
	"github.com/kernelfarm/kernelfarm/orchestrator/fleet"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
)

func TestTheLabIsAFarmThatCanGoOn(t *testing.T) {
	ctx, url := t.Context(), postgrestest.Start(t).NewDatabase(t)
	story, err := samplefarm.Fill(ctx, url, samplefarm.Options{Commits: 20})
	require.NoError(t, err)
	_, err = samplefarm.Fill(ctx, url, samplefarm.Options{})
	require.ErrorContains(t, err, "already holds a farm")

	farm, err := db.Open(ctx, url)
	require.NoError(t, err)
	defer farm.Close()
	machines, err := fleet.Machines(ctx, farm)
	require.NoError(t, err)
	require.Len(t, machines, 8)
	run, err := runs.Get(ctx, farm, story.ComparisonRun)
	require.NoError(t, err)
	results, err := runs.Results(ctx, farm, run.ID, 0, 10_000)
	require.NoError(t, err)
	require.Len(t, results, run.ResultCount)
	next, err := runs.Insert(ctx, farm, api.RunRequest{Project: "p", Suite: "s", Seed: 1, Priority: 3})
	require.NoError(t, err)
	require.Equal(t, run.ID+1, next.ID)

	// Fill turns triggers off, so it must have done their work.
	conn, err := pgx.Connect(ctx, url)
	require.NoError(t, err)
	defer func() { _ = conn.Close(ctx) }()
	var stored, consistent int
	require.NoError(t, conn.QueryRow(ctx, `
		SELECT count(*), count(*) FILTER (WHERE (r.commit_time, r.commit_time, r.mainline, r.excluded, l.run_id) =
			(c.commit_time, run.commit_time, run.mainline, run.excluded_at IS NOT NULL, run.id))
		FROM kfarm.results r LEFT JOIN kfarm.runs run ON run.id = r.run_id LEFT JOIN kfarm.commits c ON c.sha = run.commit_sha
		LEFT JOIN kfarm.jobs j ON j.id = r.job_id LEFT JOIN kfarm.lanes l ON l.id = j.lane_id`).Scan(&stored, &consistent))
	require.Greater(t, stored, 10_000)
	require.Equal(t, stored, consistent)
}
