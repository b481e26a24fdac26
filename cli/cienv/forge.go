package cienv

import (
	"context"
	"net/url"
	"regexp"
	"strings"

	"github.com/kernelfarm/kernelfarm/api"
)

// Forge says where this repository's commits have their pages, by CI or else by the clone's remote. It is nil if neither tells.
func (e Env) Forge(ctx context.Context) *api.Forge {
	if pages := commitPages(e.RepositoryURL, e.Provider); pages != "" {
		return &api.Forge{CommitURL: pages, FromCI: true}
	}
	if pages := commitPages(answer(ctx, "remote", "get-url", "--", string(ownRemote(ctx))), ""); pages != "" {
		return &api.Forge{CommitURL: pages}
	}
	return nil
}

// scpLike is git's short form of an ssh URL, [user@]host:path.
var scpLike = regexp.MustCompile(`^([^/:]+):(/?[^/].*)$`)

// commitPages turns a repository's URL into the address that a hash follows. Only the host and the path carry over, never credentials.
func commitPages(repository, provider string) string {
	remote, err := url.Parse(scpLike.ReplaceAllString(repository, "ssh://$1/$2"))
	// A password with a bare / ? or # in it ends the host early, and leaves the @ further on.
	if err != nil || strings.Contains(remote.Path+remote.RawQuery+remote.Fragment, "@") {
		return ""
	}
	site := url.URL{Scheme: remote.Scheme, Host: strings.ToLower(remote.Host)}
	switch remote.Scheme {
	case "http", "https":
	case "ssh", "git", "git+ssh":
		// The port is ssh's, and so are these names, by which forges offer it on port 443.
		site.Scheme, site.Host = "https", strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(remote.Hostname()), "altssh."), "ssh.")
		// A name without a dot is an alias in ssh's configuration, and an absolute path a folder on a plain server.
		if !strings.Contains(site.Host, ".") || strings.HasPrefix(remote.Path, "//") {
			return ""
		}
	default:
		return ""
	}
	name, pages := strings.TrimSuffix(strings.Trim(remote.Path, "/"), ".git"), "commit"
	switch {
	case provider == "gitlab", strings.HasPrefix(site.Host, "gitlab."):
		pages = "-/commit"
	case site.Host == "bitbucket.org":
		pages = "commits"
	}
	site.Path = "/" + join(name, pages) + "/"
	if name == "" || !api.ValidCommitURL(site.String()) {
		return ""
	}
	return site.String()
}
