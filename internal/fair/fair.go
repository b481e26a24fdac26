// Package fair shares a few slots among clients, so that no one client can keep them all from the others.
package fair

import (
	"context"
	"sync"
)

// Slots are handed out in the order in which they are asked for.
type Slots struct {
	all chan struct{}
	// own has a channel for each client, one shorter than all. Its further requests wait there, and so not ahead of others'.
	own sync.Map
}

// NewSlots returns n slots, of which a client may hold all but one. So n is at least 2.
func NewSlots(n int) *Slots { return &Slots{all: make(chan struct{}, n)} }

// Take waits for a slot, which the caller holds until it calls release.
func (s *Slots) Take(ctx context.Context, client int64) (release func(), err error) {
	stored, _ := s.own.LoadOrStore(client, make(chan struct{}, cap(s.all)-1))
	own := stored.(chan struct{})
	select {
	case own <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	select {
	case s.all <- struct{}{}:
		return func() { <-s.all; <-own }, nil
	case <-ctx.Done():
		<-own
		return nil, context.Cause(ctx)
	}
}
