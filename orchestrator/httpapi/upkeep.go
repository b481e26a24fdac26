package httpapi

import (
	"context"
	"net/http"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/orchestrator/backfills"
	"github.com/kernelfarm/kernelfarm/orchestrator/history"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
)

type backfillPath struct {
	ID int64 `path:"id"`
}

type backfillQuery struct {
	ID    int64 `path:"id"`
	After int   `query:"after" minimum:"0" maximum:"4096" doc:"How many commits to skip."`
}

type backfillsQuery struct {
	Open   bool  `query:"open" doc:"Only backfills that have not ended."`
	Before int64 `query:"before" minimum:"0" doc:"Only backfills with a lower ID."`
	Limit  int   `query:"limit" minimum:"1" maximum:"100" default:"20"`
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
		func(ctx context.Context, in *backfillsQuery) ([]api.Backfill, error) {
			return backfills.List(ctx, s.DB, runs.Page{OpenOnly: in.Open, Before: in.Before, Limit: in.Limit})
		})
	register(s, route{"get-backfill", http.MethodGet, "/backfills/{id}", "Get a backfill and its commits so far", api.RoleRead},
		func(ctx context.Context, in *backfillQuery) (api.Backfill, error) {
			return backfills.Get(ctx, s.DB, in.ID, in.After)
		})
	register(s, route{"cancel-backfill", http.MethodPost, "/backfills/{id}/cancel", "Stop a backfill and its run", api.RoleCI},
		func(ctx context.Context, in *backfillPath) (api.Backfill, error) { return service.Cancel(ctx, in.ID) })
}

func (s *Server) addSeriesRoutes() {
	register(s, route{"rename-series", http.MethodPost, "/series/rename", "File a name's results under another, or say what that would move", api.RoleAdmin},
		func(ctx context.Context, in *withBody[api.SeriesRenaming]) (api.SeriesChange, error) {
			change, err := history.RenameSeries(ctx, s.DB, in.Body)
			if change.Done && err == nil {
				s.Log.Info("series renamed", "old", in.Body.Old, "new", in.Body.New, "filter", in.Body.SeriesFilter, "results", change.Results, "token", tokenOf(ctx).ID)
			}
			return change, err
		})
	register(s, route{"delete-series", http.MethodPost, "/series/delete", "Delete series with their results, or say what would go", api.RoleAdmin},
		func(ctx context.Context, in *withBody[api.SeriesDeletion]) (api.SeriesChange, error) {
			change, err := history.DeleteSeries(ctx, s.DB, in.Body)
			if change.Done && err == nil {
				s.Log.Info("series deleted", "filter", in.Body.SeriesFilter, "results", change.Results, "token", tokenOf(ctx).ID)
			}
			return change, err
		})
}
