package httpapi

import (
	"context"
	"net/http"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/orchestrator/backfills"
)

type backfillPath struct {
	ID int64 `path:"id"`
}

type backfillQuery struct {
	ID    int64 `path:"id"`
	After int   `query:"after" minimum:"0" maximum:"4096" doc:"How many commits to skip."`
}

func (s *Server) addBackfillRoutes() {
	service := backfills.Service{Runs: s.Runs}
	register(s, route{"submit-backfill", http.MethodPost, "/backfills", "Measure the commits of a range that lack results", api.RoleCI},
		func(ctx context.Context, in *withBody[api.BackfillRequest]) (api.Backfill, error) {
			if err := requireProject(ctx, in.Body.Run); err != nil {
				return api.Backfill{}, err
			}
			return service.Submit(ctx, in.Body)
		})
	register(s, route{"list-backfills", http.MethodGet, "/backfills", "List backfills, newest first", api.RoleRead},
		func(ctx context.Context, in *pageQuery) ([]api.Backfill, error) {
			return backfills.List(ctx, s.DB, in.page())
		})
	register(s, route{"get-backfill", http.MethodGet, "/backfills/{id}", "Get a backfill and its commits so far", api.RoleRead},
		func(ctx context.Context, in *backfillQuery) (api.Backfill, error) {
			return backfills.Get(ctx, s.DB, in.ID, in.After)
		})
	register(s, route{"cancel-backfill", http.MethodPost, "/backfills/{id}/cancel", "Stop a backfill and its run", api.RoleCI},
		func(ctx context.Context, in *backfillPath) (api.Backfill, error) { return service.Cancel(ctx, in.ID) })
}
