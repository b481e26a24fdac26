package changes

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/kernelfarm/kernelfarm/api/client"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/report"
)

const (
	postLimit = 20 * time.Second
	// lease outlasts a post by far, so that only an orchestrator's death makes another send the message again.
	lease = 2 * time.Minute
	// The wait after a failure doubles from the first to the longest.
	firstWait   = time.Second
	longestWait = 15 * time.Minute

	alertsPerMessage = 5
	stepsPerAlert    = 5
)

// Webhook takes Slack's messages. Its URL is a secret, and is in no error or log.
type Webhook struct {
	url *url.URL
	// delay is how long an alert waits for its siblings, and the least time between two messages.
	delay time.Duration
}

// NewWebhook checks the settings. It does not connect.
func NewWebhook(address string, delay time.Duration, insecureHTTP bool) (*Webhook, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	switch {
	case err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https":
		return nil, errors.New("--alert-webhook must be a URL that starts with https://")
	case u.Scheme == "http" && !client.IsLoopback(u.Hostname()) && !insecureHTTP:
		return nil, errors.New("--alert-webhook would carry its secret unencrypted beyond this machine; use https, or allow it with --insecure-http")
	case delay < 0 || delay > deliveryWindow/2:
		return nil, fmt.Errorf("--alert-delay must be from 0s to %.0fh", deliveryWindow.Hours()/2)
	}
	return &Webhook{u, delay}, nil
}

// Serve sends alerts until ctx ends. Any number of orchestrators can run it.
func (w *Webhook) Serve(ctx context.Context, pool *db.Pool, log *slog.Logger) {
	poll(ctx, log, "alerts were not sent to the webhook, and will be offered again", func(ctx context.Context) (bool, error) {
		return false, w.Deliver(ctx, pool)
	})
}

// Deliver sends the alerts that are due, if any, as one message.
func (w *Webhook) Deliver(ctx context.Context, pool *db.Pool) error {
	delivery, err := takeDelivery(ctx, pool, DeliveryPace{Delay: w.delay, Lease: lease, Alerts: alertsPerMessage, Steps: stepsPerAlert})
	if err != nil || len(delivery.IDs) == 0 {
		return err
	}
	// A post that was cut short by a shutdown might have arrived, and would be repeated.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lease/2)
	defer cancel()
	asked, err := w.post(ctx, report.SlackAlerts(delivery.Alerts, len(delivery.IDs)))
	if err == nil {
		return finishDelivery(ctx, pool, delivery)
	}
	wait := min(longestWait, max(asked, firstWait<<min(delivery.Attempt-1, 20)))
	return errors.Join(err, postponeDelivery(ctx, pool, delivery, wait))
}

// post returns, with a failure, how long the server asked to be left alone.
func (w *Webhook) post(ctx context.Context, text string) (retryAfter time.Duration, err error) {
	body, err := json.Marshal(map[string]any{"text": text, "unfurl_links": false, "unfurl_media": false})
	if err != nil {
		return 0, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.url.String(), bytes.NewReader(body))
	if err != nil {
		return 0, w.withoutURL(err)
	}
	request.Header.Set("Content-Type", "application/json")
	// A redirect would turn the post into a GET, whose success would lose the message.
	sender := http.Client{Timeout: postLimit, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := sender.Do(request)
	if err != nil {
		return 0, w.withoutURL(err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 == 2 {
		return 0, nil
	}
	seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16) // Without it the usual wait holds.
	// The server's own words could quote the URL.
	return time.Duration(seconds) * time.Second, fmt.Errorf("the webhook answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
}

// withoutURL drops the URL that net/http wraps around a cause, and the host within it, which some services make the secret.
func (w *Webhook) withoutURL(err error) error {
	cause := cmp.Or(errors.Unwrap(err), err).Error()
	hidden := []string{w.url.Host, "[host]", w.url.Hostname(), "[host]"}
	if path := w.url.RequestURI(); path != "/" {
		hidden = append(hidden, path, "[path]")
	}
	return fmt.Errorf("cannot reach the webhook: %s", strings.NewReplacer(hidden...).Replace(cause))
}
