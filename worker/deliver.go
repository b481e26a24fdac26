package worker

import (
	"context"
	"errors"
	"time"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/api/client"
	"github.com/kernelfarm/kernelfarm/job"
)

// deliver returns what Temporal is to carry: a small result itself, or a stub for a large one, which goes over HTTP.
func (a *agent) deliver(ctx context.Context, jobID int64, result job.Result) (job.Result, error) {
	upload, err := api.PackResult(result)
	if upload == nil {
		return result, err
	}
	err = a.farm.Retry(ctx, client.RetryPolicy{MaxOutage: time.Minute}, func() error { return a.farm.UploadResult(ctx, jobID, upload) })
	if ctx.Err() != nil {
		return job.Result{}, ctx.Err()
	} else if err != nil {
		// Not wrapped, since a lane reports only the root cause.
		return job.Result{}, errors.New("the job's results could not be sent: " + err.Error())
	}
	return job.Result{ID: result.ID, Status: result.Status, Upload: upload.Digest()}, nil
}
