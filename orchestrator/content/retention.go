package content

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

// namedDigests selects every digest that may yet be needed. Any in the text of a request counts, which covers
// the bundles of both sides and the assets of both suites.
const namedDigests = `
	SELECT (regexp_matches(lower(naming), '[0-9a-f]{64}(?![0-9a-f])', 'g'))[1] FROM (
		SELECT request::text FROM kfarm.runs WHERE finished_at IS NULL
		UNION ALL SELECT concat(request, CASE WHEN follows THEN kfarm.followed_request(request, suite)->'bundle' END) FROM kfarm.schedules
		UNION ALL SELECT concat_ws(' ', request, history) FROM kfarm.backfills WHERE finished_at IS NULL
		UNION ALL SELECT concat_ws(' ', request, history, bundles) FROM kfarm.bisections WHERE finished_at IS NULL
	) AS open (naming)`

// DropUnusedFiles gives up the bundles and packs that nothing names and nobody has asked for in that long.
func DropUnusedFiles(ctx context.Context, pool *db.Pool, unusedFor time.Duration) error {
	return changePacks(ctx, pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `DELETE FROM kfarm.bundles WHERE used_at < now() - $1::interval AND digest NOT IN (`+namedDigests+`)`, unusedFor); err != nil {
			return err
		}
		return dropPacks(ctx, tx, unusedPack, unusedFor)
	})
}

// unusedPack is the condition that nothing names a pack's files, and that nobody has asked for one in $1.
const unusedPack = `used_at < now() - $1::interval AND NOT EXISTS (SELECT FROM kfarm.bundle_packs WHERE pack_id = p.id)
	AND NOT EXISTS (SELECT FROM kfarm.blobs b JOIN kfarm.artifacts USING (digest) WHERE b.pack_id = p.id)
	AND id NOT IN (SELECT pack_id FROM kfarm.blobs WHERE digest = ANY (ARRAY(` + namedDigests + `)))`

// DropOldArtifacts forgets the artifacts of that age whose runs have ended, and gives up their content unless something else uses it.
func DropOldArtifacts(ctx context.Context, pool *db.Pool, age time.Duration) error {
	return changePacks(ctx, pool, func(tx pgx.Tx) error {
		digests, err := db.Column[string](ctx, tx, `
			DELETE FROM kfarm.artifacts a USING kfarm.jobs j, kfarm.lanes l, kfarm.runs r
			WHERE a.created_at < now() - $1::interval AND j.id = a.job_id AND l.id = j.lane_id AND r.id = l.run_id AND r.finished_at IS NOT NULL
			RETURNING coalesce(a.digest, '')`, age)
		if err != nil || len(digests) == 0 {
			return err
		}
		return dropPacks(ctx, tx, unusedPack+` AND id IN (SELECT pack_id FROM kfarm.blobs WHERE digest = ANY ($2))`, age, digests)
	})
}

// DroppedPacks lists the packs that were given up more than that long ago.
func DroppedPacks(ctx context.Context, pool *db.Pool, ago time.Duration) ([]Pack, error) {
	return db.All[Pack](ctx, pool, `SELECT id, coalesce(size, 0), in_database FROM kfarm.packs WHERE dropped_at < now() - $1::interval`, ago)
}
