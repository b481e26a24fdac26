// Package pause sleeps, once or between the rounds of a loop, and stops as soon as a context ends. Background loops and
// retries use it so that a shutdown never waits for a timer.
package pause

import (
	"context"
	"time"
)

// For waits that long, or returns the context's error once it has ended.
func For(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
	return ctx.Err()
}

// Repeat does round now, and again that long after each one, until the context ends. It passes on the errors from before then.
func Repeat(ctx context.Context, between time.Duration, round func() error, failed func(error)) {
	for {
		if err := round(); err != nil && ctx.Err() == nil {
			failed(err)
		}
		if For(ctx, between) != nil {
			return
		}
	}
}
