package history

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

const exclusionColumns = `id, excluded_at IS NOT NULL, excluded_at, coalesce(excluded_reason, '')`

// Exclusion says whether a run is left out of history.
func Exclusion(ctx context.Context, pool *db.Pool, runID int64) (api.Exclusion, error) {
	return db.One[api.Exclusion](ctx, pool, fmt.Sprint("run ", runID), `SELECT `+exclusionColumns+` FROM kfarm.runs WHERE id = $1`, runID)
}

// ExcludeRun leaves a run out of history, with the results that it has yet to get. Doing so again changes only the reason.
func ExcludeRun(ctx context.Context, pool *db.Pool, runID int64, reason string) (api.Exclusion, error) {
	if reason = strings.TrimSpace(reason); reason == "" {
		return api.Exclusion{}, db.Errorf(db.ErrInvalid, "excluding a run needs a reason")
	}
	return setExclusion(ctx, pool, runID, new(job.CleanText(reason, len(reason))))
}

// IncludeRun undoes ExcludeRun.
func IncludeRun(ctx context.Context, pool *db.Pool, runID int64) (api.Exclusion, error) {
	return setExclusion(ctx, pool, runID, nil)
}

func setExclusion(ctx context.Context, pool *db.Pool, runID int64, reason *string) (exclusion api.Exclusion, err error) {
	err = pool.Transact(ctx, func(tx pgx.Tx) error {
		if err := db.Lock(ctx, tx, db.ExclusionsLock); err != nil {
			return err
		}
		exclusion, err = db.One[api.Exclusion](ctx, tx, fmt.Sprint("run ", runID), `
			UPDATE kfarm.runs SET excluded_reason = $2, excluded_at = CASE WHEN $2::text IS NOT NULL THEN coalesce(excluded_at, now()) END
			WHERE id = $1 RETURNING `+exclusionColumns, runID, reason)
		if err != nil {
			return err
		}
		return rebuildCeilings(ctx, tx, runID)
	})
	return exclusion, err
}
