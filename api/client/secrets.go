package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/kernelfarm/kernelfarm/api"
)

func secretPath(project, name string) string {
	return api.Prefix + "/secrets/" + url.PathEscape(name) + "?project=" + url.QueryEscape(project)
}

// SetSecret stores or replaces a secret.
func (c *Client) SetSecret(ctx context.Context, project, name, value string) (api.Secret, error) {
	return send[api.Secret](ctx, c, http.MethodPut, secretPath(project, name), api.SecretValue{Value: value})
}

// DeleteSecret removes a secret.
func (c *Client) DeleteSecret(ctx context.Context, project, name string) (api.Secret, error) {
	return send[api.Secret](ctx, c, http.MethodDelete, secretPath(project, name), nil)
}

// Secrets lists a project's secrets without their values, or with no project those of all.
func (c *Client) Secrets(ctx context.Context, project string) ([]api.Secret, error) {
	return get[[]api.Secret](ctx, c, "/secrets?project=%s", url.QueryEscape(project))
}

// JobSecrets gets the values that the job in hand names.
func (c *Client) JobSecrets(ctx context.Context, jobID int64) (map[string]string, error) {
	return get[map[string]string](ctx, c, "/worker/jobs/%d/secrets", jobID)
}
