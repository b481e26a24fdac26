package runs

import (
	"context"
	"strconv"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/internal/pause"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

// runChannel carries the ID of each run that changes, from any orchestrator.
const runChannel = "kfarm_runs"

// Watcher wakes those who wait for a run to change. It can miss a change while
// it reconnects, so a waiter also looks again now and then.
type Watcher struct {
	mutex   sync.Mutex
	waiters map[chan struct{}]int64
}

// subscribe returns a channel that delivers after the run changes, until stop is called.
func (w *Watcher) subscribe(runID int64) (changed <-chan struct{}, stop func()) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.waiters == nil {
		w.waiters = map[chan struct{}]int64{}
	}
	waiter := make(chan struct{}, 1)
	w.waiters[waiter] = runID
	return waiter, func() {
		w.mutex.Lock()
		defer w.mutex.Unlock()
		delete(w.waiters, waiter)
	}
}

func (w *Watcher) wake(runID int64) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for waiter, watched := range w.waiters {
		if watched == runID && len(waiter) == 0 {
			waiter <- struct{}{}
		}
	}
}

// Watch feeds w until ctx ends.
func Watch(ctx context.Context, pool *db.Pool, w *Watcher) {
	for {
		listen(ctx, pool, w)
		if pause.For(ctx, time.Second) != nil {
			return
		}
	}
}

// listen returns on any error. An outage is reported by the statements that it fails.
func listen(ctx context.Context, pool *db.Pool, w *Watcher) {
	conn, err := pgx.ConnectConfig(ctx, pool.Config().ConnConfig)
	if err != nil {
		return
	}
	defer func() { _ = conn.Close(context.WithoutCancel(ctx)) }()
	if _, err := conn.Exec(ctx, "LISTEN "+runChannel); err != nil {
		return
	}
	for {
		notification, err := conn.WaitForNotification(ctx)
		if err != nil {
			return
		}
		if runID, err := strconv.ParseInt(notification.Payload, 10, 64); err == nil {
			w.wake(runID)
		}
	}
}
