package fleet_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/e2e/samplefarm"
	"github.com/kernelfarm/kernelfarm/orchestrator/db/dbtest"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/postgres/postgrestest"
	"github.com/kernelfarm/kernelfarm/orchestrator/fleet"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
)

func TestOldLogsAndCanariesGoAndResultsStay(t *testing.T) {
	const keep = 90 * 24 * time.Hour
	url := postgrestest.Start(t).NewDatabase(t)
	_, err := samplefarm.Fill(t.Context(), url, samplefarm.Options{Commits: 20})
	require.NoError(t, err)
	f := dbtest.Open(t, url)
	// A reading an hour for 200 days, of which the last 150 are one incident.
	f.Exec(`
		DELETE FROM kfarm.canaries; DELETE FROM kfarm.incidents;
		INSERT INTO kfarm.incidents (machine_id, backend, reason, began_at) SELECT id, 'cpu', 'slow', now() - interval '3600 hours' FROM kfarm.machines LIMIT 1;
		INSERT INTO kfarm.canaries (machine_id, backend, attempt, class, seconds, grade, measured_at)
			SELECT machine_id, 'cpu', n, 'c', 1, 'good', now() - n * interval '1 hour' FROM kfarm.incidents, generate_series(4800, 1, -1) n ORDER BY n DESC;
		UPDATE kfarm.jobs SET log = 'printed', started_at = now() - interval '91 days' + id % 2 * interval '2 days' WHERE machine_id IS NOT NULL`)
	counts := func() []string {
		require.NoError(t, runs.PruneLogs(t.Context(), f.DB, keep))
		require.NoError(t, fleet.ThinCanaries(t.Context(), f.DB, keep))
		return f.Texts(`SELECT unnest(ARRAY[
			(SELECT count(*) FROM kfarm.results),
			(SELECT count(log) FROM kfarm.jobs WHERE id % 2 = 1),
			(SELECT count(*) FROM kfarm.canaries WHERE attempt::integer < 90 * 24 OR attempt::integer BETWEEN 3600 AND 3799),
			(SELECT count(DISTINCT (measured_at AT TIME ZONE 'UTC')::date) FROM kfarm.canaries),
			(SELECT count(log) FROM kfarm.jobs WHERE id % 2 = 0),
			(SELECT count(*) FROM kfarm.canaries WHERE attempt::integer BETWEEN 2400 AND 3599)])::text`)
	}
	before := counts()
	require.NotContains(t, before, "0", "an upgrade removes nothing")
	require.Equal(t, "1200", before[5])

	f.Exec(`UPDATE kfarm.migrations SET tstamp = tstamp - interval '91 days'`)
	after := counts()
	require.Equal(t, before[:4], after[:4], "results, recent logs, recent and last healthy readings, and a reading of each day")
	require.Equal(t, []string{"0", "50"}, after[4:])
}
