package releases

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/postgres/postgrestest"
)

var (
	recordAs      = flag.String("record", "", "folder of testdata to record a release in")
	recordProgram = flag.String("program", "", "the kfarm to record (default: this checkout's)")
)

const recordedSuite = `project: lab
suite: kept
build: "true"
benchmarks:
  - {name: product, op: matmul, params: {m: 8, n: 64, k: 64}, backends: cpu}
  - {name: own, command: cat times.csv, format: csv, flops: 1e6, thresholds: {max_seconds: 0.015}}
  - {name: broken, command: exit 1}
`

const ownRunnerSuite = `suite: own-runner
build: cp "$(command -v tap)" runner
runner: runner
benchmarks:
  - {name: product, op: matmul, params: {m: 8, n: 64, k: 64}, backends: cpu}
`

func TestRecord(t *testing.T) {
	if *recordAs == "" {
		t.Skip("-record names no release")
	}
	r := release(filepath.Join("testdata", *recordAs))
	require.NoError(t, os.Mkdir(string(r), 0o755))
	database := postgrestest.Start(t).NewDatabase(t)
	h, address := farmtest.NewHost(t), farmtest.FreeAddress(t)
	if *recordProgram != "" {
		h.Program = *recordProgram
	}
	h.Start("serve", "--listen", address, "--database-url", database).AwaitLog("listening")
	r.save(t, "flags.json", flagsOf(h))
	r.save(t, "openapi.json", openAPI(t, h, "http://"+address))
	r.save(t, "runner.json", fill(t, h, "http://"+address))

	views, runs := map[string]view{}, map[string]any{}
	for _, row := range h.SQL(`select viewname, definition ~* 'now\(\)|current_(date|time)' as ages from pg_views where schemaname = 'public'`) {
		name := row["viewname"].(string)
		v := view{Columns: columnsOf(h, name)}
		if !row["ages"].(bool) {
			v.Rows = h.SQL("select * from " + name)
		}
		views[name] = v
	}
	for _, run := range farmtest.JSON[[]api.Run](h, 0, "runs", "--limit", "1000") {
		runs[fmt.Sprint(run.ID)] = farmtest.JSON[any](h, 0, "runs", "show", fmt.Sprint(run.ID))
	}
	r.save(t, "views.json", views)
	r.save(t, "runs.json", runs)

	dump, err := exec.Command(testenv.Tool(t, "pg_dump"), "--no-owner", "--no-privileges", database).Output()
	require.NoError(t, err)
	// Comments and the lines that only some versions of Postgres know.
	noise := regexp.MustCompile(`(?m)^(--.*|\\(un)?restrict .*|SET transaction_timeout.*|)\n`)
	require.NoError(t, os.WriteFile(r.path("dump.sql"), noise.ReplaceAll(dump, nil), 0o644))
}

// fill uses each feature, and returns what passed between its worker and its runner.
func fill(t *testing.T, h *farmtest.Host, url string) (exchanges []exchange) {
	tapped := t.TempDir()
	tap := h.WriteFile("tap", fmt.Sprintf("#!/bin/bash\nexec %q runner < <(tee %[2]q/$$.in) > >(tee %[2]q/$$.out)\n", h.Program, tapped))
	require.NoError(t, os.Chmod(tap, 0o755))
	machine := farmtest.NewHost(t)
	machine.Program = h.Program
	machine.Setenv("PATH", filepath.Dir(tap)+":"+os.Getenv("PATH"))
	machine.Setenv("KFARM_TOKEN", h.Must("token", "create", "--role", "enroll"))
	worker := machine.StartWorker("box", "--server", url, "--runner", tap, "--label", "rack=1", "--threads", "1", "--option", "cpu.path=portable")

	history := "date,commit,copy (ms)\n"
	for day := 1; day <= 20; day++ {
		history += fmt.Sprintf("2026-01-%02d,c%02d,%d.0%d\n", day, day, 2+day/11, day%3)
	}
	h.Must("import", h.WriteFile("history.csv", history), "--machine", "old-mac", "--branch", "main")
	h.WorkDir = t.TempDir()
	repo := testenv.NewRepo(t, h.WorkDir)
	good := repo.Commit(map[string]string{"kfarm.yaml": recordedSuite, "times.csv": "name,time (ms)\ncopy,10\n"})
	h.Must("run", "smoke", "--case", "odd-length/*", "--variant", "tuned", "--backend", "cpu")
	h.Run("run", "kfarm.yaml").Expect(3)
	repo.Commit(map[string]string{"times.csv": "name,time (ms)\ncopy,20\n"})
	h.Run("run", "kfarm.yaml", "--case", "own").Expect(1)
	h.Run("run", "smoke", "--backend", "ipu", "--case", "odd-length/*", "--variant", "tuned").Expect(4)
	for _, args := range [][]string{
		{"compare", "kfarm.yaml", "--base", good, "--case", "own"},
		{"bisect", "kfarm.yaml", "--good", good, "--bad", "HEAD", "--case", "own"},
		{"runs", "exclude", "1", "--reason", "a noisy neighbour"},
		{"schedule", "create", "nightly", "smoke", "--cron", "0 3 * * *", "--paused"},
		{"changes"},
	} {
		output := h.Run(args...)
		require.LessOrEqual(t, output.Code, 1, output)
	}
	repo.Commit(map[string]string{"own-runner.yaml": ownRunnerSuite})
	h.Must("run", "own-runner.yaml")
	worker.Signal(syscall.SIGTERM)
	worker.Wait()
	require.NotEqual(t, api.Online, h.Machine("box").State)

	requests, err := filepath.Glob(filepath.Join(tapped, "*.in"))
	require.NoError(t, err)
	seen := map[string]bool{}
	for _, path := range requests {
		e := exchange{Request: jsonLines(t, path)[0], Replies: jsonLines(t, strings.TrimSuffix(path, "in")+"out")}
		e.moveFolders("FOLDER")
		// Stopping the worker can cut a canary short.
		if whole := len(e.Replies) > 0 && e.Replies[len(e.Replies)-1]["phase"] == nil; whole && !seen[e.subject()] {
			seen[e.subject()], exchanges = true, append(exchanges, e)
		}
	}
	return exchanges
}

func jsonLines(t *testing.T, path string) (documents []map[string]any) {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	for line := range strings.Lines(string(content)) {
		var document map[string]any
		require.NoError(t, json.Unmarshal([]byte(line), &document))
		documents = append(documents, document)
	}
	return documents
}

func (r release) save(t *testing.T, name string, document any) {
	content, err := json.Marshal(document)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(r.path(name), append(content, '\n'), 0o644))
}
