package e2e

import (
	"crypto/tls"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/internal/testenv"
)

// reachByTLS points the farm's admin, and machines made from now on, at another address.
func reachByTLS(f *farmtest.Farm, address string, c certificate) {
	f.URL = "https://" + address
	f.Setenv("KFARM_SERVER", f.URL)
	f.Setenv("KFARM_CA_FILE", c.file)
}

func TestServeWithACertificate(t *testing.T) {
	t.Parallel()
	c := newCertificate(t)
	f := farmtest.Serve(t, "--tls-cert", c.file, "--tls-key", c.keyFile)
	address := strings.TrimPrefix(f.URL, "http://")
	f.Run("machines").Expect(2, "400 Bad Request")
	reachByTLS(f, address, c)

	machine := f.NewMachine()
	withStandInManager(t, machine, "systemd")
	for _, command := range [][]string{{"worker"}, {"worker", "install"}, {"machines"}} {
		machine.Run(command...).Expect(2, "certificate", "--ca-file")
	}
	machine.Run("worker", "--ca-file", newCertificate(t).file).Expect(2, "unknown authority")
	machine.Run("worker", "--ca-file", c.keyFile).Expect(2, "holds no PEM certificate")
	machine.Run("worker", "--ca-file", c.file, "--server", strings.Replace(f.URL, "127.0.0.1", "localhost", 1)).Expect(2, "wanted to match localhost")
	require.Zero(t, f.Machine("m"))

	machine.Must("worker", "install", "--name", "m", "--ca-file", c.file)
	f.AwaitState("m", "online")
	requireQuickRunPasses(t, f.Host, "m")
	// On the server itself, commands need no settings.
	require.NotZero(t, f.Server.Machine("m"))

	require.Contains(t, f.Process.Printed(), "The farm is at "+f.URL+"\n")
	require.Contains(t, f.Process.Printed(), filepath.Join(f.Server.DataDir, "admin.token"))
	require.NotContains(t, f.Process.Printed(), "kfarm_")
	for _, host := range []*farmtest.Host{f.Host, f.Server} {
		started := host.Run("run", "smoke", "--detach", "--json")
		started.Expect(0, fmt.Sprint(f.URL, "/runs/", farmtest.Decode[api.Run](started).ID, "\n"))
	}
	require.Regexp(t, "^"+f.URL+`/runs/1#share=kfarm_\w+$`, f.Server.Must("share", "run", "1", "--for", "a vendor"))
	chart := fmt.Sprint(f.SQL("select name from correctness_history")[0]["name"])
	require.Regexp(t, "^"+f.URL+`/history\?.*#share=kfarm_\w+$`, f.Must("share", "chart", chart, "--machine", "m", "--expires", "1h"))
	require.Contains(t, f.Must("share", "list"), "a vendor")
	f.Must("share", "revoke", "1")
	require.NotRegexp(t, "a vendor|kfarm_", f.Must("share", "list", "--json"))
	require.NotContains(t, f.Process.Log(), "kfarm_")
	login := f.Must("sql", "--url", "--token", newToken(f, api.RoleRead))
	require.Contains(t, login, "@"+address+"/kfarm?sslmode=verify-full")
	answer, err := exec.Command(testenv.Tool(t, "psql"), "--no-psqlrc", "--csv", login, "--command", "select machine from machines").CombinedOutput()
	require.NoError(t, err, "%s", answer)
	require.Equal(t, "machine\nm\n", string(answer))

	refusedServe(t, []string{"--tls-cert", c.file, "--tls-key", newCertificate(t).keyFile}).Expect(2, "does not match")
}

func TestWorkerBehindATLSProxy(t *testing.T) {
	t.Parallel()
	c, f := newCertificate(t), farmtest.Serve(t)
	front := func(passGRPC bool) string {
		return startTLSFront(t, &tls.Config{Certificates: []tls.Certificate{c.pair}}, plainProxy(strings.TrimPrefix(f.URL, "http://"), passGRPC))
	}
	withGRPC, withoutGRPC := front(true), front(false)
	reachByTLS(f, withGRPC, c)
	f.AddWorker("m", "--ca-file", c.file)
	requireQuickRunPasses(t, f.Host, "m")

	reachByTLS(f, withoutGRPC, c)
	h := f.NewMachine()
	m := withStandInManager(t, h, "systemd")
	h.Run("worker", "install", "--name", "n", "--ca-file", c.file).Expect(4, "must pass gRPC")
	require.Empty(t, m.Calls())
	require.Zero(t, f.Machine("n"))
	h.Run("worker", "--name", "n", "--ca-file", c.file).Expect(4, "must pass gRPC")
}

func TestWorkerBehindNginx(t *testing.T) {
	t.Parallel()
	nginx := testenv.Tool(t, "nginx", "/usr/sbin/nginx")
	c, f, address := newCertificate(t), farmtest.Serve(t), farmtest.FreeAddress(t)
	site, err := os.ReadFile(filepath.Join(testenv.Root(t), "deploy", "nginx.conf"))
	require.NoError(t, err)
	require.Equal(t, 1, strings.Count(string(site), "listen "))
	require.Contains(t, string(site), "listen 443 ")
	config := "daemon off; pid pid; error_log stderr; events {} http { access_log off;\n"
	for _, kind := range []string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi"} {
		config += kind + "_temp_path " + kind + ";\n"
	}
	config += strings.NewReplacer(
		"listen 443", "listen "+address, "127.0.0.1:7480", strings.TrimPrefix(f.URL, "http://"),
		"/etc/kfarm/farm.pem", c.file, "/etc/kfarm/farm.key", c.keyFile,
	).Replace(string(site)) + "}"

	h := farmtest.NewHost(t)
	h.Program = nginx
	proxy := h.Start("-p", h.WorkDir, "-e", "stderr", "-c", h.WriteFile("nginx.conf", config))
	farmtest.Await(t, "nginx to listen", func() bool {
		require.False(t, proxy.Exited(), proxy.Log())
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	reachByTLS(f, address, c)
	machine := f.NewMachine()
	machine.Must("worker", "enroll", "--name", "m", "--ca-file", c.file)
	machine.StartWorker("m", "--ca-file", c.file, "--token=")
	requireQuickRunPasses(t, f.Host, "m")
}
