package access

import (
	"errors"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/time/rate"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/postgres/postgrestest"
)

func TestEachTokenHasItsOwnRate(t *testing.T) {
	s, err := db.Open(t.Context(), postgrestest.Start(t).NewDatabase(t))
	require.NoError(t, err)
	defer s.Close()
	guard := Guard{DB: s}
	admit := func(token api.Token) error {
		_, err := guard.Admit(t.Context(), "Bearer "+token.Secret, api.RoleRead)
		return err
	}
	greedy, err := CreateToken(t.Context(), s, api.TokenRequest{Role: api.RoleRead})
	require.NoError(t, err)
	modest, err := CreateToken(t.Context(), s, api.TokenRequest{Role: api.RoleRead})
	require.NoError(t, err)

	// With the refill stopped, the outcome does not depend on this machine's speed.
	require.NoError(t, admit(greedy))
	limiter, _ := guard.limiters.Load(greedy.ID)
	limiter.(*rate.Limiter).SetLimit(1e-9)
	for range RequestBurst - 1 {
		require.NoError(t, admit(greedy))
	}
	refusal, _ := errors.AsType[Refusal](errors.Join(admit(greedy), admit(greedy)))
	require.Equal(t, http.StatusTooManyRequests, refusal.Status)
	require.NoError(t, admit(modest))
}
