package embedded

import (
	"crypto/tls"
	"crypto/x509"
	"net"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPublicURL(t *testing.T) {
	host, err := os.Hostname()
	require.NoError(t, err)
	everywhere, loopback := &net.TCPAddr{IP: net.IPv6zero, Port: 7480}, &net.TCPAddr{IP: net.IPv6loopback, Port: 1}
	require.Equal(t, "http://[::1]:1", publicURL(loopback, nil))
	require.Equal(t, "http://"+host+":7480", publicURL(everywhere, nil))
	require.Equal(t, "https://farm.example:7480", publicURL(everywhere, []tls.Certificate{{Leaf: &x509.Certificate{DNSNames: []string{"farm.example"}}}}))
	require.Equal(t, "https://192.0.2.1:7480", publicURL(everywhere, []tls.Certificate{{Leaf: &x509.Certificate{IPAddresses: []net.IP{net.IPv4(192, 0, 2, 1)}}}}))
}
