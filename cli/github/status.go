package github

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"
)

// State is how a commit's check stands.
type State string

// Failure blames the commit, and Error does not.
const (
	Pending State = "pending"
	Success State = "success"
	Failure State = "failure"
	Error   State = "error"
)

// Status is one line among a commit's checks. A later one with the same Context replaces it.
type Status struct {
	Context     string `json:"context"`
	State       State  `json:"state"`
	Description string `json:"description"`
	URL         string `json:"target_url,omitempty"`
}

// SetStatus shortens what GitHub would refuse.
func (c *Client) SetStatus(ctx context.Context, commit string, status Status) error {
	if fit(status.Context, maxContextLen) != status.Context {
		// Two names must not become one.
		status.Context = fmt.Sprintf("%s %.4x", fit(status.Context, maxContextLen-9), sha256.Sum256([]byte(status.Context)))
	}
	status.Description = fit(status.Description, maxDescriptionLen)
	return needs("statuses: write", c.retry(ctx, func() error {
		_, err := c.call(ctx, http.MethodPost, c.inRepository("/statuses/%s", url.PathEscape(commit)), status, &struct{}{})
		return err
	}))
}

// fit also replaces characters of four bytes, which a status cannot hold.
func fit(text string, limit int) string {
	runes := []rune(strings.Map(func(r rune) rune {
		if utf8.RuneLen(r) == 4 || unicode.IsControl(r) {
			return '?'
		}
		return r
	}, text))
	if len(runes) > limit {
		runes = append(runes[:limit-1], '…')
	}
	return string(runes)
}

func needs(permission string, err error) error {
	if refusedWith(err, http.StatusForbidden) || refusedWith(err, http.StatusNotFound) {
		return fmt.Errorf("%w; the job needs the permission %q, which a fork's pull request does not get", err, permission)
	}
	return err
}
