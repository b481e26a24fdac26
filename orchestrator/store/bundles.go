package store

import (
	"bufio"
	"context"
	"io"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	bundlePieceBytes = 1 << 20
	// bundleLife is how long a bundle is kept after a run last asked for it.
	bundleLife = 7 * 24 * time.Hour
)

// KeepBundle reports whether a bundle is stored, and if so starts its life anew.
func (s *Store) KeepBundle(ctx context.Context, digest string) (bool, error) {
	kept, err := s.exec(ctx, `UPDATE kfarm.bundles SET used_at = now() WHERE digest = $1`, digest)
	return kept == 1, err
}

// PutBundle stores a bundle whose digest the caller has checked, and drops those that are no longer needed.
func (s *Store) PutBundle(ctx context.Context, digest string, content io.Reader) error {
	return s.transact(ctx, func(tx pgx.Tx) error {
		added, err := tx.Exec(ctx, `INSERT INTO kfarm.bundles (digest) VALUES ($1) ON CONFLICT DO NOTHING`, digest)
		if err != nil || added.RowsAffected() == 0 {
			return err
		}
		pieces := bufio.NewWriterSize(&pieceWriter{ctx: ctx, tx: tx, digest: digest}, bundlePieceBytes)
		if _, err := pieces.ReadFrom(content); err != nil {
			return err
		}
		if err := pieces.Flush(); err != nil {
			return err
		}
		_, err = tx.Exec(ctx, `
			DELETE FROM kfarm.bundles b WHERE used_at < now() - $1::interval
				AND NOT EXISTS (SELECT FROM kfarm.runs WHERE finished_at IS NULL AND b.digest IN (request->>'bundle', request->'compare'->>'base_bundle'))
				AND NOT EXISTS (SELECT FROM kfarm.schedules WHERE b.digest IN (request->>'bundle', request->'compare'->>'base_bundle'))
				AND NOT EXISTS (SELECT FROM kfarm.bisections WHERE finished_at IS NULL
					AND (b.digest = history OR b.digest IN (SELECT value FROM jsonb_each_text(bundles))))`, bundleLife)
		return err
	})
}

type pieceWriter struct {
	ctx      context.Context
	tx       pgx.Tx
	digest   string
	position int
}

func (w *pieceWriter) Write(piece []byte) (int, error) {
	if _, err := w.tx.Exec(w.ctx, `INSERT INTO kfarm.bundle_pieces VALUES ($1, $2, $3)`, w.digest, w.position, piece); err != nil {
		return 0, err
	}
	w.position++
	return len(piece), nil
}

// BundleOfJob is the digest of the files of a job that this machine is running.
// If wanted is that of the job's base, it is that one instead.
func (s *Store) BundleOfJob(ctx context.Context, jobID int64, machineID, wanted string) (string, error) {
	found, err := one[struct{ Digest string }](ctx, s.pool, "job with files that this machine is running under that ID", `
		SELECT b.digest FROM kfarm.jobs j JOIN kfarm.bundles b
			ON b.digest = CASE WHEN $3 = j.spec->'base'->'workspace'->>'bundle' THEN $3 ELSE j.spec->'workspace'->>'bundle' END
		WHERE j.id = $1 AND j.machine_id = $2 AND NOT EXISTS (SELECT FROM kfarm.results WHERE job_id = j.id)`, jobID, machineID, wanted)
	return found.Digest, err
}

// CopyBundle writes a bundle to w. It holds no connection while a slow reader catches up.
func (s *Store) CopyBundle(ctx context.Context, w io.Writer, digest string) error {
	for position := 0; ; position++ {
		pieces, err := column[[]byte](ctx, s.pool, `SELECT content FROM kfarm.bundle_pieces WHERE digest = $1 AND position = $2`, digest, position)
		if err != nil || len(pieces) == 0 {
			return err
		}
		if _, err := w.Write(pieces[0]); err != nil {
			return err
		}
	}
}
