package httpapi

import (
	"context"
	"net/http"
	"time"

	"github.com/kernelfarm/kernelfarm/api"
)

const (
	// maxQueriesAtOnce bounds the memory that answers can take. Further queries wait their turn.
	maxQueriesAtOnce = 4
	// answerPatience is how long a client may take to receive an answer.
	answerPatience = 2 * time.Minute
)

// queryPlaces holds a place for each SQL statement in progress.
type queryPlaces chan struct{}

// take waits for a place, and holds it until the answer has been sent: a client that does not read keeps its answer in memory.
func (places queryPlaces) take(ctx context.Context, response http.ResponseWriter, timeout time.Duration) error {
	select {
	case places <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	context.AfterFunc(ctx, func() { <-places })
	return http.NewResponseController(response).SetWriteDeadline(time.Now().Add(timeout + answerPatience))
}

type userQuery struct {
	exchange
	Body api.Query
}

func (s *Server) addSQLRoutes() {
	places := make(queryPlaces, maxQueriesAtOnce)
	register(s, route{"query", http.MethodPost, "/sql", "Run one read-only SQL statement", api.RoleRead},
		func(ctx context.Context, in *userQuery) (api.QueryResult, error) {
			if err := places.take(ctx, in.response, s.Reader.Timeout); err != nil {
				return api.QueryResult{}, err
			}
			return s.Reader.Query(ctx, in.Body.SQL)
		})
	register(s, route{"get-database-url", http.MethodGet, "/sql/url", "Get the read-only login, for any Postgres client", api.RoleAdmin},
		func(context.Context, *none) (api.DatabaseURL, error) { return api.DatabaseURL{URL: s.Reader.URL}, nil })
}
