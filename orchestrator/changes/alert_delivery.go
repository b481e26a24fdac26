package changes

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

// deliveryWindow is how long an alert is offered to the webhook before it is given up.
const deliveryWindow = 24 * time.Hour

// Delivery is the alerts of one message.
type Delivery struct {
	IDs []int64
	// Alerts are the first of them, slowdowns and later commits first.
	Alerts []api.Alert
	// Attempt counts from 1.
	Attempt int
}

// DeliveryPace says when a message is due, and what it holds.
type DeliveryPace struct {
	// Delay is how long an alert waits for its siblings, and the least time between two messages.
	Delay time.Duration
	// Lease is how long the taker has to report back before another may try.
	Lease time.Duration
	// Alerts and Steps are how many alerts to read, and how many steps of each.
	Alerts, Steps int
}

// takeDelivery takes all the open alerts that are due for the webhook, unless it is too soon for another message.
func takeDelivery(ctx context.Context, pool *db.Pool, pace DeliveryPace) (d Delivery, err error) {
	const unsent = `notified_at IS NULL AND news_since > now() - $1::interval`
	const due = unsent + ` AND state = 'open' AND news_since <= now() - $2::interval
		AND NOT EXISTS (SELECT FROM kfarm.alerts WHERE ` + unsent + ` AND notify_after > now())
		AND NOT EXISTS (SELECT FROM kfarm.alerts WHERE notified_at > now() - $2::interval)`
	var anyDue bool
	if err := pool.QueryRow(ctx, `SELECT EXISTS (SELECT FROM kfarm.alerts WHERE `+due+`)`, deliveryWindow, pace.Delay).Scan(&anyDue); err != nil || !anyDue {
		return d, err
	}
	err = pool.Transact(ctx, func(tx pgx.Tx) error {
		if err := db.Lock(ctx, tx, db.ChangesLock); err != nil {
			return err
		}
		err := tx.QueryRow(ctx, `
			WITH taken AS (
				UPDATE kfarm.alerts SET notify_after = now() + $3::interval, notify_attempts = notify_attempts + 1 WHERE `+due+` RETURNING id, notify_attempts)
			SELECT array_agg(id), coalesce(max(notify_attempts), 0) FROM taken`, deliveryWindow, pace.Delay, pace.Lease).Scan(&d.IDs, &d.Attempt)
		if err != nil {
			return err
		}
		d.Alerts, err = db.AllByName[api.Alert](ctx, tx, `
			SELECT `+alertColumns+alertsWithCommits+` WHERE a.id = ANY ($1) ORDER BY a.slower > 0 DESC, a.place DESC, a.id LIMIT $2`, d.IDs, pace.Alerts)
		if err != nil {
			return err
		}
		return addSteps(ctx, tx, d.Alerts, api.AlertFilter{Steps: pace.Steps})
	})
	return d, err
}

// finishDelivery records that the webhook took a message.
func finishDelivery(ctx context.Context, pool *db.Pool, d Delivery) error {
	return changeAlerts(ctx, pool, d.IDs, `notified_at = now()`)
}

// postponeDelivery keeps all messages back for a while.
func postponeDelivery(ctx context.Context, pool *db.Pool, d Delivery, wait time.Duration) error {
	return changeAlerts(ctx, pool, d.IDs, `notify_after = now() + $2::interval`, wait)
}
