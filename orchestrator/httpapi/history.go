package httpapi

import (
	"context"
	"net/http"

	"github.com/kernelfarm/kernelfarm/api"
)

type exclusionRequest struct {
	ID   int64 `path:"id"`
	Body api.ExclusionRequest
}

func (s *Server) addHistoryRoutes() {
	register(s, route{"record-commits", http.MethodPost, "/commits", "Describe commits, so that history follows their order", api.RoleCI},
		func(ctx context.Context, in *withBody[api.Ancestry]) (api.CommitsRecorded, error) {
			return s.Store.RecordCommits(ctx, in.Body)
		})
	register(s, route{"get-exclusion", http.MethodGet, "/runs/{id}/exclusion", "Get whether a run is left out of history", api.RoleRead},
		func(ctx context.Context, in *runPath) (api.Exclusion, error) { return s.Store.Exclusion(ctx, in.ID) })
	register(s, route{"exclude-run", http.MethodPut, "/runs/{id}/exclusion", "Leave a run out of history without deleting it", api.RoleCI},
		func(ctx context.Context, in *exclusionRequest) (api.Exclusion, error) {
			return s.Store.ExcludeRun(ctx, in.ID, in.Body.Reason)
		})
	register(s, route{"include-run", http.MethodDelete, "/runs/{id}/exclusion", "Put an excluded run back into history", api.RoleCI},
		func(ctx context.Context, in *runPath) (api.Exclusion, error) { return s.Store.IncludeRun(ctx, in.ID) })
}
