package httpapi

import (
	"context"
	"net/http"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/internal/fair"
	"github.com/kernelfarm/kernelfarm/orchestrator/diffs"
)

type diffRequest struct {
	exchange
	Body api.DiffRequest
}

func (s *Server) addDiffRoutes() {
	slots := fair.NewSlots(maxQueriesAtOnce)
	register(s, route{"diff", http.MethodPost, "/diffs", "Put the stored results of two commits, branches, runs or machines side by side", api.RoleRead},
		func(ctx context.Context, in *diffRequest) (api.Diff, error) {
			if err := s.takeSlot(ctx, slots, tokenOf(ctx).ID, in.response); err != nil {
				return api.Diff{}, err
			}
			return diffs.Get(ctx, s.DB, in.Body)
		})
}
