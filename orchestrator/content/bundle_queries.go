package content

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

// Bundle is a stored set of files.
type Bundle struct {
	Digest string
	// Manifest is the blob that lists the files. It is empty for an archive, which is the blob of the bundle's digest.
	Manifest string
}

// KeepBundle reports whether a bundle is stored, and if so starts its retention anew.
func (s *Store) KeepBundle(ctx context.Context, digest string) (bool, error) {
	kept, err := s.db.Exec(ctx, `UPDATE kfarm.bundles SET used_at = now() WHERE digest = $1`, digest)
	return kept == 1, err
}

// AddBundle stores a bundle that needs these distinct blobs. It returns db.ErrConflict if one of them is not stored.
func AddBundle(ctx context.Context, pool *db.Pool, b Bundle, needs []string) error {
	return changePacks(ctx, pool, func(tx pgx.Tx) error {
		blobs, err := keepBlobs(ctx, tx, needs)
		if err != nil {
			return err
		}
		if len(blobs) < len(needs) {
			return db.Errorf(db.ErrConflict, "%d of the bundle's files have not been uploaded", len(needs)-len(blobs))
		}
		_, err = tx.Exec(ctx, `
			WITH added AS (INSERT INTO kfarm.bundles (digest, manifest) VALUES ($1, nullif($2, '')) ON CONFLICT DO NOTHING RETURNING digest)
			INSERT INTO kfarm.bundle_packs SELECT digest, unnest($3::text[]) FROM added`, b.Digest, b.Manifest, packsOf(blobs))
		return err
	})
}

// findBundle finds a bundle.
func findBundle(ctx context.Context, pool *db.Pool, digest string) (Bundle, error) {
	return db.One[Bundle](ctx, pool, "bundle "+digest, `SELECT digest, coalesce(manifest, '') FROM kfarm.bundles WHERE digest = $1`, digest)
}

// CheckJobNames returns db.ErrNotFound unless this machine is running the job, and the job or its base names the digest
// as its bundle or as an asset.
func CheckJobNames(ctx context.Context, pool *db.Pool, jobID int64, machineID, digest string) error {
	_, err := db.One[struct{ ID int64 }](ctx, pool, "job with those files that this machine is running under that ID", `
		SELECT j.id FROM kfarm.jobs j, LATERAL (VALUES (j.spec), (j.spec->'base')) AS side (spec)
		WHERE j.id = $1 AND j.machine_id = $2 AND NOT EXISTS (SELECT FROM kfarm.results WHERE job_id = j.id) AND (
			side.spec->'workspace'->>'bundle' = $3
			OR EXISTS (SELECT FROM jsonb_array_elements(side.spec->'command'->'assets') asset WHERE asset->>'sha256' = $3 AND asset ? 'path'))`,
		jobID, machineID, digest)
	return err
}
