// Package artifacts keeps the files that jobs leave. Their content is in the farm's store, like any file's.
package artifacts

import (
	"context"
	"io"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/bundle"
	"github.com/kernelfarm/kernelfarm/orchestrator/content"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

// Upload is a file that a machine sends for its job.
type Upload struct {
	JobID            int64
	MachineID, Batch string
	job.Artifact
}

// Put keeps a file in place of those that an earlier batch left on its side. A profile replaces only a profile.
// The content is always read, so that a machine cannot publish a stored file by naming its digest.
func Put(ctx context.Context, pool *db.Pool, store *content.Store, u Upload, body io.Reader) error {
	u.File, u.LeftOut, u.Batch = job.CleanReason(u.File), job.CleanReason(u.LeftOut), job.CleanText(u.Batch, 64)
	kept := u.LeftOut == ""
	if u.Side != "base" && u.Side != "head" || u.Size < 0 || kept != bundle.IsDigest(u.SHA256) || kept && !job.IsArtifactName(u.File) {
		return db.Errorf(db.ErrInvalid, "an artifact needs a side, a plain relative path, a size, and either a SHA-256 or a reason")
	}
	if kept {
		if err := pool.Transact(ctx, func(tx pgx.Tx) error { return admit(ctx, tx, u) }); err != nil {
			return err
		}
		if err := store.PutBlob(ctx, u.SHA256, u.Size, body); err != nil {
			return err
		}
	}
	return pool.Transact(ctx, func(tx pgx.Tx) error {
		if err := admit(ctx, tx, u); err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, `DELETE FROM kfarm.artifacts WHERE `+sameSide+` AND `+replaced, u.place()); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, `
			INSERT INTO kfarm.artifacts (job_id, machine_id, side, file, size, digest, left_out, batch)
			VALUES (@job, @machine, @side, @file, @size, nullif(@digest, ''), nullif(@left_out, ''), @batch)`,
			pgx.StrictNamedArgs{
				"job": u.JobID, "machine": u.MachineID, "side": u.Side, "file": u.File, "size": u.Size,
				"digest": u.SHA256, "left_out": u.LeftOut, "batch": u.Batch,
			})
		return err
	})
}

// Conditions on stored artifacts, over an upload's place.
const (
	sameSide = `job_id = @job AND side = @side AND starts_with(file, '` + job.ProfileFolder + `') = @profile`
	replaced = `(file = @file OR batch <> @batch)`
)

func (u Upload) place() pgx.StrictNamedArgs {
	return pgx.StrictNamedArgs{"job": u.JobID, "side": u.Side, "profile": strings.HasPrefix(u.File, job.ProfileFolder), "file": u.File, "batch": u.Batch}
}

// admit locks the job, which keeps uploads from passing the limits together.
func admit(ctx context.Context, tx pgx.Tx, u Upload) error {
	held, err := db.Column[int64](ctx, tx, `
		SELECT id FROM kfarm.jobs j WHERE id = $1 AND machine_id = $2 AND NOT EXISTS (SELECT FROM kfarm.results WHERE job_id = j.id)
		FOR NO KEY UPDATE`, u.JobID, u.MachineID)
	if err != nil {
		return err
	} else if len(held) == 0 {
		return db.Errorf(db.ErrNotFound, "this machine is not running job %d", u.JobID)
	}
	var count, bytes int64
	err = tx.QueryRow(ctx, `SELECT count(*), coalesce(sum(size) FILTER (WHERE digest IS NOT NULL), 0)::bigint
		FROM kfarm.artifacts WHERE `+sameSide+` AND NOT `+replaced, u.place()).Scan(&count, &bytes)
	if err == nil && (count >= job.MaxArtifacts+job.MaxLeftOut || u.LeftOut == "" && u.Size > job.MaxArtifactBytes-bytes) {
		return db.Errorf(db.ErrInvalid, "a job keeps at most %d files and %d MiB", job.MaxArtifacts, job.MaxArtifactBytes>>20)
	}
	return err
}

const selectArtifacts = `
	SELECT a.id AS artifact_id, j.id AS job_id, j.spec->>'name' AS name, j.spec->>'variant' AS variant, j.spec->>'dtype' AS dtype,
		j.spec->>'backend' AS backend, m.name AS machine, j.spec ? 'base' AS paired,
		a.side, a.file, a.size, coalesce(a.digest, '') AS sha256, coalesce(a.left_out, '') AS left_out
	FROM kfarm.artifacts a JOIN kfarm.jobs j ON j.id = a.job_id JOIN kfarm.lanes l ON l.id = j.lane_id JOIN kfarm.machines m ON m.id = a.machine_id`

// List gives a page of a run's files.
func List(ctx context.Context, pool *db.Pool, runID, after int64, limit int) ([]api.Artifact, error) {
	return db.AllByName[api.Artifact](ctx, pool, selectArtifacts+` WHERE l.run_id = $1 AND a.id > $2 ORDER BY a.id LIMIT $3`, runID, after, limit)
}

// Get finds a file that has content.
func Get(ctx context.Context, pool *db.Pool, id int64) (api.Artifact, error) {
	found, err := db.AllByName[api.Artifact](ctx, pool, selectArtifacts+` WHERE a.id = $1 AND a.digest IS NOT NULL`, id)
	if err != nil {
		return api.Artifact{}, err
	} else if len(found) == 0 {
		return api.Artifact{}, db.Errorf(db.ErrNotFound, "there is no artifact %d; it may have been replaced, or be past its retention", id)
	}
	return found[0], nil
}
