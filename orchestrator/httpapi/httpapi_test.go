package httpapi_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/access"
	"github.com/kernelfarm/kernelfarm/orchestrator/db/dbtest"
	"github.com/kernelfarm/kernelfarm/orchestrator/httpapi"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
)

// lab is the API on a database, with no Temporal and no workers.
type lab struct {
	*dbtest.Farm
	url, admin string
}

func withLab(test func(lab)) func(*dbtest.Farm) {
	return func(f *dbtest.Farm) {
		log, watcher := slog.New(slog.DiscardHandler), new(runs.Watcher)
		ctx, stop := context.WithCancel(f.T.Context())
		var watching sync.WaitGroup
		defer watching.Wait()
		defer stop()
		watching.Go(func() { runs.Watch(ctx, f.DB, watcher) })
		server := httptest.NewServer((&httpapi.Server{
			DB: f.DB, Watcher: watcher, Runs: &runs.Service{DB: f.DB, Log: log}, Guard: &access.Guard{DB: f.DB}, Metrics: http.NotFoundHandler(), Log: log,
		}).Handler())
		defer server.Close()
		l := lab{Farm: f, url: server.URL + api.Prefix}
		l.admin = l.token(api.TokenRequest{Role: api.RoleAdmin})
		test(l)
	}
}

func (l lab) token(request api.TokenRequest) string {
	token, err := access.CreateToken(l.T.Context(), l.DB, request)
	require.NoError(l.T, err)
	return token.Secret
}

