// Package github posts a run's report to GitHub: a commit status, and a comment that is kept up to date.
package github

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/kernelfarm/kernelfarm/api/client"
	"github.com/kernelfarm/kernelfarm/internal/pause"
)

// Client is one token's access to one repository.
type Client struct {
	// Now and Sleep are the clock, for tests to replace.
	Now   func() time.Time
	Sleep func(context.Context, time.Duration) error

	api               *url.URL
	repository, token string
	http              *http.Client
	// notBefore is when a rate limit ends. GitHub may ban those who ask earlier.
	notBefore time.Time
}

// New checks the settings, which are named as GitHub Actions names them. It does not connect.
func New(apiURL, repository, token string) (*Client, error) {
	api, err := url.Parse(strings.TrimRight(apiURL, "/"))
	switch {
	case token == "":
		return nil, errors.New("GITHUB_TOKEN is not set; give the step env: GITHUB_TOKEN: ${{ github.token }}")
	case err != nil || api.Host == "" || api.Scheme != "https" && !client.IsLoopback(api.Hostname()):
		return nil, fmt.Errorf("GITHUB_API_URL must be an https URL, not %q", apiURL)
	case strings.Count(repository, "/") != 1:
		return nil, fmt.Errorf("GITHUB_REPOSITORY must be owner/name, not %q", repository)
	}
	return &Client{Now: time.Now, Sleep: pause.For, api: api, repository: repository, token: token, http: &http.Client{Timeout: 30 * time.Second}}, nil
}

func (c *Client) inRepository(format string, args ...any) string {
	return c.api.String() + "/repos/" + c.repository + fmt.Sprintf(format, args...)
}

// refusal is an answer that is no success.
type refusal struct {
	status  int
	message string
	// limited tells a rate limit from a lack of permission, which can have the same status.
	limited bool
}

func (r refusal) Error() string { return fmt.Sprintf("GitHub answered %d: %s", r.status, r.message) }

func refusedWith(err error, status int) bool {
	r, ok := errors.AsType[refusal](err)
	return ok && r.status == status && !r.limited
}

// call makes one request, and returns the URL of the answer's next page if it has one.
func (c *Client) call(ctx context.Context, method, target string, body, answer any) (next string, err error) {
	if err := c.awaitLimit(ctx); err != nil {
		return "", err
	}
	var content []byte
	if body != nil {
		if content, err = json.Marshal(body); err != nil {
			return "", err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, target, bytes.NewReader(content))
	if err != nil {
		return "", err
	}
	if request.URL.Scheme != c.api.Scheme || request.URL.Host != c.api.Host {
		return "", finalError{errors.New("the next page is on another host, which must not get the token")}
	}
	request.Header = http.Header{
		"Authorization": {"Bearer " + c.token}, "Accept": {"application/vnd.github+json"}, "Content-Type": {"application/json"},
		"User-Agent": {"kernelfarm"}, "X-Github-Api-Version": {"2022-11-28"},
	}
	response, err := c.http.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return "", c.readRefusal(response)
	}
	c.noteLimit(response.Header)
	return nextPage(response.Header), json.NewDecoder(response.Body).Decode(answer)
}

func (c *Client) readRefusal(response *http.Response) refusal {
	var problem struct {
		Message string
		Errors  []struct{ Message string }
	}
	// What is not GitHub's own, such as a proxy's page, is described by its status.
	_ = json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&problem)
	r := refusal{status: response.StatusCode, message: cmp.Or(problem.Message, http.StatusText(response.StatusCode))}
	for _, detail := range problem.Errors {
		r.message += ": " + detail.Message
	}
	if told := c.noteLimit(response.Header); r.status == http.StatusForbidden {
		r.limited = told || strings.Contains(strings.ToLower(r.message), "rate limit")
	} else {
		r.limited = r.status == http.StatusTooManyRequests
	}
	return r
}

func nextPage(header http.Header) string {
	for link := range strings.SplitSeq(header.Get("Link"), ",") {
		if target, relation, _ := strings.Cut(link, ";"); strings.Contains(relation, `rel="next"`) {
			return strings.Trim(target, " <>")
		}
	}
	return ""
}
