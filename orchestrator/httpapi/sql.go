package httpapi

import (
	"context"
	"net/http"
	"time"

	"github.com/kernelfarm/kernelfarm/api"
)

const (
	// maxQueriesAtOnce bounds the memory that answers can take. Further queries wait.
	maxQueriesAtOnce = 4
	// answerTimeout is how long a client may take to receive an answer.
	answerTimeout = 2 * time.Minute
)

// querySlots holds a slot for each SQL statement in progress.
type querySlots chan struct{}

// take waits for a slot, and holds it until the answer has been sent: a client that does not read keeps its answer in memory.
func (slots querySlots) take(ctx context.Context, response http.ResponseWriter, timeout time.Duration) error {
	select {
	case slots <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	context.AfterFunc(ctx, func() { <-slots })
	return http.NewResponseController(response).SetWriteDeadline(time.Now().Add(timeout + answerTimeout))
}

type userQuery struct {
	exchange
	Body api.Query
}

func (s *Server) addSQLRoutes() {
	slots := make(querySlots, maxQueriesAtOnce)
	register(s, route{"query", http.MethodPost, "/sql", "Run one read-only SQL statement", api.RoleRead},
		func(ctx context.Context, in *userQuery) (api.QueryResult, error) {
			if err := slots.take(ctx, in.response, s.Reader.Timeout); err != nil {
				return api.QueryResult{}, err
			}
			return s.Reader.Query(ctx, in.Body.SQL)
		})
	register(s, route{"get-database-url", http.MethodGet, "/sql/url", "Get the read-only login, for any Postgres client", api.RoleAdmin},
		func(context.Context, *none) (api.DatabaseURL, error) { return api.DatabaseURL{URL: s.Reader.URL}, nil })
}
