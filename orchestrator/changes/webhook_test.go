package changes_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/kernelfarm/kernelfarm/orchestrator/changes"
)

const (
	secretPath = "/services/T0/B0/hunter2"
	// hangUp, as a status, closes the connection without an answer.
	hangUp = -1
)

// slack is a stand-in for an incoming webhook. It answers with its statuses in turn, and then with 200.
type slack struct {
	*httptest.Server
	mutex    sync.Mutex
	statuses []int
	messages []string
}

func (s *slack) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var message struct{ Text string }
	if r.Method != http.MethodPost || r.URL.Path != secretPath || r.Header.Get("Content-Type") != "application/json" || json.NewDecoder(r.Body).Decode(&message) != nil {
		http.Error(w, "invalid_payload", http.StatusBadRequest)
		return
	}
	if s.messages = append(s.messages, message.Text); len(s.statuses) > 0 {
		if s.statuses[0] == hangUp {
			panic(http.ErrAbortHandler)
		}
		w.Header().Set("Retry-After", "800")
		w.Header().Set("Location", secretPath)
		http.Error(w, "refused "+r.URL.Path, s.statuses[0])
		s.statuses = s.statuses[1:]
	}
}

func (s *slack) received() []string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.messages
}

// newWebhook also makes the fixture's history recent.
func (f *fixture) newWebhook(delay time.Duration, statuses ...int) (*changes.Webhook, *slack) {
	f.start = time.Now().Add(-24 * time.Hour)
	s := &slack{statuses: statuses}
	s.Server = httptest.NewServer(s)
	f.t.Cleanup(s.Close)
	webhook, err := changes.NewWebhook(s.URL+secretPath, delay, false)
	require.NoError(f.t, err)
	return webhook, s
}

func (f *fixture) deliver(webhook *changes.Webhook) error {
	require.NoError(f.t, f.catchUp())
	return webhook.Deliver(f.t.Context(), f.DB)
}

// pass stands in for waiting.
func (f *fixture) pass(d time.Duration) {
	f.exec(`UPDATE kfarm.alerts SET news_since = news_since - $1::interval, notify_after = notify_after - $1::interval, notified_at = notified_at - $1::interval`, d)
}

func testRetries(f *fixture) {
	webhook, slack := f.newWebhook(0, http.StatusTooManyRequests, http.StatusFound)
	f.add("a", "main", 0, levels(20, 1, 10, 2))
	require.EqualError(f.t, f.deliver(webhook), "the webhook answered 429 Too Many Requests")
	f.pass(5 * time.Minute)
	require.NoError(f.t, f.deliver(webhook))
	require.Len(f.t, slack.received(), 1, "it asked for a longer rest")
	f.pass(time.Hour)
	require.EqualError(f.t, f.deliver(webhook), "the webhook answered 302 Found")
	f.pass(time.Hour)

	var orchestrators errgroup.Group
	for range 8 {
		orchestrators.Go(func() error { return webhook.Deliver(f.t.Context(), f.DB) })
	}
	require.NoError(f.t, orchestrators.Wait())
	require.Len(f.t, slack.received(), 3)
	for _, want := range []string{"alert 1: 1 slower in p at c20 on main", "likelier the code", "+100.0%", "kfarm bisect kfarm.yaml --good c19 --bad c20"} {
		require.Contains(f.t, slack.received()[2], want)
	}

	f.setExcluded(20, 29, true)
	require.NoError(f.t, f.deliver(webhook))
	f.setExcluded(21, 29, false)
	f.add("b", "main", 0, levels(20, 1, 10, 2))
	f.pass(time.Hour)
	require.NoError(f.t, f.deliver(webhook))
	require.Equal(f.t, []string{"1 open main c21 100%"}, f.alerts())
	require.Len(f.t, slack.received(), 3, "an alert that comes back, shifts or grows is not sent again")
}

func testOldHistory(f *fixture) {
	longAgo := f.start
	webhook, slack := f.newWebhook(0)
	f.add("recent, but long past its step", "main", 100, levels(20, 1, 60, 2))
	f.start = longAgo
	f.add("old", "main", 0, levels(20, 1, 20, 2, 10, 3))
	require.NoError(f.t, f.deliver(webhook))
	require.Len(f.t, f.alerts(), 3)
	require.Empty(f.t, slack.received())
}

func testDigest(f *fixture) {
	webhook, slack := f.newWebhook(time.Hour)
	for i := range 9 {
		f.add(fmt.Sprint("a", i), "main", 0, levels(float64(10+i), 1, float64(20-i), 2))
	}
	require.NoError(f.t, f.deliver(webhook))
	require.Empty(f.t, slack.received(), "alerts wait for the delay")
	_, err := changes.AcknowledgeAlert(f.t.Context(), f.DB, 9, "ann", "")
	require.NoError(f.t, err)
	f.pass(40 * time.Minute)
	f.add("later", "main", 0, levels(20, 1, 10, 2))
	require.NoError(f.t, f.catchUp())
	f.pass(30 * time.Minute)
	require.NoError(f.t, f.deliver(webhook))
	require.Len(f.t, slack.received(), 1)
	require.Contains(f.t, slack.received()[0], "has 8 new alerts")
	require.Contains(f.t, slack.received()[0], "lists the other 3")
	require.NotContains(f.t, slack.received()[0], "alert 9:")

	f.pass(31 * time.Minute)
	require.NoError(f.t, f.deliver(webhook))
	require.Len(f.t, slack.received(), 1, "so do messages")
	f.pass(30 * time.Minute)
	require.NoError(f.t, f.deliver(webhook))
	require.Len(f.t, slack.received(), 2)
	require.Contains(f.t, slack.received()[1], "alert 10:")
}

func testEscaping(f *fixture) {
	webhook, slack := f.newWebhook(0)
	f.add("<!channel> ``` @here & <https://example.invalid|click>", "<@U1>\n```", 0, levels(20, 1, 10, 2))
	require.NoError(f.t, f.deliver(webhook))
	require.Len(f.t, slack.received(), 1)
	message := slack.received()[0]
	require.NotContains(f.t, message, "<")
	parts := strings.Split(message, "```")
	require.Len(f.t, parts, 3)
	require.Equal(f.t, "kernelfarm has a new alert\n", parts[0]+parts[2])
	require.Contains(f.t, parts[1], "&lt;!channel&gt; ˋˋˋ @here &amp; ")
	require.NotContains(f.t, parts[1], "kfarm bisect")
}

func testSecretURL(f *fixture) {
	webhook, _ := f.newWebhook(0, hangUp)
	f.add("a", "main", 0, levels(20, 1, 10, 2))
	err := f.deliver(webhook)
	require.ErrorContains(f.t, err, "cannot reach the webhook")
	require.NotContains(f.t, err.Error(), "hunter2")
	require.NotContains(f.t, err.Error(), "127.0.0.1")
}

// NewWebhook does not connect.
func TestBadSettings(t *testing.T) {
	for address, want := range map[string]string{
		"hooks.invalid/hunter2": "must be a URL", "https://hooks.invalid/%zz/hunter2": "must be a URL",
		"ftp://hooks.invalid/hunter2": "must be a URL", "http://hooks.invalid/hunter2": "unencrypted",
	} {
		_, err := changes.NewWebhook(address, time.Minute, false)
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "hunter2")
	}
	_, err := changes.NewWebhook("https://hooks.invalid", -time.Second, false)
	require.ErrorContains(t, err, "--alert-delay")
}
