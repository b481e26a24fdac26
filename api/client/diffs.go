package client

import (
	"context"

	"github.com/kernelfarm/kernelfarm/api"
)

// Diff puts two sets of stored results side by side.
func (c *Client) Diff(ctx context.Context, request api.DiffRequest) (api.Diff, error) {
	return post[api.Diff](ctx, c, request, "/diffs")
}
