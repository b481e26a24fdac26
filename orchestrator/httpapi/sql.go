package httpapi

import (
	"context"
	"net/http"
	"time"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/internal/fair"
)

const (
	// maxQueriesAtOnce bounds the memory that answers can take. Further queries wait.
	maxQueriesAtOnce = 4
	// answerTimeout is how long a client may take to receive an answer.
	answerTimeout = 2 * time.Minute
)

// takeSlot waits for a slot, and holds it until the answer has been sent: a client that does not read keeps its answer in memory.
func (s *Server) takeSlot(ctx context.Context, slots *fair.Slots, client int64, response http.ResponseWriter) error {
	release, err := slots.Take(ctx, client)
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, release)
	return http.NewResponseController(response).SetWriteDeadline(time.Now().Add(s.Reader.Timeout + answerTimeout))
}

type userQuery struct {
	exchange
	Body api.Query
}

func (s *Server) addSQLRoutes() {
	slots := fair.NewSlots(maxQueriesAtOnce)
	register(s, route{"query", http.MethodPost, "/sql", "Run one read-only SQL statement", api.RoleRead},
		func(ctx context.Context, in *userQuery) (api.QueryResult, error) {
			if err := s.takeSlot(ctx, slots, tokenOf(ctx).ID, in.response); err != nil {
				return api.QueryResult{}, err
			}
			return s.Reader.Query(ctx, in.Body.SQL)
		})
	register(s, route{"get-database-url", http.MethodGet, "/sql/url", "Get the read-only login, for any Postgres client", api.RoleAdmin},
		func(context.Context, *none) (api.DatabaseURL, error) { return api.DatabaseURL{URL: s.Reader.URL}, nil })
}
