package e2e

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	gopsnet "github.com/shirou/gopsutil/v4/net"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/postgres"
)

func embeddedOwner(t *testing.T, f *farmtest.Farm) string {
	owner, err := postgres.ExistingURL(filepath.Join(f.Server.DataDir, "postgres"))
	require.NoError(t, err)
	return owner
}

func awaitHealth(t *testing.T, f *farmtest.Farm, wantStatus int, text string) {
	t.Helper()
	farmtest.Await(t, "/healthz to say "+text, func() bool {
		status, body := request(t, f, "", "GET", "/healthz", "")
		return status == wantStatus && strings.Contains(body, text)
	})
}

func TestTheEmbeddedServersAdmitNoLocalUser(t *testing.T) {
	t.Parallel()
	f := farmtest.Serve(t)
	sockets, err := gopsnet.ConnectionsPid("tcp", int32(f.Process.PID()))
	require.NoError(t, err)
	var temporalPorts int
	for _, socket := range sockets {
		address := fmt.Sprint(socket.Laddr.IP, ":", socket.Laddr.Port)
		if socket.Status != "LISTEN" || "http://"+address == f.URL {
			continue
		}
		temporalPorts++
		require.Equal(t, "127.0.0.1", socket.Laddr.IP)
		for _, transport := range []credentials.TransportCredentials{
			insecure.NewCredentials(),
			credentials.NewTLS(&tls.Config{InsecureSkipVerify: true}),
			credentials.NewTLS(&tls.Config{InsecureSkipVerify: true, GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
				return new(newCertificate(t).pair), nil
			}}),
		} {
			conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(transport), grpc.WithNoProxy())
			require.NoError(t, err)
			_, err = grpc_health_v1.NewHealthClient(conn).Check(t.Context(), &grpc_health_v1.HealthCheckRequest{})
			require.Equal(t, codes.Unavailable, status.Code(err), "%s answered: %v", address, err)
			require.NoError(t, conn.Close())
		}
	}
	require.Equal(t, 3, temporalPorts, "frontend, history and matching")

	owner := embeddedOwner(t, f)
	conn, err := pgx.Connect(t.Context(), owner)
	require.NoError(t, err)
	defer func() { _ = conn.Close(t.Context()) }()
	var methods, socketFolders string
	require.NoError(t, conn.QueryRow(t.Context(), `
		SELECT string_agg(DISTINCT auth_method, ','), current_setting('unix_socket_directories') FROM pg_hba_file_rules`).Scan(&methods, &socketFolders))
	require.Equal(t, []string{"scram-sha-256", ""}, []string{methods, socketFolders})
	stranger, err := url.Parse(owner)
	require.NoError(t, err)
	stranger.User = url.User(stranger.User.Username())
	_, err = pgx.Connect(t.Context(), stranger.String())
	require.ErrorContains(t, err, "password authentication failed")
	for _, name := range []string{"postgres/login.json", "postgres/data", "temporal"} {
		info, err := os.Stat(filepath.Join(f.Server.DataDir, name))
		require.NoError(t, err)
		require.Zero(t, info.Mode().Perm()&0o077, name)
	}
}

func TestServeRestartsItsPostgres(t *testing.T) {
	t.Parallel()
	f, r := farmtest.Serve(t), newRig(t)
	r.attach(f.NewMachine()).StartWorker("a")
	run := f.Start("run", gatedSuite(f.Host))
	r.awaitStarts("gated", 1)

	data := filepath.Join(f.Server.DataDir, "postgres", "data")
	kill := func() {
		content, err := os.ReadFile(filepath.Join(data, "postmaster.pid"))
		require.NoError(t, err)
		pid, err := strconv.Atoi(strings.Fields(string(content))[0])
		require.NoError(t, err)
		require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
	}
	kill()
	f.Process.AwaitLog("runs again")

	// Without its data it must keep trying, and not start as an empty farm.
	require.NoError(t, os.Rename(filepath.Join(data, "PG_VERSION"), filepath.Join(data, "away")))
	kill()
	f.Process.AwaitLog("does not start")
	awaitHealth(t, f, http.StatusServiceUnavailable, "Postgres")
	require.NoError(t, os.Rename(filepath.Join(data, "away"), filepath.Join(data, "PG_VERSION")))
	awaitHealth(t, f, http.StatusOK, `"ok"`)

	r.openGate()
	run.Wait().Expect(0, "3 ok")
}

func TestHealthSaysWhenTheFarmCannotStore(t *testing.T) {
	t.Parallel()
	services := startExternalServices(t)
	f := farmtest.Serve(t, services.farmFlags("watched", "CREATEROLE")...)
	awaitHealth(t, f, http.StatusOK, `"ok"`)
	require.Contains(t, f.Process.Log(), "temp_file_limit", "an owner who is no superuser is told what to grant")

	for _, readOnly := range []bool{true, false} {
		services.exec(services.Superuser, fmt.Sprint("ALTER SYSTEM SET default_transaction_read_only = ", readOnly), "SELECT pg_reload_conf()")
		if readOnly {
			awaitHealth(t, f, http.StatusServiceUnavailable, "read-only")
		}
	}
	awaitHealth(t, f, http.StatusOK, `"ok"`)

	t.Run("a full or read-only disk", func(t *testing.T) {
		dir := f.Server.DataDir
		if unix.Mount("health", dir, "tmpfs", 0, "size=1m") != nil {
			t.Skip("this user cannot mount a tmpfs")
		}
		defer func() { require.NoError(t, unix.Unmount(dir, unix.MNT_DETACH)) }()
		awaitHealth(t, f, http.StatusServiceUnavailable, "data directory")
		require.NoError(t, unix.Mount("", dir, "", unix.MS_REMOUNT, "size=1g"))
		awaitHealth(t, f, http.StatusOK, `"ok"`)
		require.NoError(t, unix.Mount("", dir, "", unix.MS_REMOUNT|unix.MS_RDONLY, ""))
		awaitHealth(t, f, http.StatusServiceUnavailable, "data directory")
	})

	// Postgres is in a process group of its own, so this stops only Temporal.
	services.Process.Signal(syscall.SIGSTOP)
	awaitHealth(t, f, http.StatusServiceUnavailable, "Temporal")
	services.Process.Signal(syscall.SIGCONT)
	awaitHealth(t, f, http.StatusOK, `"ok"`)
}
