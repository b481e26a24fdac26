// Package changes finds lasting steps in stored results, groups them into alerts, and sends those to a webhook. The
// judging is in analysis/alerts; this package feeds it from queues in Postgres, which triggers fill as results come and go.
package changes

import (
	"context"
	"log/slog"
	"time"

	"github.com/kernelfarm/kernelfarm/internal/pause"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

// pollInterval also lets the results of a few seconds be examined together.
const pollInterval = 2 * time.Second

// Watch examines results as they arrive, until ctx ends. Any number of orchestrators can run it.
func Watch(ctx context.Context, pool *db.Pool, log *slog.Logger) {
	poll(ctx, log, "change detection failed", func(ctx context.Context) (bool, error) { return Detect(ctx, pool) })
}

// poll calls round every so often, and at once while it has more to do.
func poll(ctx context.Context, log *slog.Logger, failure string, round func(context.Context) (more bool, err error)) {
	for ctx.Err() == nil {
		more, err := round(ctx)
		if err != nil && ctx.Err() == nil {
			log.Warn(failure, "error", err)
		}
		if more && err == nil {
			continue
		}
		_ = pause.For(ctx, pollInterval) // The next round notices the end.
	}
}
