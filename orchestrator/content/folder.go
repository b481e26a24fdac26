package content

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/objects"
)

// Folder is a farm's part of a store. A marker in it shows that an orchestrator sees the same store as the others,
// and a restored farm gets a folder of its own, so that it cannot prune the original's objects.
type Folder struct {
	objects.Store
	name string
}

const markerName = "kernelfarm"

// Name is the name in the store of one of the farm's objects.
func (f *Folder) Name(object string) string { return f.name + "/" + object }

// Marked returns fs.ErrNotExist if the store does not have the farm's folder.
func (f *Folder) Marked(ctx context.Context) error {
	marker, err := f.Open(ctx, f.Name(markerName), 0)
	if err != nil {
		return err
	}
	return marker.Close()
}

// NewFolder takes the place of any that the farm had.
func NewFolder(ctx context.Context, tx pgx.Tx, at objects.Store) (*Folder, error) {
	f := &Folder{at, strings.ToLower(rand.Text()[:12])}
	const text = "The files of a kernelfarm. Its database says what they are.\n"
	if err := at.Put(ctx, f.Name(markerName), int64(len(text)), strings.NewReader(text)); err != nil {
		return nil, fmt.Errorf("writing to the store %s: %w", at, err)
	}
	_, err := tx.Exec(ctx, `
		INSERT INTO kfarm.settings VALUES ('store-folder', $1), ('store-location', $2)
		ON CONFLICT (key) DO UPDATE SET value = excluded.value`, f.name, at.String())
	return f, err
}

// FindFolder is nil for a farm that has never had a store. It returns db.ErrInvalid if at is not the farm's.
func FindFolder(ctx context.Context, q db.Querier, at objects.Store) (*Folder, error) {
	known, err := db.Column[string](ctx, q, `SELECT value FROM kfarm.settings WHERE key IN ('store-folder', 'store-location') ORDER BY key`)
	if err != nil || len(known) < 2 {
		return nil, err
	}
	const advice = `give every orchestrator and backup that store with --store, or a copy of it. If it is lost, start once with "kfarm serve --new-store"`
	if at == nil {
		return nil, db.Errorf(db.ErrInvalid, "the farm keeps its files in %s: %s", known[1], advice)
	}
	f := &Folder{at, known[0]}
	if err := f.Marked(ctx); errors.Is(err, fs.ErrNotExist) {
		return nil, db.Errorf(db.ErrInvalid, "%s lacks the farm's files, the folder %s that was made in %s: %s", at, f.name, known[1], advice)
	} else if err != nil {
		return nil, fmt.Errorf("reading the store %s: %w", at, err)
	}
	return f, nil
}

// UseStore returns the farm's folder in a store, and moves there the packs that are in the database. Without a store it is nil.
// If the farm's files are in another, it fails, or with replace forgets them.
func UseStore(ctx context.Context, pool *db.Pool, at objects.Store, replace bool) (f *Folder, err error) {
	err = pool.Exclusively(ctx, func(conn *pgx.Conn) error {
		err := pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
			if f, err = FindFolder(ctx, tx, at); replace && errors.Is(err, db.ErrInvalid) {
				err = errors.Join(db.Lock(ctx, tx, db.PacksLock), dropPacks(ctx, tx, `NOT in_database`), ForgetFolder(ctx, tx))
			}
			if err == nil && f == nil && at != nil {
				f, err = NewFolder(ctx, tx, at)
			}
			return err
		})
		if err != nil || f == nil {
			return err
		}
		return movePacks(ctx, pool, f)
	})
	return f, err
}

// ForgetFolder leaves the farm without a store.
func ForgetFolder(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.Exec(ctx, `DELETE FROM kfarm.settings WHERE key IN ('store-folder', 'store-location')`)
	return err
}

// SelectWholePacks lists the finished packs in use that are in the database, or if $1 is false in the store.
const SelectWholePacks = `SELECT id, size, in_database FROM kfarm.packs WHERE size IS NOT NULL AND dropped_at IS NULL AND in_database = $1 ORDER BY id`

// movePacks can be cut short anywhere: a pack leaves the database only once the store has it.
func movePacks(ctx context.Context, pool *db.Pool, to *Folder) error {
	packs, err := db.All[Pack](ctx, pool, SelectWholePacks, true)
	if err != nil {
		return err
	}
	for _, pack := range packs {
		if err := to.Put(ctx, to.Name(pack.ID), pack.Size, ReadPieces(ctx, pool, pack, 0)); err != nil {
			return fmt.Errorf("moving the farm's files to %s: %w", to, err)
		}
		_, err := pool.Exec(ctx, `WITH gone AS (DELETE FROM kfarm.pack_pieces WHERE pack_id = $1) UPDATE kfarm.packs SET in_database = false WHERE id = $1`, pack.ID)
		if err != nil {
			return err
		}
	}
	return nil
}
