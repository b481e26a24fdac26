package e2e

import (
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
)

func TestMainJob(t *testing.T) {
	t.Parallel()
	h := farmtest.NewHost(t)
	checkout(t, h).Commit(nil)

	h.Run("run", "smoke").Expect(0, "[4/4]", "TIME", "SPREAD", "TFLOPS", "ERROR", "pass: 4 ok")
	require.Empty(t, h.Leftovers())
	rows := h.SQL("select * from tflops_history")
	require.Len(t, rows, 4)
	for _, row := range rows {
		for _, column := range strings.Fields("measured_at project run_id machine chip backend suite name variant dtype seconds tflops gbps") {
			require.NotEmpty(t, row[column], column)
		}
		require.Contains(t, row, "pct_of_peak")
		require.Equal(t, []any{nil, nil, false}, []any{row["commit_sha"], row["branch"], row["mainline"]}, "the commit did not make the worker's kernels")
	}

	const hostile = `x'); drop table kfarm.runs; --`
	second := farmtest.JSON[map[string]any](h, 0, "run", "smoke", "--variant", "tuned", "--case", "odd*", "--commit", "abc123", "--branch", hostile)
	require.Equal(t, "pass", second["verdict"])
	result := second["results"].([]any)[0].(map[string]any)
	for _, key := range strings.Fields("name variant dtype backend machine status seconds tflops gbps max_error") {
		require.NotEmpty(t, result[key], key)
	}
	const flops = 6 * 203 * 203 * 4 * 80
	require.InEpsilon(t, flops/1e12/result["seconds"].(float64), result["tflops"], 1e-9)

	rows = h.SQL("select * from all_results order by result_id")
	require.Len(t, rows, 5)
	first, last := rows[0], rows[4]
	require.Equal(t, []any{"abc123", hostile}, []any{last["commit_sha"], last["branch"]})
	require.Equal(t, result["samples"], last["samples"])
	require.InEpsilon(t, result["tflops"], last["tflops"], 1e-9)
	require.Equal(t, rows[3]["series_id"], last["series_id"])
	require.NotEqual(t, first["seed"], last["seed"])
	require.Subset(t, last["conditions"], map[string]any{"path": result["conditions"].(map[string]any)["path"]})
}

func TestMainJobAsAnOrdinaryUser(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 {
		t.Skip("every other test is already running as an ordinary user")
	}
	nobody, err := user.Lookup("nobody")
	require.NoError(t, err)
	uid, err := strconv.Atoi(nobody.Uid)
	require.NoError(t, err)
	h := farmtest.NewHost(t)
	require.NoError(t, os.Chmod(filepath.Dir(h.WorkDir), 0o755))
	require.NoError(t, os.Chown(h.WorkDir, uid, uid))
	h.User = &syscall.Credential{Uid: uint32(uid), Gid: uint32(uid)}
	// With no setting, the data goes under the user's home.
	h.Setenv("KFARM_DATA_DIR", "")
	h.Setenv("XDG_DATA_HOME", "")
	h.Setenv("HOME", h.WorkDir)

	h.Run("run", "smoke", "--variant", "tuned").Expect(0, "no known commit", "pass: 2 ok")
	require.Equal(t, 2, h.Count("tflops_history where commit_sha is null"))
}

func TestBenchStoresNothing(t *testing.T) {
	t.Parallel()
	h := farmtest.NewHost(t)
	outcome := farmtest.JSON[farmtest.Outcome](h, 0, "bench", "smoke", "--variant", "tuned", "--seed", "7")
	require.Len(t, outcome.Results, 2)
	require.EqualValues(t, 7, outcome.Results[0].Seed)
	require.NoDirExists(t, h.DataDir)
}

func TestBadInputNamesTheCause(t *testing.T) {
	t.Parallel()
	h := farmtest.NewHost(t)
	smoke := h.Must("suites", "smoke")
	misspelt := h.WriteFile("misspelt.yaml", strings.Replace(smoke, "variants:", "varients:", 1))
	impossible := h.WriteFile("impossible.yaml", strings.Replace(smoke, "kv_heads: 2", "kv_heads: 3", 1))
	chunks := h.WriteFile("chunks.yaml", strings.Replace(smoke, "seq: 203", "seq: 203, kv_chunks: 2", 1))
	for _, command := range []string{"run", "bench"} {
		h.Run(command, "smok").Expect(2, `unknown suite "smok"`, "smoke")
		h.Run(command, misspelt).Expect(2, "line 6", `unknown key "varients"`)
		h.Run(command, impossible).Expect(2, "line 8", "heads (4) must be divisible by kv_heads (3)")
		h.Run(command, chunks).Expect(2, "kv_chunks (2) must divide seq (203)")
		h.Run(command, "smoke", "--case", "gpt*").Expect(2, `case "gpt*" matches nothing`)
		h.Run(command, "smoke", "--backend", "tpu").Expect(2, `unknown back end "tpu"`)
		h.Run(command, "smoke", "--fast").Expect(2, "--fast")
	}
	h.Run("run", "smoke", "--select", "a b=c").Expect(2, "selector")
	h.Run("runs", "show", "latest").Expect(2, "not a run's number")
	h.Run("rnu").Expect(2, "unknown command")
	h.Run("serve", "--listen", "0.0.0.0:0").Expect(2, "beyond loopback")
	require.NoDirExists(t, h.DataDir, "bad input must be refused before a farm is started")
}

func TestSettingsComeFromFlagsThenVariablesThenTheFile(t *testing.T) {
	t.Parallel()
	h := farmtest.NewHost(t)
	h.Setenv("KFARM_CONFIG", h.WriteFile("config.yaml", "seed: 1\nvariant: [tuned]\ncase: odd*\noption: {cpu.path: portable}\n"))
	seed := func(args ...string) int64 {
		results := farmtest.JSON[farmtest.Outcome](h, 0, append([]string{"bench", "smoke"}, args...)...).Results
		require.Len(t, results, 1)
		require.Equal(t, "portable", results[0].Conditions.Path)
		return results[0].Seed
	}
	require.EqualValues(t, 1, seed())
	h.Setenv("KFARM_SEED", "2")
	require.EqualValues(t, 2, seed())
	require.EqualValues(t, 3, seed("--seed", "3"))
	h.Run("version", "--config", h.WriteFile("bad.yaml", "sead: 1")).Expect(2, `unknown setting "sead"`)
}

func TestMissingDeviceIsIncomplete(t *testing.T) {
	t.Parallel()
	h := farmtest.NewHost(t)
	h.Setenv("KFARM_RUNNER", plantedRunner(t))
	for _, command := range []string{"run", "bench"} {
		h.Run(command, "smoke", "--backend", "cpu,metal", "--variant", "tuned").Expect(4, "no metal back end", "incomplete: 2 ok, 2 unsupported")
	}
	h.Run("run", "training", "--dtype", "f16").Expect(4, "has none of the back ends", "nothing was measured")
	h.Run("run", "smoke", "--select", "os=plan9").Expect(4, "no machine in service matches")
	// The planted runner cannot run the whole conformance table.
	h.Run("doctor", "--backend", "cpu").Expect(4, "self-test incomplete")
	h = farmtest.NewHost(t)
	h.Run("doctor", "--backend", "cpu").Expect(0, "self-test pass")
	h.Run("doctor", "--backend", "cpu,ipu").Expect(4)
}
