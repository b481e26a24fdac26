package httpapi

import (
	"context"
	"net/http"

	"github.com/kernelfarm/kernelfarm/internal/api"
)

// maxQueriesAtOnce bounds the memory that answers can take. Further queries wait their turn.
const maxQueriesAtOnce = 4

func (s *Server) addSQLRoutes() {
	register(s, route{"query", http.MethodPost, "/sql", "Run one read-only SQL statement", api.RoleRead},
		func(ctx context.Context, in *withBody[api.Query]) (api.QueryResult, error) {
			select {
			case s.queries <- struct{}{}:
				defer func() { <-s.queries }()
				return s.Reader.Query(ctx, in.Body.SQL)
			case <-ctx.Done():
				return api.QueryResult{}, ctx.Err()
			}
		})
	register(s, route{"get-database-url", http.MethodGet, "/sql/url", "Get the read-only login, for any Postgres client", api.RoleAdmin},
		func(context.Context, *none) (api.DatabaseURL, error) { return api.DatabaseURL{URL: s.Reader.URL}, nil })
}
