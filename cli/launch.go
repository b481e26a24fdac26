package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/api/client"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/bundle"
	"github.com/kernelfarm/kernelfarm/report"
)

// sequel gives the request that takes the place of a run that has ended, with the files that it adds, or else nil.
type sequel func(ended *client.Follower) (*api.RunRequest, *bundle.Bundle)

// launch starts a run and, unless it is to be detached, reports it and returns its verdict. A nil bundle is skipped.
// If next is given, it is the last of the run's sequels that counts.
func (r *runFlags) launch(ctx context.Context, g *globals, f *farm, request api.RunRequest, next sequel, bundles ...*bundle.Bundle) error {
	reporter, err := r.reports.open(g, f, scopeOf(request))
	if err != nil {
		return err
	}
	run, err := r.start(ctx, f, request, bundles...)
	if err != nil {
		return err
	}
	if r.detach {
		progressf(`run %d started; "kfarm runs watch %d" follows it`, run.ID, run.ID)
		return g.print(run, fmt.Sprintln(run.ID))
	}
	progressf("%s", describeRun(run))
	ended, err := reporter.follow(ctx, f, run, true)
	for err == nil && next != nil && ctx.Err() == nil {
		request, files := next(ended)
		if request == nil {
			break
		}
		if run, err = r.start(ctx, f, *request, files); err != nil {
			// The run that has ended still has its verdict.
			warnf("%v", err)
			return reporter.finish(ctx, ended.Run, outcomeOf(ended))
		}
		progressf("%s", describeRun(run))
		ended, err = reporter.follow(ctx, f, run, true)
	}
	if err != nil {
		return err
	}
	return reporter.finish(ctx, ended.Run, outcomeOf(ended))
}

func (r *runFlags) start(ctx context.Context, f *farm, request api.RunRequest, bundles ...*bundle.Bundle) (api.Run, error) {
	if err := r.deliver(ctx, f, request, bundles...); err != nil {
		return api.Run{}, err
	}
	request.Attended = f.onDemand() && !r.detach
	r.keys.apply(ctx, &request, r.suiteName, r.reports.leg)
	if compare := request.Compare; compare != nil && compare.InsteadOf != "" && request.IdempotencyKey != "" {
		// The key that the user gave belongs to the run against the first base.
		request.IdempotencyKey = fmt.Sprintf("%x", sha256.Sum256([]byte(request.IdempotencyKey+compare.BaseCommit)))
	}
	return f.submit(ctx, request)
}

func (f *farm) patience() client.Patience {
	patience := client.Patience{Outage: 5 * time.Minute, Interrupted: func(err error) { progressf("%v; trying again", err) }}
	if f.onDemand() {
		// Nothing will start it again.
		patience.Outage = 3 * time.Second
	}
	return patience
}

// upload skips a nil bundle.
func (f *farm) upload(ctx context.Context, bundles ...*bundle.Bundle) error {
	for _, files := range bundles {
		if files == nil {
			continue
		}
		err := f.Retry(ctx, f.patience(), func() error {
			sent, err := files.Send(ctx, f.Client)
			if sent > 0 && err == nil {
				progressf("uploaded %d KiB of files", (sent+1023)>>10)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// submit starts one run, however often the connection breaks.
func (f *farm) submit(ctx context.Context, request api.RunRequest) (run api.Run, err error) {
	request.IdempotencyKey = cmp.Or(request.IdempotencyKey, rand.Text())
	// This comes first, since the run is held to those of its commit's ancestors.
	f.describeCommits(ctx, request.Project, request.Commit)
	err = f.Retry(ctx, f.patience(), func() (err error) {
		// Cut short, it could leave a run that nobody knows the number of.
		run, err = f.Submit(context.WithoutCancel(ctx), request)
		return err
	})
	switch {
	case run.Attached && run.Unanswered():
		progressf("attached to run %d, which has ended without an answer; another --idempotency-key starts a new one", run.ID)
	case run.Attached:
		progressf("attached to run %d, which the same request has already started", run.ID)
	}
	return run, err
}

// follow shows a run's progress until it ends.
func follow(ctx context.Context, f *farm, runID int64, cancelOnInterrupt bool) (*client.Follower, error) {
	patience := f.patience()
	follower := &client.Follower{Client: f.Client, RunID: runID, Outage: patience.Outage, Interrupted: patience.Interrupted, Page: progressPrinter()}
	err := follower.Follow(ctx)
	if ctx.Err() != nil && cancelOnInterrupt {
		progressf("cancelling run %d", runID)
		patient, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
		defer cancel()
		if _, err = f.Cancel(patient, runID); err == nil {
			err = follower.Follow(patient)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("following run %d: %w", runID, err)
	}
	return follower, nil
}

func progressPrinter() func(api.Progress) {
	var waiting []string
	var rounds api.Rounds
	return func(page api.Progress) {
		for i, result := range page.Results {
			if result.Status != job.Cancelled {
				progressf("%s", report.Progress(result, min(page.Next-len(page.Results)+i+1, page.Run.FinishedJobs), page.Run.PlannedJobs))
			}
		}
		for _, obstacle := range page.Waiting {
			if !slices.Contains(waiting, obstacle) {
				progressf("waiting: %s", report.Printable(obstacle))
			}
		}
		waiting = page.Waiting
		if page.Rounds != nil && page.Rounds.Finished > rounds.Finished {
			rounds = *page.Rounds
			progressf("round %d: %d of %d jobs undecided", rounds.Finished, rounds.Undecided, page.Run.PlannedJobs)
		}
	}
}
