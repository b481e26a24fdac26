package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/e2e/planted"
	"github.com/kernelfarm/kernelfarm/internal/testenv"
)

func request(t *testing.T, f *farmtest.Farm, token, method, path, body string) (int, string) {
	t.Helper()
	r, err := http.NewRequestWithContext(t.Context(), method, f.URL+path, strings.NewReader(body))
	require.NoError(t, err)
	r.Header.Set("Content-Type", "application/json")
	if token != "" {
		r.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(r)
	require.NoError(t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(content)
}

func newToken(f *farmtest.Farm, role api.Role) string {
	return f.Must("token", "create", "--role", string(role))
}

func enrol(t *testing.T, f *farmtest.Farm, name string) (identity api.Identity) {
	status, body := request(t, f, newToken(f, api.RoleEnroll), "POST", "/api/v1/worker/enroll", fmt.Sprintf(`{"name":%q,"protocol":2}`, name))
	require.Equal(t, http.StatusOK, status, body)
	require.NoError(t, json.Unmarshal([]byte(body), &identity))
	return identity
}

func TestAccess(t *testing.T) {
	t.Parallel()
	f := farmtest.Serve(t)
	tokens := map[api.Role]string{api.RoleWorker: enrol(t, f, "probe").Token}
	for _, role := range []api.Role{api.RoleRead, api.RoleCI, api.RoleEnroll, api.RoleAdmin} {
		tokens[role] = newToken(f, role)
	}

	t.Run("every route checks a token and its role", func(t *testing.T) {
		allowed := map[string][]api.Role{
			`^GET /api/v1/(runs|artifacts|machines|openapi)|^POST /api/v1/sql$|^GET /metrics$`: {api.RoleRead, api.RoleCI, api.RoleAdmin},
			`^POST /api/v1/(runs|imports)|^\w+ /api/v1/(bundles|blobs)`:                        {api.RoleCI, api.RoleAdmin},
			`^POST /api/v1/machines|^GET /api/v1/sql/url|^\w+ /api/v1/tokens`:                  {api.RoleAdmin},
			`^POST /api/v1/(session|dashboard|diffs)`:                                          {api.RoleRead, api.RoleCI, api.RoleAdmin},
			`^GET /api/v1/alerts|^POST /api/v1/changes/detect`:                                 {api.RoleRead, api.RoleCI, api.RoleAdmin},
			`^POST /api/v1/alerts`: {api.RoleCI, api.RoleAdmin},
			`^POST /api/v1/commits|^(PUT|DELETE) /api/v1/runs/\d+/exclusion`:     {api.RoleCI, api.RoleAdmin},
			`^GET /api/v1/(schedules|bisections|backfills|tunings)`:              {api.RoleRead, api.RoleCI, api.RoleAdmin},
			`^POST /api/v1/(bisections|backfills|tunings|schedules/999/trigger)`: {api.RoleCI, api.RoleAdmin},
			`^(POST|DELETE) /api/v1/schedules(/999(/pause|/resume)?)?$`:          {api.RoleAdmin},
			`^\w+ /api/v1/shares`:                                {api.RoleRead, api.RoleCI, api.RoleAdmin},
			`^GET /api/v1/secrets`:                               {api.RoleRead, api.RoleCI, api.RoleAdmin},
			`^(PUT|DELETE) /api/v1/secrets|^POST /api/v1/series`: {api.RoleAdmin},
			`^POST /api/v1/worker/enroll`:                        {api.RoleEnroll, api.RoleAdmin},
			`^\w+ /api/v1/worker/(heartbeat|jobs)`:               {api.RoleWorker},
		}
		_, body := request(t, f, tokens[api.RoleRead], "GET", "/api/v1/openapi.json", "")
		var document struct{ Paths map[string]map[string]any }
		require.NoError(t, json.Unmarshal([]byte(body), &document))
		routes := [][2]string{{"GET", "/metrics"}, {"GET", "/api/v1/openapi.json"}}
		for path, methods := range document.Paths {
			for method := range methods {
				routes = append(routes, [2]string{strings.ToUpper(method), regexp.MustCompile(`\{\w+\}`).ReplaceAllString(path, "999")})
			}
		}
		require.Greater(t, len(routes), 15)
		for _, route := range routes {
			var roles []api.Role
			for pattern, patternRoles := range allowed {
				if regexp.MustCompile(pattern).MatchString(route[0] + " " + route[1]) {
					roles = patternRoles
				}
			}
			require.NotEmpty(t, roles, "say who may use %v", route)
			for _, token := range []string{"", "kfarm_GUESS"} {
				status, _ := request(t, f, token, route[0], route[1], "")
				require.Equal(t, http.StatusUnauthorized, status, route)
			}
			var admitted []api.Role
			for role, token := range tokens {
				if status, _ := request(t, f, token, route[0], route[1], ""); status != http.StatusForbidden {
					admitted = append(admitted, role)
				}
			}
			require.ElementsMatch(t, roles, admitted, route)
		}
	})

	t.Run("tokens are listed without secrets, and end when revoked or expired", func(t *testing.T) {
		token := farmtest.JSON[api.Token](f.Host, 0, "token", "create", "--role", "read", "--name", "dashboard")
		f.Run("machines", "--token", token.Secret).Expect(0)
		require.NotContains(t, f.Must("token", "list", "--json"), "kfarm_")
		f.Run("run", "smoke", "--token", token.Secret).Expect(2, "needs a token with the role ci")
		f.Run("token", "revoke", fmt.Sprint(token.ID)).Expect(0, "dashboard")
		f.Run("machines", "--token", token.Secret).Expect(2, "revoked")
		f.Run("machines", "--token", f.Must("token", "create", "--role", "read", "--expires", "1ns")).Expect(2, "expired")
		info, err := os.Stat(filepath.Join(f.Server.DataDir, "admin.token"))
		require.NoError(t, err)
		require.EqualValues(t, 0o600, info.Mode().Perm())
	})

	t.Run("sizes and rates are limited", func(t *testing.T) {
		status, _ := request(t, f, tokens[api.RoleCI], "POST", "/api/v1/runs", `{"suite_yaml":"`+strings.Repeat("x", 4<<20)+`"}`)
		require.Equal(t, http.StatusRequestEntityTooLarge, status)
		status, body := request(t, f, tokens[api.RoleCI], "POST", "/api/v1/runs", `{"suite":"smoke","filter":{"cases":["nothing"]}}`)
		require.Equal(t, http.StatusUnprocessableEntity, status)
		require.Contains(t, body, "matches nothing")
	})

	t.Run("an old worker is told so", func(t *testing.T) {
		status, body := request(t, f, tokens[api.RoleWorker], "POST", "/api/v1/worker/heartbeat", `{"protocol":0,"version":"v0.0.1","other":"shape"}`)
		require.Equal(t, http.StatusUpgradeRequired, status)
		require.Contains(t, body, "upgrade kfarm on this machine")
		f.Run("machines").Expect(0, "v0.0.1", "the worker is too old")
	})

	t.Run("plain HTTP stays on loopback", func(*testing.T) {
		// Refused before any connection, and the name is one that can never resolve.
		f.Run("machines", "--server", "http://farm.invalid").Expect(2, "--insecure-http")
	})
}

func TestAJobInheritsNoToken(t *testing.T) {
	t.Parallel()
	f := farmtest.Serve(t)
	machine := newRig(t).attach(f.NewMachine())
	machine.Setenv("CLOUD_LOGIN", "hunter2")
	machine.Setenv("NVIDIA_API_KEY", "hunter2")
	machine.StartWorker("a", "--token", newToken(f, api.RoleEnroll))
	f.Run("run", f.WriteFile("env.yaml", planted.Suite(planted.Benchmark("print-environment", "timer: none")))).Expect(0)
	log := f.Must("runs", "logs", "1")
	require.Contains(t, log, "PATH=")
	for _, secret := range []string{"kfarm_", "KFARM_", "hunter2"} {
		require.NotContains(t, log, secret)
	}
}

func TestSQLIsReadOnly(t *testing.T) {
	t.Parallel()
	f := farmtest.Serve(t, "--sql-timeout", "3s")
	for statement, refusal := range map[string]string{
		"delete from runs":                                         "permission denied",
		"create table mine (x int)":                                "read-only",
		"set transaction read write":                               "must be a query",
		"commit; create table mine (x int)":                        "multiple commands",
		"select * from kfarm.tokens":                               "permission denied",
		"select pg_read_file('PG_VERSION')":                        "permission denied",
		"select pg_sleep(60)":                                      "statement timeout",
		"select tflop from tflops_history":                         `"tflops_history.tflops"`,
		"select repeat('x', 1000000) from generate_series(1, 100)": "larger than the limit",
	} {
		f.Run("sql", statement).Expect(2, refusal)
	}

	const query = `select 1 as n, -2.5 as n, 'NaN'::float8 as nan, null as nothing, '=1+1' as text, array[1.5, null] as list,
		true as yes, '{"a": 1}'::jsonb as object, timestamptz '2030-01-02 03:04:05+01' as at`
	require.JSONEq(t, `[{"n": 1, "n_2": -2.5, "nan": "NaN", "nothing": null, "text": "=1+1", "list": [1.5, null],
		"yes": true, "object": {"a": 1}, "at": "2030-01-02T02:04:05Z"}]`, f.Must("sql", "--json", query))
	require.Equal(t, "n,n,nan,nothing,text,list,yes,object,at\n"+`1,-2.5,NaN,,'=1+1,"[1.5,null]",true,"{""a"":1}",2030-01-02T02:04:05Z`, f.Must("sql", "--csv", query))
	require.Equal(t, "[]", f.Must("sql", "--json", "select * from tflops_history"))

	url := f.Must("sql", "--url")
	psql := func(statements ...string) string {
		args := []string{"--no-psqlrc", "--tuples-only", url}
		for _, statement := range statements {
			args = append(args, "--command", statement)
		}
		output, _ := exec.Command(testenv.Tool(t, "psql"), args...).CombinedOutput()
		return string(output)
	}
	require.Equal(t, "0", strings.TrimSpace(psql("select count(*) from tflops_history")))
	// A client can turn the read-only default off, so the grants have to hold on their own.
	for _, write := range []string{
		"delete from runs", "update machines set machine = 'x'", "create table mine (x int)", "create temp table mine (x int)",
		"select lo_from_bytea(0, 'x')", "select pg_advisory_lock(1)",
	} {
		require.Contains(t, psql("set default_transaction_read_only = off", write), "permission denied", write)
	}
}
