package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/api/localfarm"
	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
)

// On "serve --local-worker" a job runs beside the farm's own files, and any read token can fetch its log.
func TestACITokenDoesNotLeadToTheAdminToken(t *testing.T) {
	t.Parallel()
	f := farmtest.Serve(t, "--local-worker")
	f.Process.AwaitLog("worker online")
	setSecret(t, f.Host, "another", "API_KEY", apiKey)
	admin, err := localfarm.Dir(f.Server.DataDir).Token()
	require.NoError(t, err)

	// The job says for itself whether it could read each file, since masking would hide the content.
	private := []string{"admin.token", "secrets.key", "postgres/login.json", "postgres/data/PG_VERSION", "temporal/temporal.log"}
	script := "#!/bin/sh\n"
	for _, name := range private {
		path := filepath.Join(f.Server.DataDir, name)
		require.FileExists(t, path)
		script += fmt.Sprintf("if cat '%s' >&2; then echo \"$1 read %s\"; else echo \"$1 was denied %[2]s\"; fi >&2\n", path, name)
	}
	script += fmt.Sprintf("if cat /proc/%d/environ >/dev/null; then echo \"$1 read the server's variables\"; fi >&2\n", f.Process.PID())
	script += "echo \"$1 had $(cat given)\" >&2\n"
	checkout(t, f.Host).Commit(map[string]string{
		"look": script, "given": admin,
		"kfarm.yaml": "suite: curious\nbuild: ./look build\nbenchmarks:\n  - name: b\n    command: ./look job; echo \"Benchmark_$(cat given) 1 25 ns/op\"\n",
	})

	report := f.Run("run", "kfarm.yaml", "--token", newToken(f, api.RoleCI)).Expect(0, "_***").Stdout
	log := f.Must("runs", "logs", "1", "--token", newToken(f, api.RoleRead))
	for _, who := range []string{"build", "job"} {
		require.NotContains(t, log, who+" read ")
		require.Contains(t, log, who+" had ***")
		for _, name := range private {
			require.Contains(t, log, who+" was denied "+name)
		}
	}
	require.NotContains(t, log+report, strings.TrimPrefix(admin, "kfarm_"))
}
