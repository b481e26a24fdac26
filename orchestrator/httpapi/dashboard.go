package httpapi

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/dashboards"
	"github.com/kernelfarm/kernelfarm/dashboards/queries"
	"github.com/kernelfarm/kernelfarm/internal/fair"
)

// exchange is the input of a route that deals in cookies or deadlines.
type exchange struct {
	request  *http.Request
	response http.ResponseWriter
}

// Resolve implements huma.Resolver.
func (e *exchange) Resolve(ctx huma.Context) []error {
	e.request, e.response = humago.Unwrap(ctx)
	return nil
}

type dashboardQuery struct {
	exchange
	Name string `path:"name"`
	Body map[string]string
}

func (s *Server) addDashboardRoutes(mux *http.ServeMux) {
	dashboards.Register(mux)
	register(s, route{"sign-in", http.MethodPost, "/session", "Trade a token for a browser's session", api.RoleRead},
		func(ctx context.Context, in *exchange) (api.Session, error) {
			return s.Guard.SignIn(in.response, in.request, tokenOf(ctx))
		})
	register(s, route{"sign-out", http.MethodPost, "/session/end", "End a browser's session", api.RoleRead},
		func(_ context.Context, in *exchange) (none, error) {
			return none{}, s.Guard.SignOut(in.response, in.request)
		})

	// Slots of its own, so that pages do not wait behind users' slow statements.
	slots := fair.NewSlots(maxQueriesAtOnce)
	register(s, route{"dashboard-query", http.MethodPost, "/dashboard/{name}", "Run one of the dashboard's queries, which may change in any release", api.RoleRead},
		func(ctx context.Context, in *dashboardQuery) (api.DashboardAnswer, error) {
			if err := s.takeSlot(ctx, slots, tokenOf(ctx).ID, in.response); err != nil {
				return api.DashboardAnswer{}, err
			}
			return s.answerDashboard(ctx, in)
		})
}

func (s *Server) answerDashboard(ctx context.Context, in *dashboardQuery) (api.DashboardAnswer, error) {
	query, found := queries.Find(in.Name)
	if !found {
		return api.DashboardAnswer{}, huma.Error404NotFound("the dashboard has no such query; after an upgrade, reload the page")
	}
	values, err := query.Bind(in.Body)
	if err != nil {
		return api.DashboardAnswer{}, huma.Error422UnprocessableEntity(err.Error())
	}
	rows, err := s.Reader.Query(ctx, query.SQL, values...)
	return api.DashboardAnswer{QueryResult: rows, SQL: query.Spelled(values)}, err
}
