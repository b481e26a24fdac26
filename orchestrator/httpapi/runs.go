package httpapi

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
)

// The sizes of pages.
const (
	comparisonsPerPage = 1000
	logsPerPage        = 20
)

type runPath struct {
	ID int64 `path:"id"`
}

type submission struct {
	Key  string `header:"Idempotency-Key" maxLength:"255" doc:"The same request with the same key gets the run that the first one started."`
	Body api.RunRequest
}

type runQuery struct {
	ID   int64 `path:"id"`
	Wait int   `query:"wait" minimum:"0" maximum:"60" doc:"Seconds to wait for the run to end."`
}

type progressQuery struct {
	ID    int64 `path:"id"`
	After int   `query:"after" minimum:"0" maximum:"1000000000" doc:"How many results to skip."`
	Limit int   `query:"limit" minimum:"1" maximum:"1000" default:"200" doc:"The most results on the page."`
	Wait  int   `query:"wait" minimum:"0" maximum:"60" doc:"Seconds to wait for news if there is none."`
}

type comparisonsQuery struct {
	ID    int64 `path:"id"`
	After int   `query:"after" minimum:"0" maximum:"1000000000" doc:"How many comparisons to skip."`
}

type logsQuery struct {
	ID    int64 `path:"id"`
	After int64 `query:"after" minimum:"0" doc:"The last job_id of the page before."`
}

func (s *Server) addRunRoutes() {
	register(s, route{"submit-run", http.MethodPost, "/runs", "Start a run", api.RoleCI}, s.submitRun)
	register(s, route{"list-runs", http.MethodGet, "/runs", "List runs, newest first", api.RoleRead},
		func(ctx context.Context, in *api.RunFilter) ([]api.Run, error) {
			return runs.Find(ctx, s.DB, *in)
		})
	register(s, route{"get-run", http.MethodGet, "/runs/{id}", "Get a run, waiting for its end if asked", api.RoleRead},
		func(ctx context.Context, in *runQuery) (api.Run, error) {
			return s.Watcher.AwaitEnd(ctx, s.DB, in.ID, time.Duration(in.Wait)*time.Second)
		})
	register(s, route{"follow-run", http.MethodGet, "/runs/{id}/results", "Get a page of a run's results, waiting for more if asked", api.RoleRead},
		func(ctx context.Context, in *progressQuery) (api.Progress, error) {
			return s.Watcher.AwaitProgress(ctx, s.DB, in.ID, in.After, in.Limit, time.Duration(in.Wait)*time.Second)
		})
	register(s, route{"get-run-comparisons", http.MethodGet, "/runs/{id}/comparisons", "Get a page of a run's comparisons", api.RoleRead},
		func(ctx context.Context, in *comparisonsQuery) ([]api.Comparison, error) {
			if _, err := runs.GetOrdinary(ctx, s.DB, in.ID); err != nil {
				return nil, err
			}
			return runs.Comparisons(ctx, s.DB, in.ID, in.After, comparisonsPerPage)
		})
	register(s, route{"cancel-run", http.MethodPost, "/runs/{id}/cancel", "Ask a run to stop", api.RoleCI},
		func(ctx context.Context, in *runPath) (api.Run, error) { return s.Runs.Cancel(ctx, in.ID) })
	register(s, route{"get-run-logs", http.MethodGet, "/runs/{id}/logs", "Get a page of what a run's jobs printed", api.RoleRead},
		func(ctx context.Context, in *logsQuery) ([]api.JobLog, error) {
			if _, err := runs.GetOrdinary(ctx, s.DB, in.ID); err != nil {
				return nil, err
			}
			return runs.Logs(ctx, s.DB, in.ID, in.After, logsPerPage)
		})
}

func (s *Server) submitRun(ctx context.Context, in *submission) (api.Run, error) {
	request := in.Body
	if request.IdempotencyKey = cmp.Or(request.IdempotencyKey, in.Key); in.Key != "" && in.Key != request.IdempotencyKey {
		return api.Run{}, unprocessable(errors.New("the header Idempotency-Key and the field idempotency_key differ"))
	}
	if err := requireProject(ctx, request); err != nil {
		return api.Run{}, err
	}
	return s.Runs.Submit(ctx, request)
}
