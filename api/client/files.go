package client

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/internal/download"
)

// KeepBundle reports whether the farm has a bundle, and if so keeps it.
func (c *Client) KeepBundle(ctx context.Context, digest string) (bool, error) {
	status, err := post[api.BundleStatus](ctx, c, nil, "/bundles/%s/keep", digest)
	return status.Present, err
}

// MissingBlobs lists the digests that the farm has no content for, and keeps the others.
func (c *Client) MissingBlobs(ctx context.Context, digests []string) (missing []string, err error) {
	for some := range slices.Chunk(digests, api.MaxDigests) {
		answer, err := post[api.Digests](ctx, c, api.Digests{Digests: some}, "/blobs/missing")
		if err != nil {
			return nil, err
		}
		missing = append(missing, answer.Digests...)
	}
	return missing, nil
}

// PutBlobs sends a gzipped tar of files that are named by their digests.
func (c *Client) PutBlobs(ctx context.Context, batch io.Reader) error {
	return closed(c.do(ctx, http.MethodPost, api.Prefix+"/blobs", "application/gzip", batch))
}

// PutManifest completes a bundle whose files the farm has.
func (c *Client) PutManifest(ctx context.Context, digest string, manifest io.Reader) error {
	return closed(c.do(ctx, http.MethodPut, api.Prefix+"/bundles/"+digest+"/manifest", "application/gzip", manifest))
}

// PutBlob sends one file.
func (c *Client) PutBlob(ctx context.Context, digest string, size int64, content io.Reader) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPut, c.URL.String()+api.Prefix+"/blobs/"+digest, content)
	if err != nil {
		return err
	}
	if request.ContentLength = size; size == 0 {
		request.Body = http.NoBody
	}
	// A refusal then arrives before gigabytes are sent.
	request.Header.Set("Expect", "100-continue")
	return closed(bodyOf(c.roundTrip(request)))
}

func closed(answer io.ReadCloser, err error) error {
	if err != nil {
		return err
	}
	return answer.Close()
}

// FetchBundle opens the files of the job in hand.
func (c *Client) FetchBundle(ctx context.Context, jobID int64, digest string) (io.ReadCloser, error) {
	return c.do(ctx, http.MethodGet, fmt.Sprintf("%s/worker/jobs/%d/bundle?digest=%s", api.Prefix, jobID, digest), "", nil)
}

// Asset is the source of an asset of the job in hand.
func (c *Client) Asset(jobID int64, digest string) download.Source {
	return download.FromURL(fmt.Sprintf("%s%s/worker/jobs/%d/asset?digest=%s", c.URL, api.Prefix, jobID, digest), c.roundTrip)
}

// Import stores results that were measured elsewhere.
func (c *Client) Import(ctx context.Context, request api.Import) (api.Imported, error) {
	return post[api.Imported](ctx, c, request, "/imports")
}
