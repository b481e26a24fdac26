package client

import (
	"context"

	"github.com/kernelfarm/kernelfarm/api"
)

// Tunings lists the newest tunings.
func (c *Client) Tunings(ctx context.Context, openOnly bool, limit int) ([]api.Tuning, error) {
	return get[[]api.Tuning](ctx, c, "/tunings?open=%t&limit=%d", openOnly, limit)
}

// Tuning gets a tuning, with how far each of its tasks has come.
func (c *Client) Tuning(ctx context.Context, id int64) (api.Tuning, error) {
	return get[api.Tuning](ctx, c, "/tunings/%d", id)
}

// CancelTuning asks a tuning to stop.
func (c *Client) CancelTuning(ctx context.Context, id int64) (api.Tuning, error) {
	return post[api.Tuning](ctx, c, nil, "/tunings/%d/cancel", id)
}
