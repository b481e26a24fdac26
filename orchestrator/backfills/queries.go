package backfills

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
)

func create(ctx context.Context, pool *db.Pool, suite string, r api.BackfillRequest) (id int64, err error) {
	order := turns(r.Commits)
	err = pool.QueryRow(ctx, `
		WITH backfill AS (INSERT INTO kfarm.backfills (project, suite, request, history) VALUES (@project, @suite, @request, @history) RETURNING id),
		commits AS (
			INSERT INTO kfarm.backfill_commits (backfill_id, turn, position, sha, branch)
			SELECT id, turn - 1, position, sha, branch
			FROM backfill, unnest(@positions::integer[], @shas::text[], @branches::text[]) WITH ORDINALITY AS c (position, sha, branch, turn))
		TABLE backfill`,
		pgx.StrictNamedArgs{
			"project": r.Run.Project, "suite": suite, "request": r.Run, "history": r.History, "positions": order,
			"shas":     db.Array(order, func(i int) string { return r.Commits[i].SHA }),
			"branches": db.Array(order, func(i int) string { return r.Commits[i].Branch }),
		}).Scan(&id)
	return id, db.Classify(err)
}

const selectBackfills = `
	SELECT id, project, suite, stopped, created_at, finished_at,
		(SELECT count(*) FROM kfarm.backfill_commits WHERE backfill_id = b.id) AS total,
		(SELECT coalesce(jsonb_object_agg(outcome, n), '{}') FROM (
			SELECT outcome, count(*) AS n FROM kfarm.backfill_commits WHERE backfill_id = b.id AND outcome IS NOT NULL GROUP BY outcome) counted) AS outcomes,
		coalesce((
			SELECT string_agg(waiting_for, '; ' ORDER BY l.id) FROM kfarm.backfill_commits c JOIN kfarm.lanes l USING (run_id)
			WHERE c.backfill_id = b.id AND c.outcome IS NULL), waiting) AS waiting
	FROM kfarm.backfills b `

// judge passes a backfill that has an answer for each commit and a measurement of some. That an old commit is broken is an answer.
func judge(b *api.Backfill) {
	switch o := b.Outcomes; {
	case b.FinishedAt == nil:
	case b.Stopped != "", o[api.BackfillIncomplete] > 0, o[api.BackfillMeasured]+o[api.BackfillPresent] == 0:
		b.Verdict = job.VerdictIncomplete
	default:
		b.Verdict = job.VerdictPass
	}
}

// List lists backfills, newest first.
func List(ctx context.Context, pool *db.Pool, page runs.Page) ([]api.Backfill, error) {
	list, err := db.AllByName[api.Backfill](ctx, pool, selectBackfills+`
		WHERE (NOT $1 OR finished_at IS NULL) AND ($2::bigint = 0 OR id < $2) ORDER BY id DESC LIMIT nullif($3::integer, 0)`, page.OpenOnly, page.Before, page.Limit)
	for i := range list {
		judge(&list[i])
	}
	return list, err
}

// Get finds a backfill with the commits that have had their turn, after skipping so many.
func Get(ctx context.Context, pool *db.Pool, id int64, after int) (api.Backfill, error) {
	b, err := db.OneByName[api.Backfill](ctx, pool, fmt.Sprint("backfill ", id), selectBackfills+`WHERE id = $1`, id)
	if err != nil {
		return b, err
	}
	judge(&b)
	b.Commits, err = db.All[api.BackfilledCommit](ctx, pool, `
		SELECT c.sha, c.branch, coalesce((SELECT subject FROM kfarm.commits WHERE (project, sha) = ($2, c.sha)), ''), coalesce(run_id, 0), coalesce(outcome, ''), reason
		FROM kfarm.backfill_commits c WHERE backfill_id = $1 AND turn >= $3 AND (outcome IS NOT NULL OR run_id IS NOT NULL) ORDER BY turn`, id, b.Project, after)
	return b, err
}

// openBackfill is one that has not ended.
type openBackfill struct {
	ID      int64
	Run     api.RunRequest
	History string
	// Idle is how long ago a commit last got its outcome, or an earlier backfill made way.
	Idle time.Duration
	// Behind is an earlier open backfill of the same suite, or 0.
	Behind int64
}

func listOpen(ctx context.Context, pool *db.Pool) ([]openBackfill, error) {
	return db.All[openBackfill](ctx, pool, `
		SELECT id, request, history, now() - greatest(advanced_at, (SELECT max(finished_at) FROM kfarm.backfills WHERE (project, suite) = (b.project, b.suite))),
			coalesce(lag(id) OVER (PARTITION BY project, suite ORDER BY id), 0)
		FROM kfarm.backfills b WHERE finished_at IS NULL ORDER BY id`)
}

// turn is a commit that has no outcome yet.
type turn struct {
	Number, Position int
	api.OldCommit
	RunID int64
}

