package bundle

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"io"
)

// Destination is a farm's store, over the network or in the same process.
type Destination interface {
	// KeepBundle reports whether a bundle is stored, and if so keeps it.
	KeepBundle(ctx context.Context, digest string) (bool, error)
	// MissingBlobs lists the digests that have no content yet, and keeps the others.
	MissingBlobs(ctx context.Context, digests []string) ([]string, error)
	// PutBlobs takes a gzipped tar of files that are named by their digests.
	PutBlobs(ctx context.Context, batch io.Reader) error
	// PutManifest completes a bundle whose files are all stored.
	PutManifest(ctx context.Context, digest string, manifest io.Reader) error
}

// Send uploads what the destination lacks, and returns the size of those files. After a failure, it goes on from what arrived.
func (b *Bundle) Send(ctx context.Context, to Destination) (sent int64, err error) {
	if present, err := to.KeepBundle(ctx, b.Digest); present || err != nil {
		return 0, err
	}
	missing, err := to.MissingBlobs(ctx, b.manifest.Contents())
	if err != nil {
		return 0, err
	}
	if len(missing) > 0 {
		batch, pipe := io.Pipe()
		written := make(chan int64)
		go func() {
			size, err := b.writeBlobs(pipe, setOf(missing))
			pipe.CloseWithError(err)
			written <- size
		}()
		err = to.PutBlobs(ctx, batch)
		_ = batch.Close()
		sent = <-written
		if err != nil {
			return 0, err
		}
	}
	var manifest bytes.Buffer
	if err := b.manifest.Encode(&manifest); err != nil {
		return 0, err
	}
	return sent, to.PutManifest(ctx, b.Digest, &manifest)
}

func (b *Bundle) writeBlobs(w io.Writer, wanted map[string]bool) (size int64, err error) {
	zipped := compress(w)
	batch, position := tar.NewWriter(zipped), 0
	// The manifest is in the archive's order.
	err = eachEntry(b.Reader(), func(_ *tar.Header, content io.Reader) error {
		e := b.manifest[position]
		position++
		if !wanted[e.Digest] {
			return nil
		}
		wanted[e.Digest], size = false, size+e.Size
		if err := batch.WriteHeader(&tar.Header{Typeflag: tar.TypeReg, Name: e.Digest, Size: e.Size}); err != nil {
			return err
		}
		_, err := io.Copy(batch, content)
		return err
	})
	if err != nil {
		return 0, err
	}
	return size, errors.Join(batch.Close(), zipped.Close())
}

// EachBlob visits the files of a batch, within the limits on a bundle. It does not check their digests.
func EachBlob(batch io.Reader, visit func(digest string, size int64, content io.Reader) error) error {
	return eachEntry(batch, func(header *tar.Header, content io.Reader) error { return visit(header.Name, header.Size, content) })
}
