package client

import (
	"context"
	"time"

	"github.com/kernelfarm/kernelfarm/internal/pause"
)

const (
	// tryLimit keeps a connection that died in silence from holding the client for long.
	tryLimit   = time.Minute
	retryPause = 500 * time.Millisecond
	// firstContactLimit outlasts an orchestrator's restart, and soon gives up on a wrong address.
	firstContactLimit = 10 * time.Second
)

// RetryPolicy says how a client waits for a farm that has stopped answering.
type RetryPolicy struct {
	// MaxOutage is how long it keeps trying.
	MaxOutage time.Duration
	// OnOutage, if set, is told of the start of each outage.
	OnOutage func(error)
}

// Retry repeats call, which must be safe to repeat, until it succeeds, the farm refuses it or the outage has lasted too long.
func (c *Client) Retry(ctx context.Context, policy RetryPolicy, call func() error) error {
	var failingSince time.Time
	for {
		err := call()
		outage := policy.MaxOutage
		if !c.reached.Load() {
			outage = min(outage, firstContactLimit)
		}
		switch {
		case err == nil, ctx.Err() != nil, Refused(err):
			return err
		case failingSince.IsZero():
			failingSince = time.Now()
			if policy.OnOutage != nil {
				policy.OnOutage(err)
			}
		case time.Since(failingSince) > outage:
			return err
		}
		if pause.For(ctx, retryPause) != nil {
			return err
		}
	}
}
