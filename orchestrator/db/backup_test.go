package db_test

import (
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/e2e/samplefarm"
	"github.com/kernelfarm/kernelfarm/migrations"
	"github.com/kernelfarm/kernelfarm/orchestrator/backup"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/postgres/postgrestest"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
)

// connectUnmigrated is a fixture without a Store.
func connectUnmigrated(t *testing.T, url string) *fixture {
	conn, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return &fixture{t: t, url: url, conn: conn}
}

func (f *fixture) execute(sql string) {
	_, err := f.conn.Exec(f.t.Context(), sql)
	require.NoError(f.t, err)
}

// firstRelease is a database as the first release left it.
func firstRelease(t *testing.T, url string) *fixture {
	f := connectUnmigrated(t, url)
	f.execute(`CREATE SCHEMA kfarm`)
	db := stdlib.OpenDB(*f.conn.Config())
	defer db.Close()
	provider, err := goose.NewProvider(goose.DialectPostgres, db, migrations.Files, goose.WithTableName("kfarm.migrations"))
	require.NoError(t, err)
	_, err = provider.UpTo(t.Context(), 4)
	require.NoError(t, err)
	rows, err := os.ReadFile("testdata/release-1.sql")
	require.NoError(t, err)
	f.execute(string(rows))
	return f
}

// everything lists a query for each table and view, of the columns that it has now.
func (f *fixture) everything() []string {
	return f.texts(`
		SELECT format('SELECT (%s)::text FROM %s.%I ORDER BY 1', string_agg(quote_ident(attname), ', ' ORDER BY attnum), relnamespace::regnamespace, relname)
		FROM pg_class c JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped
		WHERE relnamespace::regnamespace::text IN ('kfarm', 'public') AND relkind IN ('r', 'v') AND relname <> 'migrations'
		GROUP BY relnamespace, relname`)
}

func (f *fixture) answers(queries []string) map[string][]string {
	answers := map[string][]string{}
	for _, query := range queries {
		answers[query] = f.texts(query)
	}
	return answers
}

func backUp(t *testing.T, url string) []byte {
	var file bytes.Buffer
	_, err := backup.Backup(t.Context(), url, nil, &file)
	require.NoError(t, err)
	return file.Bytes()
}

func restore(t *testing.T, file []byte, url string) error {
	backup, err := backup.OpenBackup(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return err
	}
	return backup.Restore(t.Context(), url, nil)
}