func nextTurns(ctx context.Context, pool *db.Pool, id int64, limit int) ([]turn, error) {
	return db.All[turn](ctx, pool, `
		SELECT turn, position, sha, branch, coalesce(run_id, 0) FROM kfarm.backfill_commits WHERE backfill_id = $1 AND outcome IS NULL ORDER BY turn LIMIT $2`, id, limit)
}

// changeTurn calls change with an open backfill locked, unless another orchestrator has moved that turn on.
func changeTurn(ctx context.Context, pool *db.Pool, id int64, t turn, change func(pgx.Tx) error) error {
	return pool.Transact(ctx, func(tx pgx.Tx) error {
		open, err := tx.Exec(ctx, `UPDATE kfarm.backfills SET waiting = '', advanced_at = now() WHERE id = $1 AND finished_at IS NULL`, id)
		if err != nil || open.RowsAffected() == 0 {
			return err
		}
		same, err := db.Column[int](ctx, tx, `
			SELECT turn FROM kfarm.backfill_commits WHERE (backfill_id, turn) = ($1, $2) AND outcome IS NULL AND coalesce(run_id, 0) = $3`, id, t.Number, t.RunID)
		if err != nil || len(same) == 0 {
			return err
		}
		return change(tx)
	})
}

// addRun returns 0 if the turn needs none any more.
func addRun(ctx context.Context, pool *db.Pool, id int64, t turn, request api.RunRequest) (runID int64, err error) {
	err = changeTurn(ctx, pool, id, t, func(tx pgx.Tx) error {
		run, err := runs.Insert(ctx, tx, request)
		if err != nil {
			return err
		}
		runID = run.ID
		_, err = tx.Exec(ctx, `UPDATE kfarm.backfill_commits SET run_id = $3 WHERE (backfill_id, turn) = ($1, $2)`, id, t.Number, run.ID)
		return err
	})
	return runID, err
}

func settle(ctx context.Context, pool *db.Pool, id int64, t turn, outcome api.BackfillOutcome, reason string) error {
	return changeTurn(ctx, pool, id, t, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `UPDATE kfarm.backfill_commits SET outcome = @outcome, reason = @reason WHERE (backfill_id, turn) = (@id, @turn)`,
			pgx.StrictNamedArgs{"id": id, "turn": t.Number, "outcome": outcome, "reason": job.CleanReason(reason)})
		return err
	})
}

// outcomeOf reads a run that has ended. What is missing comes first, since another backfill can mend that.
// A measured commit keeps the run's notes, which say what was left out.
func outcomeOf(ctx context.Context, pool *db.Pool, run api.Run) (outcome api.BackfillOutcome, reason string, err error) {
	err = pool.QueryRow(ctx, `
		SELECT outcome, reason FROM (
			SELECT r.arrival, CASE WHEN r.status = 'ok' THEN $2 ELSE s.name || ': ' || r.reason END AS reason, CASE
				WHEN r.status IN ('lost', 'cancelled') OR r.fault IS NOT NULL OR r.cause = 'killed' OR r.suspect THEN 'incomplete'
				WHEN r.cause = 'build' THEN 'unbuilt'
				WHEN r.status = 'ok' THEN 'measured'
				WHEN r.status = 'unsupported' THEN 'predates'
				ELSE 'incorrect' END AS outcome
			FROM kfarm.results r JOIN kfarm.series s ON s.id = r.series_id WHERE r.run_id = $1
			UNION ALL SELECT 0, $2, 'incomplete' WHERE NOT EXISTS (SELECT FROM kfarm.results WHERE run_id = $1)) r
		ORDER BY array_position(ARRAY['incomplete', 'unbuilt', 'incorrect', 'measured', 'predates'], outcome), arrival LIMIT 1`,
		run.ID, strings.Join(run.Notes, "; ")).Scan(&outcome, &reason)
	return outcome, reason, err
}

func noteWaiting(ctx context.Context, pool *db.Pool, id int64, reason string) error {
	_, err := pool.Exec(ctx, `UPDATE kfarm.backfills SET waiting = $2 WHERE id = $1 AND finished_at IS NULL AND waiting <> $2`, id, job.CleanReason(reason))
	return err
}

// finish ends a backfill, early if there is a reason, and asks for its open run to be cancelled. One that has ended stays as it is.
func finish(ctx context.Context, pool *db.Pool, id int64, stopped string) error {
	return pool.Transact(ctx, func(tx pgx.Tx) error {
		ended, err := tx.Exec(ctx, `UPDATE kfarm.backfills SET finished_at = now(), waiting = '', stopped = $2 WHERE id = $1 AND finished_at IS NULL`, id, job.CleanReason(stopped))
		if err != nil || ended.RowsAffected() == 0 {
			return err
		}
		_, err = tx.Exec(ctx, `
			WITH cut AS (
				UPDATE kfarm.backfill_commits SET outcome = 'incomplete', reason = $2 WHERE backfill_id = $1 AND outcome IS NULL AND run_id IS NOT NULL RETURNING run_id)
			UPDATE kfarm.runs SET cancel_requested = true WHERE finished_at IS NULL AND id IN (TABLE cut)`, id, job.CleanReason(stopped))
		return err
	})
}
