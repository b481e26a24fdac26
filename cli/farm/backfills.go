package farm

import (
	"context"
	"fmt"
	"time"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/cli/console"
	"github.com/kernelfarm/kernelfarm/internal/pause"
	"github.com/kernelfarm/kernelfarm/report"
)

// FollowBackfill shows each commit as it gets its outcome, until the backfill has ended.
func (f *Conn) FollowBackfill(ctx context.Context, id int64) (api.Backfill, error) {
	const wait = 500 * time.Millisecond
	var b api.Backfill
	var settled []api.BackfilledCommit
	for {
		waiting := b.Waiting
		err := f.Retry(ctx, func() (err error) {
			b, err = f.Backfill(ctx, id, len(settled))
			return err
		})
		switch {
		case ctx.Err() != nil:
			return b, fmt.Errorf(`backfill %[1]d goes on; "kfarm backfill watch %[1]d" follows it, and "kfarm backfill cancel %[1]d" stops it`, id)
		case err != nil:
			return b, fmt.Errorf("following backfill %d: %w", id, err)
		}
		for _, commit := range b.Commits {
			if commit.Outcome == "" {
				break
			}
			settled = append(settled, commit)
			if commit.Outcome != api.BackfillPresent {
				console.Progressf("[%d/%d] %s", len(settled), b.Total, report.BackfilledCommit(commit))
			}
		}
		if b.FinishedAt != nil {
			b.Commits = settled
			return b, nil
		}
		if b.Waiting != "" && b.Waiting != waiting {
			console.Progressf("waiting: %s", report.Printable(b.Waiting))
		}
		_ = pause.For(ctx, wait) // The next turn notices the end.
	}
}
