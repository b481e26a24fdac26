package httpapi

import (
	"context"
	"net/http"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/internal/mask"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
	"github.com/kernelfarm/kernelfarm/worker/supervise"
)

type logUpload struct {
	JobID int64 `path:"id"`
	Body  api.LogUpload
}

type logPath struct {
	RunID int64 `path:"id"`
	JobID int64 `path:"job_id"`
}

func (s *Server) addLogRoutes() {
	register(s, route{"upload-log", http.MethodPost, "/worker/jobs/{id}/log", "Send the log so far of the job in hand", api.RoleWorker},
		func(ctx context.Context, in *logUpload) (none, error) {
			// The worker masks it too, but is not trusted to: any reader can fetch a log.
			in.Body.Log = mask.New().Text(job.CleanText(in.Body.Log, len(in.Body.Log)))
			return none{}, runs.PutLog(ctx, s.DB, in.JobID, tokenOf(ctx).MachineID, in.Body, job.MaxAttempts*supervise.MaxLogBytes)
		})
	register(s, route{"get-log-versions", http.MethodGet, "/runs/{id}/log-versions", "List the jobs that have a log, each with a text that changes when the log does", api.RoleRead},
		func(ctx context.Context, in *runPath) ([]api.LogVersion, error) {
			if _, err := runs.GetOrdinary(ctx, s.DB, in.ID); err != nil {
				return nil, err
			}
			return runs.LogVersions(ctx, s.DB, in.ID)
		})
	register(s, route{"get-job-log", http.MethodGet, "/runs/{id}/logs/{job_id}", "Get what one job has printed so far", api.RoleRead},
		func(ctx context.Context, in *logPath) (api.JobLog, error) {
			return runs.Log(ctx, s.DB, in.RunID, in.JobID)
		})
}
