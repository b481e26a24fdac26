package history

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

// RightNames lists the names of a run's right answers.
func RightNames(ctx context.Context, pool *db.Pool, runID int64) ([]string, error) {
	return db.Column[string](ctx, pool, `
		SELECT DISTINCT s.name FROM kfarm.results r JOIN kfarm.series s ON s.id = r.series_id WHERE r.run_id = $1 AND r.status = 'ok'`, runID)
}

// Rename is an old name of a result, and its present one.
type Rename struct {
	Old string `json:"old"`
	New string `json:"new"`
}

// RenameHistory files the results of old names under the new ones, on every machine, for a run that has given the new ones.
// A history of the main line waits for a run of the main line, since a branch may never be merged.
// Only what came before the new name's first result moves, since the old name may have been given anew.
func RenameHistory(ctx context.Context, pool *db.Pool, runID int64, renames []Rename) error {
	return pool.Transact(ctx, func(tx pgx.Tx) error {
		if err := db.Lock(ctx, tx, db.ChangesLock); err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, `CREATE TEMPORARY TABLE moved (old_id bigint, old_name text, new_name text, new_id bigint, until_time timestamptz, until_run bigint) ON COMMIT DROP`); err != nil {
			return err
		}
		found, err := tx.Exec(ctx, `
			INSERT INTO moved SELECT s.id, s.name, rename.new, NULL, first.commit_time, first.run_id
			FROM kfarm.runs run, jsonb_to_recordset($2) AS rename (old text, new text) JOIN kfarm.series s ON s.name = rename.old, LATERAL (
				SELECT r.commit_time, r.run_id FROM kfarm.series new, LATERAL (
					SELECT commit_time, run_id FROM kfarm.results r
					WHERE series_id = new.id AND counts AND former_name IS NULL
						AND (SELECT NOT dirty AND (mainline OR NOT run.mainline) FROM kfarm.runs WHERE id = r.run_id)
					ORDER BY commit_time, measured_at LIMIT 1) r
				WHERE (new.project, new.suite, new.name) = (s.project, s.suite, rename.new) AND EXISTS (SELECT FROM kfarm.results WHERE series_id = s.id)
				ORDER BY 1, 2 LIMIT 1) first
			WHERE run.id = $1 AND NOT run.dirty AND (s.project, s.suite) = (run.project, run.suite)
				AND EXISTS (SELECT FROM kfarm.results WHERE series_id = s.id AND (commit_time, run_id) < (first.commit_time, first.run_id))
				AND (run.mainline OR NOT EXISTS (SELECT FROM kfarm.results WHERE series_id = s.id AND mainline))`, runID, renames)
		if err != nil || found.RowsAffected() == 0 {
			return err
		}
		// The old series stays, since another run may be adding to it.
		_, err = tx.Exec(ctx, `
			INSERT INTO kfarm.series (project, suite, name, variant, dtype, backend, machine_id, timer, definition, op, params, flops, bytes)
			SELECT project, suite, new_name, variant, dtype, backend, machine_id, timer, definition, op, params, flops, bytes
			FROM moved JOIN kfarm.series ON id = old_id ON CONFLICT DO NOTHING;

			UPDATE moved SET new_id = new.id FROM kfarm.series old
			JOIN kfarm.series new USING (project, suite, variant, dtype, backend, machine_id, timer, definition)
			WHERE old.id = old_id AND new.name = new_name;

			UPDATE kfarm.change_points SET series_id = new_id FROM moved WHERE series_id = old_id;
			DELETE FROM kfarm.stale_series USING moved WHERE series_id = old_id;

			WITH refiled AS (
				UPDATE kfarm.results SET series_id = new_id, former_name = coalesce(former_name, old_name)
				FROM moved WHERE series_id = old_id AND (commit_time, run_id) < (until_time, until_run) RETURNING run_id)
			INSERT INTO kfarm.unexamined_results (run_id) SELECT DISTINCT run_id FROM refiled`)
		if err != nil {
			return err
		}
		var oldIDs, newIDs []int64
		if err := tx.QueryRow(ctx, `SELECT array_agg(old_id), array_agg(new_id) FROM moved`, db.PlanAnew).Scan(&oldIDs, &newIDs); err != nil {
			return err
		}
		return moveShares(ctx, tx, oldIDs, newIDs)
	})
}
