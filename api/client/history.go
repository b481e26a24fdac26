package client

import (
	"context"
	"fmt"
	"net/http"

	"github.com/kernelfarm/kernelfarm/api"
)

// RecordCommits tells the farm the order of commits.
func (c *Client) RecordCommits(ctx context.Context, ancestry api.Ancestry) (api.CommitsRecorded, error) {
	return post[api.CommitsRecorded](ctx, c, ancestry, "/commits")
}

// Exclusion gets whether a run is left out of history.
func (c *Client) Exclusion(ctx context.Context, runID int64) (api.Exclusion, error) {
	return send[api.Exclusion](ctx, c, http.MethodGet, exclusionPath(runID), nil)
}

// ExcludeRun leaves a run out of history.
func (c *Client) ExcludeRun(ctx context.Context, runID int64, reason string) (api.Exclusion, error) {
	return send[api.Exclusion](ctx, c, http.MethodPut, exclusionPath(runID), api.ExclusionRequest{Reason: reason})
}

// IncludeRun undoes ExcludeRun.
func (c *Client) IncludeRun(ctx context.Context, runID int64) (api.Exclusion, error) {
	return send[api.Exclusion](ctx, c, http.MethodDelete, exclusionPath(runID), nil)
}

func exclusionPath(runID int64) string { return fmt.Sprintf("%s/runs/%d/exclusion", api.Prefix, runID) }
