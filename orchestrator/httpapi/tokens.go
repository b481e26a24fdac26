package httpapi

import (
	"context"
	"net/http"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/orchestrator/access"
)

type tokenPath struct {
	ID int64 `path:"id"`
}

func (s *Server) addTokenRoutes() {
	register(s, route{"create-token", http.MethodPost, "/tokens", "Make a token; its secret is shown this once", api.RoleAdmin},
		func(ctx context.Context, in *withBody[api.TokenRequest]) (api.Token, error) {
			return access.CreateToken(ctx, s.DB, in.Body)
		})
	register(s, route{"list-tokens", http.MethodGet, "/tokens", "List tokens, without their secrets", api.RoleAdmin},
		func(ctx context.Context, _ *none) ([]api.Token, error) { return access.Tokens(ctx, s.DB) })
	register(s, route{"revoke-token", http.MethodPost, "/tokens/{id}/revoke", "End a token for good", api.RoleAdmin},
		func(ctx context.Context, in *tokenPath) (api.Token, error) {
			return access.RevokeToken(ctx, s.DB, in.ID)
		})
}
