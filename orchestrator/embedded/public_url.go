package embedded

import (
	"crypto/tls"
	"net"
	"os"
	"strconv"
	"strings"
)

// publicURL is the farm's address as a browser should have it: by a name on its certificate, or else by where it listens.
func publicURL(address *net.TCPAddr, certificates []tls.Certificate) string {
	scheme, host := "http://", address.IP.String()
	if name, err := os.Hostname(); err == nil && address.IP.IsUnspecified() {
		host = name
	}
	if certificates != nil {
		scheme = "https://"
		if leaf := certificates[0].Leaf; leaf.VerifyHostname(host) != nil {
			switch {
			case len(leaf.DNSNames) > 0:
				machine, _, _ := strings.Cut(host, ".")
				host = strings.Replace(leaf.DNSNames[0], "*", machine, 1)
			case len(leaf.IPAddresses) > 0:
				host = leaf.IPAddresses[0].String()
			}
		}
	}
	return scheme + net.JoinHostPort(host, strconv.Itoa(address.Port))
}
