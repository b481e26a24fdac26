package store

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/api"
)

// EarlierRun is the run that a request's idempotency key stands for, or nil if the request needs a new one.
func (s *Store) EarlierRun(ctx context.Context, r api.RunRequest, fingerprint string) (*api.Run, error) {
	return earlierRun(ctx, s.pool, r, fingerprint)
}

func earlierRun(ctx context.Context, q querier, r api.RunRequest, fingerprint string) (*api.Run, error) {
	if r.IdempotencyKey == "" {
		return nil, nil
	}
	type submission struct {
		RunID                int64
		Attempt, Fingerprint string
		Stopping             bool
	}
	found, err := all[submission](ctx, q, `
		SELECT s.run_id, s.attempt, s.fingerprint, r.cancel_requested AND r.finished_at IS NULL
		FROM kfarm.submissions s JOIN kfarm.runs r ON r.id = s.run_id
		WHERE s.idempotency_key = $1 ORDER BY s.attempt = $2 DESC, s.run_id DESC LIMIT 1`, r.IdempotencyKey, r.Attempt)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	earlier := found[0]
	if earlier.Fingerprint != fingerprint {
		return nil, errorOf(ErrConflict, "the idempotency key %q started run %d, with a different request; send the same request, or use another key",
			r.IdempotencyKey, earlier.RunID)
	}
	run, err := findRun(ctx, q, earlier.RunID)
	if isRetriedJob := r.Attempt != "" && r.Attempt != earlier.Attempt; err != nil || isRetriedJob && (earlier.Stopping || run.Unanswered()) {
		return nil, err
	}
	run.Attached = true
	return &run, nil
}

// SubmitRun is CreateRun, unless EarlierRun has one. It asks the runs that the new one supersedes to stop, and lists them.
func (s *Store) SubmitRun(ctx context.Context, r api.RunRequest, fingerprint string) (run api.Run, superseded []int64, err error) {
	err = s.transact(ctx, func(tx pgx.Tx) error {
		// One at a time, so that of two with one key, or of two pushes, the second sees the first.
		if err := takeTurn(ctx, tx, "submissions"); err != nil {
			return err
		}
		earlier, err := earlierRun(ctx, tx, r, fingerprint)
		if earlier != nil {
			run = *earlier
		}
		if err != nil || earlier != nil {
			return err
		}
		if run, err = insertRun(ctx, tx, r); err != nil {
			return err
		}
		if r.IdempotencyKey != "" {
			_, err = tx.Exec(ctx, `INSERT INTO kfarm.submissions VALUES ($1, $2, $3, $4)`, r.IdempotencyKey, r.Attempt, fingerprint, run.ID)
		}
		if err == nil && r.Push != nil {
			superseded, err = supersede(ctx, tx, run, *r.Push)
		}
		return err
	})
	return run, superseded, err
}

func supersede(ctx context.Context, q querier, newer api.Run, push api.Push) ([]int64, error) {
	return column[int64](ctx, q, `
		UPDATE kfarm.runs SET cancel_requested = true, superseded_by = $1
		WHERE finished_at IS NULL AND NOT cancel_requested AND project = $2 AND commit_sha IS DISTINCT FROM $3
			AND request->'push'->>'group' = $4 AND (request->'push'->>'order')::bigint < $5
		RETURNING id`, newer.ID, newer.Project, newer.Commit, push.Group, push.Order)
}

func supersededReason(run api.Run) string {
	return fmt.Sprintf("cancelled, because a newer push superseded it with run %d", run.SupersededBy)
}
