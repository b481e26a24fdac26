package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
)

const oneResult = "echo BenchmarkX 1 1000 ns/op"

func TestAJobOnTheOrchestratorsHostIsContained(t *testing.T) {
	t.Parallel()
	f := farmtest.Serve(t, "--local-worker", "--name", "local")
	f.Process.AwaitLog("worker online")
	repo := checkout(t, f.Host)
	require.Regexp(t, "landlock|namespaces|seatbelt", f.Must("machines"))

	// It cannot read the admin token.
	repo.Commit(map[string]string{"kfarm.yaml": fmt.Sprintf("suite: s\nbenchmarks: [{name: x, command: 'wc %s/admin.token; %s'}]", f.Server.DataDir, oneResult)})
	f.Run("run", "kfarm.yaml").Expect(3, "1 crashed")
	require.Regexp(t, "admin.token: .*(No such file|Permission denied|not permitted)", f.Must("runs", "logs", "1"))

	// A stale output does not make a wrong answer right.
	repo.Commit(map[string]string{"kfarm.yaml": `suite: s
benchmarks:
  - {name: right, check: echo 42 >answer, command: 'grep -q 42 answer; ` + oneResult + `'}
  - {name: wrong, check: grep -q 42 answer, command: ` + oneResult + "}"})
	f.Run("run", "kfarm.yaml").Expect(3, "1 incorrect", "1 ok")

	// Each side is told where it runs, and keeps what its build installs.
	journal := filepath.Join(farmtest.Shared(t), "journal")
	suite := `suite: s
build: exit 1
benchmarks:
  - name: x
    build: echo $(cat version) $BENCH_SIDE $BENCH_MACHINE $(env | grep -c _COMMIT=) >~/installed
    command: echo $(cat ~/installed) $BENCH_MACHINE $BENCH_BACKEND $BENCH_SIDE $BENCH_COMMIT >>` + journal + "; " + oneResult
	base := repo.Commit(map[string]string{"kfarm.yaml": suite, "version": "old"})
	head := repo.Commit(map[string]string{"version": "new"})
	f.Run("compare", "kfarm.yaml", "--base", base).Expect(0)
	content, err := os.ReadFile(journal)
	require.NoError(t, err)
	seen := map[string]bool{}
	for line := range strings.Lines(string(content)) {
		seen[strings.TrimSpace(line)] = true
	}
	require.Equal(t, map[string]bool{"old base local 0 local cpu base " + base: true, "new head local 0 local cpu head " + head: true}, seen)
}

func TestTheStoreStaysClosedInAFolderThatJobsMayRead(t *testing.T) {
	t.Parallel()
	public := t.TempDir()
	require.NoError(t, os.Chmod(public, 0o755))
	for _, name := range []string{"store", "models"} {
		require.NoError(t, os.Mkdir(filepath.Join(public, name), 0o755))
	}
	f := farmtest.Serve(t, "--local-worker", "--store", public+"/store", "--allow-read", public)
	f.Process.AwaitLog("worker online")
	f.WriteFile("kfarm.yaml", fmt.Sprintf("suite: s\nbenchmarks: [{name: x, check: 'ls %[1]s/models && ! ls %[1]s/store', command: %s}]", public, oneResult))
	f.Run("run", "kfarm.yaml", "--files", "kfarm.yaml").Expect(0, "1 ok")
}

func TestAMachineThatCannotConfineRefusesUntilItsOwnerOptsOut(t *testing.T) {
	t.Parallel()
	f := farmtest.Serve(t)
	h := f.NewMachine()
	h.Setenv("KFARM_SANDBOX_WITHOUT", "namespaces,landlock,seatbelt")
	worker := h.StartWorker("bare")
	for _, host := range []*farmtest.Host{f.Host, h} {
		host.WriteFile("kfarm.yaml", "suite: s\nbenchmarks: [{name: x, command: "+oneResult+"}]")
	}
	const why = "cannot confine users' code"
	f.Run("run", "kfarm.yaml", "--files", "kfarm.yaml").Expect(4, why, "--no-sandbox", "1 lost")
	f.Run("machines").Expect(0, "refuses users' code")
	require.Contains(t, h.Run("doctor", "--backend", "ipu").Stdout, why)
	requireQuickRunPasses(t, f.Host, "bare")
	h.Run("bench", "kfarm.yaml", "--files", "kfarm.yaml").Expect(0, "1 ok")

	worker.Kill()
	h.StartWorker("bare", "--no-sandbox")
	f.Run("run", "kfarm.yaml", "--files", "kfarm.yaml").Expect(0, "1 ok")
	require.Equal(t, "off", f.Machine("bare").Health.Sandbox)
}

func TestTheOwnerAllowsPathsAndVariables(t *testing.T) {
	t.Parallel()
	h := farmtest.NewHost(t)
	h.Program = farmtest.Program(t, "./cmd/kfarm", "slim")
	model := h.WriteFile("model", "weights")
	h.Setenv("MODEL_PATH", model)
	h.WriteFile("kfarm.yaml", "suite: s\nbenchmarks: [{name: x, check: 'grep -q weights \"$MODEL_PATH\"', command: "+oneResult+"}]")
	bench := func(flags ...string) farmtest.Output {
		return h.Run(append([]string{"bench", "kfarm.yaml", "--files", "kfarm.yaml"}, flags...)...)
	}
	bench("--allow-read", model).Expect(3)
	bench("--allow-env", "MODEL_*").Expect(3)
	bench("--allow-env", "MODEL_*", "--allow-read", model).Expect(0)

	bench("--allow-read", model+"s").Expect(2, "no such file")
	bench("--allow-write", h.WorkDir).Expect(2, "which holds "+h.DataDir)
	bench("--allow-env", "KFARM_TOKEN").Expect(2, "--allow-env")
	bench("--job-memory", "48").Expect(2, "at least 64MiB")
}

func TestTheServicesUserRunsJobs(t *testing.T) {
	t.Parallel()
	f := farmtest.Serve(t)
	h := f.NewMachine()
	withStandInManager(t, h, "systemd")
	h.Setenv("GREETING", "hello")
	h.Must("worker", "install", "--name", "service", "--allow-env", "GREETING")
	f.AwaitState("service", api.Online)
	f.WriteFile("kfarm.yaml", `{suite: s, benchmarks: [{name: x, check: 'test "$(id -u)" != 0 -a $GREETING = hello', command: `+oneResult+"}]}")
	f.Run("run", "kfarm.yaml", "--files", "kfarm.yaml").Expect(0, "1 ok")
	h.Must("worker", "uninstall")
}
