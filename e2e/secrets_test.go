package e2e

import (
	"archive/zip"
	"encoding/base64"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
)

const (
	apiKey  = "Zq7/xW+9-key-of-the-api"
	keyFile = "-----BEGIN KEY-----\nMIIEvQIBADANBgkq\nhkiG9w0BAQEFAASC\n-----END KEY-----\n"
)

// setSecret returns what the command printed.
func setSecret(t *testing.T, h *farmtest.Host, project, name, input string) string {
	cmd := exec.Command(h.Program, "secret", "set", name, "--project", project)
	cmd.Env, cmd.Stdin = h.Env, strings.NewReader(input)
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, string(output))
	return string(output)
}

func requireNoSecret(t *testing.T, text, where string) {
	t.Helper()
	for _, part := range []string{apiKey[:8], apiKey[15:], "MIIEvQIB", "BAQEFAASC", base64.StdEncoding.EncodeToString([]byte(apiKey))[:12]} {
		require.False(t, strings.Contains(text, part), "%s holds %s", where, part)
	}
}

// The lengths show that the values arrived whole, and the suite itself holds none of them.
var secretSuite = fmt.Sprintf(`project: demo
suite: secretive
build: test -z "${API_KEY-}${KEY_FILE-}"
benchmarks:
  - name: needs
    secrets: [API_KEY, KEY_FILE]
    check: test ${#API_KEY} = %d && test ${#KEY_FILE} = %d
    command: |
      { echo "plain $API_KEY"; printf %%s "${API_KEY%%-key*}"; sleep 0.1; echo "-key${API_KEY#*-key}"; echo "$KEY_FILE"; echo "u:$API_KEY" | base64; } >&2
      echo "{\"name\": \"row-$API_KEY\", \"seconds\": 0.001}"
  - name: other
    check: test -z "${API_KEY-}${KEY_FILE-}"
    command: |
      echo '{"name": "row", "seconds": 0.001}'
`, len(apiKey), len(keyFile))

func TestSecretsReachOnlyTheJobThatNamesThem(t *testing.T) {
	t.Parallel()
	f := farmtest.Serve(t)
	worker := f.AddWorker("a")
	repo := checkout(t, f.Host)
	repo.Commit(map[string]string{"kfarm.yaml": secretSuite})
	anyProject := f.Must("token", "create", "--role", "ci", "--name", "everywhere")

	setSecret(t, f.Host, "elsewhere", "API_KEY", "another project's")
	f.Run("run", "kfarm.yaml").Expect(2, "kfarm secret set API_KEY --project demo")
	require.Contains(t, setSecret(t, f.Host, "demo", "API_KEY", apiKey+"\r\n"), "everywhere")
	requireNoSecret(t, setSecret(t, f.Host, "demo", "KEY_FILE", keyFile), "the answer")
	f.Run("secret", "set", "EMPTY", "--project", "demo").Expect(2, "empty")
	f.Run("secret", "delete", "API_KEY", "--project", "demo", "--token", anyProject).Expect(2, "role admin")
	require.Len(t, farmtest.JSON[[]api.Secret](f.Host, 0, "secret", "list", "--project", "demo"), 2)

	stranger := f.Must("token", "create", "--role", "ci", "--only-project", "elsewhere")
	f.Run("run", "kfarm.yaml", "--token", stranger).Expect(2, "only for elsewhere")
	member := f.Must("token", "create", "--role", "ci", "--only-project", "demo")
	f.Run("run", "kfarm.yaml", "--token", member, "--project", "elsewhere").Expect(2, "only for demo")
	requireNoSecret(t, f.Run("run", "kfarm.yaml", "--token", member).Expect(0, "needs/row-***", "2 ok").String(), "the report")
	requireNoSecret(t, f.Run("runs", "logs", "1").Expect(0, "plain ***\n***\n").String(), "the log")

	status, _ := request(t, f, enrol(t, f, "bystander").Token, "GET", "/api/v1/worker/jobs/1/secrets", "")
	require.Equal(t, http.StatusNotFound, status)

	// Each side has its own suite's.
	const side = "project: demo\nsuite: sides\nbenchmarks:\n  - name: b\n    secrets: [%s]\n" +
		"    check: test -n \"$%[1]s\" && test -z \"${%s-}\"\n    command: echo BenchmarkB 100 2500 ns/op\n"
	base := repo.Commit(map[string]string{"kfarm.yaml": fmt.Sprintf(side, "KEY_FILE", "API_KEY")})
	repo.Commit(map[string]string{"kfarm.yaml": fmt.Sprintf(side, "API_KEY", "KEY_FILE")})
	compare := []string{"compare", "kfarm.yaml", "--base", base, "--select", "name=a"}
	f.Run(append(compare, "--strict")...).Expect(0)

	// Temporal's history, Postgres's files and the worker's cache are all in these.
	for _, dir := range []string{f.Server.DataDir, worker.Host.DataDir} {
		require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				content, _ := os.ReadFile(path) // Files come and go.
				requireNoSecret(t, string(content), path)
			}
			return nil
		}))
	}
	requireNoSecret(t, f.Process.Log()+worker.Log(), "a service's log")

	f.Must("secret", "delete", "KEY_FILE", "--project", "demo")
	f.Run(compare...).Expect(2, "kfarm secret set KEY_FILE")
}

func TestABackupHoldsSecretsWithoutTheirKey(t *testing.T) {
	t.Parallel()
	h := farmtest.NewHost(t)
	setSecret(t, h, "demo", "API_KEY", apiKey)
	setSecret(t, h, "demo", "KEY_FILE", keyFile)
	key, err := os.ReadFile(filepath.Join(h.DataDir, "secrets.key"))
	require.NoError(t, err)
	backup := filepath.Join(h.WorkDir, "farm.zip")
	h.Must("backup", backup)
	archive, err := zip.OpenReader(backup)
	require.NoError(t, err)
	defer archive.Close()
	for _, file := range archive.File {
		entry, err := file.Open()
		require.NoError(t, err)
		content, err := io.ReadAll(entry)
		require.NoError(t, err)
		requireNoSecret(t, string(content), file.Name)
		require.NotContains(t, string(content), strings.TrimSpace(string(key)), file.Name)
	}

	restored := farmtest.NewHost(t)
	restored.Must("restore", backup)
	checkout(t, restored).Commit(map[string]string{"kfarm.yaml": secretSuite})
	restored.Run("secret", "list").Expect(0, "API_KEY", "copy secrets.key")
	restored.Run("run", "kfarm.yaml").Expect(2, "copy secrets.key")
	require.NoError(t, os.WriteFile(filepath.Join(restored.DataDir, "secrets.key"), key, 0o600))
	restored.Run("run", "kfarm.yaml").Expect(0, "2 ok")
}

func TestBenchTakesSecretsFromItsEnvironment(t *testing.T) {
	t.Parallel()
	h := farmtest.NewHost(t)
	repo := checkout(t, h)
	repo.Commit(map[string]string{"kfarm.yaml": secretSuite})
	h.Setenv("API_KEY", apiKey)
	h.Run("bench", "kfarm.yaml").Expect(2, "KEY_FILE", "environment variable")
	h.Setenv("KEY_FILE", keyFile)
	requireNoSecret(t, h.Run("bench", "kfarm.yaml").Expect(0, "2 ok").String(), "the report")
	repo.Write(map[string]string{"kfarm.yaml": strings.Replace(secretSuite, "; } >&2", "; } >&2; false", 1)})
	requireNoSecret(t, h.Run("bench", "kfarm.yaml").Expect(3, "plain ***").String(), "a failed job's log")
}
