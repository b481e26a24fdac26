package client

import (
	"context"
	"fmt"
	"io"
	"net/http"

	"github.com/kernelfarm/kernelfarm/internal/api"
)

// UploadBundle sends a bundle, unless the farm has it.
func (c *Client) UploadBundle(ctx context.Context, digest string, content io.Reader) (sent bool, err error) {
	status, err := post[api.BundleStatus](ctx, c, nil, "/bundles/%s/keep", digest)
	if err != nil || status.Present {
		return false, err
	}
	answer, err := c.do(ctx, http.MethodPut, api.Prefix+"/bundles/"+digest, "application/gzip", content)
	if err != nil {
		return false, err
	}
	return true, answer.Close()
}

// FetchBundle opens the files of the job in hand.
func (c *Client) FetchBundle(ctx context.Context, jobID int64, digest string) (io.ReadCloser, error) {
	return c.do(ctx, http.MethodGet, fmt.Sprintf("%s/worker/jobs/%d/bundle?digest=%s", api.Prefix, jobID, digest), "", nil)
}

// Import stores results that were measured elsewhere.
func (c *Client) Import(ctx context.Context, request api.Import) (api.Imported, error) {
	return post[api.Imported](ctx, c, request, "/imports")
}
