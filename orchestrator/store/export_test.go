package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/api"
)

// VanishDuringChange calls meanwhile with a run locked, by an orchestrator that has gone silent.
func (s Store) VanishDuringChange(ctx context.Context, runID int64, meanwhile func()) error {
	s.longestPause = min(s.longestPause, time.Second)
	return s.changeRun(ctx, runID, func(pgx.Tx, api.Run) error {
		meanwhile()
		return nil
	})
}
