package backup

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/orchestrator/content"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/objects"
)

func packFileName(p content.Pack) string { return "packs/" + p.ID }

// storedPacks lists the packs that no table holds. An older schema has none.
func (m Manifest) storedPacks(ctx context.Context, tx pgx.Tx) ([]content.Pack, error) {
	if m.Rows["packs"] == 0 {
		return nil, nil
	}
	return db.All[content.Pack](ctx, tx, content.SelectWholePacks, false)
}

// packsToSave is read in the backup's snapshot. The objects outlast it, since a dropped pack is removed only a day later.
func (m Manifest) packsToSave(ctx context.Context, tx pgx.Tx, at objects.Store) (*content.Folder, []content.Pack, error) {
	packs, err := m.storedPacks(ctx, tx)
	if err != nil || len(packs) == 0 {
		return nil, nil, err
	}
	folder, err := content.FindFolder(ctx, tx, at)
	return folder, packs, err
}

func (m Manifest) savePack(ctx context.Context, archive *zip.Writer, from *content.Folder, pack content.Pack) error {
	file, err := m.create(archive, packFileName(pack))
	if err != nil {
		return err
	}
	data, err := from.Open(ctx, from.Name(pack.ID), 0)
	if err == nil {
		_, err = io.CopyN(file, data, pack.Size)
		err = errors.Join(err, data.Close())
	}
	if err != nil {
		return fmt.Errorf("saving the farm's files from %s: %w", from, err)
	}
	return nil
}

// loadPacks puts the backup's packs in a new folder of the store, or without one in the database.
func (b *File) loadPacks(ctx context.Context, tx pgx.Tx, at objects.Store) error {
	packs, err := b.storedPacks(ctx, tx)
	if err == nil {
		err = content.ForgetFolder(ctx, tx)
	}
	if err != nil || len(packs) == 0 {
		return err
	}
	put := func(pack content.Pack, data io.Reader) error {
		_, err := tx.Exec(ctx, `UPDATE kfarm.packs SET in_database = true WHERE id = $1`, pack.ID)
		return errors.Join(err, content.WritePieces(ctx, tx, pack, data))
	}
	if at != nil {
		folder, err := content.NewFolder(ctx, tx, at)
		if err != nil {
			return err
		}
		put = func(pack content.Pack, data io.Reader) error {
			return folder.Put(ctx, folder.Name(pack.ID), pack.Size, data)
		}
	}
	for _, pack := range packs {
		data, err := b.archive.Open(packFileName(pack))
		if err != nil {
			return db.Errorf(db.ErrInvalid, "the backup lacks some of the farm's files: %v", err)
		}
		if err := errors.Join(put(pack, data), data.Close()); err != nil {
			return fmt.Errorf("restoring the farm's files: %w", err)
		}
	}
	return nil
}
