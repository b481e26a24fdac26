package releases

import (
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
	"github.com/kernelfarm/kernelfarm/api"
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
		keepPromised(then)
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

// keepPromised drops from an OpenAPI document the routes between our own processes, and the schemas that only they use.
func keepPromised(document map[string]any) {
	paths, components := document["paths"].(map[string]any), document["components"].(map[string]any)
	maps.DeleteFunc(paths, func(path string, _ any) bool {
		return strings.HasPrefix(path, api.Prefix+"/worker/") || strings.HasPrefix(path, api.Prefix+"/dashboard/")
	})
	schemas, used := components["schemas"].(map[string]any), map[string]any{}
	var follow func(map[string]any)
	follow = func(object map[string]any) {
		if ref, ok := object["$ref"].(string); ok && used[filepath.Base(ref)] == nil {
			name := filepath.Base(ref)
			used[name] = schemas[name]
			eachObject(schemas[name], follow)
		}
	}
	eachObject(paths, follow)
	components["schemas"] = used
}

// newDemands leaves out the fields of objects that a request could not hold before.
func newDemands(then, now, paths map[string]any) []any {
	before, schemas := demands(then, paths), then["components"].(map[string]any)["schemas"].(map[string]any)
	return slices.DeleteFunc(demands(now, paths), func(demand any) bool {
		where, _, _ := strings.Cut(demand.(string), " ")
		return slices.Contains(before, demand) || strings.HasPrefix(where, "#") && schemas[filepath.Base(where)] == nil
	})
}

// A suite's runner, or either side of a comparison, may be built from a release.
func TestAReleasesRunnerStillServes(t *testing.T) {
	forEachRelease(t, func(t *testing.T, r release) {
		for _, e := range load[[]exchange](t, r, "runner.json") {
			script := "#!/bin/sh\nread -r request\ncat <<'END'\n"
			for _, reply := range e.Replies {
				line, err := json.Marshal(reply)
				require.NoError(t, err)
				script += fmt.Sprintf("%s\n", line)
			}
			dir := t.TempDir()
			s := supervise.Supervisor{Runner: filepath.Join(dir, "runner"), LockFile: filepath.Join(dir, "lock"), Config: protocol.Config{CacheDir: dir}}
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
