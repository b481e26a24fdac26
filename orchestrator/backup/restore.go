package backup

import (
	"archive/zip"
	"context"
	"encoding/json"
	"fmt"
	"io"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/objects"
)

// File is a backup that has been found whole.
type File struct {
	Manifest
	archive *zip.Reader
}

const maxManifestBytes = 1 << 20

// OpenBackup checks every byte of a backup against its checksums. It returns db.ErrInvalid for any other file.
func OpenBackup(r io.ReaderAt, size int64) (*File, error) {
	archive, err := zip.NewReader(r, size)
	if err != nil {
		return nil, db.Errorf(db.ErrInvalid, "it is not a backup, or its end is missing: %v", err)
	}
	b := &File{archive: archive}
	manifest, err := archive.Open(manifestName)
	if err == nil {
		defer manifest.Close()
		err = json.NewDecoder(io.LimitReader(manifest, maxManifestBytes)).Decode(&b.Manifest)
	}
	switch {
	case err != nil:
		return nil, db.Errorf(db.ErrInvalid, "it is not a backup, or its manifest is damaged: %v", err)
	case b.Format > backupFormat:
		return nil, db.Errorf(db.ErrInvalid, "it is in format %d, and this build knows up to %d; upgrade kfarm", b.Format, backupFormat)
	case b.Format < 1 || b.SchemaVersion < 1:
		return nil, db.Errorf(db.ErrInvalid, "it is not a backup: its manifest names no format or schema")
	}
	for _, file := range archive.File {
		if err := checkWhole(file); err != nil {
			return nil, db.Errorf(db.ErrInvalid, "it is damaged in %q: %v", file.Name, err)
		}
	}
	return b, nil
}

func checkWhole(file *zip.File) error {
	content, err := file.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = io.Copy(io.Discard, content)
	return err
}

// Restore fills a database that holds no farm, and returns db.ErrConflict for one that does. It stores all of the
// backup or nothing, and leaves the schema at the backup's version for Open to migrate. The store for its files may be nil.
func (b *File) Restore(ctx context.Context, url string, files objects.Store) error {
	pool, err := db.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer pool.Close()
	return pool.Exclusively(ctx, func(conn *pgx.Conn) error {
		if holds, err := holdsFarm(ctx, conn); err != nil {
			return err
		} else if holds {
			return db.Errorf(db.ErrConflict, "the database already holds a farm, which a restore never overwrites")
		}
		if err := startSchema(ctx, conn); err != nil {
			return err
		}
		if err := pool.MigrateTo(ctx, conn, b.SchemaVersion); err != nil {
			return err
		}
		return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
			if err := b.load(ctx, tx); err != nil {
				return err
			}
			if err := b.loadPacks(ctx, tx, files); err != nil {
				return err
			}
			_, err := tx.Exec(ctx, `COMMENT ON SCHEMA kfarm IS NULL`)
			return err
		})
	})
}

// startSchema marks an empty schema as being restored. It clears away the tables of a restore that failed, which may be of another version.
func startSchema(ctx context.Context, conn *pgx.Conn) error {
	const start = `CREATE SCHEMA IF NOT EXISTS kfarm; COMMENT ON SCHEMA kfarm IS '` + db.BeingRestored + `'`
	var tables []table
	var exists bool
	err := conn.QueryRow(ctx, `SELECT to_regnamespace('kfarm') IS NOT NULL`).Scan(&exists)
	if exists {
		tables, err = listTables(ctx, conn)
	}
	if err != nil {
		return err
	}
	for _, t := range tables {
		var hasRows bool
		if err := conn.QueryRow(ctx, `SELECT EXISTS (SELECT FROM `+t.identifier()+`)`).Scan(&hasRows); err != nil {
			return err
		}
		if hasRows {
			return db.Errorf(db.ErrConflict, "the database already has rows in kfarm.%s, which a restore never overwrites", t.Name)
		}
	}
	statements := start
	if len(tables) > 0 {
		statements = `DROP SCHEMA kfarm CASCADE; ` + start
	}
	if _, err := conn.Exec(ctx, statements); err != nil {
		return fmt.Errorf("creating the schema: %w", err)
	}
	return nil
}

// suspendRules selects the statements that take off, and put back, what would make the order of rows matter or repeat a
// trigger's work. Adding a foreign key checks every row. Unlike session_replication_role, this needs no superuser.
const suspendRules = `
	SELECT string_agg(suspend, ';'), string_agg(resume, ';') FROM (
		SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname),
			format('ALTER TABLE %s ADD CONSTRAINT %I %s', conrelid::regclass, conname, pg_get_constraintdef(oid))
		FROM pg_constraint WHERE connamespace = 'kfarm'::regnamespace AND contype = 'f'
		UNION ALL
		SELECT format('ALTER TABLE %s DISABLE TRIGGER USER', oid::regclass), format('ALTER TABLE %s ENABLE TRIGGER USER', oid::regclass)
		FROM pg_class WHERE relnamespace = 'kfarm'::regnamespace AND relkind = 'r'
	) AS rule (suspend, resume)`

func (b *File) load(ctx context.Context, tx pgx.Tx) error {
	tables, err := listTables(ctx, tx)
	if err != nil {
		return err
	}
	if len(tables) != len(b.Rows) {
		return db.Errorf(db.ErrInvalid, "the backup has %d tables, but version %d of the schema has %d", len(b.Rows), b.SchemaVersion, len(tables))
	}
	var suspend, resume string
	if err := tx.QueryRow(ctx, suspendRules).Scan(&suspend, &resume); err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, portableText+";"+suspend); err != nil {
		return err
	}
	for _, t := range tables {
		if err := b.loadTable(ctx, tx, t); err != nil {
			return fmt.Errorf("restoring the table %s: %w", t.Name, db.Classify(err))
		}
	}
	for name, value := range b.Sequences {
		if _, err := tx.Exec(ctx, `SELECT setval(format('kfarm.%I', $1::text), $2)`, name, value); err != nil {
			return fmt.Errorf("restoring the sequence %q: %w", name, db.Classify(err))
		}
	}
	// No worker is heard yet. One that has lost its identity with the old disk can so take over its name.
	_, err = tx.Exec(ctx, resume+`; UPDATE kfarm.machines SET presence = 'offline' WHERE presence = 'online'; ANALYZE`)
	return db.Classify(err)
}

func (b *File) loadTable(ctx context.Context, tx pgx.Tx, t table) error {
	file, err := b.archive.Open(t.fileName())
	if err != nil {
		return db.Errorf(db.ErrInvalid, "%v", err)
	}
	defer file.Close()
	copied, err := tx.Conn().PgConn().CopyFrom(ctx, file, "COPY "+t.withColumns()+" FROM STDIN")
	if err == nil && copied.RowsAffected() != b.Rows[t.Name] {
		return db.Errorf(db.ErrInvalid, "it has %d rows, but the manifest says %d", copied.RowsAffected(), b.Rows[t.Name])
	}
	return err
}
