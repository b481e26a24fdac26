package client

import (
	"context"
	"io"

	"github.com/kernelfarm/kernelfarm/internal/bundle"
)

// UploadBundle sends the files of an archive that the farm lacks.
func (c *Client) UploadBundle(ctx context.Context, _ string, archive io.Reader) (sent bool, err error) {
	b, err := bundle.Reopen(ctx, archive)
	if err != nil {
		return false, err
	}
	defer b.Close()
	size, err := b.Send(ctx, c)
	return size > 0, err
}
