package store

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
)

const exclusionColumns = `id, excluded_at IS NOT NULL, excluded_at, coalesce(excluded_reason, '')`

// Exclusion says whether a run is left out of history.
func (s *Store) Exclusion(ctx context.Context, runID int64) (api.Exclusion, error) {
	return one[api.Exclusion](ctx, s.pool, fmt.Sprint("run ", runID), `SELECT `+exclusionColumns+` FROM kfarm.runs WHERE id = $1`, runID)
}

// ExcludeRun leaves a run out of history, with the results that it has yet to get. Doing so again changes only the reason.
func (s *Store) ExcludeRun(ctx context.Context, runID int64, reason string) (api.Exclusion, error) {
	if reason = strings.TrimSpace(reason); reason == "" {
		return api.Exclusion{}, errorOf(ErrInvalid, "excluding a run needs a reason")
	}
	return s.setExclusion(ctx, runID, new(job.CleanText(reason, len(reason))))
}

// IncludeRun undoes ExcludeRun.
func (s *Store) IncludeRun(ctx context.Context, runID int64) (api.Exclusion, error) {
	return s.setExclusion(ctx, runID, nil)
}

func (s *Store) setExclusion(ctx context.Context, runID int64, reason *string) (exclusion api.Exclusion, err error) {
	err = s.transact(ctx, func(tx pgx.Tx) error {
		// One at a time, or each of two could rebuild a ceiling from the run that the other is excluding.
		if err := takeTurn(ctx, tx, "exclusions"); err != nil {
			return err
		}
		exclusion, err = one[api.Exclusion](ctx, tx, fmt.Sprint("run ", runID), `
			UPDATE kfarm.runs SET excluded_reason = $2, excluded_at = CASE WHEN $2::text IS NOT NULL THEN coalesce(excluded_at, now()) END
			WHERE id = $1 RETURNING `+exclusionColumns, runID, reason)
		if err != nil {
			return err
		}
		return rebuildCeilings(ctx, tx, runID)
	})
	return exclusion, err
}
