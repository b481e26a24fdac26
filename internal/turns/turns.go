// Package turns shares a few slots among clients, so that no one client can keep them all from the others.
package turns

import (
	"context"
	"sync"
)

// Turns hands slots out in the order in which they are asked for.
type Turns struct {
	slots chan struct{}
	// own has a channel for each client, one shorter than slots. Its further requests wait there, and so not ahead of others'.
	own sync.Map
}

// New returns n slots, of which a client may hold all but one. So n is at least 2.
func New(n int) *Turns { return &Turns{slots: make(chan struct{}, n)} }

// Take waits for a slot, which the caller holds until it calls release.
func (t *Turns) Take(ctx context.Context, client int64) (release func(), err error) {
	stored, _ := t.own.LoadOrStore(client, make(chan struct{}, cap(t.slots)-1))
	own := stored.(chan struct{})
	select {
	case own <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	select {
	case t.slots <- struct{}{}:
		return func() { <-t.slots; <-own }, nil
	case <-ctx.Done():
		<-own
		return nil, context.Cause(ctx)
	}
}
