package httpapi

import (
	"context"
	"net/http"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/orchestrator/history"
)

type exclusionRequest struct {
	ID   int64 `path:"id"`
	Body api.ExclusionRequest
}

func (s *Server) addHistoryRoutes() {
	register(s, route{"record-commits", http.MethodPost, "/commits", "Describe commits, so that history follows their order", api.RoleCI},
		func(ctx context.Context, in *withBody[api.Ancestry]) (api.CommitsRecorded, error) {
			return history.RecordCommits(ctx, s.DB, in.Body)
		})
	register(s, route{"get-exclusion", http.MethodGet, "/runs/{id}/exclusion", "Get whether a run is left out of history", api.RoleRead},
		func(ctx context.Context, in *runPath) (api.Exclusion, error) {
			return history.Exclusion(ctx, s.DB, in.ID)
		})
	register(s, route{"exclude-run", http.MethodPut, "/runs/{id}/exclusion", "Leave a run out of history without deleting it", api.RoleCI},
		func(ctx context.Context, in *exclusionRequest) (api.Exclusion, error) {
			return history.ExcludeRun(ctx, s.DB, in.ID, in.Body.Reason)
		})
	register(s, route{"include-run", http.MethodDelete, "/runs/{id}/exclusion", "Put an excluded run back into history", api.RoleCI},
		func(ctx context.Context, in *runPath) (api.Exclusion, error) {
			return history.IncludeRun(ctx, s.DB, in.ID)
		})
}
