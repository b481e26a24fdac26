package store

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/orchestrator/objects"
)

func (p Pack) fileName() string { return "packs/" + p.ID }

// storedPacks lists the packs that no table holds. An older schema has none.
func (m Manifest) storedPacks(ctx context.Context, tx pgx.Tx) ([]Pack, error) {
	if m.Rows["packs"] == 0 {
		return nil, nil
	}
	return all[Pack](ctx, tx, selectWholePacks, false)
}

// packsToSave is read in the backup's snapshot. The objects outlast it, since a dropped pack is removed only a day later.
func (m Manifest) packsToSave(ctx context.Context, tx pgx.Tx, at objects.Store) (*Folder, []Pack, error) {
	packs, err := m.storedPacks(ctx, tx)
	if err != nil || len(packs) == 0 {
		return nil, nil, err
	}
	folder, err := findFolder(ctx, tx, at)
	return folder, packs, err
}

func (m Manifest) savePack(ctx context.Context, archive *zip.Writer, from *Folder, pack Pack) error {
	file, err := m.create(archive, pack.fileName())
	if err != nil {
		return err
	}
	content, err := from.Open(ctx, from.Name(pack.ID), 0)
	if err == nil {
		_, err = io.CopyN(file, content, pack.Size)
		err = errors.Join(err, content.Close())
	}
	if err != nil {
		return fmt.Errorf("saving the farm's files from %s: %w", from, err)
	}
	return nil
}

// loadPacks puts the backup's packs in a new folder of the store, or without one in the database.
func (b *BackupFile) loadPacks(ctx context.Context, tx pgx.Tx, at objects.Store) error {
	packs, err := b.storedPacks(ctx, tx)
	if err == nil {
		err = forgetFolder(ctx, tx)
	}
	if err != nil || len(packs) == 0 {
		return err
	}
	put := func(pack Pack, content io.Reader) error {
		_, err := tx.Exec(ctx, `UPDATE kfarm.packs SET in_database = true WHERE id = $1`, pack.ID)
		return errors.Join(err, writePieces(ctx, tx, pack, content))
	}
	if at != nil {
		folder, err := newFolder(ctx, tx, at)
		if err != nil {
			return err
		}
		put = func(pack Pack, content io.Reader) error {
			return folder.Put(ctx, folder.Name(pack.ID), pack.Size, content)
		}
	}
	for _, pack := range packs {
		content, err := b.archive.Open(pack.fileName())
		if err != nil {
			return errorOf(ErrInvalid, "the backup lacks some of the farm's files: %v", err)
		}
		if err := errors.Join(put(pack, content), content.Close()); err != nil {
			return fmt.Errorf("restoring the farm's files: %w", err)
		}
	}
	return nil
}
