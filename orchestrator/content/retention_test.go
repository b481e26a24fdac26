package content_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/analysis/bisect"
	"github.com/kernelfarm/kernelfarm/api/bisection"
	"github.com/kernelfarm/kernelfarm/orchestrator/bisections"
	"github.com/kernelfarm/kernelfarm/orchestrator/content"
	"github.com/kernelfarm/kernelfarm/orchestrator/db/dbtest"
	"github.com/kernelfarm/kernelfarm/orchestrator/schedules"
)

func TestNamedFiles(t *testing.T) {
	dbtest.Run(t, map[string]func(*dbtest.Farm){
		"bundles stay while they are named": testNamedBundles,
	})
}

func testNamedBundles(f *dbtest.Farm) {
	ctx := f.T.Context()
	digest := func(digit string) string { return strings.Repeat(digit, 64) }
	// Each upload finds all earlier files a year old.
	upload := func(digit string) string {
		f.Exec(`UPDATE kfarm.bundles SET used_at = now() - interval '1 year'; UPDATE kfarm.packs SET used_at = now() - interval '1 year'`)
		pack, err := content.BeginPack(ctx, f.DB, 0, true)
		require.NoError(f.T, err)
		require.NoError(f.T, content.FinishPack(ctx, f.DB, pack, []content.Blob{{Digest: digest(digit)}}))
		require.NoError(f.T, content.AddBundle(ctx, f.DB, content.Bundle{Digest: digest(digit)}, []string{digest(digit)}))
		require.NoError(f.T, content.DropUnusedFiles(ctx, f.DB, time.Hour))
		kept := f.Texts(`SELECT left(digest, 1) FROM kfarm.bundles ORDER BY 1`)
		require.Equal(f.T, kept, f.Texts(`SELECT left(digest, 1) FROM kfarm.blobs ORDER BY 1`))
		return strings.Join(kept, "")
	}
	require.NoError(f.T, f.PutSchedule("s", digest("1")))
	id := f.CreateBisection(digest("2"))
	require.NoError(f.T, bisections.NoteBundle(ctx, f.DB, id, 0, digest("3")))
	for _, digit := range []string{"1", "2", "3", "4"} {
		upload(digit)
	}
	require.Equal(f.T, "1235", upload("5"))

	require.NoError(f.T, bisections.Finish(ctx, f.DB, id, bisect.Conclusion{Outcome: bisection.Cancelled}))
	require.Equal(f.T, "16", upload("6"))
	_, err := schedules.Remove(ctx, f.DB, "s")
	require.NoError(f.T, err)
	require.Equal(f.T, "7", upload("7"))
}
