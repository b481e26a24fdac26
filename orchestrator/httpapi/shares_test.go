package httpapi_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/dashboards/queries"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/access"
	"github.com/kernelfarm/kernelfarm/orchestrator/artifacts"
	"github.com/kernelfarm/kernelfarm/orchestrator/content"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/db/dbtest"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/postgres/postgrestest"
	"github.com/kernelfarm/kernelfarm/orchestrator/history"
	"github.com/kernelfarm/kernelfarm/orchestrator/httpapi"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
	"github.com/kernelfarm/kernelfarm/orchestrator/shares"
)

func TestALinkMayAskWhatItsPagesAsk(t *testing.T) {
	imported, asked := regexp.MustCompile(`(?m)from "(\.[^"]+)";$`), regexp.MustCompile(`\bask\("([\w-]+)"`)
	for page, link := range map[string]api.Share{"run.js": {RunID: 1}, "result.js": {RunID: 1}, "history.js": {}} {
		files, found := []string{filepath.Join("../../dashboards/ui/pages", page)}, 0
		for i := 0; i < len(files); i++ {
			source, err := os.ReadFile(files[i])
			require.NoError(t, err)
			for _, query := range asked.FindAllStringSubmatch(string(source), -1) {
				require.True(t, shares.Allows(link, query[1]), "%s asks %s in %s", page, query[1], files[i])
				found++
			}
			for _, module := range imported.FindAllStringSubmatch(string(source), -1) {
				if file := filepath.Join(filepath.Dir(files[i]), module[1]); !slices.Contains(files, file) {
					files = append(files, file)
				}
			}
		}
		require.Greater(t, found, 1, page)
	}
}

