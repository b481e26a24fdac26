package e2e

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/internal/testenv"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/report"
)

type whyFarm struct {
	*farmtest.Farm
	repo testenv.Repo
}

func TestWhatLeavesAJob(t *testing.T) {
	f := whyFarm{Farm: farmtest.Serve(t)}
	f.WorkDir = t.TempDir()
	f.repo = testenv.NewRepo(t, f.WorkDir)
	f.AddWorker("box")
	t.Run("a command's files whatever its end", f.testCommandFiles)
	t.Run("both sides of a comparison", f.testBothSides)
	t.Run("a wrong kernel is reproduced", f.testWrongKernel)
	t.Run("logs are live", f.testLiveLogs)
}

// download gives the content of each of a run's files, by its path.
func (f whyFarm) download(t *testing.T, runID int64) map[string]string {
	dir, files := t.TempDir(), map[string]string{}
	for _, a := range farmtest.JSON[[]struct{ Path string }](f.Host, 0, "runs", "artifacts", fmt.Sprint(runID), "--output", dir) {
		if a.Path != "" {
			content, err := os.ReadFile(a.Path)
			require.NoError(t, err)
			files[strings.TrimPrefix(a.Path, dir+"/box/")] = string(content)
		}
	}
	return files
}

// reproduce has a shell read a reported command, and returns the one result that it gives.
func (f whyFarm) reproduce(t *testing.T, command string, more ...string) job.Result {
	words, err := exec.Command("sh", "-c", `kfarm() { printf '%s\n' "$@"; }; `+command).Output()
	require.NoError(t, err)
	results := farmtest.JSON[report.Outcome](f.Host, 3, append(strings.Split(strings.TrimSpace(string(words)), "\n"), more...)...).Results
	require.Len(t, results, 1)
	return results[0]
}

func (f whyFarm) testCommandFiles(t *testing.T) {
	f.repo.Commit(map[string]string{"stale.txt": "old", "my suite.yaml": `suite: files
benchmarks:
  - {name: fine, artifacts: ['*.html'], command: "echo '<script>' > a.html; echo '{\"name\": \"x\", \"seconds\": 1}'"}
  - {name: "it's $bad", artifacts: ['*.txt'], check: 'echo $BENCH_SEED | tee seed.txt; false', command: 'true'}
  - {name: slow, artifacts: [out], timeout: 1s, command: 'mkdir out; echo half > out/part; sleep 600'}
`})
	run := farmtest.JSON[report.Outcome](f.Host, 3, "run", "my suite.yaml")
	require.Equal(t, []job.Status{job.OK, job.Incorrect, job.Timeout}, statuses(run.Results))
	seed := fmt.Sprintln(run.Seed)
	require.Equal(t, map[string]string{
		"fine_default_none_cpu/a.html": "<script>\n", "it_s_bad_default_none_cpu/seed.txt": seed, "slow_default_none_cpu/out/part": "half\n",
	}, f.download(t, run.ID))

	require.Empty(t, run.Results[0].Reproduce)
	failed, here := run.Results[1], t.TempDir()
	require.Equal(t, failed.Reason, f.reproduce(t, failed.Reproduce, "--artifacts", here).Reason)
	require.Contains(t, failed.Reason, fmt.Sprint(run.Seed))
	kept, _ := filepath.Glob(here + "/*/*/seed.txt")
	require.Len(t, kept, 1)
	markdown := filepath.Join(t.TempDir(), "report.md")
	require.Contains(t, f.Must("runs", "show", fmt.Sprint(run.ID), "--report", "markdown="+markdown), "\n  "+failed.Reproduce+"\n")
	written, err := os.ReadFile(markdown)
	require.NoError(t, err)
	require.Contains(t, string(written), "```sh\n"+failed.Reproduce+"\n")

	first := farmtest.JSON[[]api.Artifact](f.Host, 0, "runs", "artifacts", fmt.Sprint(run.ID))[0]
	get := func(token string) (int, http.Header) {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, fmt.Sprint(f.URL, api.Prefix, "/artifacts/", first.ArtifactID), nil)
		require.NoError(t, err)
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		_, _ = io.Copy(io.Discard, response.Body)
		return response.StatusCode, response.Header
	}
	status, _ := get("")
	require.Equal(t, http.StatusUnauthorized, status)
	status, header := get(farmtest.JSON[api.Token](f.Host, 0, "token", "create", "--role", "read").Secret)
	require.Equal(t, []any{http.StatusOK, "attachment; filename=a.html", "application/octet-stream", "nosniff"},
		[]any{status, header.Get("Content-Disposition"), header.Get("Content-Type"), header.Get("X-Content-Type-Options")})
}

