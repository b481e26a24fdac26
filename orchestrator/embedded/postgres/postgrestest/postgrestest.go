// Package postgrestest gives tests databases on a real server.
package postgrestest

import (
	"crypto/rand"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/postgres"
)

// Server is a Postgres that lasts as long as a test.
type Server struct{ *postgres.Server }

// Start starts a server.
func Start(t testing.TB) Server {
	t.Helper()
	if testing.Short() {
		t.Skip("starts Postgres")
	}
	server, err := postgres.Start(t.Context(), postgres.Config{Dir: t.TempDir(), Binaries: os.Getenv("KFARM_POSTGRES_BIN")})
	require.NoError(t, err)
	t.Cleanup(server.Stop)
	return Server{server}
}

// NewDatabase returns the URL of an empty database.
func (s Server) NewDatabase(t testing.TB) string {
	t.Helper()
	name := "test_" + strings.ToLower(rand.Text())
	require.NoError(t, db.CreateDatabase(t.Context(), s.URL("postgres"), name))
	return s.URL(name)
}
