package activities

import (
	"context"
	"errors"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/store"
)

// resolveUpload replaces a stub by the result that its worker uploaded.
func (a *Activities) resolveUpload(ctx context.Context, machineID string, task api.Task, result job.Result) (job.Result, error) {
	if result.Upload == "" {
		return result, nil
	}
	upload, err := a.Store.Upload(ctx, task.JobID, machineID, result.Upload)
	if errors.Is(err, store.ErrNotFound) {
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
