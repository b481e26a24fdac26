package runs

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/history"
)

// StoreResults gives a job its outcome, unless it has one: one result, or all of a command's.
// It returns db.ErrInvalid for an impossible result.
func StoreResults(ctx context.Context, pool *db.Pool, runID, jobID int64, machineID string, results ...job.Result) (stored bool, err error) {
	return storeOutcome(ctx, pool, runID, jobID, machineID, results, new(pgx.Batch))
}

// storeOutcome sends batch together with the results, or not at all.
func storeOutcome(ctx context.Context, pool *db.Pool, runID, jobID int64, machineID string, results []job.Result, batch *pgx.Batch) (stored bool, err error) {
	err = changeRun(ctx, pool, runID, func(tx pgx.Tx, run api.Run) error {
		var spec job.Spec
		shared := history.Row{JobID: &jobID, MachineID: machineID, Run: &history.RunPlace{ID: runID}}
		err := tx.QueryRow(ctx, `
			SELECT j.spec, run.commit_time, run.mainline, run.excluded_at IS NOT NULL, now(),
				EXISTS (SELECT FROM kfarm.incidents WHERE machine_id = $3 AND backend = j.spec->>'backend' AND ended_at IS NULL)
			FROM kfarm.jobs j JOIN kfarm.lanes l ON l.id = j.lane_id JOIN kfarm.runs run ON run.id = l.run_id
			WHERE j.id = $2 AND run.id = $1 AND NOT EXISTS (SELECT FROM kfarm.results WHERE job_id = j.id)`, runID, jobID, machineID,
		).Scan(&spec, &shared.Run.CommitTime, &shared.Run.Mainline, &shared.Run.Excluded, &shared.MeasuredAt, &shared.InIncident)
		if errors.Is(err, pgx.ErrNoRows) {
			return nil
		} else if err != nil {
			return err
		}
		stored = true
		if err := insertResults(ctx, tx, run, spec, shared, results); err != nil {
			return err
		}
		batch.Queue(`DELETE FROM kfarm.uploads WHERE job_id = $1`, jobID)
		batch.Queue(`UPDATE kfarm.runs SET finished_jobs = finished_jobs + 1, result_count = result_count + $2 WHERE id = $1`, runID, len(results))
		history.QueueCeilingRaise(batch, jobID, spec)
		return tx.SendBatch(ctx, batch).Close()
	})
	return stored && err == nil, err
}

// insertResults adds a job's results to its locked run. Each row starts as a copy of shared.
func insertResults(ctx context.Context, tx pgx.Tx, run api.Run, spec job.Spec, shared history.Row, results []job.Result) error {
	if err := addReproductions(ctx, tx, run, spec, results); err != nil {
		return err
	}
	rows := make([]*history.Row, len(results))
	for i := range results {
		rows[i] = new(shared)
		rows[i].Result, rows[i].Part, rows[i].Arrival = &results[i], i, run.ResultCount+i+1
	}
	if err := history.AssignSeries(ctx, tx, run.Project, run.Suite, spec, rows); err != nil {
		return err
	}
	return history.CopyResults(ctx, tx, rows)
}

// Results lists a run's results in order of arrival, after skipping so many.
func Results(ctx context.Context, pool *db.Pool, runID int64, after, limit int) ([]job.Result, error) {
	// A range and not a LIMIT, so that no plan reads the rest of a large run for each page.
	rows, _ := pool.Query(ctx, `
		SELECT coalesce(j.spec - '{command,workspace,base,thresholds}'::text[], '{}'), s.name, s.variant, s.dtype, s.backend, s.op, m.name, r.status, coalesce(r.reason, ''), coalesce(r.fault, ''), coalesce(r.cause, ''),
			r.seconds, r.spread, coalesce(r.timer, ''), coalesce(r.stop, ''), coalesce(r.batch, 0), r.samples,
			r.wall_seconds, r.device_seconds, r.cycles, r.max_error, r.worst_row_error, r.twin,
			coalesce(r.build_seconds, 0), r.metrics, r.metric_units, r.conditions, r.profile, r.suspect, coalesce(r.regression, ''), coalesce(r.reproduce, ''), coalesce(r.flops, 0), coalesce(r.bytes, 0), r.tflops, r.gbps
		FROM kfarm.results r LEFT JOIN kfarm.jobs j ON j.id = r.job_id
			JOIN kfarm.series s ON s.id = r.series_id JOIN kfarm.machines m ON m.id = s.machine_id
		WHERE r.run_id = $1 AND r.arrival > $2 AND r.arrival <= $3::bigint ORDER BY r.arrival`, db.PlanAnew, runID, after, after+limit)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (r job.Result, err error) {
		var spec job.Spec
		var regression, reproduce string
		err = row.Scan(&spec, &spec.Name, &spec.Variant, &spec.DType, &spec.Backend, &spec.Op, &r.Machine, &r.Status, &r.Reason, &r.Fault, &r.Cause,
			&r.Seconds, &r.Spread, &r.Timer, &r.Stop, &r.Batch, &r.Samples,
			&r.WallSeconds, &r.DeviceSeconds, &r.Cycles, &r.MaxError, &r.WorstRowError, &r.Twin,
			&r.BuildSeconds, &r.Metrics, &r.Units, &r.Conditions, &r.Profile, &r.Suspect, &regression, &reproduce, &r.Work.FLOPs, &r.Work.Bytes, &r.Stated.TFLOPs, &r.Stated.GBps)
		r.Sanitize(spec)
		r.Regression, r.Reproduce = regression, reproduce
		return r, err
	})
}

// suspectResults lists the positions in Results of those that fall in an incident.
func suspectResults(ctx context.Context, pool *db.Pool, runID int64) ([]int, error) {
	return db.Column[int](ctx, pool, `
		SELECT position FROM (SELECT suspect, row_number() OVER (ORDER BY arrival) - 1 AS position FROM kfarm.results WHERE run_id = $1) r
		WHERE suspect ORDER BY position`, runID)
}
