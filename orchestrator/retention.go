package orchestrator

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/kernelfarm/kernelfarm/internal/pause"
	"github.com/kernelfarm/kernelfarm/orchestrator/content"
	"github.com/kernelfarm/kernelfarm/orchestrator/fleet"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
)

// Retention is how long the farm keeps what is not a result. Zero is for ever.
type Retention struct {
	// Files counts from the last use of a bundle or an asset.
	Files, Logs, Artifacts time.Duration
	// Canaries is the age from which readings are thinned.
	Canaries time.Duration
}

const (
	pruneInterval = 6 * time.Hour
	forEver       = 200 * 365 * 24 * time.Hour
)

// prune runs until ctx ends. Several orchestrators can do so at once.
func (o *Orchestrator) prune(ctx context.Context, keep Retention, log *slog.Logger) {
	round := func() (err error) {
		if keep.Artifacts > 0 {
			err = content.DropOldArtifacts(ctx, o.DB, keep.Artifacts)
		}
		err = errors.Join(err, o.Runs.Content.Prune(ctx, cmp.Or(keep.Files, forEver)))
		if keep.Logs > 0 {
			err = errors.Join(err, runs.PruneLogs(ctx, o.DB, keep.Logs))
		}
		if keep.Canaries > 0 {
			err = errors.Join(err, fleet.ThinCanaries(ctx, o.DB, keep.Canaries))
		}
		return err
	}
	pause.Repeat(ctx, pruneInterval, round, func(err error) { log.Warn("old files, logs or canary readings were not pruned", "error", err) })
}
