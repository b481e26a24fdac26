package chaos

import (
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/shirou/gopsutil/v4/process"
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/internal/atomicfile"
	// The test builds the program. This has go test compile its packages first, and notice when they change.
	"github.com/kernelfarm/kernelfarm/api/client"
	"github.com/kernelfarm/kernelfarm/api/localfarm"
	_ "github.com/kernelfarm/kernelfarm/cli"
	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/postgres"
)

// farm has each of its parts in a process of its own, and a link wherever one talks to another.
type farm struct {
	t *testing.T

	postgresDir            string
	postgres               *postgres.Server
	temporalHost, mainHost *farmtest.Host
	temporal, orchestrator *farmtest.Process
	workers                []*worker

	toPostgres, toTemporal, fromWorkers, fromUsers *link
	user                                           *client.Client
}

// worker is an agent on a host. Several may share one.
type worker struct {
	*farmtest.Process
	name string
	host *host
}

type host struct {
	*farmtest.Host
	disk    *disk
	journal string
}

func startFarm(t *testing.T) *farm {
	f := &farm{t: t, temporalHost: farmtest.NewHost(t), mainHost: farmtest.NewHost(t), postgresDir: t.TempDir()}
	shared, single := newHost(t), newHost(t)
	f.toPostgres, f.toTemporal, f.fromWorkers, f.fromUsers = newLink(t), newLink(t), newLink(t), newLink(t)
	f.startPostgres()
	t.Cleanup(func() { f.postgres.Stop() })
	f.startTemporal()
	f.startOrchestrator()

	admin, err := localfarm.Dir(f.mainHost.DataDir).Token()
	require.NoError(t, err)
	f.user, err = client.New(f.fromUsers.address, admin, client.Options{})
	require.NoError(t, err)
	enrolment, err := f.user.CreateToken(t.Context(), api.TokenRequest{Role: api.RoleEnroll})
	require.NoError(t, err)
	f.workers = []*worker{{name: "a1", host: shared}, {name: "a2", host: shared}, {name: "b", host: single}}
	for _, w := range f.workers {
		w.host.Setenv("KFARM_SERVER", f.fromWorkers.address)
		w.host.Setenv("KFARM_TOKEN", enrolment.Secret)
		w.start()
	}
	return f
}

func newHost(t *testing.T) *host {
	h := &host{Host: farmtest.NewHost(t)}
	h.Program = farmtest.Program(t, "./cmd/kfarm", "slim")
	h.disk, h.journal = newDisk(t, h.DataDir), filepath.Join(farmtest.Shared(t), "journal")
	require.NoError(t, errors.Join(os.WriteFile(h.journal, nil, 0o666), os.Chmod(h.journal, 0o666)))
	h.Setenv("JOURNAL", h.journal)
	h.Setenv("KFARM_ALLOW_ENV", "JOURNAL")
	// Its canary reports a scripted time, so a busy machine is not quarantined.
	h.Setenv("KFARM_RUNNER", farmtest.Program(t, "./e2e/planted/runner"))
	h.Setenv("KFARM_THREADS", "1")
	// A process that the audit has reported must not outlive the test.
	t.Cleanup(func() {
		for _, p := range h.Leftovers() {
			send(syscall.SIGKILL, grab(int(p.Pid), func() bool {
				return slices.ContainsFunc(h.Leftovers(), func(still *process.Process) bool { return still.Pid == p.Pid })
			})...)
		}
	})
	return h
}

func (f *farm) hosts() []*host { return []*host{f.workers[0].host, f.workers[2].host} }

func (f *farm) links() []*link {
	return []*link{f.toPostgres, f.toTemporal, f.fromWorkers, f.fromUsers}
}

func (w *worker) start() { w.Process = w.host.StartWorker(w.name) }

func (f *farm) startPostgres() {
	server, err := postgres.Start(f.t.Context(), postgres.Config{Dir: f.postgresDir, Binaries: os.Getenv("KFARM_POSTGRES_BIN")})
	require.NoError(f.t, err)
	f.postgres = server
	f.toPostgres.leadTo(f.databaseURL().Host)
}

// databaseURL passes no link.
func (f *farm) databaseURL() *url.URL {
	u, err := url.Parse(f.postgres.URL(postgres.Database))
	require.NoError(f.t, err)
	return u
}

func (f *farm) postgresPID() int {
	content, err := os.ReadFile(filepath.Join(f.postgresDir, "data", "postmaster.pid"))
	require.NoError(f.t, err)
	pid, err := strconv.Atoi(strings.Fields(string(content))[0])
	require.NoError(f.t, err)
	return pid
}

func (f *farm) startTemporal() {
	services := f.temporalHost.StartServices("-postgres=false")
	f.temporal = services.Process
	f.toTemporal.leadTo(services.Temporal)
}

func (f *farm) startOrchestrator() {
	database := f.databaseURL()
	database.Host = f.toPostgres.address
	f.orchestrator = f.mainHost.Start("serve", "--listen", "127.0.0.1:0", "--database-url", database.String(), "--temporal-address", f.toTemporal.address)
	f.orchestrator.AwaitLog("listening")
	var published localfarm.Address
	farmtest.Await(f.t, "the orchestrator's address", func() bool {
		return atomicfile.ReadJSON(filepath.Join(f.mainHost.DataDir, "farm.json"), &published) == nil
	})
	f.leadToOrchestrator(strings.TrimPrefix(published.URL, "http://"))
}

func (f *farm) leadToOrchestrator(address string) {
	f.fromWorkers.leadTo(address)
	f.fromUsers.leadTo(address)
}
