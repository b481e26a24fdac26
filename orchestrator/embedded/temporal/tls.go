package temporal

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"time"

	"go.temporal.io/server/common/rpc/encryption"
)

// privateTLS is mutual TLS under one key that exists only in this process's memory. Temporal has no login, and
// its history and matching services trust any caller, so all three ports ask for the key.
type privateTLS struct{ server, client *tls.Config }

func newPrivateTLS() (privateTLS, error) {
	const name = "temporal.invalid"
	public, private, err := ed25519.GenerateKey(rand.Reader)
	if err != nil {
		return privateTLS{}, err
	}
	// The key dies with the process, so dates would only let a wrong clock stop the farm.
	template := &x509.Certificate{DNSNames: []string{name}, NotBefore: time.Unix(0, 0), NotAfter: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		return privateTLS{}, err
	}
	leaf, err := x509.ParseCertificate(signed)
	if err != nil {
		return privateTLS{}, err
	}
	trusted := x509.NewCertPool()
	trusted.AddCert(leaf)
	own := []tls.Certificate{{Certificate: [][]byte{signed}, PrivateKey: private, Leaf: leaf}}
	return privateTLS{
		server: &tls.Config{Certificates: own, ClientCAs: trusted, ClientAuth: tls.RequireAndVerifyClientCert, MinVersion: tls.VersionTLS13},
		client: &tls.Config{Certificates: own, RootCAs: trusted, ServerName: name, MinVersion: tls.VersionTLS13},
	}, nil
}

func (p privateTLS) GetFrontendServerConfig() (*tls.Config, error)  { return p.server, nil }
func (p privateTLS) GetFrontendClientConfig() (*tls.Config, error)  { return p.client, nil }
func (p privateTLS) GetInternodeServerConfig() (*tls.Config, error) { return p.server, nil }
func (p privateTLS) GetInternodeClientConfig() (*tls.Config, error) { return p.client, nil }

func (p privateTLS) GetRemoteClusterClientConfig(string) (*tls.Config, error) { return p.client, nil }

func (privateTLS) GetExpiringCerts(time.Duration) (expiring, expired encryption.CertExpirationMap, err error) {
	return nil, nil, nil
}
