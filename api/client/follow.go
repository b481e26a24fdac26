package client

import (
	"context"
	"time"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
)

// Follower collects a run's results as they arrive. It can be used again after an error, and carries on where it was.
type Follower struct {
	Client *Client
	RunID  int64
	// MaxOutage is how long the farm may be unreachable before Follow gives up.
	MaxOutage time.Duration
	// Page and OnOutage, if set, are told of each answer and of the start of each outage.
	Page     func(api.Progress)
	OnOutage func(error)

	Run     api.Run
	Results []job.Result
	// Comparisons are fetched once the run has ended.
	Comparisons []api.Comparison

	// after passes the number of Results where some have been deleted.
	after int
}

// CatchUp collects the results that are there now.
func (f *Follower) CatchUp(ctx context.Context) error {
	for {
		page, err := f.next(ctx, 0)
		if err != nil || page.Next >= page.Run.ResultCount {
			return err
		}
	}
}

// Follow collects results until the run ends.
func (f *Follower) Follow(ctx context.Context) error {
	const waitSeconds = 5
	for {
		var page api.Progress
		err := f.Client.Retry(ctx, RetryPolicy{f.MaxOutage, f.OnOutage}, func() (err error) {
			page, err = f.next(ctx, waitSeconds)
			return err
		})
		if err != nil || page.Done() {
			return err
		}
	}
}

func (f *Follower) next(ctx context.Context, waitSeconds int) (api.Progress, error) {
	ctx, cancel := context.WithTimeout(ctx, tryLimit)
	defer cancel()
	page, err := f.Client.Progress(ctx, f.RunID, f.after, waitSeconds)
	if err == nil && page.Done() && page.Run.Gate != "" {
		f.Comparisons, err = f.Client.Comparisons(ctx, f.RunID)
	}
	if err != nil {
		return page, err
	}
	f.Run, f.after, f.Results = page.Run, page.Next, append(f.Results, page.Results...)
	for _, i := range page.Suspect {
		if i >= 0 && i < len(f.Results) {
			f.Results[i].Suspect = true
		}
	}
	if f.Page != nil {
		f.Page(page)
	}
	return page, nil
}
