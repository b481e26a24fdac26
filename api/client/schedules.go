package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/kernelfarm/kernelfarm/api"
)

// CreateSchedule makes a run recur.
func (c *Client) CreateSchedule(ctx context.Context, request api.ScheduleRequest) (api.Schedule, error) {
	return post[api.Schedule](ctx, c, request, "/schedules")
}

// Schedules lists the schedules.
func (c *Client) Schedules(ctx context.Context) ([]api.Schedule, error) {
	return get[[]api.Schedule](ctx, c, "/schedules")
}

// Schedule gets a schedule, with its latest and its coming firings.
func (c *Client) Schedule(ctx context.Context, name string) (api.Schedule, error) {
	return get[api.Schedule](ctx, c, "/schedules/%s", url.PathEscape(name))
}

// PauseSchedule stops a schedule from firing.
func (c *Client) PauseSchedule(ctx context.Context, name string) (api.Schedule, error) {
	return post[api.Schedule](ctx, c, nil, "/schedules/%s/pause", url.PathEscape(name))
}

// ResumeSchedule lets it fire again.
func (c *Client) ResumeSchedule(ctx context.Context, name string) (api.Schedule, error) {
	return post[api.Schedule](ctx, c, nil, "/schedules/%s/resume", url.PathEscape(name))
}

// TriggerSchedule starts a schedule's run now.
func (c *Client) TriggerSchedule(ctx context.Context, name string) (api.Run, error) {
	return post[api.Run](ctx, c, nil, "/schedules/%s/trigger", url.PathEscape(name))
}

// DeleteSchedule deletes a schedule, and returns it as it was.
func (c *Client) DeleteSchedule(ctx context.Context, name string) (api.Schedule, error) {
	return send[api.Schedule](ctx, c, http.MethodDelete, api.Prefix+"/schedules/"+url.PathEscape(name), nil)
}
