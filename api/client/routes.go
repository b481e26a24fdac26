package client

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/kernelfarm/kernelfarm/api"
)

// Liveness asks whether the farm is up. It needs no token.
func (c *Client) Liveness(ctx context.Context) (api.Liveness, error) {
	return send[api.Liveness](ctx, c.As(""), http.MethodGet, "/healthz", nil)
}

// Submit starts a run. It is safe to repeat if the request has an idempotency key.
func (c *Client) Submit(ctx context.Context, request api.RunRequest) (api.Run, error) {
	ctx, cancel := context.WithTimeout(ctx, tryLimit)
	defer cancel()
	return post[api.Run](ctx, c, request, "/runs")
}

// Run gets a run.
func (c *Client) Run(ctx context.Context, runID int64) (api.Run, error) {
	ctx, cancel := context.WithTimeout(ctx, tryLimit)
	defer cancel()
	return get[api.Run](ctx, c, "/runs/%d", runID)
}

// Runs lists the newest runs that meet a filter.
func (c *Client) Runs(ctx context.Context, f api.RunFilter) ([]api.Run, error) {
	query := url.Values{"verdict": f.Verdicts, "state": f.States, "project": {f.Project}, "branch": {f.Branch}, "suite": {f.Suite}}
	for key, date := range map[string]time.Time{"since": f.Since, "until": f.Until} {
		if !date.IsZero() {
			query.Set(key, date.Format(time.RFC3339Nano))
		}
	}
	return get[[]api.Run](ctx, c, "/runs?open=%t&before=%d&limit=%d&%s", f.Open, f.Before, f.Limit, query.Encode())
}

// Progress gets a run's results after skipping so many, waiting up to waitSeconds for news.
func (c *Client) Progress(ctx context.Context, runID int64, after, waitSeconds int) (api.Progress, error) {
	return get[api.Progress](ctx, c, "/runs/%d/results?after=%d&wait=%d&limit=1000", runID, after, waitSeconds)
}

// Comparisons gets all of a run's comparisons.
func (c *Client) Comparisons(ctx context.Context, runID int64) (comparisons []api.Comparison, err error) {
	for {
		page, err := get[[]api.Comparison](ctx, c, "/runs/%d/comparisons?after=%d", runID, len(comparisons))
		if err != nil || len(page) == 0 {
			return comparisons, err
		}
		comparisons = append(comparisons, page...)
	}
}

// Cancel asks a run to stop.
func (c *Client) Cancel(ctx context.Context, runID int64) (api.Run, error) {
	return post[api.Run](ctx, c, nil, "/runs/%d/cancel", runID)
}

// Logs gets all that a run's jobs printed.
func (c *Client) Logs(ctx context.Context, runID int64) ([]api.JobLog, error) {
	logs := []api.JobLog{}
	for after := int64(0); ; after = logs[len(logs)-1].JobID {
		page, err := get[[]api.JobLog](ctx, c, "/runs/%d/logs?after=%d", runID, after)
		if err != nil || len(page) == 0 {
			return logs, err
		}
		logs = append(logs, page...)
	}
}

// Machines lists the fleet.
func (c *Client) Machines(ctx context.Context) ([]api.Machine, error) {
	return get[[]api.Machine](ctx, c, "/machines")
}

// ChangeMachine applies one of the verbs drain, resume, retire and reserve.
func (c *Client) ChangeMachine(ctx context.Context, name, verb string, change api.MachineChange) (api.Machine, error) {
	return post[api.Machine](ctx, c, change, "/machines/%s/%s", url.PathEscape(name), verb)
}

// Query runs read-only SQL.
func (c *Client) Query(ctx context.Context, sql string) (api.QueryResult, error) {
	return post[api.QueryResult](ctx, c, api.Query{SQL: sql}, "/sql")
}

// DatabaseURL gets the read-only login.
func (c *Client) DatabaseURL(ctx context.Context) (api.DatabaseURL, error) {
	return get[api.DatabaseURL](ctx, c, "/sql/url")
}

// CreateToken makes a token.
func (c *Client) CreateToken(ctx context.Context, request api.TokenRequest) (api.Token, error) {
	return post[api.Token](ctx, c, request, "/tokens")
}

// Tokens lists the tokens.
func (c *Client) Tokens(ctx context.Context) ([]api.Token, error) {
	return get[[]api.Token](ctx, c, "/tokens")
}

// RevokeToken ends a token.
func (c *Client) RevokeToken(ctx context.Context, id int64) (api.Token, error) {
	return post[api.Token](ctx, c, nil, "/tokens/%d/revoke", id)
}

// Enrol trades the client's token for a machine's own.
func (c *Client) Enrol(ctx context.Context, enrolment api.Enrolment) (api.Identity, error) {
	return post[api.Identity](ctx, c, enrolment, "/worker/enroll")
}

// Heartbeat reports on the token's machine.
func (c *Client) Heartbeat(ctx context.Context, beat api.Heartbeat) error {
	_, err := post[struct{}](ctx, c, beat, "/worker/heartbeat")
	return err
}

// UploadLog sends the log so far of the job in hand.
func (c *Client) UploadLog(ctx context.Context, jobID int64, log api.LogUpload) error {
	_, err := post[struct{}](ctx, c, log, "/worker/jobs/%d/log", jobID)
	return err
}
