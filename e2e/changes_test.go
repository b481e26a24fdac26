package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
)

func TestChangesOnStandardInput(t *testing.T) {
	t.Parallel()
	h := farmtest.NewHost(t)
	changes := func(input string, args ...string) (string, int) {
		cmd := exec.Command(farmtest.Program(t, "./cmd/kfarm", "slim"), append([]string{"changes", "--stdin"}, args...)...)
		cmd.Env, cmd.Stdin = h.Env, strings.NewReader(input)
		output, _ := cmd.CombinedOutput()
		return string(output), cmd.ProcessState.ExitCode()
	}
	const input = `[{"name": "a", "values": [5, 5, null, 5, 5, 5, 7, 7, 7, 7, 7]}, {"name": "b", "values": [1]}]`
	output, code := changes(input, "--json")
	require.Zero(t, code, output)
	require.JSONEq(t, `{"a": [6], "b": []}`, output)
	output, _ = changes(input)
	require.Regexp(t, `a +6 +6 +6 +5 +7 +\+40%`, output)
	output, _ = changes(`[]`, "--json")
	require.JSONEq(t, `{}`, output)
	output, code = changes(`[{"name": "a", "values": [1, "fast"]}]`, "--json")
	require.Equal(t, 2, code)
	require.Contains(t, output, `series "a": values[1] is "fast"`)
	require.NoDirExists(t, h.DataDir)
}

// timesAt is a CSV history of the result b/kernel, a minute apart up to a little while ago.
func timesAt(milliseconds ...int) string {
	text, start := "date,commit,b/kernel (ms)\n", time.Now().Add(-time.Hour)
	for i, ms := range milliseconds {
		text += fmt.Sprintf("%s,old%d,%d\n", start.Add(time.Duration(i)*time.Minute).UTC().Format(time.RFC3339), i, ms)
	}
	return text
}

func TestAnAlertIsRaisedAsResultsArrive(t *testing.T) {
	t.Parallel()
	var posts atomic.Int32
	var message atomic.Value
	slack := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if posts.Add(1) == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		message.Store(string(body))
	}))
	defer slack.Close()
	f := farmtest.Serve(t, "--alert-webhook", slack.URL+"/hunter2", "--alert-delay", "0s")
	f.AddWorker("a")
	f.Run("import", f.WriteFile("old.csv", timesAt(10, 10, 10, 10, 10, 10)), "--machine", "a", "--suite", "mine", "--branch", "main").Expect(0)
	f.WriteFile("times.csv", "name,time (ms)\nkernel,15\n")
	f.WriteFile("my suite.yaml", "suite: mine\nbenchmarks:\n  - {name: b, command: cat times.csv, format: csv}\n")
	for i := range 5 {
		f.Run("run", "my suite.yaml", "--files", "times.csv", "--commit", fmt.Sprint("new", i), "--branch", "main").Expect(0)
	}

	// Nothing has asked for detection.
	farmtest.Await(t, "the webhook's message", func() bool { return message.Load() != nil })
	const bisect = "kfarm bisect 'my suite.yaml' --good old5 --bad new0 --case b/kernel --variant default --dtype none --backend cpu --select name=a"
	require.Contains(t, message.Load(), bisect)
	require.Contains(t, f.Process.Log(), "the webhook answered 503")
	require.NotContains(t, f.Process.Log(), "hunter2")

	f.Run("changes", "--token", newToken(f, api.RoleRead)).Expect(0, "b/kernel", "new0", "+50.0%")
	f.Run("changes", "--case", "other*", "--since", "2020-01-01").Expect(0, "no steps found")
	require.Equal(t, "[]", f.Must("changes", "--state", "acknowledged", "--json"))
	f.Run("changes", "--cause", "gremlins").Expect(2, "code or machine")
	f.Run("changes", "ack", "1", "99").Expect(2, "there is no alert 99")
	require.Equal(t, 1, f.Count("alerts where state = 'open'"))
	f.Run("changes", "ack", "1", "--note", "the new tiling").Expect(0, "alert 1 is acknowledged")
	f.Run("changes", "show", "1").Expect(0, "likelier the code", "the new tiling", bisect)
	f.Run("changes", "reopen", "1", "--note", "not the tiling").Expect(0, "alert 1 is open")
	f.Run("changes", "show", "1").Expect(0, "acknowledged by ", "UTC: the new tiling", "reopened by ", "UTC: not the tiling")
	alerts := farmtest.JSON[[]api.Alert](f.Host, 0, "changes", "--slower", "--least-pct", "49", "--case", "x,y", "--case", "b/*", "--backend", "cuda,cpu")
	require.Len(t, alerts, 1)
	require.InDelta(t, 50, alerts[0].Steps[0].ChangePct, 1e-6)
	require.EqualValues(t, 2, posts.Load())
}

func TestChangesOfAnImportOnTheEmbeddedFarm(t *testing.T) {
	t.Parallel()
	h := farmtest.NewHost(t)
	h.Run("import", h.WriteFile("old.csv", timesAt(10, 10, 10, 10, 10, 8, 8, 8, 8, 8))).Expect(0)
	alerts := farmtest.JSON[[]api.Alert](h, 0, "changes")
	require.Len(t, alerts, 1)
	require.Equal(t, "old5", alerts[0].Commit)

	rates := strings.Replace(timesAt(300, 300, 300, 300, 300, 150, 150, 150, 150, 150), "b/kernel (ms)", "gemm (TFLOP/s)", 1)
	h.Run("import", h.WriteFile("rates.csv", rates), "--project", "rates").Expect(0)
	h.Run("changes", "--slower").Expect(0, "gemm", "300 TFLOP/s", "150 TFLOP/s", "-50.0% worse")
	alerts = farmtest.JSON[[]api.Alert](h, 0, "changes", "--figure", "tflops")
	require.Len(t, alerts, 1)
	require.InDelta(t, 100, alerts[0].Steps[0].ChangePct, 1e-6)
}
