package runs

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

// PutLog ends the log of a job that was last handed to this machine with the output of an attempt, in place of what that attempt sent before.
func PutLog(ctx context.Context, pool *db.Pool, jobID int64, machineID string, upload api.LogUpload, maxCharacters int) error {
	const held = `id = @job AND machine_id = @machine AND NOT EXISTS (SELECT FROM kfarm.results WHERE job_id = j.id)`
	// An upload that a later one has overtaken changes nothing, and is no error.
	found, err := db.Column[int64](ctx, pool, `
		WITH changed AS (
			UPDATE kfarm.jobs j SET
				log = nullif(right(left(coalesce(log, ''), coalesce(length(log), 0) - CASE WHEN log_attempt = @attempt THEN log_attempt_length ELSE 0 END) || @log, @most), ''),
				log_attempt = nullif(@attempt, ''), log_sequence = @sequence, log_attempt_length = least(length(@log), @most)
			WHERE `+held+` AND NOT coalesce(log_attempt = @attempt AND log_sequence >= @sequence, false))
		SELECT id FROM kfarm.jobs j WHERE `+held,
		pgx.StrictNamedArgs{"job": jobID, "machine": machineID, "log": upload.Log, "attempt": upload.Attempt, "sequence": upload.Sequence, "most": maxCharacters})
	if err == nil && len(found) == 0 {
		return db.Errorf(db.ErrNotFound, "this machine is not running job %d", jobID)
	}
	return err
}

const selectLogs = `
	SELECT j.id AS job_id, j.spec->>'name' AS name, j.spec->>'variant' AS variant, j.spec->>'dtype' AS dtype, j.spec->>'backend' AS backend,
		m.name AS machine, coalesce(j.log, '') AS log
	FROM kfarm.lanes l JOIN kfarm.jobs j ON j.lane_id = l.id JOIN kfarm.machines m ON m.id = coalesce(j.machine_id, l.machine_id)
	WHERE l.run_id = $1`

// Logs lists the logs of a run's jobs after the given one, leaving out jobs that printed nothing.
func Logs(ctx context.Context, pool *db.Pool, runID, afterJobID int64, limit int) ([]api.JobLog, error) {
	return db.AllByName[api.JobLog](ctx, pool, selectLogs+` AND j.id > $2 AND j.log IS NOT NULL ORDER BY j.id LIMIT $3`, runID, afterJobID, limit)
}

// Log is one job's, which may be empty.
func Log(ctx context.Context, pool *db.Pool, runID, jobID int64) (api.JobLog, error) {
	found, err := db.AllByName[api.JobLog](ctx, pool, selectLogs+` AND j.id = $2`, runID, jobID)
	if err != nil {
		return api.JobLog{}, err
	} else if len(found) == 0 {
		return api.JobLog{}, db.Errorf(db.ErrNotFound, "run %d has no job %d", runID, jobID)
	}
	return found[0], nil
}

// LogVersions reads no log itself, so it is cheap to ask again and again.
func LogVersions(ctx context.Context, pool *db.Pool, runID int64) ([]api.LogVersion, error) {
	return db.All[api.LogVersion](ctx, pool, `
		SELECT j.id, concat_ws('-', j.log_attempt, j.log_sequence, octet_length(j.log)) FROM kfarm.lanes l JOIN kfarm.jobs j ON j.lane_id = l.id
		WHERE l.run_id = $1 AND j.log IS NOT NULL ORDER BY j.id`, runID)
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
