package client

import (
	"bytes"
	"context"
	"fmt"
	"net/http"

	"github.com/kernelfarm/kernelfarm/api"
)

// UploadResult sends a large result of the job in hand. It is safe to repeat.
func (c *Client) UploadResult(ctx context.Context, jobID int64, upload api.Upload) error {
	ctx, cancel := context.WithTimeout(ctx, requestLimit)
	defer cancel()
	answer, err := c.do(ctx, http.MethodPut, fmt.Sprintf("%s/worker/jobs/%d/result", api.Prefix, jobID), "application/gzip", bytes.NewReader(upload))
	if err != nil {
		return err
	}
	return answer.Close()
}
