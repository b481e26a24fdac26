package farm

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/api/client"
	"github.com/kernelfarm/kernelfarm/cli/console"
	"github.com/kernelfarm/kernelfarm/internal/pause"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/report"
)

// Start starts one run, however often the connection breaks.
func (f *Conn) Start(ctx context.Context, request api.RunRequest) (run api.Run, err error) {
	request.IdempotencyKey = cmp.Or(request.IdempotencyKey, rand.Text())
	// This comes first, since the run is held to those of its commit's ancestors.
	f.DescribeCommits(ctx, request.Project, request.Commit)
	err = f.Retry(ctx, func() (err error) {
		// Cut short, it could leave a run that nobody knows the number of.
		run, err = f.Submit(context.WithoutCancel(ctx), request)
		return err
	})
	switch {
	case run.Attached && run.Unanswered():
		console.Progressf("attached to run %d, which has ended without an answer; another --idempotency-key starts a new one", run.ID)
	case run.Attached:
		console.Progressf("attached to run %d, which the same request has already started", run.ID)
	}
	return run, err
}

// Follow shows a run's progress until it ends.
func (f *Conn) Follow(ctx context.Context, runID int64, cancelOnInterrupt bool) (report.Outcome, error) {
	policy := f.retryPolicy()
	follower := &client.Follower{Client: f.Client, RunID: runID, MaxOutage: policy.MaxOutage, OnOutage: policy.OnOutage, Page: progressPrinter()}
	defer console.Status()
	err := follower.Follow(ctx)
	if ctx.Err() != nil && cancelOnInterrupt {
		console.Progressf("cancelling run %d", runID)
		cleanup, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
		defer cancel()
		if _, err = f.Cancel(cleanup, runID); err == nil {
			err = follower.Follow(cleanup)
		}
	}
	if err != nil {
		return report.Outcome{}, fmt.Errorf("following run %d: %w", runID, err)
	}
	return report.OutcomeOf(follower.Run, follower.Results, follower.Comparisons), nil
}

func progressPrinter() func(api.Progress) {
	var waiting []string
	return func(page api.Progress) {
		for i, result := range page.Results {
			if result.Status != job.Cancelled {
				console.Progressf("%s", report.Progress(result, min(page.Next-len(page.Results)+i+1, page.Run.FinishedJobs), page.Run.PlannedJobs))
			}
		}
		for _, obstacle := range page.Waiting {
			if !slices.Contains(waiting, obstacle) {
				console.Progressf("waiting: %s", report.Printable(obstacle))
			}
		}
		waiting = page.Waiting
		if page.Rounds == nil || page.Rounds.Undecided == 0 {
			console.Status()
		} else {
			console.Status(report.Undecided(*page.Rounds, page.Run.PlannedJobs)...)
		}
	}
}

// FollowBisection shows each step as it ends, until the bisection has ended.
func (f *Conn) FollowBisection(ctx context.Context, id int64) (api.Bisection, error) {
	const wait = time.Second
	var b api.Bisection
	for shown := 0; ; {
		waiting := b.Waiting
		err := f.Retry(ctx, func() (err error) {
			// A connection that died in silence must not hold the client for long.
			ctx, cancel := context.WithTimeout(ctx, time.Minute)
			defer cancel()
			b, err = f.Bisection(ctx, id)
			return err
		})
		switch {
		case ctx.Err() != nil:
			return b, fmt.Errorf(`bisection %[1]d goes on; "kfarm bisect watch %[1]d" follows it, and "kfarm bisect cancel %[1]d" stops it`, id)
		case err != nil:
			return b, fmt.Errorf("following bisection %d: %w", id, err)
		}
		for ; shown < len(b.Steps) && b.Steps[shown].Finding != ""; shown++ {
			console.Progressf("%s", report.BisectionStep(b.Steps[shown]))
			f.PrintLink("runs", b.Steps[shown].RunID)
		}
		if b.Outcome != "" {
			return b, nil
		}
		for _, obstacle := range b.Waiting {
			if !slices.Contains(waiting, obstacle) {
				console.Progressf("waiting: %s", report.Printable(obstacle))
			}
		}
		_ = pause.For(ctx, wait) // The next turn notices the end.
	}
}
