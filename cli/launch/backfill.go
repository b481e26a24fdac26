package launch

import (
	"context"
	"fmt"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/cli/checkout"
	"github.com/kernelfarm/kernelfarm/cli/console"
	"github.com/kernelfarm/kernelfarm/cli/farm"
	"github.com/kernelfarm/kernelfarm/report"
)

// Backfill starts a backfill. Unless that is to be detached, it reports it and returns its verdict.
func (l Launcher) Backfill(ctx context.Context, request api.BackfillRequest) error {
	commits := make([]api.Revision, len(request.Commits))
	for i, commit := range request.Commits {
		commits[i].SHA = commit.SHA
	}
	history, err := l.Code.PackHistory(ctx, commits)
	if err != nil {
		return err
	}
	defer history.Close()
	request.History = history.Digest
	return l.upload(ctx, request.Run, history, func(f *farm.Conn) error {
		// Without their order, the commits would lie in history as they are measured.
		if err := f.RecordAncestry(ctx, request.Run.Project, checkout.SHAs(commits)...); err != nil {
			return err
		}
		// Cut short, it could leave a backfill that nobody knows the number of.
		b, err := f.StartBackfill(context.WithoutCancel(ctx), request)
		if err != nil {
			return err
		}
		if l.Detach {
			console.Progressf(`backfill %d started; "kfarm backfill watch %d" follows it`, b.ID, b.ID)
			return l.Output.Print(b, fmt.Sprintln(b.ID))
		}
		console.Progressf("%s", report.BackfillTitle(b))
		if b, err = f.FollowBackfill(ctx, b.ID); err != nil {
			return err
		}
		return l.Output.Conclude(b, report.Backfill(b), b.Verdict)
	})
}
