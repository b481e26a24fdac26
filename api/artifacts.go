package api

import (
	"time"

	"github.com/kernelfarm/kernelfarm/job"
)

// MaxArtifactUpload is how long a worker spends on sending one job's files.
const MaxArtifactUpload = 10 * time.Minute

// Artifact is a file of one of a run's jobs.
type Artifact struct {
	ArtifactID int64 `json:"artifact_id"`
	JobID      int64 `json:"job_id"`
	job.ID
	Machine string `json:"machine"`
	// Paired says that the job has a base.
	Paired bool `json:"paired,omitempty"`
	job.Artifact
}
