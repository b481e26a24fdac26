package backup_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/e2e/samplefarm"
	"github.com/kernelfarm/kernelfarm/orchestrator/backup"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/db/dbtest"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/postgres/postgrestest"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
)

// released is a database as schema 11 left it.
func released(t *testing.T, url string) *dbtest.Farm {
	f := dbtest.AtSchema(t, url, 11)
	rows, err := os.ReadFile("testdata/schema-11.sql")
	require.NoError(t, err)
	f.Exec(string(rows))
	return f
}

// everything lists a query for each table and view, of the columns that it has now.
func everything(f *dbtest.Farm) []string {
	return f.Texts(`
		SELECT format('SELECT (%s)::text FROM %s.%I ORDER BY 1', string_agg(quote_ident(attname), ', ' ORDER BY attnum), relnamespace::regnamespace, relname)
		FROM pg_class c JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped
		WHERE relnamespace::regnamespace::text IN ('kfarm', 'public') AND relkind IN ('r', 'v') AND relname <> 'migrations'
		GROUP BY relnamespace, relname`)
}

func answers(f *dbtest.Farm, queries []string) map[string][]string {
	answers := map[string][]string{}
	for _, query := range queries {
		answers[query] = f.Texts(query)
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

func TestAReleasesData(t *testing.T) {
	server := postgrestest.Start(t)
	old := released(t, server.NewDatabase(t))
	queries := everything(old)
	before, file := answers(old, queries), backUp(t, old.URL)
	require.Equal(t, []string{"11"}, old.Texts(`SELECT max(version_id)::text FROM kfarm.migrations`), "a backup migrates nothing")

	requireMigratesWhole := func(t *testing.T, url string) {
		f := dbtest.Open(t, url)
		require.Equal(t, []string{"aaaa 00ff5c0a"}, f.Texts(`SELECT left(digest, 4) || ' ' || encode(content, 'hex') FROM kfarm.blobs JOIN kfarm.pack_pieces USING (pack_id)`))
		// These tables have other columns now. Their views are compared.
		queries := slices.DeleteFunc(slices.Clone(queries), regexp.MustCompile(`FROM kfarm\.(bundle_pieces|change_points|comparisons) `).MatchString)
		after := answers(f, queries)
		for _, query := range queries {
			require.Equal(t, before[query], after[query], query)
		}
		require.Equal(t, []string{"none", "a", "a", "none", "b", "c"}, f.CommitOrder("p"))
		require.Equal(t, []string{"a", "b", "c"}, f.Texts(`SELECT commit_sha FROM tflops_history WHERE mainline ORDER BY commit_time`))
		require.Equal(t, []string{"3 03"}, f.Texts(`SELECT ratio || to_char(measured_at AT TIME ZONE 'UTC', ' DD') FROM baseline_ratios`))
		f.Describe("p", dbtest.CommitOn(1, "a"), dbtest.CommitOn(3, "c", "a"), dbtest.CommitOn(3, "b", "c"))
		require.Equal(t, []string{"b", "b"}, f.Texts(`SELECT commit_sha FROM latest_results WHERE suite = 's'`), "a later run's ancestry sorts old results too")
	}
	t.Run("migrates whole", func(t *testing.T) { requireMigratesWhole(t, old.URL) })

	t.Run("is restored by a newer build, without a superuser", func(t *testing.T) {
		target := dbtest.Connect(t, server.NewDatabase(t))
		target.Exec(`CREATE ROLE plain LOGIN PASSWORD 'plain'; ALTER DATABASE ` + target.Conn.Config().Database + ` OWNER TO plain`)
		plain, err := url.Parse(target.URL)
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
			"its schema is at version 99999":         edited(t, file, "manifest.json", `"schema_version":11`, `"schema_version":99999`),
			"but version 1 of the schema has":        edited(t, file, "manifest.json", `"schema_version":11`, `"schema_version":1`),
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
		require.Equal(t, before, answers(dbtest.Connect(t, target), queries))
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
	original, restored := dbtest.Connect(t, server.NewDatabase(t)), server.NewDatabase(t)
	story, err := samplefarm.Fill(t.Context(), original.URL, samplefarm.Options{Commits: 20})
	require.NoError(t, err)
	original.Exec(`UPDATE kfarm.machines SET presence = 'stopped'`)
	require.NoError(t, restore(t, backUp(t, original.URL), restored))

	digests := []string{
		`SELECT conname || pg_get_constraintdef(oid) FROM pg_constraint WHERE connamespace = 'kfarm'::regnamespace ORDER BY 1`,
		`SELECT tgrelid::regclass || ' ' || tgname || ' ' || tgenabled::text FROM pg_trigger WHERE NOT tgisinternal ORDER BY 1`,
	}
	for _, query := range everything(original) {
		if strings.Contains(query, "FROM kfarm.") {
			digests = append(digests, fmt.Sprintf(`SELECT md5(coalesce(string_agg(line, ''), '')) FROM (%s) AS t (line)`, query))
		}
	}
	require.Equal(t, answers(original, digests), answers(dbtest.Connect(t, restored), digests))
	next, err := runs.Insert(t.Context(), dbtest.Open(t, restored).DB, api.RunRequest{Project: "p", Suite: "s", Seed: 1, Priority: 3})
	require.NoError(t, err)
	require.Equal(t, story.ComparisonRun+1, next.ID)
}
