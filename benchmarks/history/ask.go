package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/dashboards/queries"
	"github.com/kernelfarm/kernelfarm/orchestrator/access"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/httpapi"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
)

// bench has the farm's own HTTP API on loopback, and the owner's login for the bare tables.
type bench struct {
	*httptest.Server
	token       string
	user, owner db.Reader
	// open has a lasting connection for each of them, as psql and Grafana keep.
	open map[db.Reader]*pgconn.PgConn
}

func newBench(ctx context.Context, farm *db.Pool, url string) (*bench, error) {
	user, err := farm.CreateReader(ctx, time.Minute, db.DefaultTempMiB)
	if err != nil {
		return nil, err
	}
	token, err := access.CreateToken(ctx, farm, api.TokenRequest{Role: api.RoleRead, Name: "benchmark"})
	if err != nil {
		return nil, err
	}
	routes := httpapi.Server{
		DB: farm, Reader: user, Guard: &access.Guard{DB: farm}, Runs: &runs.Service{DB: farm}, Metrics: http.NotFoundHandler(), Log: slog.Default(),
	}
	b := &bench{token: token.Secret, user: user, owner: db.Reader{URL: url, Timeout: time.Minute}, open: map[db.Reader]*pgconn.PgConn{}}
	for _, login := range []db.Reader{b.user, b.owner} {
		// These end with the server.
		if b.open[login], err = pgconn.Connect(ctx, login.URL); err != nil {
			return nil, err
		}
	}
	b.Server = httptest.NewServer(routes.Handler())
	return b, nil
}

// onOpenConnection lasts until every row has been received as text.
func (b *bench) onOpenConnection(ctx context.Context, q query, values []string) (took time.Duration, rows int, err error) {
	conn, sql := b.open[b.user], queries.Query{SQL: q.sql}.Spelled(values)
	if q.floor {
		conn = b.open[b.owner]
	}
	start := time.Now()
	result := conn.ExecParams(ctx, sql, nil, nil, nil, nil).Read()
	return time.Since(start), len(result.Rows), result.Err
}

// asRequest lasts until the whole answer has been received as JSON. The farm makes a new connection for each.
func (b *bench) asRequest(ctx context.Context, q query, values []string) (took time.Duration, rows int, err error) {
	path, request := "/sql", any(api.Query{SQL: queries.Query{SQL: q.sql}.Spelled(values)})
	if q.dashboard != "" {
		named := map[string]string{}
		for i, param := range q.params {
			named[param] = values[i]
		}
		path, request = "/dashboard/"+q.dashboard, named
	}
	start := time.Now()
	if q.floor {
		result, err := b.owner.Query(ctx, q.sql, values...)
		return time.Since(start), len(result.Rows), err
	}
	answer, err := b.post(ctx, path, request)
	if took = time.Since(start); err != nil {
		return 0, 0, err
	}
	var result api.QueryResult
	err = json.Unmarshal(answer, &result)
	return took, len(result.Rows), err
}

func (b *bench) post(ctx context.Context, path string, document any) ([]byte, error) {
	body, err := json.Marshal(document)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, b.URL+api.Prefix+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + b.token}, "Content-Type": {"application/json"}}
	response, err := b.Client().Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", response.Status, answer)
	}
	return answer, err
}
