package content_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/bundle"
	"github.com/kernelfarm/kernelfarm/migrations"
	"github.com/kernelfarm/kernelfarm/orchestrator/backup"
	"github.com/kernelfarm/kernelfarm/orchestrator/content"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/postgres/postgrestest"
	"github.com/kernelfarm/kernelfarm/orchestrator/objects"
	"github.com/kernelfarm/kernelfarm/orchestrator/objects/objectstest"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
)

type farm struct {
	*content.Store
	t    *testing.T
	db   *db.Pool
	url  string
	at   objects.Store
	conn *pgx.Conn
}

func connect(t *testing.T, url string) *pgx.Conn {
	conn, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

func storeAt(t *testing.T, location string) objects.Store {
	at, err := objects.At(location)
	require.NoError(t, err)
	return at
}

func open(t *testing.T, url string, at objects.Store) *farm {
	db, err := db.Open(t.Context(), url)
	require.NoError(t, err)
	t.Cleanup(db.Close)
	files, err := content.Open(t.Context(), db, at, false)
	require.NoError(t, err)
	return &farm{files, t, db, url, at, connect(t, url)}
}

func (f *farm) number(query string) (n int) {
	require.NoError(f.t, f.conn.QueryRow(f.t.Context(), query).Scan(&n))
	return n
}

func (f *farm) age(interval string) {
	_, err := f.conn.Exec(f.t.Context(), strings.ReplaceAll(`
		UPDATE kfarm.bundles SET used_at = used_at - ?; UPDATE kfarm.packs SET used_at = used_at - ?, dropped_at = dropped_at - ?`, "?", "interval '"+interval+"'"))
	require.NoError(f.t, err)
}

func noise(seed byte, size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return string(data)
}

func sum(text string) string {
	digest, _ := bundle.Sum(strings.NewReader(text))
	return digest
}

func pack(t *testing.T, files map[string]string) *bundle.Bundle {
	dir := t.TempDir()
	for name, text := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	require.NoError(t, os.Symlink("anything", filepath.Join(dir, "link")))
	b, err := bundle.Pack(t.Context(), bundle.Source{Dir: dir, Files: []string{"."}})
	require.NoError(t, err)
	t.Cleanup(func() { _ = b.Close() })
	return b
}

func (f *farm) send(files map[string]string) (digest string, sent int64) {
	b := pack(f.t, files)
	sent, err := b.Send(f.t.Context(), f)
	require.NoError(f.t, err)
	return b.Digest, sent
}

func (f *farm) put(text string) string {
	require.NoError(f.t, f.PutBlob(f.t.Context(), sum(text), int64(len(text)), strings.NewReader(text)))
	return sum(text)
}

// whole checks a bundle as a worker does.
func (f *farm) whole(digest string) error {
	var archive bytes.Buffer
	if err := f.WriteBundle(f.t.Context(), &archive, digest); err != nil {
		return err
	}
	return bundle.Verify(bytes.NewReader(archive.Bytes()), digest)
}

func (f *farm) sumFrom(digest string, offset int64) string {
	blob, err := f.OpenBlob(f.t.Context(), digest)
	require.NoError(f.t, err)
	defer blob.Close()
	_, err = blob.Seek(offset, io.SeekStart)
	require.NoError(f.t, err)
	found, err := bundle.Sum(blob)
	require.NoError(f.t, err)
	return found
}

func TestStores(t *testing.T) {
	server := postgrestest.Start(t)
	for name, newStores := range map[string]func(*testing.T) func() string{
		"directory": func(t *testing.T) func() string { return t.TempDir },
		"database":  func(*testing.T) func() string { return func() string { return "" } },
		"S3":        objectstest.StartS3,
	} {
		t.Run(name, func(t *testing.T) {
			newStore := newStores(t)
			for name, test := range map[string]func(*farm){
				"an unchanged file is sent and stored once": testOnce,
				"a large file is read from any position":    testLarge,
				"a bad upload leaves nothing":               testBad,
				"what is unused is pruned":                  testPrune,
				"pruning never breaks an upload":            testPruneWhileUploading,
				"a backup is whole in any other store": func(f *farm) {
					testBackup(f, func() string { return server.NewDatabase(f.t) }, newStore(), f.t.TempDir(), "")
				},
			} {
				t.Run(name, func(t *testing.T) { test(open(t, server.NewDatabase(t), storeAt(t, newStore()))) })
			}
		})
	}
}

func testOnce(f *farm) {
	files := map[string]string{"large": noise(1, 3<<20), "empty": "", "odd \n ü name": "odd"}
	for i := range 300 {
		files[fmt.Sprint("small-", i)] = noise(byte(i), 40<<10)
	}
	files["large again"] = files["large"]
	const distinct = 3<<20 + 3 + 256*40<<10
	first, sent := f.send(files)
	require.EqualValues(f.t, distinct, sent)
	require.Equal(f.t, 4, f.number(`SELECT count(*) FROM kfarm.packs`), "the large file, two of small ones, and the manifest")

	edited := maps.Clone(files)
	edited["small-7"] = "edited"
	second, sent := f.send(edited)
	require.EqualValues(f.t, len("edited"), sent)
	require.InEpsilon(f.t, distinct, f.number(`SELECT sum(size) FROM kfarm.packs`), 0.01)
	other := open(f.t, f.url, f.at)
	require.NoError(f.t, other.whole(first))
	require.NoError(f.t, other.whole(second))
	require.Equal(f.t, f.at == nil, f.number(`SELECT count(*) FROM kfarm.pack_pieces`) > 0)
	require.NoError(f.t, f.Check(f.t.Context()))
}

func testLarge(f *farm) {
	// Past one part of an upload to S3.
	large := noise(2, 33<<20+5)
	digest := f.put(large)
	for _, offset := range []int{0, 32<<20 + 1, len(large) - 1, len(large)} {
		require.Equal(f.t, sum(large[offset:]), f.sumFrom(digest, int64(offset)))
	}
	require.Equal(f.t, sum(""), f.sumFrom(f.put(""), 0))
	require.Error(f.t, f.CheckSize(job.MaxAssetBytes+1))
	require.Equal(f.t, f.at == nil, f.CheckSize(5<<30) != nil)
}

func testBad(f *farm) {
	ctx := f.t.Context()
	require.ErrorContains(f.t, f.PutBlob(ctx, sum("right"), 5, strings.NewReader("wrong")), "it has the SHA-256 "+sum("wrong"))
	require.Error(f.t, f.PutBlob(ctx, sum("right"), 5, io.MultiReader(strings.NewReader("ri"), iotest.ErrReader(io.ErrUnexpectedEOF))))
	var batch bytes.Buffer
	zipped := gzip.NewWriter(&batch)
	archive := tar.NewWriter(zipped)
	require.NoError(f.t, archive.WriteHeader(&tar.Header{Name: sum("right")}))
	require.NoError(f.t, archive.Close())
	require.NoError(f.t, zipped.Close())
	require.ErrorContains(f.t, f.PutBlobs(ctx, &batch), "does not match its digest")
	require.ErrorContains(f.t, f.PutBlobs(ctx, strings.NewReader("no archive")), "cannot be read")
	for complaint, manifest := range map[string]bundle.Manifest{
		"has not been uploaded":    {{Name: "a", Mode: 0o644, Size: 5, Digest: sum("right")}},
		"leaves the folder":        {{Name: "../a", Link: "b"}},
		"points out of the folder": {{Name: "a", Link: "/etc"}},
		"past the limit":           {{Name: "a", Mode: 0o644, Size: 1 << 62, Digest: sum("right")}},
	} {
		var encoded bytes.Buffer
		require.NoError(f.t, manifest.Encode(&encoded))
		require.ErrorContains(f.t, f.PutManifest(ctx, manifest.Digest(), &encoded), complaint)
	}
	require.Zero(f.t, f.number(`SELECT count(*) FROM kfarm.packs`))
}

const week = 7 * 24 * time.Hour

func testPrune(f *farm) {
	ctx, shared := f.t.Context(), noise(3, 2<<20)
	old, _ := f.send(map[string]string{"shared": shared, "own": "old"})
	running, _ := f.send(map[string]string{"shared": shared, "own": "running"})
	named, unnamed := f.put("named"), f.put("unnamed")
	run, err := runs.Insert(ctx, f.db, api.RunRequest{Project: "p", Suite: "s", Seed: 1, Priority: 3, Bundle: running, SuiteYAML: "a:\n" + strings.ToUpper(named)})
	require.NoError(f.t, err)
	_, err = content.BeginPack(ctx, f.db, 1, f.at == nil) // As a crash leaves it.
	require.NoError(f.t, err)
	var pack string
	require.NoError(f.t, f.conn.QueryRow(ctx, `SELECT value || '/' || pack_id FROM kfarm.blobs, (
		SELECT coalesce(max(value), '') AS value FROM kfarm.settings WHERE key = 'store-folder') s WHERE digest = $1`, unnamed).Scan(&pack))

	f.age("6 days")
	require.NoError(f.t, f.Prune(ctx, week))
	require.NoError(f.t, f.whole(old))
	f.age("2 days")
	require.NoError(f.t, f.Prune(ctx, week))
	require.ErrorIs(f.t, f.whole(old), db.ErrNotFound)
	require.NoError(f.t, f.whole(running))
	missing, err := f.MissingBlobs(ctx, []string{named, unnamed, sum("old"), sum(shared)})
	require.NoError(f.t, err)
	require.Equal(f.t, []string{unnamed, sum("old")}, missing)
	if f.at != nil {
		object, err := f.at.Open(ctx, pack, 0)
		require.NoError(f.t, err, "a backup may still be reading it")
		require.NoError(f.t, object.Close())
	}

	require.NoError(f.t, runs.Finish(ctx, f.db, run.ID, job.Cancelled, "stopped"))
	for range 2 {
		f.age("8 days")
		require.NoError(f.t, f.Prune(ctx, week))
	}
	require.Zero(f.t, f.number(`SELECT (SELECT count(*) FROM kfarm.packs) + (SELECT count(*) FROM kfarm.pack_pieces)`))
	if f.at != nil {
		_, err := f.at.Open(ctx, pack, 0)
		require.ErrorIs(f.t, err, fs.ErrNotExist)
	}
}

func testPruneWhileUploading(f *farm) {
	f.send(map[string]string{"shared": "shared"})
	for i := range 20 {
		f.age("8 days")
		b := pack(f.t, map[string]string{"shared": "shared", "own": fmt.Sprint(i / 2)})
		var racing errgroup.Group
		racing.Go(func() error {
			time.Sleep(time.Duration(i) * 200 * time.Microsecond)
			return f.Prune(f.t.Context(), week)
		})
		for range 2 {
			racing.Go(func() error {
				_, err := b.Send(f.t.Context(), f)
				return err
			})
		}
		require.NoError(f.t, racing.Wait())
		require.NoError(f.t, f.whole(b.Digest))
	}
}

func (f *farm) backUp() *backup.File {
	var file bytes.Buffer
	_, err := backup.Backup(f.t.Context(), f.url, f.at, &file)
	require.NoError(f.t, err)
	backup, err := backup.OpenBackup(bytes.NewReader(file.Bytes()), int64(file.Len()))
	require.NoError(f.t, err)
	return backup
}

func testBackup(f *farm, newDatabase func() string, locations ...string) {
	digest, _ := f.send(map[string]string{"small": "small", "large": noise(4, 2<<20+1)})
	asset, backup := f.put("asset"), f.backUp()
	for _, location := range locations {
		url, at := newDatabase(), storeAt(f.t, location)
		require.NoError(f.t, backup.Restore(f.t.Context(), url, at))
		restored := open(f.t, url, at)
		require.NoError(f.t, restored.whole(digest))
		require.Equal(f.t, asset, restored.sumFrom(asset, 0))
	}
}

func TestBundlesOfSchema11MoveToTheStore(t *testing.T) {
	server, ctx := postgrestest.Start(t), t.Context()
	url := server.NewDatabase(t)
	conn := connect(t, url)
	_, err := conn.Exec(ctx, `CREATE SCHEMA kfarm`)
	require.NoError(t, err)
	db := stdlib.OpenDB(*conn.Config())
	defer db.Close()
	provider, err := goose.NewProvider(goose.DialectPostgres, db, migrations.Files, goose.WithTableName("kfarm.migrations"))
	require.NoError(t, err)
	_, err = provider.UpTo(ctx, 11)
	require.NoError(t, err)
	archive := noise(5, 2<<20+7)
	_, err = conn.Exec(ctx, `
		WITH farm AS (INSERT INTO kfarm.settings VALUES ('farm-id', 'old')), bundle AS (INSERT INTO kfarm.bundles VALUES ($1))
		INSERT INTO kfarm.bundle_pieces SELECT $1, n, substr($2::bytea, (n << 20) + 1, 1 << 20) FROM generate_series(0, 2) n`, sum(archive), []byte(archive))
	require.NoError(t, err)
	restored, at := server.NewDatabase(t), storeAt(t, t.TempDir())
	require.NoError(t, (&farm{t: t, url: url}).backUp().Restore(ctx, restored, at))

	require.NoError(t, open(t, url, nil).whole(sum(archive)), "orchestrators that share only Postgres")
	for _, f := range []*farm{open(t, url, at), open(t, restored, at)} {
		require.NoError(t, f.whole(sum(archive)))
		require.Zero(t, f.number(`SELECT count(*) FROM kfarm.pack_pieces`))
	}
}

func TestAStoreThatIsNotTheFarms(t *testing.T) {
	dir, ctx := t.TempDir(), t.Context()
	f := open(t, postgrestest.Start(t).NewDatabase(t), storeAt(t, dir))
	files := map[string]string{"a": "a"}
	digest, _ := f.send(files)
	for _, other := range []objects.Store{nil, storeAt(t, t.TempDir())} {
		_, err := content.Open(ctx, f.db, other, false)
		require.ErrorContains(t, err, dir+": give every orchestrator")
		_, err = backup.Backup(ctx, f.url, other, io.Discard)
		require.ErrorContains(t, err, dir)
	}

	packs, err := filepath.Glob(dir + "/*/*-*")
	require.NoError(t, err)
	require.NoError(t, os.Remove(packs[0]))
	require.ErrorContains(t, f.whole(digest), "has gone from the store")
	f.send(files)
	require.NoError(t, f.whole(digest), "what has gone is asked for again")

	f.Store, err = content.Open(ctx, f.db, storeAt(t, t.TempDir()), true)
	require.NoError(t, err)
	_, sent := f.send(files)
	require.EqualValues(t, 1, sent)
	require.NoError(t, f.whole(digest))
}
