package client

import (
	"context"

	"github.com/kernelfarm/kernelfarm/api"
)

// StartBackfill starts a backfill.
func (c *Client) StartBackfill(ctx context.Context, request api.BackfillRequest) (api.Backfill, error) {
	return post[api.Backfill](ctx, c, request, "/backfills")
}

// Backfills lists the newest backfills.
func (c *Client) Backfills(ctx context.Context, openOnly bool, limit int) ([]api.Backfill, error) {
	return get[[]api.Backfill](ctx, c, "/backfills?open=%t&limit=%d", openOnly, limit)
}

// Backfill gets a backfill with its commits so far, after skipping so many.
func (c *Client) Backfill(ctx context.Context, id int64, after int) (api.Backfill, error) {
	ctx, cancel := context.WithTimeout(ctx, tryLimit)
	defer cancel()
	return get[api.Backfill](ctx, c, "/backfills/%d?after=%d", id, after)
}

// CancelBackfill stops a backfill and its run.
func (c *Client) CancelBackfill(ctx context.Context, id int64) (api.Backfill, error) {
	return post[api.Backfill](ctx, c, nil, "/backfills/%d/cancel", id)
}
