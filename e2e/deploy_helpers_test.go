package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/e2e/planted"
)

// requireQuickRunPasses runs two jobs, and finds them in SQL under the machine's name.
func requireQuickRunPasses(t *testing.T, admin *farmtest.Host, machine string) {
	t.Helper()
	query := "all_results where status = 'ok' and machine = '" + machine + "'"
	before := admin.Count(query)
	admin.Must("run", admin.WriteFile("quick.yaml", planted.Suite(quick("quick", 2))), "--select", "name="+machine)
	require.Equal(t, before+2, admin.Count(query))
}

type externalServices struct {
	farmtest.Services
	t *testing.T
}

func startExternalServices(t *testing.T) *externalServices {
	return &externalServices{farmtest.NewHost(t).StartServices(), t}
}

// databaseURL is a login whose password is its name.
func (s *externalServices) databaseURL(role, database string) string {
	u, err := url.Parse(s.Superuser)
	require.NoError(s.t, err)
	u.User, u.Path = url.UserPassword(role, role), database
	return u.String()
}

func (s *externalServices) exec(login string, statements ...string) {
	conn, err := pgx.Connect(s.t.Context(), login)
	require.NoError(s.t, err)
	defer func() { require.NoError(s.t, conn.Close(s.t.Context())) }()
	for _, statement := range statements {
		_, err := conn.Exec(s.t.Context(), statement)
		require.NoError(s.t, err, statement)
	}
}

// farmFlags makes a database whose owner is no superuser, and returns the flags of "kfarm serve" for it.
func (s *externalServices) farmFlags(name, privileges string) []string {
	s.exec(s.Superuser, "CREATE ROLE "+name+" LOGIN "+privileges+" PASSWORD '"+name+"'", "CREATE DATABASE "+name+" OWNER "+name)
	return []string{"--database-url", s.databaseURL(name, name), "--temporal-address", s.Temporal}
}

// certificate is for 127.0.0.1, as a server or a client, and is its own authority.
type certificate struct {
	file, keyFile string
	pair          tls.Certificate
}

func newCertificate(t *testing.T) certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: rand.Text()}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	require.NoError(t, err)
	keyBytes, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(t, err)
	dir := t.TempDir()
	c := certificate{file: filepath.Join(dir, "cert.pem"), keyFile: filepath.Join(dir, "key.pem")}
	require.NoError(t, os.WriteFile(c.file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}), 0o600))
	require.NoError(t, os.WriteFile(c.keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyBytes}), 0o600))
	c.pair, err = tls.LoadX509KeyPair(c.file, c.keyFile)
	require.NoError(t, err)
	return c
}

// plainProxy passes requests to a loopback address, by HTTP/2 if gRPC is to work and else by HTTP/1.
func plainProxy(target string, passGRPC bool) http.Handler {
	protocols := new(http.Protocols)
	protocols.SetUnencryptedHTTP2(passGRPC)
	protocols.SetHTTP1(!passGRPC)
	return &httputil.ReverseProxy{
		Rewrite:      func(r *httputil.ProxyRequest) { r.SetURL(&url.URL{Scheme: "http", Host: target}) },
		Transport:    &http.Transport{Protocols: protocols},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	}
}

// startTLSFront returns the address at which handler is served.
func startTLSFront(t *testing.T, config *tls.Config, handler http.Handler) string {
	front := httptest.NewUnstartedServer(handler)
	front.TLS, front.EnableHTTP2 = config, true
	front.TLS.NextProtos = []string{"h2", "http/1.1"}
	front.StartTLS()
	t.Cleanup(func() {
		front.CloseClientConnections()
		front.Close()
	})
	return front.Listener.Addr().String()
}
