package scale

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	temporalclient "go.temporal.io/sdk/client"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/api/client"
	"github.com/kernelfarm/kernelfarm/api/localfarm"
	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/internal/temporallog"
	"github.com/kernelfarm/kernelfarm/job"
)

// lab is a real "kfarm serve" with no machines yet.
type lab struct {
	t            testing.TB
	admin        *client.Client
	orchestrator *farmtest.Process
	// The rest are set if Temporal has a process of its own.
	services        *farmtest.Process
	temporal        temporalclient.Client
	temporalAddress string
}

var quiet = slog.New(slog.DiscardHandler)

// startEmbeddedLab has everything in the orchestrator's process, as is the default.
func startEmbeddedLab(t testing.TB, flags ...string) *lab {
	f := farmtest.Serve(t, flags...)
	token, err := localfarm.Dir(f.Server.DataDir).Token()
	require.NoError(t, err)
	admin, err := client.New(f.URL, token, client.Options{})
	require.NoError(t, err)
	return &lab{t: t, admin: admin, orchestrator: f.Process}
}

// startLab runs the same servers outside the orchestrator, so that Temporal can be used, and watched, by itself.
func startLab(t testing.TB) *lab {
	services := farmtest.NewHost(t).StartServices()
	l := startEmbeddedLab(t, "--database-url", services.Superuser, "--temporal-address", services.Temporal)
	temporal, err := temporalclient.Dial(temporalOptions(services.Temporal))
	require.NoError(t, err)
	t.Cleanup(temporal.Close)
	l.services, l.temporal, l.temporalAddress = services.Process, temporal, services.Temporal
	return l
}

func temporalOptions(address string) temporalclient.Options {
	return temporalclient.Options{HostPort: address, Namespace: "kfarm", Logger: temporallog.New(quiet), WorkerHeartbeatInterval: -1}
}

// requestFor asks every machine for so many jobs, each a series of its own.
func requestFor(jobs int) api.RunRequest {
	var suite strings.Builder
	suite.WriteString("suite: scale\nbenchmarks:\n- op: matmul\n  params: {m: 64, n: 64, k: 64}\n  cases:\n")
	for i := range jobs {
		fmt.Fprintf(&suite, "   c%d: {}\n", i)
	}
	return api.RunRequest{SuiteYAML: suite.String()}
}

func (l *lab) submit(request api.RunRequest) int64 {
	run, err := l.admin.Submit(context.Background(), request)
	require.NoError(l.t, err)
	return run.ID
}

// follow collects a run's results as "kfarm run" does, and requires its verdict and their number.
func (l *lab) follow(runID int64, verdict job.Verdict, results int) {
	follower := client.Follower{Client: l.admin, RunID: runID, MaxOutage: farmtest.MaxWait}
	require.NoError(l.t, follower.Follow(l.t.Context()))
	require.Equal(l.t, verdict, follower.Run.Verdict, "%+v", job.TallyOf(follower.Results))
	require.Equal(l.t, results, len(follower.Results))
}
