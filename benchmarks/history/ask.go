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

	"github.com/kernelfarm/kernelfarm/dashboards/queries"
	"github.com/kernelfarm/kernelfarm/internal/api"
	"github.com/kernelfarm/kernelfarm/orchestrator/access"
	"github.com/kernelfarm/kernelfarm/orchestrator/httpapi"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
	"github.com/kernelfarm/kernelfarm/orchestrator/store"
)

// bench has the farm's own HTTP API on loopback, and the owner's login for the bare tables.
type bench struct {
	*httptest.Server
	token       string
	user, owner store.Reader
}

func newBench(ctx context.Context, farm *store.Store, url string) (*bench, error) {
	user, err := farm.CreateReader(ctx, time.Minute)
	if err != nil {
		return nil, err
	}
	token, err := farm.CreateToken(ctx, api.TokenRequest{Role: api.RoleRead, Name: "benchmark"})
	if err != nil {
		return nil, err
	}
	routes := httpapi.Server{
		Store: farm, Reader: user, Guard: &access.Guard{Store: farm}, Runs: &runs.Service{Store: farm}, Metrics: http.NotFoundHandler(), Log: slog.Default(),
	}
	return &bench{httptest.NewServer(routes.Handler()), token.Secret, user, store.Reader{URL: url, Timeout: time.Minute}}, nil
}

// time lasts until the whole answer has been received.
func (b *bench) time(ctx context.Context, q query, subject map[string]string) (took time.Duration, rows int, err error) {
	values, err := q.values(subject)
	if err != nil {
		return 0, 0, err
	}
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
