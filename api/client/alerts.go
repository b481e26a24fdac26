package client

import (
	"context"
	"fmt"
	"net/url"
	"time"

	"github.com/kernelfarm/kernelfarm/api"
)

// DetectChanges lets the farm examine new results for a few seconds.
func (c *Client) DetectChanges(ctx context.Context) (api.Detection, error) {
	return post[api.Detection](ctx, c, nil, "/changes/detect")
}

// Alerts lists alerts, the latest commit first. What the filter leaves zero takes its default.
func (c *Client) Alerts(ctx context.Context, f api.AlertFilter) ([]api.Alert, error) {
	query := url.Values{"case": f.Cases, "variant": f.Variants, "backend": f.Backends, "dtype": f.DTypes, "figure": f.Figures}
	for key, value := range map[string]any{
		"state": f.State, "project": f.Project, "branch": f.Branch, "cause": f.Cause, "suite": f.Suite, "machine": f.Machine,
		"slower": f.Slower, "least_pct": f.LeastPct, "offset": f.Offset, "limit": f.Limit, "steps": f.Steps,
	} {
		if value != "" && value != 0 {
			query.Set(key, fmt.Sprint(value))
		}
	}
	if !f.Since.IsZero() {
		query.Set("since", f.Since.Format(time.RFC3339Nano))
	}
	return get[[]api.Alert](ctx, c, "/alerts?%s", query.Encode())
}

// Alert gets one alert.
func (c *Client) Alert(ctx context.Context, id int64) (api.Alert, error) {
	return get[api.Alert](ctx, c, "/alerts/%d", id)
}

// AcknowledgeAlert marks an alert as seen.
func (c *Client) AcknowledgeAlert(ctx context.Context, id int64, note string) (api.Alert, error) {
	return post[api.Alert](ctx, c, api.Acknowledgement{Note: note}, "/alerts/%d/acknowledge", id)
}

// ReopenAlert takes an acknowledgement back.
func (c *Client) ReopenAlert(ctx context.Context, id int64, note string) (api.Alert, error) {
	return post[api.Alert](ctx, c, api.Acknowledgement{Note: note}, "/alerts/%d/reopen", id)
}