// send takes a route such as "GET /runs".
func (l lab) send(token, route, body string) (status int, answer string) {
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(l.T.Context(), method, l.url+path, strings.NewReader(body))
	require.NoError(l.T, err)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	require.NoError(l.T, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(l.T, err)
	return response.StatusCode, string(text)
}

func ask[T any](l lab, token, route, body string) (value T) {
	status, answer := l.send(token, route, body)
	require.Equal(l.T, http.StatusOK, status, answer)
	require.NoError(l.T, json.Unmarshal([]byte(answer), &value))
	return value
}

func TestAPI(t *testing.T) {
	dbtest.Run(t, map[string]func(*dbtest.Farm){
		"every route needs a token of its role":     withLab(testRoles),
		"a refusal has its status and its cause":    withLab(testRefusals),
		"an outage shows nothing of the database":   withLab(testOutage),
		"results come in pages, as soon as stored":  withLab(testFollowing),
		"a machine enrols, is held and comes back":  withLab(testMachine),
		"a log is its job's, and tokens are masked": withLab(testLogs),
	})
}

func testRoles(l lab) {
	type document struct {
		Paths map[string]map[string]struct{ Security []map[string][]api.Role }
	}
	paths := ask[document](l, l.admin, "GET /openapi.json", "").Paths
	require.Contains(l.T, paths, api.Prefix+"/runs")
	reader := l.token(api.TokenRequest{Role: api.RoleRead})
	for path, operations := range paths {
		for method, operation := range operations {
			route := strings.ToUpper(method) + " " + regexp.MustCompile(`\{\w+\}`).ReplaceAllString(strings.TrimPrefix(path, api.Prefix), "1")
			status, _ := l.send("kfarm_unknown", route, "{}")
			assert.Equal(l.T, http.StatusUnauthorized, status, route)
			if operation.Security[0]["token"][0] != api.RoleRead {
				status, _ = l.send(reader, route, "{}")
				assert.Equal(l.T, http.StatusForbidden, status, route)
			}
		}
	}
}

func testRefusals(l lab) {
	l.AddMachine("a")
	other := l.token(api.TokenRequest{Role: api.RoleCI, OnlyProjects: []string{"other"}})
	for _, c := range []struct {
		token, route, body string
		status             int
		cause              string
	}{
		{l.admin, "GET /runs/9", "", http.StatusNotFound, "there is no run 9"},
		{l.admin, "GET /runs/9/results", "", http.StatusNotFound, "there is no run 9"},
		{l.admin, "GET /alerts/9", "", http.StatusNotFound, "there is no alert 9"},
		{l.admin, "GET /runs?limit=0", "", http.StatusUnprocessableEntity, "limit"},
		{l.admin, "POST /runs", `{}`, http.StatusUnprocessableEntity, "give either suite or suite_yaml"},
		{other, "POST /runs", `{"suite": "smoke", "project": "p"}`, http.StatusForbidden, "only for other"},
		{l.admin, "POST /machines/a/reserve", `{}`, http.StatusUnprocessableEntity, "a reservation needs an end"},
		{l.admin, "POST /worker/enroll", fmt.Sprintf(`{"name": "a", "protocol": %d}`, api.WorkerProtocol), http.StatusConflict, "already enrolled"},
		{l.admin, "POST /worker/enroll", `{"name": "b", "protocol": 999}`, http.StatusUpgradeRequired, "newer than the orchestrator"},
	} {
		status, answer := l.send(c.token, c.route, c.body)
		assert.Equal(l.T, c.status, status, c.route)
		assert.Contains(l.T, answer, c.cause, c.route)
	}
}

func testOutage(l lab) {
	l.Exec(`ALTER TABLE kfarm.runs RENAME TO elsewhere`)
	status, answer := l.send(l.admin, "GET /runs", "")
	require.Equal(l.T, http.StatusServiceUnavailable, status)
	require.NotContains(l.T, answer, "kfarm.runs")
}

func testFollowing(l lab) {
	machine := l.AddMachine("a")
	runID, tasks := l.StartRun("smoke", machine)
	page := func(query string) api.Progress {
		return ask[api.Progress](l, l.admin, fmt.Sprintf("GET /runs/%d/results?%s", runID, query), "")
	}
	require.Equal(l.T, []job.Result{}, page("").Results)

	for len(l.Texts(`SELECT query FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'LISTEN %' AND state = 'idle'`)) == 0 {
		time.Sleep(10 * time.Millisecond)
	}
	// The wait is far longer than the sleep, so the page is empty only if it did not wait.
	var storing sync.WaitGroup
	storing.Go(func() {
		time.Sleep(100 * time.Millisecond)
		l.Store(runID, tasks[0], machine, dbtest.Timed(1))
	})
	require.Len(l.T, page("wait=60").Results, 1)
	storing.Wait()

	l.Store(runID, tasks[1], machine, dbtest.Timed(2))
	require.NoError(l.T, runs.Finish(l.T.Context(), l.DB, runID, job.Lost, "gone"))
	second := page("after=1&limit=1&wait=60")
	require.Equal(l.T, 2.0, *second.Results[0].Seconds)
	require.False(l.T, second.Done(), "the run has ended, but has more results")
	last := page(fmt.Sprint("after=", second.Next))
	require.Len(l.T, last.Results, len(tasks)-2)
	require.True(l.T, last.Done())
	require.Equal(l.T, job.VerdictIncomplete, last.Run.Verdict)
}

// enrol returns a machine that is online.
func (l lab) enrol(name string) api.Identity {
	identity := ask[api.Identity](l, l.token(api.TokenRequest{Role: api.RoleEnroll}), "POST /worker/enroll",
		fmt.Sprintf(`{"name": %q, "protocol": %d}`, name, api.WorkerProtocol))
	beat, err := json.Marshal(api.Heartbeat{Name: name, Protocol: api.WorkerProtocol, Labels: map[string]string{}})
	require.NoError(l.T, err)
	ask[struct{}](l, identity.Token, "POST /worker/heartbeat", string(beat))
	return identity
}

func testMachine(l lab) {
	identity := l.enrol("a")
	require.Equal(l.T, api.Online, ask[[]api.Machine](l, l.admin, "GET /machines", "")[0].State)
	drained := ask[api.Machine](l, l.admin, "POST /machines/a/drain", `{"reason": "new fan"}`)
	require.Equal(l.T, []any{api.Drained, "new fan"}, []any{drained.State, drained.Reason})
	require.Equal(l.T, api.Online, ask[api.Machine](l, l.admin, "POST /machines/a/resume", "{}").State)
	require.Equal(l.T, api.Retired, ask[api.Machine](l, l.admin, "POST /machines/a/retire", "{}").State)
	status, _ := l.send(identity.Token, "POST /worker/heartbeat", "{}")
	require.Equal(l.T, http.StatusUnauthorized, status)
	require.Equal(l.T, identity.MachineID, l.enrol("a").MachineID, "it keeps its history")
}

func testLogs(l lab) {
	a, b := l.enrol("a"), l.enrol("b")
	runID, tasks := l.StartRun("smoke", a.MachineID)
	claimed, err := runs.Claim(l.T.Context(), l.DB, tasks[0].JobID, a.MachineID)
	require.NoError(l.T, err)
	require.True(l.T, claimed)
	route, body := fmt.Sprintf("POST /worker/jobs/%d/log", tasks[0].JobID), fmt.Sprintf(`{"log": "token %s"}`, a.Token)
	status, _ := l.send(b.Token, route, body)
	require.Equal(l.T, http.StatusNotFound, status)
	ask[struct{}](l, a.Token, route, body)
	logs := ask[[]api.JobLog](l, l.admin, fmt.Sprintf("GET /runs/%d/logs", runID), "")
	require.Len(l.T, logs, 1)
	require.Equal(l.T, []any{tasks[0].Spec.ID, "a"}, []any{logs[0].ID, logs[0].Machine})
	require.Contains(l.T, logs[0].Log, "token ")
	require.NotContains(l.T, logs[0].Log, a.Token)
}
