package client

import (
	"context"

	"github.com/kernelfarm/kernelfarm/api"
)

// RenameSeries renames series, or says what that would change.
func (c *Client) RenameSeries(ctx context.Context, request api.SeriesRenaming) (api.SeriesChange, error) {
	return post[api.SeriesChange](ctx, c, request, "/series/rename")
}

// DeleteSeries deletes series, or says what would go.
func (c *Client) DeleteSeries(ctx context.Context, request api.SeriesDeletion) (api.SeriesChange, error) {
	return post[api.SeriesChange](ctx, c, request, "/series/delete")
}
