package client

import (
	"context"

	"github.com/kernelfarm/kernelfarm/api"
)

// Share makes a link.
func (c *Client) Share(ctx context.Context, request api.ShareRequest) (api.Share, error) {
	return post[api.Share](ctx, c, request, "/shares")
}

// Shares lists the links that work.
func (c *Client) Shares(ctx context.Context) ([]api.Share, error) {
	return get[[]api.Share](ctx, c, "/shares")
}

// RevokeShare ends a link.
func (c *Client) RevokeShare(ctx context.Context, id int64) (api.Share, error) {
	return post[api.Share](ctx, c, nil, "/shares/%d/revoke", id)
}