func (f whyFarm) testBothSides(t *testing.T) {
	// The head counts its rounds in the project's cache, and fails in the third.
	const suite = `suite: sides
benchmarks:
  - name: b
    artifacts: [round]
    command: |
      echo >> ~/.cache/$BENCH_SIDE; wc -l < ~/.cache/$BENCH_SIDE | tr -d ' ' | tee round >&2
      [ $BENCH_SIDE$(cat round) != head3 ]
      echo "{\"name\": \"x\", \"seconds\": 1.$(cat round)}"
`
	f.repo.Commit(map[string]string{"kfarm.yaml": suite})
	f.repo.Commit(map[string]string{"other": ""})
	run := farmtest.JSON[report.Outcome](f.Host, 3, "compare", "kfarm.yaml", "--base", "HEAD~1")
	require.Equal(t, map[string]string{"b_default_none_cpu/base/round": "1\n", "b_default_none_cpu/head/round": "3\n"}, f.download(t, run.ID))
	require.Equal(t, fmt.Sprint("kfarm bench kfarm.yaml --case b --backend cpu --seed ", run.Seed), run.Results[0].Reproduce)
	log := f.Must("runs", "logs", fmt.Sprint(run.ID)) + "\n"
	require.Contains(t, log, "-- head\n1\n")
	require.Contains(t, log, "-- head\n3\n")
	require.NotContains(t, log, "\n2\n")
}

// element reads a float from a .npy file.
func element(t *testing.T, npy string, i int) float64 {
	header, data, _ := strings.Cut(npy, "\n")
	require.Zero(t, (len(header)+1)%64)
	if strings.Contains(header, "<f8") {
		return math.Float64frombits(binary.LittleEndian.Uint64([]byte(data[8*i:])))
	}
	return float64(math.Float32frombits(binary.LittleEndian.Uint32([]byte(data[4*i:]))))
}

func (f whyFarm) testWrongKernel(t *testing.T) {
	testenv.Tool(t, "cc")
	const loop = "void twice(const %s *x, %[1]s *y, int n) { for (int i = 0; i < n; i++) y[i] = 2 * x[i]; %s }\n"
	commit := func(fault string) {
		f.repo.Commit(map[string]string{"reference.c": fmt.Sprintf(loop, "double", ""), "twice.c": fmt.Sprintf(loop, "float", fault), "kfarm.yaml": `suite: twice
operations:
  twice: {inputs: {x: {shape: [n]}}, outputs: {y: {shape: [n]}}, reference: {source: reference.c, entry: twice, args: [x, y, n]}}
benchmarks:
  - op: twice
    cases: {small: {n: 1000}, large: {n: 5000000}}
    kernels: {plain: {source: twice.c, entry: twice, args: [x, y, n], defines: {BACK: 3}}}
`})
	}
	commit("y[n - BACK] = 99;")
	run := farmtest.JSON[report.Outcome](f.Host, 3, "run", "kfarm.yaml", "--seed", "5")
	files := f.download(t, run.ID)
	folder := func(r job.Result) string {
		return strings.ReplaceAll(r.Name, "/", "_") + "_plain_" + r.DType + "_cpu/wrong-answer/"
	}
	small, large := folder(run.Results[0]), folder(run.Results[1])
	require.InDelta(t, 99, element(t, files[small+"y.actual.npy"], 997), 0)
	require.InDelta(t, 2*element(t, files[small+"x.input.npy"], 997), element(t, files[small+"y.expected.npy"], 997), 0)
	var record struct {
		Seed    int64
		Defines map[string]int
		Outputs map[string]struct{ First int }
	}
	require.NoError(t, json.Unmarshal([]byte(files[large+"case.json"]), &record))
	require.Equal(t, []any{int64(5), 3}, []any{record.Seed, record.Defines["BACK"]})
	require.Positive(t, record.Outputs["y"].First)
	require.InDelta(t, 99, element(t, files[large+"y.actual.npy"], 5000000-3-record.Outputs["y"].First), 0)
	require.Equal(t, run.Results[0].Reason, f.reproduce(t, run.Results[0].Reproduce).Reason)

	// Right on the job's own inputs alone, so that only the audit finds it.
	commit(fmt.Sprintf("if (x[0] != %xf) y[0] = 99;", element(t, files[small+"x.input.npy"], 0)))
	wrong := farmtest.JSON[report.Outcome](f.Host, 3, "run", "kfarm.yaml", "--seed", "5", "--case", run.Results[0].Name).Results[0]
	require.Contains(t, wrong.Reason, "on new inputs")
	again := f.reproduce(t, wrong.Reproduce)
	require.NotContains(t, again.Reason, "on new inputs")
	require.Contains(t, wrong.Reason, again.Reason)
}

func (f whyFarm) testLiveLogs(t *testing.T) {
	gates := farmtest.Shared(t)
	f.repo.Commit(map[string]string{"wait": "until [ -e " + gates + "/$1 ]; do sleep 0.05; done", "kfarm.yaml": `suite: live
build: echo building; sh wait build
benchmarks:
  - name: b
    format: csv
    command: echo 'name,time (ms)'; echo kfarm_ABCDEFGHIJKLMNOP >&2; sh wait run; echo row,1; printf end >&2
`})
	id := fmt.Sprint(farmtest.JSON[api.Run](f.Host, 0, "run", "kfarm.yaml", "--detach").ID)
	follower := f.Start("runs", "logs", id, "--follow")
	for _, step := range [][2]string{{"building\n", "build"}, {"(ms)\n***\n", "run"}} {
		farmtest.Await(t, step[0], func() bool { return strings.Contains(follower.Printed(), step[0]) })
		require.NoError(t, os.WriteFile(filepath.Join(gates, step[1]), nil, 0o644))
	}
	follower.Wait().Expect(0)
	require.Equal(t, "== box: b default none cpu\nbuilding\nname,time (ms)\n***\nrow,1\nend\n", follower.Printed())
	require.Equal(t, follower.Printed(), f.Must("runs", "logs", id)+"\n")
}
