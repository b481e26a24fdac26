package runs

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

// Earlier is the run that a request's idempotency key stands for, or nil if the request needs a new one.
func Earlier(ctx context.Context, q db.Querier, r api.RunRequest, fingerprint string) (*api.Run, error) {
	if r.IdempotencyKey == "" {
		return nil, nil
	}
	type submission struct {
		RunID                int64
		Attempt, Fingerprint string
		Stopping             bool
	}
	found, err := db.All[submission](ctx, q, `
		SELECT s.run_id, s.attempt, s.fingerprint, r.cancel_requested AND r.finished_at IS NULL
		FROM kfarm.submissions s JOIN kfarm.runs r ON r.id = s.run_id
		WHERE s.idempotency_key = $1 ORDER BY s.attempt = $2 DESC, s.run_id DESC LIMIT 1`, r.IdempotencyKey, r.Attempt)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	earlier := found[0]
	if earlier.Fingerprint != fingerprint {
		return nil, db.Errorf(db.ErrConflict, "the idempotency key %q started run %d, with a different request; send the same request, or use another key",
			r.IdempotencyKey, earlier.RunID)
	}
	run, err := Get(ctx, q, earlier.RunID)
	if isRetriedJob := r.Attempt != "" && r.Attempt != earlier.Attempt; err != nil || isRetriedJob && (earlier.Stopping || run.Unanswered()) {
		return nil, err
	}
	run.Attached = true
	return &run, nil
}

// Enqueue is Insert, unless Earlier has one. It asks the runs that the new one supersedes to stop, and lists them.
func Enqueue(ctx context.Context, pool *db.Pool, r api.RunRequest, fingerprint string) (run api.Run, superseded []int64, err error) {
	err = pool.Transact(ctx, func(tx pgx.Tx) error {
		if err := db.Lock(ctx, tx, db.SubmissionsLock); err != nil {
			return err
		}
		earlier, err := Earlier(ctx, tx, r, fingerprint)
		if earlier != nil {
			run = *earlier
		}
		if err != nil || earlier != nil {
			return err
		}
		if run, err = Insert(ctx, tx, r); err != nil {
			return err
		}
		if r.IdempotencyKey != "" {
			_, err = tx.Exec(ctx, `INSERT INTO kfarm.submissions VALUES (@key, @attempt, @fingerprint, @run)`,
				pgx.StrictNamedArgs{"key": r.IdempotencyKey, "attempt": r.Attempt, "fingerprint": fingerprint, "run": run.ID})
		}
		if err == nil && r.Push != nil {
			superseded, err = supersede(ctx, tx, run, *r.Push)
		}
		return err
	})
	return run, superseded, err
}

func supersede(ctx context.Context, q db.Querier, newer api.Run, push api.Push) ([]int64, error) {
	return db.Column[int64](ctx, q, `
		UPDATE kfarm.runs SET cancel_requested = true, superseded_by = @newer
		WHERE finished_at IS NULL AND NOT cancel_requested AND project = @project AND commit_sha IS DISTINCT FROM @commit
			AND request->'push'->>'group' = @group AND (request->'push'->>'order')::bigint < @order
		RETURNING id`,
		pgx.StrictNamedArgs{"newer": newer.ID, "project": newer.Project, "commit": newer.Commit, "group": push.Group, "order": push.Order})
}

func supersededReason(run api.Run) string {
	return fmt.Sprintf("cancelled, because a newer push superseded it with run %d", run.SupersededBy)
}
