package content

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

// namedDigests selects every digest that may yet be needed. Any in the text of a request counts, which covers
// the bundles of both sides and the assets of both suites. Whatever else keeps blobs adds its digests here.
const namedDigests = `
	SELECT (regexp_matches(lower(naming), '[0-9a-f]{64}(?![0-9a-f])', 'g'))[1] FROM (
		SELECT request::text FROM kfarm.runs WHERE finished_at IS NULL
		UNION ALL SELECT request::text FROM kfarm.schedules
		UNION ALL SELECT concat_ws(' ', request, history, bundles) FROM kfarm.bisections WHERE finished_at IS NULL
	) AS open (naming)`

// DropUnusedFiles gives up the bundles and packs that nothing names and nobody has asked for in that long.
func DropUnusedFiles(ctx context.Context, pool *db.Pool, unusedFor time.Duration) error {
	return changePacks(ctx, pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `DELETE FROM kfarm.bundles WHERE used_at < now() - $1::interval AND digest NOT IN (`+namedDigests+`)`, unusedFor); err != nil {
			return err
		}
		return dropPacks(ctx, tx, `used_at < now() - $1::interval AND NOT EXISTS (SELECT FROM kfarm.bundle_packs WHERE pack_id = p.id)
			AND id NOT IN (SELECT pack_id FROM kfarm.blobs WHERE digest = ANY (ARRAY(`+namedDigests+`)))`, unusedFor)
	})
}

// DroppedPacks lists the packs that were given up more than that long ago.
func DroppedPacks(ctx context.Context, pool *db.Pool, ago time.Duration) ([]Pack, error) {
	return db.All[Pack](ctx, pool, `SELECT id, coalesce(size, 0), in_database FROM kfarm.packs WHERE dropped_at < now() - $1::interval`, ago)
}
