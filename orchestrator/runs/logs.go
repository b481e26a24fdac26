package runs

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

// AppendLog adds the output of one attempt to a job that was last handed to this machine.
func AppendLog(ctx context.Context, pool *db.Pool, jobID int64, machineID, log string, maxCharacters int) error {
	changed, err := pool.Exec(ctx, `
		UPDATE kfarm.jobs j SET log = right(coalesce(log, '') || @log, @most)
		WHERE id = @job AND machine_id = @machine AND NOT EXISTS (SELECT FROM kfarm.results WHERE job_id = j.id)`,
		pgx.StrictNamedArgs{"job": jobID, "machine": machineID, "log": log, "most": maxCharacters})
	if err == nil && changed == 0 {
		return db.Errorf(db.ErrNotFound, "this machine is not running job %d", jobID)
	}
	return err
}

// Logs lists the logs of a run's jobs after the given one, leaving out jobs that printed nothing.
func Logs(ctx context.Context, pool *db.Pool, runID, afterJobID int64, limit int) ([]api.JobLog, error) {
	return db.AllByName[api.JobLog](ctx, pool, `
		SELECT j.id AS job_id, j.spec->>'name' AS name, j.spec->>'variant' AS variant, j.spec->>'dtype' AS dtype, j.spec->>'backend' AS backend,
			m.name AS machine, j.log
		FROM kfarm.lanes l JOIN kfarm.jobs j ON j.lane_id = l.id JOIN kfarm.machines m ON m.id = j.machine_id
		WHERE l.run_id = $1 AND j.id > $2 AND j.log IS NOT NULL ORDER BY j.id LIMIT $3`, runID, afterJobID, limit)
}

// PruneLogs removes the logs of jobs older than age, unless their run is open.
func PruneLogs(ctx context.Context, pool *db.Pool, age time.Duration) error {
	const batch = 1000
	for {
		pruned, err := pool.Exec(ctx, `
			UPDATE kfarm.jobs SET log = NULL WHERE id IN (
				SELECT j.id FROM kfarm.jobs j JOIN kfarm.lanes l ON l.id = j.lane_id JOIN kfarm.runs r ON r.id = l.run_id
				WHERE j.log IS NOT NULL AND j.started_at < now() - $1::interval AND r.finished_at IS NOT NULL AND `+db.RetentionInForce+`
				LIMIT $2 FOR NO KEY UPDATE OF j SKIP LOCKED)`, age, batch)
		if err != nil || pruned < batch {
			return err
		}
	}
}
