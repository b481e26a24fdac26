package bundle

import (
	"context"
	"io"
)

// Reopen makes a bundle of an archive.
func Reopen(ctx context.Context, archive io.Reader) (*Bundle, error) {
	return write(ctx, func(p *packer) error { return eachEntry(archive, p.add) })
}
