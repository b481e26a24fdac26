package content

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

// Pack is an object in the farm's store, or its bytes in the database.
type Pack struct {
	ID         string
	Size       int64
	InDatabase bool
}

// Blob says where a file's content is.
type Blob struct {
	Digest      string
	Start, Size int64
	Pack
}

func changePacks(ctx context.Context, pool *db.Pool, change func(pgx.Tx) error) error {
	return pool.Transact(ctx, func(tx pgx.Tx) error {
		if err := db.Lock(ctx, tx, db.PacksLock); err != nil {
			return err
		}
		return change(tx)
	})
}

// BeginPack names a pack before its bytes are written, so that what a crash leaves is pruned like any unused pack.
func BeginPack(ctx context.Context, pool *db.Pool, size int64, inDatabase bool) (Pack, error) {
	pack := Pack{Size: size, InDatabase: inDatabase}
	err := pool.QueryRow(ctx, `INSERT INTO kfarm.packs (in_database) VALUES ($1) RETURNING id`, inDatabase).Scan(&pack.ID)
	return pack, err
}

// FinishPack makes a pack's blobs known. One that is known already stays where it is.
func FinishPack(ctx context.Context, pool *db.Pool, pack Pack, blobs []Blob) error {
	digests, starts, sizes := make([]string, len(blobs)), make([]int64, len(blobs)), make([]int64, len(blobs))
	for i, b := range blobs {
		digests[i], starts[i], sizes[i] = b.Digest, b.Start, b.Size
	}
	return changePacks(ctx, pool, func(tx pgx.Tx) error {
		finished, err := tx.Exec(ctx, `UPDATE kfarm.packs SET size = $2 WHERE id = $1 AND dropped_at IS NULL`, pack.ID, pack.Size)
		if err != nil {
			return err
		} else if finished.RowsAffected() == 0 {
			return errors.New("the upload took longer than unused files are kept")
		}
		_, err = tx.Exec(ctx, `
			INSERT INTO kfarm.blobs (pack_id, digest, start, size)
			SELECT @pack, * FROM unnest(@digests::text[], @starts::bigint[], @sizes::bigint[]) ON CONFLICT DO NOTHING`,
			pgx.StrictNamedArgs{"pack": pack.ID, "digests": digests, "starts": starts, "sizes": sizes})
		if err == nil {
			_, err = keepBlobs(ctx, tx, digests)
		}
		return err
	})
}

const selectBlobs = `SELECT digest, start, b.size, id, p.size, in_database FROM kfarm.blobs b JOIN kfarm.packs p ON p.id = pack_id WHERE digest = ANY ($1)`

// findBlobs finds those of the digests that are stored.
func findBlobs(ctx context.Context, pool *db.Pool, digests []string) ([]Blob, error) {
	return db.All[Blob](ctx, pool, selectBlobs, digests)
}

// renewBlobs is Blobs, and starts their retention anew.
func renewBlobs(ctx context.Context, pool *db.Pool, digests []string) (blobs []Blob, err error) {
	err = changePacks(ctx, pool, func(tx pgx.Tx) error {
		blobs, err = keepBlobs(ctx, tx, digests)
		return err
	})
	return blobs, err
}

func keepBlobs(ctx context.Context, tx pgx.Tx, digests []string) ([]Blob, error) {
	blobs, err := db.All[Blob](ctx, tx, selectBlobs, digests)
	if err == nil {
		_, err = tx.Exec(ctx, `UPDATE kfarm.packs SET used_at = now() WHERE id = ANY ($1)`, packsOf(blobs))
	}
	return blobs, err
}

func packsOf(blobs []Blob) []string {
	ids := make([]string, len(blobs))
	for i, b := range blobs {
		ids[i] = b.ID
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// ForgetPack drops a pack whose bytes are gone, and the bundles that need it, so that clients send them again.
func ForgetPack(ctx context.Context, pool *db.Pool, id string) error {
	return changePacks(ctx, pool, func(tx pgx.Tx) error { return dropPacks(ctx, tx, `id = $1`, id) })
}

func dropPacks(ctx context.Context, tx pgx.Tx, condition string, args ...any) error {
	_, err := tx.Exec(ctx, `
		WITH dropped AS (UPDATE kfarm.packs p SET dropped_at = now() WHERE dropped_at IS NULL AND `+condition+` RETURNING id),
			bundles AS (DELETE FROM kfarm.bundles WHERE digest IN (SELECT digest FROM kfarm.bundle_packs WHERE pack_id IN (TABLE dropped)))
		DELETE FROM kfarm.blobs WHERE pack_id IN (TABLE dropped)`, args...)
	return err
}

// DeletePack ends the record of a pack that has no blobs and no object.
func DeletePack(ctx context.Context, pool *db.Pool, id string) error {
	_, err := pool.Exec(ctx, `DELETE FROM kfarm.packs WHERE id = $1`, id)
	return err
}

const pieceBytes = 1 << 20

// WritePieces keeps a pack's bytes in the database. It holds no connection while it waits for content.
func WritePieces(ctx context.Context, q db.Querier, pack Pack, content io.Reader) error {
	buffer := make([]byte, min(pack.Size, pieceBytes))
	for start := int64(0); start < pack.Size; start += pieceBytes {
		piece := buffer[:min(pack.Size-start, pieceBytes)]
		if _, err := io.ReadFull(content, piece); err != nil {
			return err
		}
		if _, err := db.Column[int](ctx, q, `INSERT INTO kfarm.pack_pieces VALUES ($1, $2, $3) RETURNING position`, pack.ID, start/pieceBytes, piece); err != nil {
			return err
		}
	}
	return nil
}

// ReadPieces reads a pack in the database from an offset. It holds no connection between reads.
func ReadPieces(ctx context.Context, pool *db.Pool, pack Pack, offset int64) io.Reader {
	return &pieceReader{ctx: ctx, q: pool, pack: pack, next: offset}
}

type pieceReader struct {
	ctx   context.Context
	q     db.Querier
	pack  Pack
	next  int64
	piece bytes.Reader
}

func (r *pieceReader) Read(p []byte) (int, error) {
	if r.piece.Len() == 0 && r.next < r.pack.Size {
		pieces, err := db.Column[[]byte](r.ctx, r.q, `SELECT substr(content, $3) FROM kfarm.pack_pieces WHERE pack_id = $1 AND position = $2`,
			r.pack.ID, r.next/pieceBytes, r.next%pieceBytes+1)
		if err != nil {
			return 0, err
		} else if len(pieces) == 0 {
			return 0, fmt.Errorf("the pack %s has left the database", r.pack.ID)
		}
		r.piece.Reset(pieces[0])
		r.next += int64(len(pieces[0]))
	}
	return r.piece.Read(p)
}
