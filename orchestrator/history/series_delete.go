package history

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

// DeleteSeries deletes the results and steps of some series, and the jobs and alerts that have nothing else. Runs keep their
// verdicts and counts. The series stay without results, which hides them, since a run may be about to add to them.
func DeleteSeries(ctx context.Context, pool *db.Pool, r api.SeriesDeletion) (change api.SeriesChange, err error) {
	err = changeSeries(ctx, pool, r.Confirm, func(tx pgx.Tx) error {
		chosen, err := chooseSeries(ctx, tx, r.SeriesFilter, "")
		if err != nil {
			return err
		}
		if len(chosen) == 0 {
			return db.Errorf(db.ErrNotFound, "the project %q has no series that meets the filters", r.Project)
		}
		if change, err = describeChange(ctx, tx, r.Project, chosen); err != nil {
			return err
		}
		d := deletion{series: idsOf(chosen)}
		if err := d.survey(ctx, tx); err != nil {
			return err
		}
		change.Jobs, change.Alerts, change.Artifacts = len(d.jobs), len(d.alerts), d.artifacts
		switch {
		case !r.Confirm:
			return nil
		case d.openRun != 0:
			return db.Errorf(db.ErrConflict, "run %d has results in these series and is yet to be judged by them; wait for its end, or cancel it", d.openRun)
		}
		change.Done = true
		return d.apply(ctx, tx)
	})
	return change, err
}

// deletion is what goes with some series.
type deletion struct {
	series, steps, alerts, jobs []int64
	artifacts                   int
	// openRun is one that has results there and has not ended, or 0.
	openRun int64
}

func (d *deletion) survey(ctx context.Context, tx pgx.Tx) error {
	// After a suite has renamed a part of a series, a step of the new one can rest on a result of the old.
	return tx.QueryRow(ctx, `
		WITH doomed AS (SELECT id, run_id, job_id FROM kfarm.results WHERE series_id = ANY ($1)),
		steps AS (
			SELECT id, alert_id FROM kfarm.change_points
			WHERE series_id = ANY ($1) OR result_id IN (SELECT id FROM doomed) OR good_result_id IN (SELECT id FROM doomed) OR bad_result_id IN (SELECT id FROM doomed)),
		jobs AS (
			SELECT job_id FROM doomed WHERE job_id IS NOT NULL GROUP BY job_id
			HAVING count(*) = (SELECT count(*) FROM kfarm.results r WHERE r.job_id = doomed.job_id))
		SELECT ARRAY (SELECT id FROM steps),
			ARRAY (SELECT alert_id FROM steps WHERE alert_id IS NOT NULL GROUP BY alert_id
				HAVING count(*) = (SELECT count(*) FROM kfarm.change_points c WHERE c.alert_id = steps.alert_id)),
			ARRAY (TABLE jobs), (SELECT count(*) FROM kfarm.artifacts WHERE job_id IN (TABLE jobs)),
			coalesce((SELECT min(id) FROM kfarm.runs WHERE finished_at IS NULL AND id IN (SELECT run_id FROM doomed)), 0)`,
		db.PlanAnew, d.series).Scan(&d.steps, &d.alerts, &d.jobs, &d.artifacts, &d.openRun)
}

func (d *deletion) apply(ctx context.Context, tx pgx.Tx) error {
	// Checks of foreign keys that were planned while the tables were small would scan them for each row.
	if _, err := tx.Exec(ctx, `DISCARD PLANS`); err != nil {
		return err
	}
	others, err := db.Column[int64](ctx, tx, `SELECT DISTINCT series_id FROM kfarm.change_points WHERE id = ANY ($1) AND series_id <> ALL ($2)`, d.steps, d.series)
	if err != nil {
		return err
	}
	batch := new(pgx.Batch)
	// An alert that keeps some steps needs one to lead it at once, and is then summed up anew.
	batch.Queue(`
		WITH led AS (
			UPDATE kfarm.alerts a SET lead_id = (
				SELECT id FROM kfarm.change_points WHERE alert_id = a.id AND id <> ALL ($1) ORDER BY withdrawn, id = a.lead_id DESC, id LIMIT 1)
			WHERE id IN (SELECT alert_id FROM kfarm.change_points WHERE id = ANY ($1)) AND id <> ALL ($2) RETURNING project, branch, place)
		INSERT INTO kfarm.stale_branches AS b SELECT project, branch, min(place), max(place) FROM led GROUP BY project, branch
		ON CONFLICT (project, branch) DO UPDATE SET first_place = least(b.first_place, excluded.first_place), last_place = greatest(b.last_place, excluded.last_place)`,
		d.steps, d.alerts)
	batch.Queue(`DELETE FROM kfarm.change_points WHERE id = ANY ($1)`, d.steps)
	batch.Queue(`DELETE FROM kfarm.alerts WHERE id = ANY ($1)`, d.alerts)
	batch.Queue(`DELETE FROM kfarm.stale_series WHERE series_id = ANY ($1)`, d.series)
	batch.Queue(examineAnew, others)
	// What an open run has stored since the survey stays.
	batch.Queue(`
		WITH gone AS (
			DELETE FROM kfarm.results r USING kfarm.runs run WHERE r.series_id = ANY ($1) AND run.id = r.run_id AND run.finished_at IS NOT NULL RETURNING run_id)
		UPDATE kfarm.runs SET notes = notes || format('results deleted with their series on %s: %s', current_date, results)
		FROM (SELECT run_id, count(*) AS results FROM gone GROUP BY run_id) counted WHERE id = run_id`, d.series)
	for _, table := range []string{"rounds", "uploads"} {
		batch.Queue(`DELETE FROM kfarm.`+table+` WHERE job_id = ANY ($1)`, d.jobs)
	}
	batch.Queue(`DELETE FROM kfarm.jobs WHERE id = ANY ($1)`, d.jobs)
	QueueNewCeilings(batch, `SELECT machine_id, backend FROM kfarm.series s WHERE id = ANY ($2) AND `+isCeiling, d.series)
	return tx.SendBatch(ctx, batch).Close()
}
