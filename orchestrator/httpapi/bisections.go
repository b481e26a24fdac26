package httpapi

import (
	"context"
	"net/http"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/orchestrator/bisections"
)

type bisectionPath struct {
	ID int64 `path:"id"`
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
		func(ctx context.Context, in *pageQuery) ([]api.Bisection, error) {
			return service.List(ctx, in.page())
		})
	register(s, route{"get-bisection", http.MethodGet, "/bisections/{id}", "Get a bisection and its steps", api.RoleRead},
		func(ctx context.Context, in *bisectionPath) (api.Bisection, error) { return service.Get(ctx, in.ID) })
	register(s, route{"cancel-bisection", http.MethodPost, "/bisections/{id}/cancel", "Stop a bisection", api.RoleCI},
		func(ctx context.Context, in *bisectionPath) (api.Bisection, error) { return service.Cancel(ctx, in.ID) })
}
