package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/internal/api"
	"github.com/kernelfarm/kernelfarm/internal/job"
)

// StoreResult gives a job its outcome, unless it has one. It returns ErrInvalid for an impossible result.
func (s *Store) StoreResult(ctx context.Context, runID, jobID int64, machineID string, r job.Result) (stored bool, err error) {
	err = s.changeRun(ctx, runID, func(tx pgx.Tx, _ api.Run) error {
		ids, err := column[int64](ctx, tx, `
			INSERT INTO kfarm.results (run_id, job_id, arrival, series_id, status, reason, fault,
				seconds, spread, timer, stop, batch, samples, wall_seconds, device_seconds, cycles,
				max_error, worst_row_error, twin, build_seconds, metrics, conditions, suspect)
			SELECT run.id, j.id, run.finished_jobs + 1, kfarm.series_of(run, j.spec, $3), $4, nullif($5, ''), nullif($6, ''),
				$7::float8, $8::float8, nullif($9, ''), nullif($10, ''), nullif($11::integer, 0), $12, $13::float8, $14::float8, $15::float8,
				$16::float8, $17::float8, $18, $19::float8, $20, $21,
				EXISTS (SELECT FROM kfarm.incidents WHERE machine_id = $3 AND backend = j.spec->>'backend' AND ended_at IS NULL)
			FROM kfarm.runs run JOIN kfarm.lanes l ON l.run_id = run.id JOIN kfarm.jobs j ON j.lane_id = l.id
			WHERE run.id = $1 AND j.id = $2
			ON CONFLICT (job_id) DO NOTHING RETURNING id`,
			runID, jobID, machineID, r.Status, r.Reason, r.Fault,
			r.Seconds, r.Spread, r.Timer, r.Stop, r.Batch, r.Samples, r.WallSeconds, r.DeviceSeconds, r.Cycles,
			r.MaxError, r.WorstRowError, r.Twin, r.BuildSeconds, r.Metrics, r.Conditions)
		if stored = len(ids) == 1; !stored {
			return err
		}
		batch := new(pgx.Batch)
		batch.Queue(`UPDATE kfarm.runs SET finished_jobs = finished_jobs + 1 WHERE id = $1`, runID)
		batch.Queue(raiseCeiling, ids[0])
		return tx.SendBatch(ctx, batch).Close()
	})
	return stored && err == nil, err
}

// raiseCeiling keeps the best, since noise only ever lowers a measured ceiling.
const raiseCeiling = `
	INSERT INTO kfarm.ceilings AS c
	SELECT s.machine_id, s.backend,
		CASE WHEN s.op = 'peak-flops' THEN s.flops / r.seconds END,
		CASE WHEN s.op = 'peak-matrix-flops' THEN s.flops / r.seconds END,
		CASE WHEN s.op = 'read-bandwidth' THEN s.bytes / r.seconds END
	FROM kfarm.results r JOIN kfarm.series s ON s.id = r.series_id
	WHERE r.id = $1 AND s.suite = 'ceilings' AND r.seconds IS NOT NULL AND NOT r.emulated AND NOT r.suspect
	ON CONFLICT (machine_id, backend) DO UPDATE SET
		f32_flops = greatest(c.f32_flops, excluded.f32_flops),
		f16_flops = greatest(c.f16_flops, excluded.f16_flops),
		bytes_per_second = greatest(c.bytes_per_second, excluded.bytes_per_second)`

// Results lists a run's results in order of arrival, after skipping so many.
func (s *Store) Results(ctx context.Context, runID int64, after, limit int) ([]job.Result, error) {
	rows, _ := s.pool.Query(ctx, `
		SELECT j.spec, m.name, r.status, coalesce(r.reason, ''), coalesce(r.fault, ''),
			r.seconds, r.spread, coalesce(r.timer, ''), coalesce(r.stop, ''), coalesce(r.batch, 0), r.samples,
			r.wall_seconds, r.device_seconds, r.cycles, r.max_error, r.worst_row_error, r.twin,
			coalesce(r.build_seconds, 0), r.metrics, r.conditions, r.suspect
		FROM kfarm.results r JOIN kfarm.jobs j ON j.id = r.job_id
			JOIN kfarm.series s ON s.id = r.series_id JOIN kfarm.machines m ON m.id = s.machine_id
		WHERE r.run_id = $1 AND r.arrival > $2 ORDER BY r.arrival LIMIT $3`, runID, after, limit)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (r job.Result, err error) {
		var spec job.Spec
		err = row.Scan(&spec, &r.Machine, &r.Status, &r.Reason, &r.Fault,
			&r.Seconds, &r.Spread, &r.Timer, &r.Stop, &r.Batch, &r.Samples,
			&r.WallSeconds, &r.DeviceSeconds, &r.Cycles, &r.MaxError, &r.WorstRowError, &r.Twin,
			&r.BuildSeconds, &r.Metrics, &r.Conditions, &r.Suspect)
		r.Settle(spec)
		return r, err
	})
}

// SuspectResults lists the positions in Results of those that fall in an incident.
func (s *Store) SuspectResults(ctx context.Context, runID int64) ([]int, error) {
	return column[int](ctx, s.pool, `SELECT arrival - 1 FROM kfarm.results WHERE run_id = $1 AND suspect ORDER BY arrival`, runID)
}

// AppendLog adds the output of one attempt to a job that was last handed to this machine.
func (s *Store) AppendLog(ctx context.Context, jobID int64, machineID, log string, mostCharacters int) error {
	changed, err := s.exec(ctx, `
		UPDATE kfarm.jobs j SET log = right(coalesce(log, '') || $3, $4)
		WHERE id = $1 AND machine_id = $2 AND NOT EXISTS (SELECT FROM kfarm.results WHERE job_id = j.id)`,
		jobID, machineID, log, mostCharacters)
	if err == nil && changed == 0 {
		return errorOf(ErrNotFound, "this machine is not running job %d", jobID)
	}
	return err
}

// Logs lists the logs of a run's jobs after the given one, leaving out jobs that printed nothing.
func (s *Store) Logs(ctx context.Context, runID, afterJobID int64, limit int) ([]api.JobLog, error) {
	return all[api.JobLog](ctx, s.pool, `
		SELECT j.id, j.spec->>'name', j.spec->>'variant', j.spec->>'dtype', j.spec->>'backend', m.name, j.log
		FROM kfarm.lanes l JOIN kfarm.jobs j ON j.lane_id = l.id JOIN kfarm.machines m ON m.id = j.machine_id
		WHERE l.run_id = $1 AND j.id > $2 AND j.log IS NOT NULL ORDER BY j.id LIMIT $3`, runID, afterJobID, limit)
}
