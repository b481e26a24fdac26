// Package farmtest drives the real kfarm program, as a user would, on loopback. A Host is one machine with a data directory
// of its own, and a Farm is a running "kfarm serve" to which workers can be added.
package farmtest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/api/localfarm"
	"github.com/kernelfarm/kernelfarm/internal/freeport"
	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/job"
)

// MaxWait bounds every wait. It is long, because no test is about speed.
const MaxWait = 3 * time.Minute

// Host is a user's view of one machine: a data directory, a host lock and an environment.
type Host struct {
	t       testing.TB
	Program string
	DataDir string
	// WorkDir is where commands run. It starts as an empty directory outside any repository.
	WorkDir string
	Env     []string
	// User, if set, is who commands run as.
	User *syscall.Credential
}

// NewHost makes a machine on which nothing has run yet. The test fails if it leaves a process there.
func NewHost(t testing.TB) *Host {
	t.Helper()
	if testing.Short() {
		t.Skip("starts real farms")
	}
	dir := t.TempDir()
	h := &Host{t: t, Program: Program(t, "./cmd/kfarm"), DataDir: filepath.Join(dir, "data"), WorkDir: dir}
	h.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return testenv.IsCIVariable(variable) || strings.HasPrefix(variable, "KFARM_") && !strings.HasPrefix(variable, "KFARM_POSTGRES_")
	})
	h.Setenv("KFARM_DATA_DIR", h.DataDir)
	h.Setenv("KFARM_CONFIG", h.WriteFile("no-settings.yaml", ""))
	h.Setenv("KFARM_LOCK_FILE", filepath.Join(dir, "host.lock"))
	h.Setenv("KFARM_ALLOW_READ", programsDir(t))
	h.Setenv("KFARM_ALLOW_WRITE", sharedRoot(t))
	// Other tests keep this machine busy all the time.
	h.Setenv("KFARM_SETTLE_BUSY", "0s")
	t.Cleanup(h.requireNoProcessSoon)
	return h
}

// Setenv sets a variable for later commands.
func (h *Host) Setenv(name, value string) { h.Env = append(h.Env, name+"="+value) }

// WriteFile puts a file in WorkDir and returns its path.
func (h *Host) WriteFile(name, content string) string {
	path := filepath.Join(h.WorkDir, name)
	require.NoError(h.t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

// Run runs a command to its end.
func (h *Host) Run(args ...string) Output {
	h.t.Helper()
	return h.Start(args...).Wait()
}

// Must runs a command that has to succeed, and returns its standard output without the last newline.
func (h *Host) Must(args ...string) string {
	h.t.Helper()
	return strings.TrimSuffix(h.Run(args...).Expect(0).Stdout, "\n")
}

// JSON runs a command with --json, which has to exit with code, and decodes its document.
func JSON[T any](h *Host, code int, args ...string) T {
	h.t.Helper()
	return Decode[T](h.Run(append(args, "--json")...).Expect(code))
}

// Decode reads a command's standard output as one JSON document.
func Decode[T any](o Output) (document T) {
	o.t.Helper()
	require.NoError(o.t, json.Unmarshal([]byte(o.Stdout), &document), o)
	return document
}

// Outcome is the document of run and bench.
type Outcome struct {
	api.Run
	Results []job.Result `json:"results"`
}

// SQL returns the rows of a query.
func (h *Host) SQL(query string) []map[string]any {
	h.t.Helper()
	return JSON[[]map[string]any](h, 0, "sql", query)
}

// Count is the number of rows in a view, with any conditions that follow its name.
func (h *Host) Count(from string) int {
	h.t.Helper()
	return int(h.SQL("select count(*) from " + from)[0]["count"].(float64))
}

// Machine finds a machine by name. It is zero if the farm has none.
func (h *Host) Machine(name string) api.Machine {
	h.t.Helper()
	for _, m := range JSON[[]api.Machine](h, 0, "machines") {
		if m.Name == name {
			return m
		}
	}
	return api.Machine{}
}

// AwaitState waits until a machine is in a state.
func (h *Host) AwaitState(name string, state api.MachineState) {
	h.t.Helper()
	Await(h.t, name+" to be "+string(state), func() bool { return h.Machine(name).State == state })
}

// Await waits until condition holds.
func Await(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for start, pause := time.Now(), 20*time.Millisecond; !condition(); pause = min(time.Second, pause*3/2) {
		if time.Since(start) > MaxWait {
			t.Fatalf("gave up waiting for %s", what)
		}
		time.Sleep(pause)
	}
}

// Farm is a running "kfarm serve", and an admin's view of it through the slim build.
type Farm struct {
	*Host
	// Server is the machine that the orchestrator runs on, and Process the orchestrator.
	Server  *Host
	Process *Process
	URL     string
	args    []string
}

// Serve starts a farm with no machines. The arguments are more flags for "kfarm serve".
func Serve(t testing.TB, args ...string) *Farm {
	t.Helper()
	address := FreeAddress(t)
	f := &Farm{Server: NewHost(t), Host: NewHost(t), URL: "http://" + address, args: append([]string{"serve", "--listen", address}, args...)}
	f.Restart()
	token, err := localfarm.Dir(f.Server.DataDir).Token()
	require.NoError(t, err)
	f.Program = Program(t, "./cmd/kfarm", "slim")
	f.Setenv("KFARM_SERVER", f.URL)
	f.Setenv("KFARM_TOKEN", token)
	return f
}

// Restart starts the orchestrator again after its process has ended.
func (f *Farm) Restart() {
	f.t.Helper()
	f.Process = f.Server.Start(f.args...)
	f.Process.AwaitLog("listening")
}

// NewMachine makes a host that holds an enrolment token for the farm.
func (f *Farm) NewMachine() *Host {
	f.t.Helper()
	h := NewHost(f.t)
	h.Program = f.Program
	h.Setenv("KFARM_SERVER", f.URL)
	h.Setenv("KFARM_TOKEN", f.Must("token", "create", "--role", "enroll"))
	return h
}

// AddWorker starts a worker on a new machine and waits until it is online.
func (f *Farm) AddWorker(name string, args ...string) *Process {
	f.t.Helper()
	return f.NewMachine().StartWorker(name, args...)
}

// StartWorker starts a worker and waits until it is online.
func (h *Host) StartWorker(name string, args ...string) *Process {
	h.t.Helper()
	worker := h.Start(append([]string{"worker", "--name", name}, args...)...)
	worker.AwaitLog("worker online")
	return worker
}

// FreeAddress is a loopback address that nothing listens on.
func FreeAddress(t testing.TB) string {
	port, err := freeport.Reserve(0)
	require.NoError(t, err)
	return fmt.Sprint("127.0.0.1:", port)
}
