package content_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/job/bundle"
	"github.com/kernelfarm/kernelfarm/orchestrator/content"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/postgres/postgrestest"
	"github.com/kernelfarm/kernelfarm/orchestrator/objects"
)

// BenchmarkSmallFiles sends 20,000 files of 1.5 kB. Packing them, which every command does, is the floor.
func BenchmarkSmallFiles(b *testing.B) {
	const files = 20_000
	ctx, dir := b.Context(), b.TempDir()
	db, err := db.Open(ctx, postgrestest.Start(b).NewDatabase(b))
	require.NoError(b, err)
	defer db.Close()
	at, err := objects.At(b.TempDir())
	require.NoError(b, err)
	farm, err := content.Open(ctx, db, at, false)
	require.NoError(b, err)

	var version int
	var digest string
	send := func(b *testing.B, changed int, to bundle.Destination) {
		for b.Loop() {
			b.StopTimer()
			version++
			for i := range changed {
				require.NoError(b, os.WriteFile(filepath.Join(dir, fmt.Sprint(i)), fmt.Append(nil, version, i, noise(byte(i), 1500)), 0o644))
			}
			b.StartTimer()
			packed, err := bundle.Pack(ctx, bundle.Source{Dir: dir, Files: []string{"."}})
			require.NoError(b, err)
			if to != nil {
				_, err = packed.Send(ctx, to)
				require.NoError(b, err)
				digest = packed.Digest
			}
			require.NoError(b, packed.Close())
		}
	}
	b.Run("all new", func(b *testing.B) { send(b, files, farm) })
	b.Run("one changed", func(b *testing.B) { send(b, 1, farm) })
	b.Run("only packed", func(b *testing.B) { send(b, 1, nil) })
	b.Run("read for a worker", func(b *testing.B) {
		for b.Loop() {
			require.NoError(b, farm.WriteBundle(ctx, io.Discard, digest))
		}
	})
}
