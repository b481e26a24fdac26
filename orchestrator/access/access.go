// Package access decides who may make a request, for the HTTP API and the gateway alike. It issues and revokes tokens,
// trades them for browsers' sessions, and limits each one's rate. Only hashes of the secrets are stored.
package access

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"golang.org/x/time/rate"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

// The limits on requests. Rates are for each token, on each orchestrator.
const (
	MaxRequestBytes   = 4 << 20
	RequestsPerSecond = 300
	RequestBurst      = 600
)

// Refusal is why a request was turned away, with the HTTP status that says so.
type Refusal struct {
	Status int
	Reason string
}

func (r Refusal) Error() string { return r.Reason }

// Guard checks tokens.
type Guard struct {
	DB *db.Pool
	// limiters holds a *rate.Limiter for each valid token's ID.
	limiters sync.Map
}

// Admit returns the token in an Authorization header if it may act in the needed role.
// It asks the database each time, so a revocation holds at once on every orchestrator.
func (g *Guard) Admit(ctx context.Context, authorization string, needed api.Role) (api.Token, error) {
	scheme, secret, _ := strings.Cut(authorization, " ")
	if !strings.EqualFold(scheme, "Bearer") || secret == "" {
		return api.Token{}, Refusal{http.StatusUnauthorized, "a token is needed: set KFARM_TOKEN, or send it as a Bearer token"}
	}
	token, err := Authenticate(ctx, g.DB, secret)
	switch {
	case errors.Is(err, db.ErrNotFound):
		return token, Refusal{http.StatusUnauthorized, "the token is unknown, expired or revoked"}
	case err != nil:
		return token, err
	}
	return token, g.permit(token, needed)
}

func (g *Guard) permit(token api.Token, needed api.Role) error {
	limiter, _ := g.limiters.LoadOrStore(token.ID, rate.NewLimiter(RequestsPerSecond, RequestBurst))
	switch {
	case !limiter.(*rate.Limiter).Allow():
		return Refusal{http.StatusTooManyRequests, fmt.Sprintf("past the limit of %d requests a second for one token", RequestsPerSecond)}
	case !token.Role.Allows(needed):
		return Refusal{http.StatusForbidden, fmt.Sprintf("this needs a token with the role %s, not %s", needed, token.Role)}
	}
	return nil
}
