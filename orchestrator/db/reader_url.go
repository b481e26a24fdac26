package db

import (
	"cmp"
	"net"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// notCopied are the owner's own login, what readerURL spells anew, and pgx's options, which psql refuses.
var notCopied = regexp.MustCompile(`^(user|password|passfile|sslpassword|require_auth|host|port|dbname|database|pool_.*|.*_cache_capacity|default_query_exec_mode)$`)

// readerURL reaches the same database as owner, the same way, as another user. Only with unprinted at its end does it unlock a client key, or demand a way of authentication.
func readerURL(owner *pgx.ConnConfig, user *url.Userinfo) (printed, unprinted string) {
	var hosts, ports []string
	// Each host is listed once for every way of TLS that is tried.
	for _, server := range slices.CompactFunc(
		append([]*pgconn.FallbackConfig{{Host: owner.Host, Port: owner.Port}}, owner.Fallbacks...),
		func(a, b *pgconn.FallbackConfig) bool { return a.Host == b.Host && a.Port == b.Port },
	) {
		hosts, ports = append(hosts, server.Host), append(ports, strconv.Itoa(int(server.Port)))
	}
	u, query, given := url.URL{Scheme: "postgres", User: user, Path: "/" + owner.Database}, url.Values{}, settingsOf(owner.ConnString())
	if len(hosts) == 1 && !strings.HasPrefix(owner.Host, "/") {
		u.Host = net.JoinHostPort(hosts[0], ports[0])
	} else {
		query.Set("host", strings.Join(hosts, ","))
		query.Set("port", strings.Join(ports, ","))
	}
	for key, value := range given {
		if !notCopied.MatchString(key) {
			query.Set(key, value)
		}
	}
	// The reader's sessions are read-only on every host, so it asks for the owner's host by its role.
	if cmp.Or(given["target_session_attrs"], os.Getenv("PGTARGETSESSIONATTRS")) == "read-write" {
		query.Set("target_session_attrs", "primary")
	}
	// To libpq a plus sign is no space.
	encode := func(values url.Values) string { return strings.ReplaceAll(values.Encode(), "+", "%20") }
	u.RawQuery = encode(query)
	// psql before version 16 refuses require_auth.
	private := url.Values{}
	for _, key := range []string{"sslpassword", "require_auth"} {
		if given[key] != "" {
			private.Set(key, given[key])
		}
	}
	if len(private) > 0 {
		u.ForceQuery, unprinted = true, encode(private)
		if len(query) > 0 {
			unprinted = "&" + unprinted
		}
	}
	return u.String(), unprinted
}

var (
	// urlQuery looks past the user's part, whose password may hold a question mark.
	urlQuery       = regexp.MustCompile(`(?s)^postgres(?:ql)?://(?:[^@/]*@)?[^?]*\??(.*)`)
	keywordSetting = regexp.MustCompile(`(?s)([^\s=]+)\s*=\s*(?:'((?:\\.|[^'\\])*)'|((?:\\.|\S)*))`)
	escaped        = regexp.MustCompile(`(?s)\\(.)`)
)

// settingsOf reads a connection string that pgx has accepted, in either of its forms. pgx does not give the settings back.
func settingsOf(text string) map[string]string {
	settings := map[string]string{}
	if query := urlQuery.FindStringSubmatch(text); query != nil {
		for pair := range strings.SplitSeq(query[1], "&") {
			if key, value, ok := strings.Cut(pair, "="); ok {
				key, _ = url.PathUnescape(key)
				settings[key], _ = url.PathUnescape(value)
			}
		}
		return settings
	}
	for _, match := range keywordSetting.FindAllStringSubmatch(text, -1) {
		settings[match[1]] = escaped.ReplaceAllString(match[2]+match[3], "$1")
	}
	return settings
}
