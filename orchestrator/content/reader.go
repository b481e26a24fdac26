package content

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

// OpenBlob reads a file from any position. It returns db.ErrNotFound if there is none with that digest.
func (s *Store) OpenBlob(ctx context.Context, digest string) (io.ReadSeekCloser, error) {
	blobs, err := findBlobs(ctx, s.db, []string{digest})
	if err != nil {
		return nil, err
	} else if len(blobs) == 0 {
		return nil, fmt.Errorf("the file %s was %w in the farm's store", digest, db.ErrNotFound)
	}
	r := &packReader{ctx: ctx, store: s}
	return struct {
		io.ReadSeeker
		io.Closer
	}{r.section(blobs[0]), r}, nil
}

// packReader reads packs with one request for as long as it is asked to move forwards. It serves one goroutine.
type packReader struct {
	ctx      context.Context
	store    *Store
	pack     Pack
	open     io.ReadCloser
	position int64
}

// section is good until the next call.
func (r *packReader) section(blob Blob) *io.SectionReader {
	if r.pack != blob.Pack {
		_ = r.Close()
		r.pack = blob.Pack
	}
	return io.NewSectionReader(r, blob.Start, blob.Size)
}

func (r *packReader) ReadAt(p []byte, offset int64) (n int, err error) {
	if gap := offset - r.position; r.open == nil || gap < 0 || gap > sharedPackBytes {
		_ = r.Close()
		if r.open, err = r.store.openPack(r.ctx, r.pack, offset); err != nil {
			return 0, err
		}
	} else {
		_, err = io.CopyN(io.Discard, r.open, gap)
	}
	if err == nil {
		n, err = io.ReadFull(r.open, p)
	}
	r.position = offset + int64(n)
	if errors.Is(err, io.EOF) {
		// The section ends where the blob does, so the pack is too short.
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

func (r *packReader) Close() error {
	open := r.open
	if r.open = nil; open == nil {
		return nil
	}
	return open.Close()
}
