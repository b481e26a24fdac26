package e2e

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/shirou/gopsutil/v4/process"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/worker/service"
	"github.com/kernelfarm/kernelfarm/worker/service/servicetest"
)

// withStandInManager keeps a host's service within its own directory.
func withStandInManager(t *testing.T, h *farmtest.Host, manager string) *servicetest.Machine {
	m := servicetest.New(t, filepath.Join(h.WorkDir, "machine"))
	h.Setenv("PATH", m.Path)
	h.Setenv("HOME", m.Home)
	h.Setenv("KFARM_SERVICE_ROOT", m.Root)
	h.Setenv("KFARM_SERVICE_MANAGER", manager)
	return m
}

// copyOfProgram is a program that the test may delete, as "go run" does.
func copyOfProgram(t *testing.T, h *farmtest.Host) string {
	path := filepath.Join(h.WorkDir, "downloaded")
	cp := *h
	cp.Program = "cp"
	cp.Must(h.Program, path)
	require.FileExists(t, path)
	return path
}

// labelFlag spells any two labels for --label.
func labelFlag(t *testing.T, first, second string) string {
	var text strings.Builder
	require.NoError(t, csv.NewWriter(&text).WriteAll([][]string{{first, second}}))
	return "--label=" + strings.TrimSpace(text.String())
}

func TestInstalledWorkerServesTheFarm(t *testing.T) {
	t.Parallel()
	f := farmtest.Serve(t)
	for _, manager := range []string{"systemd", "launchd"} {
		r := newRig(t)
		h := r.attach(f.NewMachine())
		m := withStandInManager(t, h, manager)
		h.DataDir = filepath.Join(h.WorkDir, `100% "my" $data <&>`)
		h.Setenv("KFARM_DATA_DIR", filepath.Base(h.DataDir))
		h.Setenv("POPLAR_NOTE", "from the shell")
		h.Run("worker", "status").Expect(4, "not installed")

		slim := h.Program
		h.Program = copyOfProgram(t, h)
		const quoted, listed = `%h $HOME \ <&> 19"`, `a=b,c='d'`
		installed := farmtest.JSON[service.Status](h, 0, "worker", "install", "--name", manager, labelFlag(t, "quoted="+quoted, "listed="+listed))
		require.NoError(t, os.Remove(h.Program))
		h.Program = slim
		f.AwaitState(manager, api.Online)
		machine := f.Machine(manager)
		require.Equal(t, []string{quoted, listed}, []string{machine.Labels["quoted"], machine.Labels["listed"]})
		requireOnlyItsOwnToken(t, h, installed)

		// A typo stops nothing, and a refusal brings the earlier service back.
		h.Run("worker", "install", "--server", farmtest.FreeAddress(t)).Expect(4, "cannot reach the farm")
		require.Equal(t, installed.PID, farmtest.JSON[service.Status](h, 0, "worker", "status").PID)
		h.Run("worker", "install", "--token=", "--data-dir", "elsewhere").Expect(2, "not enrolled")
		farmtest.Await(t, "the worker's return", func() bool { return strings.Count(m.Log(), "worker online") == 2 })

		// Installing again needs no token, and waits for the job in hand.
		run := f.Start("run", gatedSuite(f.Host), "--select", "name="+manager, "--json")
		r.awaitStarts("gated", 1)
		again := h.Start("worker", "install", "--token=", "--name", manager, "--label", "rack=2")
		farmtest.Await(t, "SIGTERM", func() bool { return strings.Count(m.Log(), "stopping once") == 2 })
		require.False(t, again.Exited())
		r.openGate()
		again.Wait().Expect(0, "running as process")
		outcome := farmtest.Decode[farmtest.Outcome](run.Wait().Expect(0))
		require.Equal(t, []job.Status{job.OK, job.OK, job.OK}, statuses(outcome.Results))
		require.Equal(t, 1, r.starts("gated"))

		h.Must("worker", "upgrade")
		f.AwaitState(manager, api.Online)
		after := f.Machine(manager)
		require.Equal(t, []string{machine.ID, "2", ""}, []string{after.ID, after.Labels["rack"], after.Labels["quoted"]})

		f.Must("machines", "retire", manager)
		farmtest.Await(t, "the worker to be turned away", func() bool { return h.Run("worker", "status").Code != 0 })
		h.Run("worker", "status").Expect(4, "exit code 2")
		h.Run("worker", "uninstall").Expect(0, "removed")
		require.NoFileExists(t, installed.File)
		h.Run("worker", "uninstall").Expect(0, "not installed")
		h.Run("worker", "upgrade").Expect(2, "not installed")
	}
}

