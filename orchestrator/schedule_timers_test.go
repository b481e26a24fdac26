package orchestrator_test

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
	"go.temporal.io/server/common/dynamicconfig"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/internal/freeport"
	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/orchestrator/access"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/postgres/postgrestest"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/temporal"
	"github.com/kernelfarm/kernelfarm/orchestrator/schedules"
	"github.com/kernelfarm/kernelfarm/report"
)

// sharedClusterSettings reads the file as Temporal does.
func sharedClusterSettings(t *testing.T) dynamicconfig.ConfigValueMap {
	content, err := os.ReadFile(filepath.Join(testenv.Root(t), "deploy/temporal-settings.yaml"))
	require.NoError(t, err)
	file := dynamicconfig.LoadYamlFile(content)
	require.Empty(t, file.Errors)
	require.Empty(t, file.Warnings)
	require.NotEmpty(t, file.Map)
	return file.Map
}

func TestTheSettingsLeaveOtherNamespacesAlone(t *testing.T) {
	for key, values := range sharedClusterSettings(t) {
		ours := dynamicconfig.ConstrainedValue{Constraints: dynamicconfig.Constraints{Namespace: temporal.Namespace}, Value: temporal.Settings(nil)[key]}
		require.Equal(t, []dynamicconfig.ConstrainedValue{ours}, values, key)
	}
}

// startTemporalCLI runs the server in Temporal's own command line, which is older than the embedded one.
func startTemporalCLI(t *testing.T) *temporal.Server {
	port, err := freeport.Reserve(0)
	require.NoError(t, err)
	cmd := exec.Command(testenv.Tool(t, "temporal"), "server", "start-dev", "--headless", "--log-level", "never",
		"--ip", "127.0.0.1", "--port", fmt.Sprint(port), "--namespace", temporal.Namespace,
		"--dynamic-config-value", "frontend.enableServerVersionCheck=false")
	for key, values := range sharedClusterSettings(t) {
		cmd.Args = append(cmd.Args, "--dynamic-config-value", fmt.Sprint(key, "=", values[0].Value))
	}
	cmd.Env, cmd.Stderr = []string{"HOME=" + t.TempDir()}, t.Output()
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	server := &temporal.Server{Address: fmt.Sprint("127.0.0.1:", port)}
	farmtest.Await(t, "Temporal to answer", func() bool {
		c, err := client.DialContext(t.Context(), client.Options{HostPort: server.Address, Logger: slog.New(slog.DiscardHandler)})
		if err == nil {
			c.Close()
		}
		return err == nil
	})
	return server
}

func TestSchedulesFireOnAnExternalTemporal(t *testing.T) {
	database := postgrestest.Start(t).NewDatabase(t)
	testScheduleKeepsFiring(startFarm(t, database, startTemporalCLI(t)))
}

func testScheduleKeepsFiring(f *farm) {
	ctx, service := f.t.Context(), schedules.Service{Runs: f.Runs}
	timer := f.schedule(api.ScheduleRequest{Cadence: api.Cadence{Every: 1}})
	awaitFiring := func(when string) {
		since := time.Now()
		farmtest.Await(f.t, "a firing "+when, func() bool {
			s, err := schedules.Find(ctx, f.DB, "s")
			require.NoError(f.t, err)
			return len(s.Firings) > 0 && s.Firings[0].DueAt.After(since)
		})
	}
	pause := func() {
		_, err := service.Pause(ctx, "s", true)
		require.NoError(f.t, err)
		// The clock stops at the first time that falls due during a pause.
		time.Sleep(1500 * time.Millisecond)
	}
	awaitFiring("of a new schedule")

	pause()
	_, err := service.Pause(ctx, "s", false)
	require.NoError(f.t, err)
	awaitFiring("after a pause")

	pause()
	require.NoError(f.t, schedules.SetPaused(ctx, f.DB, "s", false))
	require.NoError(f.t, timer.Unpause(ctx, client.ScheduleUnpauseOptions{}))
	_, err = service.Get(ctx, "s")
	require.NoError(f.t, err)
	awaitFiring("of a timer that was resumed as the first release did")
}

func testOverdueIsReported(f *farm) {
	ctx := f.t.Context()
	f.schedule(api.ScheduleRequest{Cadence: api.Cadence{Cron: "0 3 29 2 *"}})
	token, err := access.CreateToken(ctx, f.DB, api.TokenRequest{Role: api.RoleRead})
	require.NoError(f.t, err)
	requireReports := func(state, metric string) {
		listed, err := f.api.Schedules(ctx)
		require.NoError(f.t, err)
		require.Contains(f.t, report.Schedules(listed), state)
		request, answer := httptest.NewRequest(http.MethodGet, "/metrics", nil), httptest.NewRecorder()
		request.Header.Set("Authorization", "Bearer "+token.Secret)
		f.Handler.ServeHTTP(answer, request)
		require.Contains(f.t, answer.Body.String(), `kfarm_schedule_overdue{schedule="s"} `+metric)
	}
	requireReports("active", "0")
	// Ten years pass without a firing.
	_, err = f.DB.Exec(ctx, `UPDATE kfarm.schedules SET due_at = due_at - interval '10 years'`)
	require.NoError(f.t, err)
	requireReports("OVERDUE since", "1")
	_, err = schedules.Service{Runs: f.Runs}.Trigger(ctx, "s")
	require.NoError(f.t, err)
	requireReports("active", "0")
}
