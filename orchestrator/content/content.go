// Package content keeps files by their SHA-256, each once: those of bundles, and assets.
//
// A file's content is a blob. Blobs lie in packs, which are the objects of the farm's store: a large blob alone, and
// small ones together, so that thousands cost a few writes. Postgres says which blob is where, and what still needs it.
// A farm that has no store keeps the packs themselves in Postgres.
package content

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/bundle"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/objects"
)

// Store is a farm's files. Several orchestrators can use the same ones at once.
type Store struct {
	db *db.Pool
	// folder is nil if the packs are in the database.
	folder *Folder
}

// Open checks that at, which may be nil, is the store that the farm has been using. With replace, it gives up one that is lost.
func Open(ctx context.Context, pool *db.Pool, at objects.Store, replace bool) (*Store, error) {
	folder, err := UseStore(ctx, pool, at, replace)
	if errors.Is(err, db.ErrInvalid) {
		err = Refusal{err}
	}
	return &Store{pool, folder}, err
}

// Refusal is the sender's fault, or the set-up's. Trying again cannot help.
type Refusal struct{ error }

// BadInput marks the error for the command line.
func (Refusal) BadInput() bool { return true }

func refuse(format string, args ...any) error { return Refusal{fmt.Errorf(format, args...)} }

// Check returns an error if the store takes no writes.
func (s *Store) Check(ctx context.Context) error {
	if s.folder == nil {
		return nil
	}
	if err := s.folder.Marked(ctx); err != nil {
		return err
	}
	return s.folder.Put(ctx, s.folder.Name("probe"), 1, strings.NewReader("\n"))
}

// MissingBlobs lists the digests that have no content yet, and keeps the others.
func (s *Store) MissingBlobs(ctx context.Context, digests []string) ([]string, error) {
	blobs, err := renewBlobs(ctx, s.db, digests)
	present := byDigest(blobs)
	return slices.DeleteFunc(append([]string{}, digests...), func(digest string) bool { return present[digest].Digest != "" }), err
}

func byDigest(blobs []Blob) map[string]Blob {
	found := make(map[string]Blob, len(blobs))
	for _, b := range blobs {
		found[b.Digest] = b
	}
	return found
}

// CheckSize refuses a single file that is too large for where the farm keeps them.
func (s *Store) CheckSize(size int64) error {
	switch {
	case size > job.MaxAssetBytes:
		return refuse("the file is past the limit of %d GiB", job.MaxAssetBytes>>30)
	case size > bundle.MaxHandMadeBytes && s.folder == nil:
		return refuse(`this farm keeps files in its database, where the limit is %d MiB: name the asset by URL, or give "kfarm serve" a --store`, bundle.MaxHandMadeBytes>>20)
	}
	return nil
}

// PutBlob stores one file in constant memory, if it has that digest.
func (s *Store) PutBlob(ctx context.Context, digest string, size int64, content io.Reader) error {
	hash := sha256.New()
	return s.writePack(ctx, size, io.TeeReader(content, hash), []Blob{{Digest: digest, Size: size}}, func() error {
		return checkDigest(hash.Sum(nil), digest)
	})
}

func checkDigest(sum []byte, digest string) error {
	if found := fmt.Sprintf("%x", sum); found != digest {
		return refuse("the content does not match its digest: it has the SHA-256 %s, not %.64s", found, digest)
	}
	return nil
}

// A blob of up to smallBlobBytes shares a pack, which ends at either limit.
const (
	smallBlobBytes  = 1 << 20
	sharedPackBytes = 8 << 20
	sharedPackBlobs = 10_000
)

// PutBlobs stores a gzipped tar of files that are named by their digests. If it fails, the packs that were whole stay.
func (s *Store) PutBlobs(ctx context.Context, batch io.Reader) error {
	var shared bytes.Buffer
	var blobs []Blob
	flush := func() error {
		if len(blobs) == 0 {
			return nil
		}
		defer func() { shared.Reset(); blobs = nil }()
		return s.writePack(ctx, int64(shared.Len()), bytes.NewReader(shared.Bytes()), blobs, func() error { return nil })
	}
	add := func(digest string, size int64, content io.Reader) error {
		if size > smallBlobBytes {
			return s.PutBlob(ctx, digest, size, content)
		}
		start := shared.Len()
		if _, err := shared.ReadFrom(content); err != nil {
			return err
		}
		sum := sha256.Sum256(shared.Bytes()[start:])
		if err := checkDigest(sum[:], digest); err != nil {
			return err
		}
		if blobs = append(blobs, Blob{Digest: digest, Start: int64(start), Size: size}); shared.Len() >= sharedPackBytes || len(blobs) >= sharedPackBlobs {
			return flush()
		}
		return nil
	}
	var addErr error
	err := bundle.EachBlob(batch, func(digest string, size int64, content io.Reader) error {
		addErr = add(digest, size, content)
		return addErr
	})
	switch {
	case addErr != nil:
		return addErr
	case err != nil:
		return refuse("the batch cannot be read: %w", err)
	}
	return flush()
}

// writePack makes the blobs known only if check passes once the bytes are written.
func (s *Store) writePack(ctx context.Context, size int64, content io.Reader, blobs []Blob, check func() error) error {
	pack, err := BeginPack(ctx, s.db, size, s.folder == nil)
	if err != nil {
		return err
	}
	if pack.InDatabase {
		err = WritePieces(ctx, s.db, pack, content)
	} else if err = s.folder.Put(ctx, s.folder.Name(pack.ID), size, content); errors.Is(err, objects.ErrNoRoom) {
		err = Refusal{err}
	}
	if err == nil {
		err = check()
	}
	if err == nil {
		return FinishPack(ctx, s.db, pack, blobs)
	}
	// What this cannot remove is pruned later.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	_ = s.removePack(ctx, pack)
	return err
}

func (s *Store) removePack(ctx context.Context, pack Pack) error {
	if !pack.InDatabase && s.folder != nil {
		if err := s.folder.Remove(ctx, s.folder.Name(pack.ID)); err != nil {
			return err
		}
	}
	return DeletePack(ctx, s.db, pack.ID)
}

// openPack forgets a pack that has gone from the store, so that the next client sends its files again.
func (s *Store) openPack(ctx context.Context, pack Pack, offset int64) (io.ReadCloser, error) {
	switch {
	case pack.InDatabase:
		return io.NopCloser(ReadPieces(ctx, s.db, pack, offset)), nil
	case s.folder == nil:
		return nil, errors.New("another orchestrator has given the farm a store: restart this one with the same --store")
	}
	content, err := s.folder.Open(ctx, s.folder.Name(pack.ID), offset)
	// A store that is not mounted has no marker either.
	if errors.Is(err, fs.ErrNotExist) && s.folder.Marked(ctx) == nil {
		err = errors.Join(fmt.Errorf("an object has gone from the store: %w", err), ForgetPack(ctx, s.db, pack.ID))
	}
	return content, err
}

// removalDelay lets a backup finish that began before a pack was dropped.
const removalDelay = 24 * time.Hour

// Prune gives up the files that nothing names and nobody has asked for in that long, and removes those given up a day ago.
func (s *Store) Prune(ctx context.Context, unusedFor time.Duration) error {
	if err := DropUnusedFiles(ctx, s.db, unusedFor); err != nil {
		return err
	}
	packs, err := DroppedPacks(ctx, s.db, removalDelay)
	if err != nil {
		return err
	}
	for _, pack := range packs {
		if err := s.removePack(ctx, pack); err != nil {
			return err
		}
	}
	return nil
}
