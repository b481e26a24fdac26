package farm

import (
	"context"
	"fmt"
	"time"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/cli/console"
	"github.com/kernelfarm/kernelfarm/internal/pause"
)

// FollowTuning tells watch of a tuning's progress until it ends.
func (f *Conn) FollowTuning(ctx context.Context, id int64, cancelOnInterrupt bool, watch func(api.Tuning)) (api.Tuning, error) {
	t, err := f.followTuning(ctx, id, watch)
	if ctx.Err() != nil && cancelOnInterrupt {
		console.Progressf("cancelling tuning %d; the same command goes on from its tries", id)
		cleanup, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
		defer cancel()
		if t, err = f.CancelTuning(cleanup, id); err == nil {
			t, err = f.followTuning(cleanup, id, watch)
		}
	}
	if err != nil {
		return t, fmt.Errorf("following tuning %d: %w", id, err)
	}
	return t, nil
}

func (f *Conn) followTuning(ctx context.Context, id int64, watch func(api.Tuning)) (t api.Tuning, err error) {
	const interval = 300 * time.Millisecond
	for {
		err := f.Retry(ctx, func() (err error) {
			// A connection that died in silence must not hold the client for long.
			ctx, cancel := context.WithTimeout(ctx, time.Minute)
			defer cancel()
			t, err = f.Tuning(ctx, id)
			return err
		})
		if err != nil {
			return t, err
		}
		watch(t)
		if !t.State.Open() {
			return t, nil
		}
		if err := pause.For(ctx, interval); err != nil {
			return t, err
		}
	}
}
