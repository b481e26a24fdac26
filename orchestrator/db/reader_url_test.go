package db

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"
)

// clientKeyFile holds a certificate and its key.
func clientKeyFile(t *testing.T) string {
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	certificate, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, public, private)
	require.NoError(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "client key.pem")
	content := append(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})...)
	require.NoError(t, os.WriteFile(path, content, 0o600))
	return path
}

func TestTheReaderKeepsEverySettingButTheOwnersLogin(t *testing.T) {
	key := clientKeyFile(t)
	spell := strings.NewReplacer("%KEY", url.PathEscape(key), "KEY", key).Replace
	for _, given := range []string{
		"postgres://owner:secret@a/farm",
		"postgres://owner:secret@[::1]:1/farm?sslpassword=secret",
		"postgresql://owner:secret@a:1,b:2/farm?sslmode=require&sslcert=%KEY&sslkey=%KEY&sslpassword=secret&pool_max_conns=3",
		"postgres:///farm?host=/run/pg&port=1&user=owner&password=secret&options=-c%20work_mem%3D1MB&connect_timeout=3&application_name=a+b",
		`host=a,b port=1,2 dbname=farm user=owner password='secret \' x=secret' sslcert='KEY' sslkey = 'KEY' sslrootcert='KEY' sslmode=verify-full require_auth=scram-sha-256`,
	} {
		pool, err := pgxpool.ParseConfig(spell(given))
		require.NoError(t, err)
		owner := pool.ConnConfig
		printed, unprinted := readerURL(owner, url.UserPassword("reader", "word"))
		require.NotRegexp(t, "secret|owner|pool_", printed)
		require.Equal(t, strings.Contains(given, "sslpassword"), settingsOf(printed + unprinted)["sslpassword"] == "secret")
		reader, err := pgx.ParseConfig(printed + unprinted)
		require.NoError(t, err, printed)
		require.Equal(t, []string{"reader", "word"}, []string{reader.User, reader.Password})
		wayOf := func(c *pgx.ConnConfig) []any {
			way := []any{c.Host, c.Port, c.Database, c.ConnectTimeout, c.RuntimeParams, c.RequireAuth}
			if c.TLSConfig != nil {
				way = append(way, c.TLSConfig.Certificates, c.TLSConfig.InsecureSkipVerify, c.TLSConfig.RootCAs != nil)
			}
			for _, fallback := range c.Fallbacks {
				way = append(way, fallback.Host, fallback.Port, fallback.TLSConfig != nil)
			}
			return way
		}
		require.Equal(t, wayOf(owner), wayOf(reader), printed)
	}
}
