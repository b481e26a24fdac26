package store

import (
	"context"

	"github.com/kernelfarm/kernelfarm/api"
)

// PutUpload keeps a large result of a job that was last handed to this machine, in place of the machine's earlier one.
func (s *Store) PutUpload(ctx context.Context, jobID int64, machineID string, upload api.Upload) error {
	// The lock keeps the lane from ending, and dropping its uploads, before this one is there to be dropped.
	stored, err := s.exec(ctx, `
		INSERT INTO kfarm.uploads (job_id, machine_id, digest, content)
		SELECT j.id, j.machine_id, $3, $4 FROM kfarm.jobs j JOIN kfarm.lanes l ON l.id = j.lane_id
		WHERE j.id = $1 AND j.machine_id = $2 AND l.finished_at IS NULL AND NOT EXISTS (SELECT FROM kfarm.results WHERE job_id = j.id)
		FOR SHARE OF l
		ON CONFLICT (job_id, machine_id) DO UPDATE SET digest = excluded.digest, content = excluded.content`,
		jobID, machineID, upload.Digest(), []byte(upload))
	if err == nil && stored == 0 {
		return errorOf(ErrNotFound, "this machine is not running job %d", jobID)
	}
	return err
}

// Upload finds what a machine uploaded for a job.
func (s *Store) Upload(ctx context.Context, jobID int64, machineID, digest string) (api.Upload, error) {
	found, err := one[struct{ Content []byte }](ctx, s.pool, "such upload", `
		SELECT content FROM kfarm.uploads WHERE (job_id, machine_id, digest) = ($1, $2, $3)`, jobID, machineID, digest)
	return found.Content, err
}