func requireOnlyItsOwnToken(t *testing.T, h *farmtest.Host, status service.Status) {
	file, err := os.ReadFile(status.File)
	require.NoError(t, err)
	worker, err := process.NewProcess(int32(status.PID))
	require.NoError(t, err)
	users, err := worker.Uids()
	require.NoError(t, err)
	require.NotContains(t, users, uint32(0))
	commandLine, err := worker.Cmdline()
	require.NoError(t, err)
	require.NotContains(t, string(file)+commandLine, "kfarm_")
	require.NotContains(t, string(file), "KFARM_TOKEN")
	require.Contains(t, string(file), "from the shell")

	identities, err := filepath.Glob(filepath.Join(h.DataDir, "workers", "*.json"))
	require.NoError(t, err)
	require.Len(t, identities, 1)
	info, err := os.Stat(identities[0])
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o600), info.Mode())
}

// Run as an ordinary user, the test above covers this.
func TestOrdinaryUserInstallsAWorker(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 {
		t.Skip("only root can become another user")
	}
	const nobody = 65534
	f := farmtest.Serve(t)
	h := f.NewMachine()
	m := withStandInManager(t, h, "systemd")
	require.NoError(t, os.Chmod(filepath.Dir(h.WorkDir), 0o755))
	require.NoError(t, os.Chown(h.WorkDir, nobody, nobody))
	h.User = &syscall.Credential{Uid: nobody, Gid: nobody}

	status := farmtest.JSON[service.Status](h, 0, "worker", "install", "--name", "desk")
	require.Equal(t, filepath.Join(m.Home, ".config/systemd/user/kfarm-worker.service"), status.File)
	require.Contains(t, m.Calls(), fmt.Sprint("loginctl --no-ask-password enable-linger ", nobody))
	f.AwaitState("desk", api.Online)
	requireQuickRunPasses(t, f.Host, "desk")
	h.Must("worker", "uninstall")
	require.Equal(t, api.Stopped, f.Machine("desk").State)
}

func TestPrintingTheServiceTouchesNothing(t *testing.T) {
	t.Parallel()
	h := farmtest.NewHost(t)
	h.Program = farmtest.Program(t, "./cmd/kfarm", "slim")
	m := withStandInManager(t, h, "systemd")
	h.Setenv("KFARM_CONFIG", h.WriteFile("settings.yaml", "token: kfarm_SECRET\nthreads: 3\nlabel: {rack: 7}\n"))
	h.Setenv("NVIDIA_API_KEY", "SECRET")
	for manager, mark := range map[string]string{"systemd": "KillMode=mixed", "launchd": "<string>Interactive</string>"} {
		printed := h.Run("worker", "install", "--print", "--service-manager", manager, "--server", "https://"+farmtest.FreeAddress(t),
			"--ca-file", "ca.pem", "--lock-file", "my.lock", "--option", "cpu.path=portable").
			Expect(0, mark, "--server=https://127.0.0.1:", "--threads=3", "--label=rack=7", "--option=cpu.path=portable", "--data-dir="+h.DataDir, "NVIDIA_API_KEY")
		require.Regexp(t, `--ca-file=/.*/ca\.pem`, printed.Stdout)
		require.Regexp(t, `--lock-file=/.*/my\.lock`, printed.Stdout)
		require.NotContains(t, printed.Stdout, "SECRET")
	}
	h.Must("worker", "install", "--print")
	h.Run("worker", "install").Expect(2, "--server")
	h.Run("worker", "install", "--print", "--name", "a b").Expect(2, "machine name")
	h.Run("worker", "install", "--print", "--option", "cpu.x=a\nb").Expect(2, "control characters")

	require.Empty(t, m.Calls())
	for _, untouched := range []string{h.DataDir, filepath.Join(m.Root, "etc"), filepath.Join(m.Root, "usr"), filepath.Join(m.Root, "Library")} {
		require.NoDirExists(t, untouched)
	}
	home, err := os.ReadDir(m.Home)
	require.NoError(t, err)
	require.Empty(t, home)
}
