package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/job"
)

// refusedServe runs an orchestrator that is expected not to start.
func refusedServe(t *testing.T, flags ...[]string) farmtest.Output {
	return farmtest.NewHost(t).Run(slices.Concat([]string{"serve", "--listen", "127.0.0.1:0"}, slices.Concat(flags...))...)
}

func TestExternalServicesAndANewNamespace(t *testing.T) {
	t.Parallel()
	s := startExternalServices(t)
	f := farmtest.Serve(t, append(s.farmFlags("lab", "CREATEROLE"), "--temporal-namespace", "brand-new")...)
	f.AddWorker("m")
	requireQuickRunPasses(t, f.Host, "m")
	require.NoDirExists(t, filepath.Join(f.Server.DataDir, "postgres"))
	require.NoDirExists(t, filepath.Join(f.Server.DataDir, "temporal"))
	f.Run("sql", "select * from kfarm.tokens").Expect(2, "permission denied")

	temporal, err := client.Dial(client.Options{HostPort: s.Temporal})
	require.NoError(t, err)
	defer temporal.Close()
	workflowsIn := func(namespace string) int64 {
		answer, err := temporal.CountWorkflow(t.Context(), &workflowservice.CountWorkflowExecutionsRequest{Namespace: namespace})
		require.NoError(t, err)
		return answer.GetCount()
	}
	farmtest.Await(t, "the run to be listed", func() bool { return workflowsIn("brand-new") > 0 })
	require.Zero(t, workflowsIn("kfarm"))

	// The second start alters the read-only login that the first one made.
	f.Process.Kill()
	f.Restart()
	requireQuickRunPasses(t, f.Host, "m")
}

func TestExternalPostgresWithoutCreateRole(t *testing.T) {
	t.Parallel()
	s := startExternalServices(t)
	flags := s.farmFlags("plain", "")
	refusedServe(t, flags).Expect(4, "CREATEROLE", "--sql-url")
	refusedServe(t, flags, []string{"--database-url", s.databaseURL("stranger", "plain")}).Expect(4, "password authentication failed")
	refusedServe(t, flags, []string{"--temporal-address", farmtest.FreeAddress(t), "--sql-url", "unused"}).Expect(4, "connecting to Temporal at")

	s.exec(s.Superuser, "CREATE ROLE reader LOGIN PASSWORD 'reader'")
	s.exec(s.databaseURL("plain", "plain"), "GRANT SELECT ON ALL TABLES IN SCHEMA public TO reader")
	f := farmtest.Serve(t, append(flags, "--sql-url", s.databaseURL("reader", "plain"))...)
	f.AddWorker("m")
	requireQuickRunPasses(t, f.Host, "m")
	require.Equal(t, "reader", f.SQL("select current_user")[0]["current_user"])
	conn, err := pgx.Connect(t.Context(), f.Must("sql", "--url", "--token", newToken(f, api.RoleRead)))
	require.NoError(t, err)
	defer conn.Close(t.Context())
	var user string
	require.NoError(t, conn.QueryRow(t.Context(), "select current_user::text from runs limit 1").Scan(&user))
	require.Equal(t, "reader", user)
}

func TestExternalTemporalWithTLSAndAnAPIKey(t *testing.T) {
	t.Parallel()
	s := startExternalServices(t)
	server, ours := newCertificate(t), newCertificate(t)
	clients := x509.NewCertPool()
	clients.AddCert(ours.pair.Leaf)
	var refused, machinePolls atomic.Int64
	proxy := plainProxy(s.Temporal, true)
	address := startTLSFront(t, &tls.Config{Certificates: []tls.Certificate{server.pair}, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: clients},
		http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !slices.Equal(r.Header.Values("Authorization"), []string{"Bearer right-key"}) {
				const unauthenticated = "16"
				refused.Add(1)
				w.Header().Set("Content-Type", "application/grpc")
				w.Header().Set("Grpc-Status", unauthenticated)
				w.Header().Set("Grpc-Message", "no such API key")
				return
			}
			if strings.HasSuffix(r.URL.Path, "/PollActivityTaskQueue") {
				machinePolls.Add(1)
			}
			proxy.ServeHTTP(w, r)
		}))
	base := append(s.farmFlags("secure", "CREATEROLE"), "--temporal-address", address)
	trust := []string{"--temporal-ca-file", server.file}
	identify := []string{"--temporal-tls-cert", ours.file, "--temporal-tls-key", ours.keyFile}
	key := []string{"--temporal-api-key", "right-key"}

	f := farmtest.Serve(t, slices.Concat(base, trust, identify, key)...)
	f.AddWorker("m")
	requireQuickRunPasses(t, f.Host, "m")
	require.Zero(t, refused.Load(), "every call, the gateway's too, has the key and no worker's token")
	require.Positive(t, machinePolls.Load())
	require.NotContains(t, f.Process.Log(), "right-key")

	refusedServe(t, base, trust, identify, []string{"--temporal-api-key", "wrong-key"}).Expect(4, "no such API key")
	refusedServe(t, base, identify, key).Expect(4, "certificate")
	// Whether the server's alert arrives before the connection closes is a matter of timing.
	refusedServe(t, base, trust, key).Expect(4, "connecting to Temporal at")
	refusedServe(t, base, trust, key, identify[:2]).Expect(2, "must be given together")
}

func TestTwoOrchestratorsShareAFarm(t *testing.T) {
	t.Parallel()
	flags := startExternalServices(t).farmFlags("shared", "CREATEROLE")
	// Started together, they race to migrate the database and to register the namespace.
	flags = append(flags, "--temporal-namespace", "shared")
	third := farmtest.NewHost(t).Start(append([]string{"serve", "--listen", "127.0.0.1:0"}, flags...)...)
	a, b := farmtest.Serve(t, flags...), farmtest.Serve(t, flags...)
	third.AwaitLog("listening")
	third.Kill()

	r := newRig(t)
	machine := r.attach(a.NewMachine())
	machine.Setenv("KFARM_SERVER", b.URL)
	machine.StartWorker("m")
	require.Equal(t, api.Online, a.Machine("m").State)

	finishes := func(survivor *farmtest.Farm, run api.Run) {
		outcome := farmtest.JSON[farmtest.Outcome](survivor.Host, 0, "runs", "watch", fmt.Sprint(run.ID))
		require.Equal(t, []job.Status{job.OK, job.OK, job.OK}, statuses(outcome.Results))
		require.Equal(t, 3, survivor.Count(fmt.Sprint("all_results where run_id = ", run.ID)))
	}
	run := farmtest.JSON[api.Run](a.Host, 0, "run", gatedSuite(a.Host), "--detach")
	r.awaitStarts("gated", 1)
	a.Process.Kill()
	r.openGate()
	finishes(b, run)
	require.Equal(t, 1, r.starts("gated"), "the job in hand was not run again")

	// Now the worker's own orchestrator dies, and the worker moves to the other.
	a.Restart()
	r = newRig(t)
	second := r.attach(b.NewMachine())
	stranded := second.StartWorker("n")
	run = farmtest.JSON[api.Run](b.Host, 0, "run", gatedSuite(b.Host), "--select", "name=n", "--detach")
	r.awaitStarts("gated", 1)
	b.Process.Kill()
	stranded.Kill()
	r.openGate()
	second.StartWorker("n", "--server", a.URL, "--token=")
	finishes(a, run)
}
