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

// Patience says how a client waits for a farm that has stopped answering.
type Patience struct {
	// Outage is how long it keeps trying.
	Outage time.Duration
	// Interrupted, if set, is told of the start of each outage.
	Interrupted func(error)
}

// Retry repeats call, which must be safe to repeat, until it succeeds, the farm refuses it or patience runs out.
func (c *Client) Retry(ctx context.Context, patience Patience, call func() error) error {
	var failingSince time.Time
	for {
		err := call()
		outage := patience.Outage
		if !c.reached.Load() {
			outage = min(outage, firstContactLimit)
		}
		switch {
		case err == nil, ctx.Err() != nil, Refused(err):
			return err
		case failingSince.IsZero():
			failingSince = time.Now()
			if patience.Interrupted != nil {
				patience.Interrupted(err)
			}
		case time.Since(failingSince) > outage:
			return err
		}
		if pause.For(ctx, retryPause) != nil {
			return err
		}
	}
}
