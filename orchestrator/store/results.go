package store

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
)

// StoreResults gives a job its outcome, unless it has one: one result, or all of a command's.
// It returns ErrInvalid for an impossible result.
func (s *Store) StoreResults(ctx context.Context, runID, jobID int64, machineID string, results ...job.Result) (stored bool, err error) {
	return s.storeOutcome(ctx, runID, jobID, machineID, results, new(pgx.Batch))
}

// storeOutcome sends batch together with the results, or not at all.
func (s *Store) storeOutcome(ctx context.Context, runID, jobID int64, machineID string, results []job.Result, batch *pgx.Batch) (stored bool, err error) {
	err = s.changeRun(ctx, runID, func(tx pgx.Tx, run api.Run) error {
		specs, err := column[job.Spec](ctx, tx, `
			SELECT spec FROM kfarm.jobs j JOIN kfarm.lanes l ON l.id = j.lane_id
			WHERE j.id = $2 AND l.run_id = $1 AND NOT EXISTS (SELECT FROM kfarm.results WHERE job_id = j.id)`, runID, jobID)
		if stored = len(specs) == 1; !stored {
			return err
		}
		if err := insertOutcome(ctx, tx, run, jobID, machineID, specs[0], results); err != nil {
			return err
		}
		batch.Queue(`DELETE FROM kfarm.uploads WHERE job_id = $1`, jobID)
		batch.Queue(`UPDATE kfarm.runs SET finished_jobs = finished_jobs + 1, result_count = result_count + $2 WHERE id = $1`, runID, len(results))
		if slices.Contains(ceilingDefinitions(), specs[0].Definition) {
			batch.Queue(raiseCeilingByJob, jobID)
		}
		return tx.SendBatch(ctx, batch).Close()
	})
	return stored && err == nil, err
}

func insertOutcome(ctx context.Context, tx pgx.Tx, run api.Run, jobID int64, machineID string, spec job.Spec, results []job.Result) error {
	shared := resultRow{jobID: &jobID, machineID: machineID, place: &runPlace{ID: run.ID}}
	err := tx.QueryRow(ctx, `
		SELECT commit_time, mainline, excluded_at IS NOT NULL, now(),
			EXISTS (SELECT FROM kfarm.incidents WHERE machine_id = $2 AND backend = $3 AND ended_at IS NULL)
		FROM kfarm.runs WHERE id = $1`, run.ID, machineID, spec.Backend,
	).Scan(&shared.place.CommitTime, &shared.place.Mainline, &shared.place.Excluded, &shared.measuredAt, &shared.suspect)
	if err != nil {
		return err
	}
	rows := make([]*resultRow, len(results))
	for i := range results {
		rows[i] = new(shared)
		rows[i].Result, rows[i].part, rows[i].arrival = &results[i], i, run.ResultCount+i+1
	}
	if err := assignSeries(ctx, tx, run.Project, run.Suite, spec, rows); err != nil {
		return err
	}
	return copyResults(ctx, tx, rows)
}

// Results lists a run's results in order of arrival, after skipping so many.
func (s *Store) Results(ctx context.Context, runID int64, after, limit int) ([]job.Result, error) {
	// A range and not a LIMIT, so that no plan reads the rest of a large run for each page.
	rows, _ := s.pool.Query(ctx, `
		SELECT coalesce(j.spec - '{command,workspace,base,thresholds}'::text[], '{}'), s.name, s.variant, s.dtype, s.backend, s.op, m.name, r.status, coalesce(r.reason, ''), coalesce(r.fault, ''),
			r.seconds, r.spread, coalesce(r.timer, ''), coalesce(r.stop, ''), coalesce(r.batch, 0), r.samples,
			r.wall_seconds, r.device_seconds, r.cycles, r.max_error, r.worst_row_error, r.twin,
			coalesce(r.build_seconds, 0), r.metrics, r.metric_units, r.conditions, r.suspect, coalesce(r.regression, ''), coalesce(r.flops, 0), coalesce(r.bytes, 0), r.tflops, r.gbps
		FROM kfarm.results r LEFT JOIN kfarm.jobs j ON j.id = r.job_id
			JOIN kfarm.series s ON s.id = r.series_id JOIN kfarm.machines m ON m.id = s.machine_id
		WHERE r.run_id = $1 AND r.arrival > $2 AND r.arrival <= $3::bigint ORDER BY r.arrival`, planAnew, runID, after, after+limit)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (r job.Result, err error) {
		var spec job.Spec
		var regression string
		err = row.Scan(&spec, &spec.Name, &spec.Variant, &spec.DType, &spec.Backend, &spec.Op, &r.Machine, &r.Status, &r.Reason, &r.Fault,
			&r.Seconds, &r.Spread, &r.Timer, &r.Stop, &r.Batch, &r.Samples,
			&r.WallSeconds, &r.DeviceSeconds, &r.Cycles, &r.MaxError, &r.WorstRowError, &r.Twin,
			&r.BuildSeconds, &r.Metrics, &r.Units, &r.Conditions, &r.Suspect, &regression, &r.Work.FLOPs, &r.Work.Bytes, &r.Stated.TFLOPs, &r.Stated.GBps)
		r.Settle(spec)
		r.Regression = regression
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
