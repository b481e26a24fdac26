package client

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/url"
	"os"
)

// TLSConfig trusts the authority in caFile, or, without one, the system's.
func TLSConfig(caFile string) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if caFile == "" {
		return config, nil
	}
	pem, err := os.ReadFile(caFile)
	if err != nil {
		return nil, fmt.Errorf("reading the certificate authority: %w", err)
	}
	config.RootCAs = x509.NewCertPool()
	if !config.RootCAs.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("%s holds no PEM certificate", caFile)
	}
	return config, nil
}

// untrustedError is a farm whose certificate does not verify.
type untrustedError struct {
	farm  *url.URL
	cause *tls.CertificateVerificationError
}

func (e untrustedError) Error() string {
	return fmt.Sprintf("the certificate of %s is not trusted (--ca-file names a private authority): %v", e.farm, e.cause.Err)
}

// BadInput gives the error the exit code of bad usage.
func (untrustedError) BadInput() bool { return true }

// IsLoopback reports whether host names this machine alone.
func IsLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }
