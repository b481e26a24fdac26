package client

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
)

// UploadArtifact sends a file of the job in hand, or why it is left out. It is safe to repeat. The files of a batch replace those of earlier ones.
func (c *Client) UploadArtifact(ctx context.Context, jobID int64, batch string, a job.Artifact, content io.ReaderAt) error {
	query := url.Values{"batch": {batch}, "side": {a.Side}, "file": {a.File}, "size": {fmt.Sprint(a.Size)}, "sha256": {a.SHA256}, "left_out": {a.LeftOut}}
	request, err := http.NewRequestWithContext(ctx, http.MethodPut, fmt.Sprintf("%s%s/worker/jobs/%d/artifact?%s", c.URL, api.Prefix, jobID, query.Encode()), http.NoBody)
	if err != nil {
		return err
	}
	if a.LeftOut == "" && a.Size > 0 {
		request.Body, request.ContentLength = io.NopCloser(io.NewSectionReader(content, 0, a.Size)), a.Size
		request.Header.Set("Expect", "100-continue")
	}
	return closed(bodyOf(c.roundTrip(request)))
}

// Artifacts lists a run's files.
func (c *Client) Artifacts(ctx context.Context, runID int64) ([]api.Artifact, error) {
	all := []api.Artifact{}
	for after := int64(0); ; after = all[len(all)-1].ArtifactID {
		page, err := get[[]api.Artifact](ctx, c, "/runs/%d/artifacts?after=%d", runID, after)
		if err != nil || len(page) == 0 {
			return all, err
		}
		all = append(all, page...)
	}
}

// OpenArtifact downloads one of them.
func (c *Client) OpenArtifact(ctx context.Context, artifactID int64) (io.ReadCloser, error) {
	return c.do(ctx, http.MethodGet, fmt.Sprintf("%s/artifacts/%d", api.Prefix, artifactID), "", nil)
}
