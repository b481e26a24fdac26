package client

import (
	"context"

	"github.com/kernelfarm/kernelfarm/api"
)

// Bisect starts a bisection.
func (c *Client) Bisect(ctx context.Context, request api.BisectionRequest) (api.Bisection, error) {
	return post[api.Bisection](ctx, c, request, "/bisections")
}

// Bisections lists the newest bisections.
func (c *Client) Bisections(ctx context.Context, openOnly bool, limit int) ([]api.Bisection, error) {
	return get[[]api.Bisection](ctx, c, "/bisections?open=%t&limit=%d", openOnly, limit)
}

// Bisection gets a bisection and its steps.
func (c *Client) Bisection(ctx context.Context, id int64) (api.Bisection, error) {
	return get[api.Bisection](ctx, c, "/bisections/%d", id)
}

// CancelBisection stops a bisection.
func (c *Client) CancelBisection(ctx context.Context, id int64) (api.Bisection, error) {
	return post[api.Bisection](ctx, c, nil, "/bisections/%d/cancel", id)
}
