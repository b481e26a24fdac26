package httpapi

import (
	"context"
	"net/http"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/orchestrator/bisections"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
)

type bisectionPath struct {
	ID int64 `path:"id"`
}

type bisectionsQuery struct {
	Open   bool  `query:"open" doc:"Only bisections that have not ended."`
	Before int64 `query:"before" minimum:"0" doc:"Only bisections with a lower ID."`
	Limit  int   `query:"limit" minimum:"1" maximum:"100" default:"20"`
}

func (s *Server) addBisectionRoutes() {
	service := bisections.Service{Runs: s.Runs}
	register(s, route{"submit-bisection", http.MethodPost, "/bisections", "Start a search for the commit that changed a benchmark", api.RoleCI},
		func(ctx context.Context, in *withBody[api.BisectionRequest]) (api.Bisection, error) {
			if err := requireProject(ctx, in.Body.Run); err != nil {
				return api.Bisection{}, err
			}
			return service.Submit(ctx, in.Body)
		})
	register(s, route{"list-bisections", http.MethodGet, "/bisections", "List bisections, newest first", api.RoleRead},
		func(ctx context.Context, in *bisectionsQuery) ([]api.Bisection, error) {
			return service.List(ctx, runs.Page{OpenOnly: in.Open, Before: in.Before, Limit: in.Limit})
		})
	register(s, route{"get-bisection", http.MethodGet, "/bisections/{id}", "Get a bisection and its steps", api.RoleRead},
		func(ctx context.Context, in *bisectionPath) (api.Bisection, error) { return service.Get(ctx, in.ID) })
	register(s, route{"cancel-bisection", http.MethodPost, "/bisections/{id}/cancel", "Stop a bisection", api.RoleCI},
		func(ctx context.Context, in *bisectionPath) (api.Bisection, error) { return service.Cancel(ctx, in.ID) })
}
