package changes

import (
	"context"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/semaphore"

	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

// The most that one call of Detect takes from each queue.
const (
	runsPerRound     = 200
	seriesPerRound   = 40
	branchesPerRound = 10
)

// detecting keeps those who wait for a round of change detection from using up the pool.
var detecting = semaphore.NewWeighted(1)

// Detect does a bounded part of the change detection that is due, and reports whether more is.
// New results make series stale, whose steps make branches stale, whose steps are grouped into alerts.
// One orchestrator at a time does so, and nothing that stores results ever waits for it.
func Detect(ctx context.Context, pool *db.Pool) (behind bool, err error) {
	const staleWork = `EXISTS (SELECT FROM kfarm.stale_series) OR EXISTS (SELECT FROM kfarm.stale_branches)`
	var due bool
	if err := pool.QueryRow(ctx, `SELECT EXISTS (SELECT FROM kfarm.unexamined_results) OR `+staleWork).Scan(&due); err != nil || !due {
		return false, err
	}
	if err := detecting.Acquire(ctx, 1); err != nil {
		return true, err
	}
	defer detecting.Release(1)
	err = pool.Transact(ctx, func(tx pgx.Tx) error {
		if err := db.Lock(ctx, tx, db.ChangesLock); err != nil {
			return err
		}
		var taken int
		if err := tx.QueryRow(ctx, markStaleSeries, runsPerRound).Scan(&taken); err != nil {
			return err
		}
		// A backlog is sorted first, so that each series is read once for all of it.
		if behind = taken == runsPerRound; behind {
			return nil
		}
		if err := examineStaleSeries(ctx, tx); err != nil {
			return err
		}
		if err := regroupStaleBranches(ctx, tx); err != nil {
			return err
		}
		return tx.QueryRow(ctx, `SELECT `+staleWork).Scan(&behind)
	})
	return behind, err
}

// hasFigure says whether the result r has anything to watch.
const hasFigure = `(r.seconds IS NOT NULL OR EXISTS (SELECT FROM kfarm.figures_of(r)))`

const markStaleSeries = `
	WITH taken AS (
		DELETE FROM kfarm.unexamined_results WHERE id = ANY (ARRAY (SELECT id FROM kfarm.unexamined_results ORDER BY id LIMIT $1)) RETURNING *
	), touched AS (
		SELECT run_id, min(after_arrival) AS after_arrival, min(former_place) AS former_place FROM taken GROUP BY run_id
	), marked AS (
		INSERT INTO kfarm.stale_series AS s (series_id, branch, since_place, since_measured_at, since_result_id)
		SELECT DISTINCT ON (1, 2) r.series_id, coalesce(run.branch, ''), least(r.commit_time, t.former_place), r.measured_at, r.id
		FROM touched t JOIN kfarm.runs run ON run.id = t.run_id, LATERAL (
			SELECT * FROM kfarm.results r
			WHERE run_id = t.run_id AND arrival > t.after_arrival AND NOT emulated AND ` + hasFigure + ` OFFSET 0) r
		WHERE NOT run.dirty ORDER BY 1, 2, 3, 4, 5
		ON CONFLICT (series_id, branch) DO UPDATE
		SET since_place = excluded.since_place, since_measured_at = excluded.since_measured_at, since_result_id = excluded.since_result_id
		WHERE (excluded.since_place, excluded.since_measured_at, excluded.since_result_id) < (s.since_place, s.since_measured_at, s.since_result_id))
	SELECT count(*) FROM taken`
