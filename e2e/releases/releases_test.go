package releases

import (
	"bufio"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	// The tests build the program. This has go test notice when it changes.
	_ "github.com/kernelfarm/kernelfarm/cli"
	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/job/protocol"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/postgres/postgrestest"
	"github.com/kernelfarm/kernelfarm/worker/supervise"
)

// TestMain fixes the zone, since a farm writes times in its own.
func TestMain(m *testing.M) {
	if err := os.Setenv("TZ", "UTC"); err != nil {
		panic(err)
	}
	m.Run()
}

func forEachRelease(t *testing.T, test func(*testing.T, release)) {
	t.Parallel()
	folders, err := filepath.Glob("testdata/*")
	require.NoError(t, err)
	require.NotEmpty(t, folders)
	for _, folder := range folders {
		t.Run(filepath.Base(folder), func(t *testing.T) { test(t, release(folder)) })
	}
}

func TestFlagsAreKept(t *testing.T) {
	now := flagsOf(farmtest.NewHost(t))
	forEachRelease(t, func(t *testing.T, r release) { requireKept(t, "kfarm", load[any](t, r, "flags.json"), now) })
}

func TestStoredDataAndRoutesAreKept(t *testing.T) {
	forEachRelease(t, func(t *testing.T, r release) {
		psql := testenv.Tool(t, "psql")
		database := postgrestest.Start(t).NewDatabase(t)
		output, err := exec.Command(psql, "--no-psqlrc", "--quiet", "--set", "ON_ERROR_STOP=1", "--file", r.path("dump.sql"), database).CombinedOutput()
		require.NoError(t, err, string(output))
		f := farmtest.Serve(t, "--database-url", database)

		for name, then := range load[map[string]view](t, r, "views.json") {
			requireKept(t, name, then.Columns, columnsOf(f.Host, name))
			if len(then.Rows) > 0 {
				requireKept(t, name, then.Rows, f.SQL("select * from "+name))
			}
		}
		for id, then := range load[map[string]any](t, r, "runs.json") {
			requireKept(t, "run "+id, then, farmtest.JSON[any](f.Host, 0, "runs", "show", id))
		}

		then, now := load[map[string]any](t, r, "openapi.json"), openAPI(t, f.Server, f.URL)
		requireKept(t, "OpenAPI", then, now)
		paths := then["paths"].(map[string]any)
		require.Empty(t, newDemands(then, now, paths), "a request that was enough must still be")

		f.Run("import", f.WriteFile("again.csv", "date,commit,copy (ms)\n2026-01-01,c01,2.01\n"), "--machine", "old-mac", "--branch", "main").
			Expect(0, "stored 0 results; 1 were there already")
		// History goes on in its old series, and a new machine can work beside the old ones.
		f.Must("import", f.WriteFile("history.csv", "date,commit,copy (ms)\n2026-02-01,later,3\n"), "--machine", "old-mac", "--branch", "main")
		require.Equal(t, []map[string]any{{"results": 21.0, "series": 1.0}},
			f.SQL("select count(*) as results, count(distinct series_id) as series from all_results where machine = 'old-mac'"))
		f.AddWorker("new")
		f.Must("run", "smoke", "--case", "odd-length/*", "--variant", "tuned", "--backend", "cpu", "--select", "name=new")
	})
}

// newDemands leaves out the fields of objects that a request could not hold before.
func newDemands(then, now, paths map[string]any) []any {
	before, schemas := demands(then, paths), then["components"].(map[string]any)["schemas"].(map[string]any)
	return slices.DeleteFunc(demands(now, paths), func(demand any) bool {
		where, _, _ := strings.Cut(demand.(string), " ")
		return slices.Contains(before, demand) || strings.HasPrefix(where, "#") && schemas[filepath.Base(where)] == nil
	})
}

func TestTheRunnerServesOldWorkers(t *testing.T) {
	forEachRelease(t, func(t *testing.T, r release) {
		for _, e := range load[[]exchange](t, r, "runner.json") {
			if strings.HasSuffix(e.subject(), "ipu") {
				continue // The answer depends on the machine.
			}
			e.moveFolders(t.TempDir())
			now := lastReply(t, e.Request)
			then := e.Replies[len(e.Replies)-1]
			require.Subset(t, slices.Collect(maps.Keys(now)), slices.Collect(maps.Keys(then)), e.subject())
			if result, ok := now["result"].(map[string]any); ok {
				require.Equal(t, "ok", result["status"], result)
				for _, field := range []string{"seconds", "samples", "max_error", "timer", "conditions"} {
					require.IsType(t, then["result"].(map[string]any)[field], result[field], field)
				}
			}
		}
	})
}

func lastReply(t *testing.T, request map[string]any) (reply map[string]any) {
	runner := exec.CommandContext(t.Context(), farmtest.Program(t, "./cmd/kfarm-runner"))
	input, err := runner.StdinPipe()
	require.NoError(t, err)
	output, err := runner.StdoutPipe()
	require.NoError(t, err)
	runner.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	require.NoError(t, runner.Start())
	require.NoError(t, json.NewEncoder(input).Encode(request))
	for replies := json.NewDecoder(bufio.NewReader(output)); reply == nil || reply["phase"] != nil; {
		reply = nil
		require.NoError(t, replies.Decode(&reply))
	}
	require.NoError(t, input.Close())
	_ = runner.Wait() // It may be ended by the closed pipe.
	return reply
}

func TestWorkersUnderstandOldRunners(t *testing.T) {
	forEachRelease(t, func(t *testing.T, r release) {
		for _, e := range load[[]exchange](t, r, "runner.json") {
			script := "#!/bin/sh\nread -r request\ncat <<'END'\n"
			for _, reply := range e.Replies {
				line, err := json.Marshal(reply)
				require.NoError(t, err)
				script += fmt.Sprintf("%s\n", line)
			}
			dir := t.TempDir()
			s := supervise.Supervisor{Runner: filepath.Join(dir, "runner"), LockFile: filepath.Join(dir, "lock")}
			writeProgram(t, s.Runner, script+"END\n")
			encoded, err := json.Marshal(e.Request)
			require.NoError(t, err)
			var request protocol.Request
			require.NoError(t, json.Unmarshal(encoded, &request))
			requireKept(t, "request", e.Request, request)
			if request.Job == nil {
				devices, err := s.Discover(t.Context())
				require.NoError(t, err)
				requireKept(t, "devices", e.Replies[0]["devices"], devices)
				continue
			}
			// The script stands for a runner among the user's files too, so none are fetched.
			request.Job.Workspace = nil
			result, _, err := s.Run(t.Context(), *request.Job)
			require.NoError(t, err)
			requireKept(t, e.subject(), e.Replies[len(e.Replies)-1]["result"], result)
		}
	})
}

// writeProgram holds off forks, whose copy of the open file would make it "busy" when it is run.
func writeProgram(t *testing.T, path, script string) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	require.NoError(t, os.WriteFile(path, []byte(script), 0o755))
}
