package runs

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

// PutUpload keeps a large result of a job that was last handed to this machine, in place of the machine's earlier one.
func PutUpload(ctx context.Context, pool *db.Pool, jobID int64, machineID string, upload api.Upload) error {
	// The lock keeps the lane from ending, and dropping its uploads, before this one is there to be dropped.
	stored, err := pool.Exec(ctx, `
		INSERT INTO kfarm.uploads (job_id, machine_id, digest, content)
		SELECT j.id, j.machine_id, @digest, @content FROM kfarm.jobs j JOIN kfarm.lanes l ON l.id = j.lane_id
		WHERE j.id = @job AND j.machine_id = @machine AND l.finished_at IS NULL AND NOT EXISTS (SELECT FROM kfarm.results WHERE job_id = j.id)
		FOR SHARE OF l
		ON CONFLICT (job_id, machine_id) DO UPDATE SET digest = excluded.digest, content = excluded.content`,
		pgx.StrictNamedArgs{"job": jobID, "machine": machineID, "digest": upload.Digest(), "content": []byte(upload)})
	if err == nil && stored == 0 {
		return db.Errorf(db.ErrNotFound, "this machine is not running job %d", jobID)
	}
	return err
}

// Upload finds what a machine uploaded for a job.
func Upload(ctx context.Context, pool *db.Pool, jobID int64, machineID, digest string) (api.Upload, error) {
	found, err := db.One[struct{ Content []byte }](ctx, pool, "such upload", `
		SELECT content FROM kfarm.uploads WHERE (job_id, machine_id, digest) = ($1, $2, $3)`, jobID, machineID, digest)
	return found.Content, err
}

// resolveUpload replaces a stub by the result that its worker uploaded.
func (a *Activities) resolveUpload(ctx context.Context, machineID string, task api.Task, result job.Result) (job.Result, error) {
	if result.Upload == "" {
		return result, nil
	}
	upload, err := Upload(ctx, a.DB, task.JobID, machineID, result.Upload)
	if errors.Is(err, db.ErrNotFound) {
		// An upload goes when its job gets an outcome, so on a retry this is not stored.
		return job.Failure(task.Spec, job.Lost, "the results that the worker uploaded are not in the database"), nil
	} else if err != nil {
		return result, err
	}
	if result, err = upload.Result(); err != nil {
		return job.Failure(task.Spec, job.Lost, "the results that the worker uploaded cannot be read: %v", err), nil
	}
	return result, nil
}
