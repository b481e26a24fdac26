// Package client talks to an orchestrator's HTTP API, for commands and workers alike. It has a method for each route,
// keeps tokens off plain HTTP, retries through an outage, and follows a run to its end.
package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/kernelfarm/kernelfarm/api"
)

// Client is one token's access to one farm.
type Client struct {
	// URL has the scheme http or https.
	URL *url.URL
	// TLS is nil for plain HTTP.
	TLS   *tls.Config
	token string
	http  *http.Client
	// reached is set once a connection to the farm has been made.
	reached *atomic.Bool
}

// Options say how far to trust the way to a farm.
type Options struct {
	CAFile string
	// InsecureHTTP allows plain HTTP beyond loopback.
	InsecureHTTP bool
}

// New checks a farm's URL. It does not connect.
func New(server, token string, options Options) (*Client, error) {
	if !strings.Contains(server, "://") {
		server = "http://" + server
	}
	u, err := url.Parse(strings.TrimRight(server, "/"))
	if err != nil || u.Hostname() == "" || u.Path != "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, fmt.Errorf("the server must be a URL such as https://farm.example:7480, with no path, not %q", server)
	}
	c := &Client{URL: u, token: token, reached: new(atomic.Bool)}
	if u.Scheme == "https" {
		if c.TLS, err = TLSConfig(options.CAFile); err != nil {
			return nil, err
		}
	} else if !IsLoopback(u.Hostname()) && !options.InsecureHTTP {
		return nil, fmt.Errorf("%s would carry the token unencrypted beyond this machine; use https, or allow it with --insecure-http", u)
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = c.TLS.Clone()
	// A redirect could lead the token elsewhere, or onto plain HTTP.
	c.http = &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return c, nil
}

// As returns a client for the same farm with another token.
func (c *Client) As(token string) *Client {
	other := *c
	other.token = token
	return &other
}

// HasToken reports whether the client has a token to send.
func (c *Client) HasToken() bool { return c.token != "" }

// HostPort is the farm's address, with the scheme's port if the URL has none.
func (c *Client) HostPort() string {
	return net.JoinHostPort(c.URL.Hostname(), cmp.Or(c.URL.Port(), map[string]string{"http": "80", "https": "443"}[c.URL.Scheme]))
}

// Error is a refusal or failure that the farm reported.
type Error struct {
	Status  int
	Message string
}

func (e *Error) Error() string { return e.Message }

// BadInput reports whether asking again in the same way is pointless.
func (e *Error) BadInput() bool {
	return e.Status < http.StatusInternalServerError && e.Status != http.StatusTooManyRequests && e.Status != http.StatusRequestTimeout
}

// Refused reports whether err is the farm's final answer, as opposed to a fault on the way or in the farm.
func Refused(err error) bool {
	refusal, ok := errors.AsType[*Error](err)
	_, untrusted := errors.AsType[untrustedError](err)
	return ok && refusal.BadInput() || untrusted
}

// requestLimit bounds a request whose context has no deadline of its own.
const requestLimit = 10 * time.Minute

func get[T any](ctx context.Context, c *Client, format string, args ...any) (T, error) {
	return send[T](ctx, c, http.MethodGet, api.Prefix+fmt.Sprintf(format, args...), nil)
}

func post[T any](ctx context.Context, c *Client, body any, format string, args ...any) (T, error) {
	return send[T](ctx, c, http.MethodPost, api.Prefix+fmt.Sprintf(format, args...), body)
}

func send[T any](ctx context.Context, c *Client, method, path string, body any) (answer T, err error) {
	var content []byte
	if body != nil {
		if content, err = json.Marshal(body); err != nil {
			return answer, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, requestLimit)
	defer cancel()
	reply, err := c.do(ctx, method, path, "application/json", bytes.NewReader(content))
	if err != nil {
		return answer, err
	}
	defer reply.Close()
	if err := json.NewDecoder(reply).Decode(&answer); err != nil {
		return answer, fmt.Errorf("reading the answer of %s: %w", c.URL, err)
	}
	return answer, nil
}

// do returns the body of a successful answer.
func (c *Client) do(ctx context.Context, method, path, contentType string, body io.Reader) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.URL.String()+path, body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", contentType)
	return bodyOf(c.roundTrip(request))
}

// roundTrip sends a request with the token, and returns an answer of any status.
func (c *Client) roundTrip(request *http.Request) (*http.Response, error) {
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { c.reached.Store(true) }}
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := c.http.Do(request.WithContext(httptrace.WithClientTrace(request.Context(), trace)))
	if cause, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return nil, untrustedError{c.URL, cause}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot reach the farm at %s: %w", c.URL, cmp.Or(errors.Unwrap(err), err))
	}
	return response, nil
}

func bodyOf(response *http.Response, err error) (io.ReadCloser, error) {
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		defer response.Body.Close()
		return nil, readProblem(response)
	}
	return response.Body, nil
}

func readProblem(response *http.Response) error {
	var problem struct {
		Detail string
		Errors []struct{ Message, Location string }
	}
	// What is not ours, such as a proxy's page, is described by its status.
	_ = json.NewDecoder(io.LimitReader(response.Body, 8<<20)).Decode(&problem)
	message := cmp.Or(problem.Detail, "the server answered "+response.Status)
	for _, detail := range problem.Errors {
		message += fmt.Sprintf(": %s: %s", detail.Location, detail.Message)
	}
	return &Error{response.StatusCode, message}
}
