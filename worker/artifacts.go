package worker

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"time"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/api/client"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/worker/supervise"
)

// artifactsFor asks for a command's files in the first round only, and later for those of a failure.
func artifactsFor(task api.Task) *supervise.Artifacts {
	if task.Round.Repeats() {
		return &supervise.Artifacts{Keeping: protocol.KeepUnusual}
	}
	return &supervise.Artifacts{Keeping: protocol.KeepAll}
}

// uploadArtifacts comes before the result, which ends the right to upload. The result matters more, so a failure only warns.
func (a *agent) uploadArtifacts(ctx context.Context, jobID int64, supervisor *supervise.Supervisor) {
	ctx, cancel := context.WithTimeout(ctx, api.MaxArtifactUpload)
	defer cancel()
	batch := rand.Text()
	supervisor.TakeArtifacts(func(artifact job.Artifact, content *io.SectionReader) {
		if ctx.Err() != nil {
			return
		}
		upload := func() error { return a.farm.UploadArtifact(ctx, jobID, batch, artifact, content) }
		err := a.farm.Retry(ctx, client.RetryPolicy{MaxOutage: 20 * time.Second}, upload)
		if err == nil {
			return
		}
		a.Log.Warn("an artifact could not be sent", "job", jobID, "file", artifact.File, "error", err)
		artifact.SHA256, artifact.LeftOut = "", job.CleanReason(fmt.Sprintf("it could not be sent: %v", err))
		if upload() != nil {
			cancel()
		}
	})
}
