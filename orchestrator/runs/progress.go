package runs

import (
	"context"
	"time"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

// AwaitEnd gets a run once it has ended, or else as it is after the wait.
func (w *Watcher) AwaitEnd(ctx context.Context, pool *db.Pool, runID int64, wait time.Duration) (api.Run, error) {
	changed, stop := w.subscribe(runID)
	defer stop()
	for deadline := time.After(wait); ; {
		run, err := GetOrdinary(ctx, pool, runID)
		if err != nil || !run.State.Open() {
			return run, err
		}
		select {
		case <-changed:
		case <-deadline:
			return run, nil
		case <-ctx.Done():
			return run, nil
		}
	}
}

// AwaitProgress gets a run with a page of its results, after skipping so many. If there are no more yet, it waits for any change to the run.
func (w *Watcher) AwaitProgress(ctx context.Context, pool *db.Pool, runID int64, after, limit int, wait time.Duration) (api.Progress, error) {
	// Subscribing first leaves no gap for a change to fall into.
	changed, stop := w.subscribe(runID)
	defer stop()
	run, err := GetOrdinary(ctx, pool, runID)
	if err == nil && wait > 0 && run.State.Open() && run.ResultCount <= after {
		select {
		case <-changed:
		case <-time.After(wait):
		case <-ctx.Done():
		}
		run, err = Get(ctx, pool, runID)
	}
	if err != nil {
		return api.Progress{}, err
	}
	return progress(ctx, pool, run, after, limit)
}

// progress reads no result that run does not count yet.
func progress(ctx context.Context, pool *db.Pool, run api.Run, after, limit int) (p api.Progress, err error) {
	// Deleted series leave gaps, so a page can have fewer results than it spans.
	span := max(0, min(limit, run.ResultCount-after))
	p.Run, p.Results, p.Next = run, []job.Result{}, after+span
	if span > 0 {
		if p.Results, err = Results(ctx, pool, run.ID, after, span); err != nil {
			return p, err
		}
	}
	if p.Done() {
		if p.Suspect, err = suspectResults(ctx, pool, run.ID); err != nil {
			return p, err
		}
	}
	if run.Gate != "" && run.State.Open() {
		if p.Rounds, err = roundsSoFar(ctx, pool, run.ID); err != nil {
			return p, err
		}
	}
	p.Waiting, err = Waiting(ctx, pool, run.ID)
	return p, err
}
