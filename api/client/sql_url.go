package client

import (
	"cmp"
	"net/url"
	"strings"
)

// SQLURL is where a Postgres client reaches the farm's port with this token. It trusts the authority in caFile, or else the system's.
func (c *Client) SQLURL(caFile string) string {
	query := url.Values{"sslmode": {"disable"}}
	if c.TLS != nil {
		query = url.Values{"sslmode": {"verify-full"}, "sslrootcert": {cmp.Or(caFile, "system")}}
	}
	// To libpq a plus sign is no space.
	u := url.URL{Scheme: "postgresql", User: url.UserPassword("kfarm", c.token), Host: c.HostPort(), Path: "/kfarm", RawQuery: strings.ReplaceAll(query.Encode(), "+", "%20")}
	return u.String()
}
