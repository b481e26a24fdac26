package httpapi

import (
	"context"
	"net/http"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/orchestrator/history"
)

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
