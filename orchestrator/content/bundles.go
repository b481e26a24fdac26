package content

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/kernelfarm/kernelfarm/job/bundle"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

var _ bundle.Destination = (*Store)(nil)

// PutArchive stores a bundle that a user made by hand, as it is.
func (s *Store) PutArchive(ctx context.Context, digest string, size int64, archive io.Reader) error {
	if err := s.PutBlob(ctx, digest, size, archive); err != nil {
		return err
	}
	return AddBundle(ctx, s.db, Bundle{Digest: digest}, []string{digest})
}

// PutManifest completes a bundle whose files are all stored.
func (s *Store) PutManifest(ctx context.Context, digest string, encoded io.Reader) error {
	manifest, err := bundle.DecodeManifest(io.LimitReader(encoded, bundle.MaxManifestBytes))
	if err != nil {
		return refuse("the manifest cannot be read: %w", err)
	} else if manifest.Digest() != digest {
		return Refusal{bundle.ErrDamaged}
	}
	needs := manifest.Contents()
	blobs, err := findBlobs(ctx, s.db, needs)
	if err != nil {
		return err
	}
	stored := byDigest(blobs)
	for _, e := range manifest {
		if e.Size > 0 && stored[e.Digest].Size != e.Size {
			return refuse("%.200q has not been uploaded with that digest and size", e.Name)
		}
	}
	var kept bytes.Buffer
	if err := manifest.Encode(&kept); err != nil {
		return err
	}
	listing, err := bundle.Sum(bytes.NewReader(kept.Bytes()))
	if err == nil {
		err = s.PutBlob(ctx, listing, int64(kept.Len()), &kept)
	}
	if err != nil {
		return err
	}
	return AddBundle(ctx, s.db, Bundle{Digest: digest, Manifest: listing}, append(needs, listing))
}

// WriteBundle writes a bundle as a gzipped tar.
func (s *Store) WriteBundle(ctx context.Context, w io.Writer, digest string) error {
	b, err := findBundle(ctx, s.db, digest)
	if err != nil {
		return err
	}
	blob, err := s.OpenBlob(ctx, cmp.Or(b.Manifest, b.Digest))
	if err != nil {
		return err
	}
	defer blob.Close()
	if b.Manifest == "" {
		_, err := io.Copy(w, blob)
		return err
	}
	manifest, err := bundle.DecodeManifest(blob)
	if err != nil {
		return fmt.Errorf("reading the manifest of the bundle %s: %w", digest, err)
	}
	return s.writeFiles(ctx, w, manifest)
}

// writeFiles goes in the order of the packs, so that each is read once.
func (s *Store) writeFiles(ctx context.Context, w io.Writer, manifest bundle.Manifest) error {
	blobs, err := findBlobs(ctx, s.db, manifest.Contents())
	if err != nil {
		return err
	}
	slices.SortFunc(blobs, func(a, b Blob) int { return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.Start, b.Start)) })
	order := make(map[string]int, len(blobs))
	for i, b := range blobs {
		order[b.Digest] = i + 1
	}
	slices.SortFunc(manifest, func(a, b bundle.Entry) int { return order[a.Digest] - order[b.Digest] })

	packs := &packReader{ctx: ctx, store: s}
	defer packs.Close()
	// Files with the same content follow one another, and a small one is not fetched again.
	var last bytes.Buffer
	var lastDigest string
	return manifest.WriteArchive(w, func(w io.Writer, e bundle.Entry) error {
		if order[e.Digest] == 0 {
			return errors.New("a file of the bundle has gone from the store")
		}
		content := packs.section(blobs[order[e.Digest]-1])
		if e.Size > smallBlobBytes {
			_, err := io.Copy(w, content)
			return err
		}
		if e.Digest != lastDigest {
			last.Reset()
			if _, err := last.ReadFrom(content); err != nil {
				return err
			}
			lastDigest = e.Digest
		}
		_, err := w.Write(last.Bytes())
		return err
	})
}

// ReadFile returns the start of a file of a bundle that came with a manifest, or db.ErrNotFound.
func (s *Store) ReadFile(ctx context.Context, digest, name string, mostBytes int64) ([]byte, error) {
	b, err := findBundle(ctx, s.db, digest)
	if err != nil || b.Manifest == "" {
		return nil, cmp.Or(err, db.ErrNotFound)
	}
	listing, err := s.OpenBlob(ctx, b.Manifest)
	if err != nil {
		return nil, err
	}
	defer listing.Close()
	manifest, err := bundle.DecodeManifest(listing)
	i := slices.IndexFunc(manifest, func(e bundle.Entry) bool { return e.Name == name && e.Size > 0 })
	if err != nil || i < 0 {
		return nil, cmp.Or(err, db.ErrNotFound)
	}
	file, err := s.OpenBlob(ctx, manifest[i].Digest)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, mostBytes))
}
