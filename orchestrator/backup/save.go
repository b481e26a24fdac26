package backup

import (
	"archive/zip"
	"compress/flate"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/orchestrator/content"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/objects"
)

// A backup is a zip file of a manifest, each table in COPY's text format, and the packs of the store. The schema is not
// in it: the migrations make that again. pg_dump would not do, since the Postgres that a farm downloads comes without it.
const (
	backupFormat = 1
	manifestName = "manifest.json"
)

// Manifest says what a backup holds.
type Manifest struct {
	Format        int              `json:"format"`
	SchemaVersion int64            `json:"schema_version"`
	MadeAt        time.Time        `json:"made_at"`
	Rows          map[string]int64 `json:"rows"`
	Sequences     map[string]int64 `json:"sequences"`
}

// table is one of the farm's, with the columns that are not generated.
type table struct {
	Name    string
	Columns []string
}

func (t table) fileName() string { return "tables/" + t.Name + ".tsv" }

func (t table) identifier() string { return pgx.Identifier{"kfarm", t.Name}.Sanitize() }

// withColumns is the table as COPY names it.
func (t table) withColumns() string {
	return t.identifier() + " (" + strings.Join(t.Columns, ", ") + ")"
}

func listTables(ctx context.Context, q db.Querier) ([]table, error) {
	return db.All[table](ctx, q, `
		SELECT relname::text, array_agg(quote_ident(attname) ORDER BY attnum)
		FROM pg_class c JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
		WHERE relnamespace = 'kfarm'::regnamespace AND relkind = 'r' AND relname <> 'migrations' GROUP BY relname ORDER BY relname`)
}

// portableText keeps the server's own settings out of the files.
const portableText = `SET LOCAL datestyle = ISO; SET LOCAL intervalstyle = postgres; SET LOCAL extra_float_digits = 3;
	SET LOCAL client_encoding = 'UTF8'; SET LOCAL statement_timeout = 0`

// holdsFarm reports whether an orchestrator has ever started on the database, or a restore has finished.
func holdsFarm(ctx context.Context, conn *pgx.Conn) (holds bool, err error) {
	if err = conn.QueryRow(ctx, `SELECT to_regclass('kfarm.settings') IS NOT NULL`).Scan(&holds); holds {
		err = conn.QueryRow(ctx, `SELECT EXISTS (SELECT FROM kfarm.settings WHERE key = 'farm-id')`).Scan(&holds)
	}
	return holds, err
}

// Backup writes the database as it is at one instant, and its files from a store that may be nil.
// The farm can go on meanwhile, and an older schema is not migrated.
func Backup(ctx context.Context, url string, files objects.Store, w io.Writer) (manifest Manifest, err error) {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return manifest, fmt.Errorf("connecting to Postgres: %w", err)
	}
	defer func() { _ = conn.Close(ctx) }()
	if holds, err := holdsFarm(ctx, conn); err != nil {
		return manifest, err
	} else if !holds {
		return manifest, db.Errorf(db.ErrNotFound, "the database holds no farm")
	}
	archive := zip.NewWriter(w)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
	var folder *content.Folder
	var packs []content.Pack
	err = pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
		if manifest, err = writeTables(ctx, tx, archive); err == nil {
			folder, packs, err = manifest.packsToSave(ctx, tx, files)
		}
		return err
	})
	if err != nil {
		return manifest, err
	}
	for _, pack := range packs {
		if err := manifest.savePack(ctx, archive, folder, pack); err != nil {
			return manifest, err
		}
	}
	file, err := manifest.create(archive, manifestName)
	if err != nil {
		return manifest, err
	}
	return manifest, errors.Join(json.NewEncoder(file).Encode(manifest), archive.Close())
}

func (m Manifest) create(archive *zip.Writer, name string) (io.Writer, error) {
	return archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: m.MadeAt})
}

func writeTables(ctx context.Context, tx pgx.Tx, archive *zip.Writer) (Manifest, error) {
	manifest := Manifest{Format: backupFormat, Rows: map[string]int64{}}
	if _, err := tx.Exec(ctx, portableText); err != nil {
		return manifest, err
	}
	err := tx.QueryRow(ctx, `
		SELECT max(version_id), now(), (
			SELECT jsonb_object_agg(sequencename, last_value) FROM pg_sequences
			WHERE schemaname = 'kfarm' AND last_value IS NOT NULL AND sequencename <> 'migrations_id_seq')
		FROM kfarm.migrations`).Scan(&manifest.SchemaVersion, &manifest.MadeAt, &manifest.Sequences)
	if err != nil {
		return manifest, err
	}
	tables, err := listTables(ctx, tx)
	if err != nil {
		return manifest, err
	}
	for _, t := range tables {
		file, err := manifest.create(archive, t.fileName())
		if err != nil {
			return manifest, err
		}
		copied, err := tx.Conn().PgConn().CopyTo(ctx, file, "COPY "+t.withColumns()+" TO STDOUT")
		if err != nil {
			return manifest, fmt.Errorf("saving the table %s: %w", t.Name, err)
		}
		manifest.Rows[t.Name] = copied.RowsAffected()
	}
	return manifest, nil
}