func TestShares(t *testing.T) {
	f, ctx := dbtest.Open(t, postgrestest.Start(t).NewDatabase(t)), t.Context()
	reader, err := f.DB.CreateReader(ctx, time.Minute, db.DefaultTempMiB)
	require.NoError(t, err)
	store, err := content.Open(ctx, f.DB, nil, false)
	require.NoError(t, err)
	server := httptest.NewServer((&httpapi.Server{
		DB: f.DB, Watcher: new(runs.Watcher), Reader: reader, Runs: &runs.Service{DB: f.DB, Content: store}, Guard: &access.Guard{DB: f.DB},
		Metrics: http.NotFoundHandler(), Log: slog.Default(),
	}).Handler())
	defer server.Close()
	l := lab{Farm: f, url: server.URL + api.Prefix}
	l.admin = l.token(api.TokenRequest{Role: api.RoleAdmin})
	maker := l.token(api.TokenRequest{Role: api.RoleRead})

	// All that no link may show is marked as hidden: by a name, or by a time of 0.777 s.
	const hidden, branch = `hidden|0\.777`, `it's \open`
	for i, name := range []string{"open", "hidden"} {
		machine := f.AddMachine(name)
		run, tasks := f.StartRun("smoke", machine)
		_, err := runs.Claim(ctx, f.DB, tasks[0].JobID, machine)
		require.NoError(t, err)
		file := job.Artifact{Side: "head", File: name, Size: int64(len(name)), SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(name)))}
		require.NoError(t, artifacts.Put(ctx, f.DB, store, artifacts.Upload{JobID: tasks[0].JobID, MachineID: machine, Artifact: file}, strings.NewReader(name)))
		f.Store(run, tasks[0], machine, dbtest.Timed([]float64{0.5, 0.777}[i]))
		f.Exec(`UPDATE kfarm.jobs SET log = $2 WHERE id = $1`, tasks[0].JobID, name+" log")
	}
	for day, o := range []dbtest.Observation{
		{Branch: "main", Seconds: 0.1}, {Branch: branch, Seconds: 0.2}, {Branch: "main", Status: job.Incorrect}, {Branch: branch, Machine: "new", Seconds: 0.3},
		{Branch: "hidden"}, {Branch: "hidden", Machine: "new"}, {Branch: "main", Machine: "hidden-too"}, {Branch: "main", Variant: "hidden"}, {Branch: "main", Project: "hidden"},
	} {
		if o.Day, o.Commit = day+1, strings.Repeat(fmt.Sprint(day+1), 40); o.Seconds == 0 {
			o.Seconds = 0.777
		}
		f.Observe(o)
	}
	const chartRequest = `{"chart": {"project": "p", "name": "case", "variant": "tuned", "machines": ["m", "new"], "branches": ["it's \\open"]}}`
	ofRun, ofChart := ask[api.Share](l, maker, "POST /shares", `{"run_id": 1, "name": "hidden"}`), ask[api.Share](l, maker, "POST /shares", chartRequest)
	require.Equal(t, "/runs/1#share="+ofRun.Secret, ofRun.Link())
	status := func(token, route, body string) int {
		status, _ := l.send(token, route, body)
		return status
	}

	t.Run("a link has its own rows", func(t *testing.T) {
		f.T = t
		rows := func(link api.Share, query, body string) string {
			return fmt.Sprintf("%s", ask[api.DashboardAnswer](l, link.Secret, "POST /shared/dashboard/"+query, body).Rows)
		}
		require.Equal(t, fmt.Sprintf("%s", ask[api.DashboardAnswer](l, maker, "POST /dashboard/run-grid", `{"run": "1"}`).Rows), rows(ofRun, "run-grid", `{"run": "1"}`))
		require.Equal(t, `[["open log"]]`, rows(ofRun, "job-log", `{"job": "1"}`))
		require.EqualValues(t, 1, ask[api.Progress](l, ofRun.Secret, "GET /shared/runs/1/results", "").Run.ID)
		require.Len(t, ask[[]api.Artifact](l, ofRun.Secret, "GET /shared/runs/1/artifacts", ""), 1)
		_, file := l.send(ofRun.Secret, "GET /shared/artifacts/1", "")
		require.Equal(t, "open", file)
		const window = `{"series": "1,2,3,4,5,6,7,8", "mainline": "true,false", "limit": "99"}`
		require.Equal(t, []string{" 0.1 ", " 0.2 ", " 0.3 "}, regexp.MustCompile(` 0\.\d+ `).FindAllString(rows(ofChart, "history", window), -1))
		require.Contains(t, rows(ofChart, "history-failures", window), `"incorrect"`)
		require.Regexp(t, `"m".*"new"`, rows(ofChart, "benchmark-series", `{"project": "p", "suite": "s", "name": "case"}`))
	})

	t.Run("no view has another row for it", func(t *testing.T) {
		f.T = t
		unconfined := 0
		for _, view := range f.Texts(`SELECT viewname::text FROM pg_views WHERE schemaname = 'public'`) {
			for _, link := range []api.Share{ofRun, ofChart} {
				sql, err := shares.Confine(ctx, f.DB, link, "SELECT * FROM "+view)
				require.NoError(t, err)
				answer, err := reader.Query(ctx, sql)
				require.NoError(t, err, view)
				require.NotRegexp(t, `hidden|[ \[]0\.777[ \]]`, fmt.Sprintf("%s", answer.Rows), view)
			}
			unconfined += len(f.Texts(`SELECT v::text FROM `+view+` v WHERE v::text ~ $1`, hidden))
		}
		require.Greater(t, unconfined, 20)
		for _, query := range queries.All() {
			require.NotRegexp(t, `(?i)\b(public|kfarm|pg_catalog|information_schema)"?\s*\.|\bpg_|_to_xml`, query.SQL, "%s could get round the confinement", query.Name)
		}
	})

	t.Run("and no route", func(t *testing.T) {
		f.T = t
		for _, refused := range [][2]string{
			{ofRun.Secret, "GET /shared/runs/2/results"}, {ofRun.Secret, "GET /shared/runs/2/artifacts"}, {ofRun.Secret, "GET /shared/artifacts/2"},
			{ofRun.Secret, "POST /shared/dashboard/runs"}, {ofRun.Secret, "POST /shared/dashboard/history"}, {ofChart.Secret, "POST /shared/dashboard/result"},
			{ofChart.Secret, "GET /shared/runs/0/results"}, {ofChart.Secret, "GET /shared/runs/1/results"}, {ofChart.Secret, "GET /shared/artifacts/1"},
		} {
			require.Equal(t, http.StatusForbidden, status(refused[0], refused[1], "{}"), refused[1])
		}
		require.Empty(t, ask[api.DashboardAnswer](l, ofRun.Secret, "POST /shared/dashboard/run-grid", `{"run": "2"}`).Rows)
		require.NotContains(t, string(ask[json.RawMessage](l, ofRun.Secret, "GET /shared", "")), "hidden")
		paths := ask[struct{ Paths map[string]map[string]any }](l, maker, "GET /openapi.json", "").Paths
		require.Greater(t, len(paths), 30)
		for path, methods := range paths {
			for method := range methods {
				route := strings.ToUpper(method) + " " + regexp.MustCompile(`\{\w+\}`).ReplaceAllString(strings.TrimPrefix(path, api.Prefix), "1")
				require.Equal(t, http.StatusUnauthorized, status(ofRun.Secret, route, "{}"), route)
			}
		}
		require.Equal(t, http.StatusUnauthorized, status(l.admin, "GET /shared", ""))
	})

	t.Run("bad requests are named", func(t *testing.T) {
		f.T = t
		for body, refusal := range map[string]string{
			`{}`: "either a run or a chart", `{"run_id": 999}`: "no run 999", `{"run_id": 1, "seconds": 9000000000000000000}`: "366 days",
			`{"chart": {"name": "case"}}`: "several suites", `{"chart": {"name": "nothing"}}`: "no history", `{"run_id": 1, "view": "%"}`: "the view",
		} {
			status, answer := l.send(maker, "POST /shares", body)
			require.Contains(t, answer, refusal)
			require.Less(t, status, http.StatusInternalServerError)
		}
	})

	t.Run("a chart's link follows a rename", func(t *testing.T) {
		f.T = t
		requireShows := func(name string, times ...string) {
			t.Helper()
			require.Contains(t, ask[api.Share](l, ofChart.Secret, "GET /shared", "").Page, "name="+name+"&")
			var ids []string
			for _, row := range ask[api.DashboardAnswer](l, ofChart.Secret, "POST /shared/dashboard/benchmark-series", `{"project": "p", "suite": "s", "name": "`+name+`"}`).Rows {
				ids = append(ids, string(row[0]))
			}
			rows := ask[api.DashboardAnswer](l, ofChart.Secret, "POST /shared/dashboard/history", `{"series": "`+strings.Join(ids, ",")+`", "mainline": "true,false", "limit": "99"}`).Rows
			require.Equal(t, times, regexp.MustCompile(` 0\.\d+ `).FindAllString(fmt.Sprintf("%s", rows), -1))
		}
		_, err := history.RenameSeries(ctx, f.DB, api.SeriesRenaming{SeriesFilter: api.SeriesFilter{Project: "p"}, Old: "case", New: "better", Confirm: true})
		require.NoError(t, err)
		requireShows("better", " 0.1 ", " 0.2 ", " 0.3 ")

		// A suite renames it back, by a run that gives that name.
		f.Observe(dbtest.Observation{Day: 20, Commit: strings.Repeat("a", 40), Branch: "main", Seconds: 0.4})
		run, err := db.Column[int64](ctx, f.DB, `SELECT max(id) FROM kfarm.runs`)
		require.NoError(t, err)
		require.NoError(t, history.RenameHistory(ctx, f.DB, run[0], []history.Rename{{Old: "better", New: "case"}}))
		requireShows("case", " 0.1 ", " 0.2 ", " 0.3 ", " 0.4 ")
	})

	t.Run("a link is listed without its secret, and ends", func(t *testing.T) {
		f.T = t
		other, works := l.token(api.TokenRequest{Role: api.RoleCI}), func(link api.Share) bool { return status(link.Secret, "GET /shared", "") == http.StatusOK }
		require.WithinDuration(t, time.Now().Add(api.DefaultShareLifetime), ofRun.ExpiresAt, time.Hour)
		require.Empty(t, f.Texts(`SELECT id::text FROM kfarm.shares s WHERE s::text LIKE '%kfarm\_%'`))
		require.Empty(t, ask[[]api.Share](l, other, "GET /shares", ""))
		listed := ask[[]api.Share](l, l.admin, "GET /shares", "")
		require.Len(t, listed, 2)
		require.False(t, slices.ContainsFunc(listed, func(s api.Share) bool { return s.Secret != "" }))

		revoke := fmt.Sprint("POST /shares/", ofRun.ID, "/revoke")
		require.Equal(t, http.StatusNotFound, status(other, revoke, ""))
		require.True(t, works(ofRun))
		require.Equal(t, http.StatusOK, status(maker, revoke, ""))
		require.False(t, works(ofRun))

		brief := ask[api.Share](l, other, "POST /shares", `{"run_id": 1, "seconds": 60}`)
		require.WithinDuration(t, brief.CreatedAt.Add(time.Minute), brief.ExpiresAt, 0)
		f.Exec(`UPDATE kfarm.shares SET expires_at = now() WHERE id = $1`, brief.ID)
		require.False(t, works(brief))

		require.True(t, works(ofChart))
		require.Equal(t, http.StatusOK, status(l.admin, fmt.Sprint("POST /tokens/", ofChart.TokenID, "/revoke"), ""))
		require.False(t, works(ofChart))
		require.Empty(t, ask[[]api.Share](l, l.admin, "GET /shares", ""))
	})
}
