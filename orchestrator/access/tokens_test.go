package access_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/orchestrator/access"
	"github.com/kernelfarm/kernelfarm/orchestrator/db/dbtest"
)

func TestTokens(t *testing.T) {
	dbtest.Run(t, map[string]func(*dbtest.Farm){
		"tokens are stored hashed": testTokenHashes,
	})
}

func testTokenHashes(f *dbtest.Farm) {
	token, err := access.CreateToken(f.T.Context(), f.DB, api.TokenRequest{Role: api.RoleCI})
	require.NoError(f.T, err)
	require.Equal(f.T, []string{"true false"},
		f.Texts(`SELECT (sha256 = sha256($1::text::bytea)) || ' ' || (t::text LIKE '%' || $1 || '%') FROM kfarm.tokens t`, token.Secret))
}