func TestTheFirstReleasesData(t *testing.T) {
	server := postgrestest.Start(t)
	old := firstRelease(t, server.NewDatabase(t))
	queries := old.everything()
	before, file := old.answers(queries), backUp(t, old.url)
	require.Equal(t, []string{"4"}, old.texts(`SELECT max(version_id)::text FROM kfarm.migrations`), "a backup migrates nothing")

	requireMigratesWhole := func(t *testing.T, url string) {
		f := openHistoryFixture(t, url)
		require.Equal(t, []string{"aaaa 00ff5c0a"}, f.texts(`SELECT left(digest, 4) || ' ' || encode(content, 'hex') FROM kfarm.blobs JOIN kfarm.pack_pieces USING (pack_id)`))
		queries := slices.DeleteFunc(slices.Clone(queries), func(query string) bool { return strings.Contains(query, "bundle_pieces") })
		after := f.answers(queries)
		for _, query := range queries {
			// The latest time is now the last in commit order, which is checked below.
			if !strings.Contains(query, "baseline_ratios") {
				require.Equal(t, before[query], after[query], query)
			}
		}
		require.Equal(t, []string{"none", "a", "a", "none", "b", "c"}, f.commitOrder("p"))
		require.Equal(t, []string{"a", "b", "c"}, f.texts(`SELECT commit_sha FROM tflops_history WHERE mainline ORDER BY commit_time`))
		require.Equal(t, []string{"3 03"}, f.texts(`SELECT ratio || to_char(measured_at AT TIME ZONE 'UTC', ' DD') FROM baseline_ratios`))
		f.describe("p", commitOn(1, "a"), commitOn(3, "c", "a"), commitOn(3, "b", "c"))
		require.Equal(t, []string{"b", "b"}, f.texts(`SELECT commit_sha FROM latest_results WHERE suite = 's'`), "a later run's ancestry sorts old results too")
	}
	t.Run("migrates whole", func(t *testing.T) { requireMigratesWhole(t, old.url) })

	t.Run("is restored by a newer build, without a superuser", func(t *testing.T) {
		target := connectUnmigrated(t, server.NewDatabase(t))
		target.execute(`CREATE ROLE plain LOGIN PASSWORD 'plain'; ALTER DATABASE ` + target.conn.Config().Database + ` OWNER TO plain`)
		plain, err := url.Parse(target.url)
		require.NoError(t, err)
		plain.User = url.UserPassword("plain", "plain")
		require.NoError(t, restore(t, file, plain.String()))
		requireMigratesWhole(t, plain.String())
	})

	t.Run("a bad backup leaves nothing behind", func(t *testing.T) {
		target := server.NewDatabase(t)
		flipped := bytes.Clone(file)
		flipped[bytes.Index(file, []byte("tables/results.tsv"))+80] ^= 1
		for refusal, bad := range map[string][]byte{
			"it is not a backup":                     nil,
			"its end is missing":                     file[:len(file)/2],
			`it is damaged in "tables/results.tsv"`:  flipped,
			"its manifest is damaged":                edited(t, file, "manifest.json", "{", "["),
			"it is in format 2":                      edited(t, file, "manifest.json", `"format":1`, `"format":2`),
			"its schema is at version 99999":         edited(t, file, "manifest.json", `"schema_version":4`, `"schema_version":99999`),
			"but version 1 of the schema has":        edited(t, file, "manifest.json", `"schema_version":4`, `"schema_version":1`),
			"it has 6 rows, but the manifest says 7": edited(t, file, "manifest.json", `"runs":6`, `"runs":7`),
			"violates foreign key constraint":        edited(t, file, "tables/bundles.tsv", "a", "b"),
		} {
			err := restore(t, bad, target)
			require.ErrorContains(t, err, refusal)
			require.ErrorIs(t, err, db.ErrInvalid, refusal)
		}
		_, err := backup.Backup(t.Context(), target, nil, io.Discard)
		require.ErrorContains(t, err, "holds no farm")
		_, err = db.Open(t.Context(), target)
		require.ErrorContains(t, err, "a restore into this database did not finish")
		require.NoError(t, restore(t, file, target))
		require.ErrorIs(t, restore(t, file, target), db.ErrConflict)
		require.Equal(t, before, connectUnmigrated(t, target).answers(queries))
	})
}

// edited is a backup with one text replaced in one file, and right checksums.
func edited(t *testing.T, file []byte, name, old, replacement string) []byte {
	archive, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	require.NoError(t, err)
	var out bytes.Buffer
	writer := zip.NewWriter(&out)
	for _, entry := range archive.File {
		content, err := fs.ReadFile(archive, entry.Name)
		require.NoError(t, err)
		if entry.Name == name {
			require.Contains(t, string(content), old)
			content = bytes.Replace(content, []byte(old), []byte(replacement), 1)
		}
		w, err := writer.Create(entry.Name)
		require.NoError(t, err)
		_, err = w.Write(content)
		require.NoError(t, err)
	}
	require.NoError(t, writer.Close())
	return out.Bytes()
}

func TestARestoredLabIsTheSame(t *testing.T) {
	server := postgrestest.Start(t)
	original, restored := connectUnmigrated(t, server.NewDatabase(t)), server.NewDatabase(t)
	story, err := samplefarm.Fill(t.Context(), original.url, samplefarm.Options{Commits: 20})
	require.NoError(t, err)
	original.execute(`UPDATE kfarm.machines SET presence = 'stopped'`)
	require.NoError(t, restore(t, backUp(t, original.url), restored))

	digests := []string{
		`SELECT conname || pg_get_constraintdef(oid) FROM pg_constraint WHERE connamespace = 'kfarm'::regnamespace ORDER BY 1`,
		`SELECT tgrelid::regclass || ' ' || tgname || ' ' || tgenabled::text FROM pg_trigger WHERE NOT tgisinternal ORDER BY 1`,
	}
	for _, query := range original.everything() {
		if strings.Contains(query, "FROM kfarm.") {
			digests = append(digests, fmt.Sprintf(`SELECT md5(coalesce(string_agg(line, ''), '')) FROM (%s) AS t (line)`, query))
		}
	}
	require.Equal(t, original.answers(digests), connectUnmigrated(t, restored).answers(digests))
	next, err := runs.Insert(t.Context(), openHistoryFixture(t, restored).DB, api.RunRequest{Project: "p", Suite: "s", Seed: 1, Priority: 3})
	require.NoError(t, err)
	require.Equal(t, story.ComparisonRun+1, next.ID)
}
