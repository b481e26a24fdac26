package db

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"

	"github.com/jackc/pgx/v5"
)

// applyDefinitions replaces the functions, triggers and views, all or none, unless these are the ones in force.
// Replacing a view waits for the queries that read it, so an ordinary start leaves them alone.
func applyDefinitions(ctx context.Context, conn *pgx.Conn, version int64, files fs.FS) error {
	names, err := fs.Glob(files, "*/*.sql")
	if err != nil {
		return err
	}
	texts := make([][]byte, len(names))
	for i, name := range names {
		if texts[i], err = fs.ReadFile(files, name); err != nil {
			return err
		}
	}
	// The version counts because a migration may have detached a view. The mark is a comment and not a row, which a backup would carry along.
	mark := fmt.Sprintf("The migrations so far. The definitions in force are %x.", sha256.Sum256(fmt.Appendf(nil, "%d %s", version, texts)))
	var inForce bool
	err = conn.QueryRow(ctx, `SELECT obj_description('kfarm.migrations'::regclass, 'pg_class') IS NOT DISTINCT FROM $1`, mark).Scan(&inForce)
	if err != nil || inForce {
		return err
	}
	return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		for i, name := range names {
			if _, err := tx.Exec(ctx, string(texts[i])); err != nil {
				return fmt.Errorf("applying %s: %w; if the database has something of yours under that name, rename it", name, err)
			}
		}
		_, err := tx.Exec(ctx, `COMMENT ON TABLE kfarm.migrations IS '`+mark+`'`)
		return err
	})
}
