package sqlwire_test

import (
	"context"
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/orchestrator/access"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/db/dbtest"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/postgres/postgrestest"
	"github.com/kernelfarm/kernelfarm/orchestrator/sqlwire"
)

type farm struct {
	*dbtest.Farm
	reader db.Reader
}

func newFarm(t *testing.T) farm {
	testenv.Slow(t)
	f := dbtest.Open(t, postgrestest.Start(t).NewDatabase(t))
	reader, err := f.DB.CreateReader(t.Context(), 2*time.Minute, 8)
	require.NoError(t, err)
	return farm{f, reader}
}

// listen returns the address of a port whose web server says which protocol it was asked in.
func (f farm) listen(t *testing.T, certificates []tls.Certificate) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	web := &http.Server{Protocols: new(http.Protocols), Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.Proto) })}
	web.Protocols.SetHTTP1(true)
	web.Protocols.SetHTTP2(true)
	ended := make(chan error)
	go func() {
		ended <- sqlwire.New(&access.Guard{DB: f.DB}, f.reader, slog.New(slog.NewTextHandler(os.Stderr, nil))).ServeBeside(web, listener, certificates)
	}()
	t.Cleanup(func() {
		_ = web.Close()
		require.ErrorIs(t, <-ended, http.ErrServerClosed)
	})
	return listener.Addr().String()
}

func (f farm) token(t *testing.T, role api.Role) api.Token {
	token, err := access.CreateToken(t.Context(), f.DB, api.TokenRequest{Role: role})
	require.NoError(t, err)
	return token
}

func (f farm) awaitSleepers(t *testing.T, n int) {
	t.Helper()
	require.Eventually(t, func() bool {
		return len(f.Texts(`SELECT pid::text FROM pg_stat_activity WHERE wait_event = 'PgSleep'`)) == n
	}, 30*time.Second, 20*time.Millisecond)
}

func urlOf(address, secret, query string) string {
	return fmt.Sprintf("postgresql://anyone:%s@%s/anything?%s", secret, address, query)
}

func connect(t *testing.T, url string) *pgx.Conn {
	conn, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

func psql(t *testing.T, url string, statements ...string) string {
	args := []string{"--no-psqlrc", "--no-align", "--tuples-only", "--quiet", url}
	for _, statement := range statements {
		args = append(args, "--command", statement)
	}
	// Tests judge it by what it prints.
	output, _ := exec.Command(testenv.Tool(t, "psql"), args...).CombinedOutput()
	return strings.TrimSpace(string(output))
}

// loopbackCertificate returns the standard library's own, with its file and a web client that trusts it.
func loopbackCertificate(t *testing.T) ([]tls.Certificate, string, *http.Client) {
	server := httptest.NewUnstartedServer(nil)
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()
	file := filepath.Join(t.TempDir(), "farm.pem")
	require.NoError(t, os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	return server.TLS.Certificates, file, server.Client()
}
