package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/cli/github/githubtest"
	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/job"
)

const mergeRef = "refs/pull/7/merge"

func TestFromCI(t *testing.T) {
	t.Parallel()
	f := farmtest.Serve(t)
	f.AddWorker("a", "--label", "chip=m1")
	for name, test := range map[string]func(*testing.T, *farmtest.Farm){
		"a pull request is gated and reported":      testPullRequest,
		"the commit that was measured is filed":     testFiling,
		"a retried job attaches":                    testRetriedJob,
		"a new push supersedes":                     testNewPush,
		"a client that loses every answer resumes":  testLostAnswers,
		"a failure to report keeps the verdict":     testFailedReports,
		"names give the runner no commands":         testWorkflowCommands,
		"the action":                                testAction,
		"the action passes a cancellation on":       testCancelledAction,
		"the GitLab example":                        testGitLabExample,
		"the API's page works with curl":            testAPIPage,
		"keys that are misused get a clear refusal": testMisusedKeys,
	} {
		t.Run(name, func(t *testing.T) {
			own := *f
			own.Host = farmtest.NewHost(t)
			own.Program, own.Env = f.Program, f.Env
			test(t, &own)
		})
	}
}

func testPullRequest(t *testing.T, f *farmtest.Farm) {
	p := openPullRequest(t, printing("", "k 10"))
	p.push(printing("", "k 12"))
	runner, temp := p.githubJob(f.Host, mergeRef)
	slow := farmtest.JSON[compared](runner, 1, "compare", "kfarm.yaml", "--github", "summary,status,comment",
		"--report", "junit="+temp+"/new/junit.xml", "--report", "benchstat="+temp+"/times.txt")
	require.Equal(t, []any{p.merge, p.base, "fix", 7, false}, []any{slow.Commit, slow.BaseCommit, slow.Branch, slow.PullRequest, slow.Dirty})
	require.Equal(t, []string{"pending", "failure"}, p.states(p.head))
	require.Equal(t, "kfarm: Kernels / gate / mine paired", p.Statuses()[0].Context)
	require.Contains(t, contentOf(t, temp+"/new/junit.xml"), `failures="1"`)
	require.Equal(t, slow.Comparisons[0].Rounds, strings.Count(contentOf(t, temp+"/times.txt"), " 1 12000000 ns/op\n"))
	require.Contains(t, contentOf(t, temp+"/summary"), "| **slower** | 10.0 ms | 12.0 ms | +20.0% |")
	require.Contains(t, p.Comments()[0].Body, strings.TrimSpace(contentOf(t, temp+"/summary")))

	id := fmt.Sprint(slow.ID)
	require.Equal(t, contentOf(t, temp+"/new/junit.xml"), f.Run("runs", "show", id, "--report", "junit").Expect(0).Stdout)
	require.Equal(t, contentOf(t, temp+"/times.txt"), f.Run("runs", "watch", id, "--report", "benchstat").Expect(1).Stdout)

	p.push(printing("", "k 10"))
	mended, _ := p.githubJob(f.Host, mergeRef)
	mended.Run("compare", "kfarm.yaml", "--github", "status,comment").Expect(0)
	require.Equal(t, []string{"pending", "success"}, p.states(p.head))
	// The old job is retried after the new one has reported.
	withVariables(runner, "GITHUB_RUN_ATTEMPT=2").Run("compare", "kfarm.yaml", "--github", "comment").Expect(1, "attached to run "+id, "a later push")
	require.Len(t, p.Comments(), 1)
	require.Contains(t, p.Comments()[0].Body, "### pass: 1 ok; 1 same")
}

func testFiling(t *testing.T, f *farmtest.Farm) {
	p := openPullRequest(t, printing("", "k 10"))
	p.push(printing("", "k 12"))
	for _, test := range []struct {
		ref, given, commit, branch string
		pullRequest                int
		seconds                    float64
	}{
		{"fix", "", p.head, "fix", 7, 0.012},
		{mergeRef, p.head, p.head, "fix", 7, 0.012},
		{"main", "", p.base, "main", 0, 0.010},
	} {
		runner, _ := p.githubJob(f.Host, test.ref)
		run := farmtest.JSON[farmtest.Outcome](runner, 0, "run", "kfarm.yaml", "--commit", test.given, "--github", "comment", "--ci-name", test.ref)
		require.Equal(t, []any{test.commit, test.branch, test.pullRequest, false}, []any{run.Commit, run.Branch, run.PullRequest, run.Dirty})
		require.InDelta(t, test.seconds, *run.Results[0].Seconds, 1e-12)
	}
	require.Len(t, p.Comments(), 2, "main's results are not the pull request's")
}

func testRetriedJob(t *testing.T, f *farmtest.Farm) {
	gate := filepath.Join(farmtest.Shared(t), "gate")
	p := openPullRequest(t, printing("", "k 10"))
	p.push(gatedBench(gate, "10"))
	runner, _ := p.githubJob(f.Host, mergeRef)
	attempt := func(n int, args ...string) api.Run {
		h := withVariables(runner, fmt.Sprint("GITHUB_RUN_ATTEMPT=", n))
		return farmtest.JSON[api.Run](h, 0, append([]string{"run", "kfarm.yaml", "--detach"}, args...)...)
	}

	first := attempt(1)
	require.Equal(t, first.ID, attempt(2).ID)
	f.Run("runs", "cancel", fmt.Sprint(first.ID)).Expect(0, "cancelled")
	require.Equal(t, first.ID, attempt(1).ID, "a repeat within one try is no retry")

	// The runner dies, and its run goes on.
	lost := withVariables(runner, "GITHUB_RUN_ATTEMPT=3").Start("run", "kfarm.yaml")
	lost.AwaitLog(fmt.Sprintf("run %d:", first.ID+1))
	lost.Kill()
	retry := withVariables(runner, "GITHUB_RUN_ATTEMPT=4").Start("run", "kfarm.yaml")
	retry.AwaitLog(fmt.Sprint("attached to run ", first.ID+1))
	require.NoError(t, os.WriteFile(gate, nil, 0o644))
	retry.Wait().Expect(0, "pass: 1 ok")
	require.Equal(t, first.ID+1, attempt(5).ID, "an answer stands")

	for _, other := range [][]string{{"--case", "b"}, {"--ci-name", "leg 2"}, {"--idempotency-key", "none"}, {"--idempotency-key", "none"}} {
		run := attempt(5, other...)
		require.False(t, run.Attached, other)
		f.Run("runs", "watch", fmt.Sprint(run.ID)).Expect(0)
	}

	nowhere := attempt(5, "--select", "name=nobody")
	f.Run("runs", "watch", fmt.Sprint(nowhere.ID)).Expect(4)
	require.Greater(t, attempt(6, "--select", "name=nobody").ID, nowhere.ID, "an incomplete run is tried again")
}

func testNewPush(t *testing.T, f *farmtest.Farm) {
	gate := filepath.Join(farmtest.Shared(t), "gate")
	p := openPullRequest(t, printing("", "k 10"))
	p.push(gatedBench(gate, "11"))
	oldHead := p.head
	old, _ := p.githubJob(f.Host, mergeRef)
	otherJob := farmtest.JSON[api.Run](withVariables(old, "GITHUB_JOB=other"), 0, "run", "kfarm.yaml", "--detach")
	outdated := old.Start("run", "kfarm.yaml", "--github", "status,comment", "--json")
	outdated.AwaitLog(" on fix (#7)")

	p.push(gatedBench(gate, "12"))
	runner, _ := p.githubJob(f.Host, mergeRef)
	newer := farmtest.JSON[api.Run](runner, 0, "run", "kfarm.yaml", "--detach")
	cancelled := farmtest.Decode[farmtest.Outcome](outdated.Wait().Expect(4))
	why := fmt.Sprint("cancelled, because a newer push superseded it with run ", newer.ID)
	require.Equal(t, []any{api.RunCancelled, newer.ID, []string{why}}, []any{cancelled.State, cancelled.SupersededBy, cancelled.Notes})
	require.Equal(t, []string{"pending", "error"}, p.states(oldHead))
	require.Empty(t, p.Comments())

	late := farmtest.JSON[api.Run](withVariables(old, "GITHUB_RUN_ATTEMPT=2"), 0, "run", "kfarm.yaml", "--detach")
	require.Greater(t, late.ID, newer.ID)
	require.NoError(t, os.WriteFile(gate, nil, 0o644))
	for _, run := range []api.Run{otherJob, newer, late} {
		ended := farmtest.JSON[api.Run](f.Host, 0, "runs", "watch", fmt.Sprint(run.ID))
		require.Equal(t, []any{job.VerdictPass, int64(0)}, []any{ended.Verdict, ended.SupersededBy})
	}
}

// testLostAnswers goes through a proxy that passes each request on, and breaks off the first answer to each.
func testLostAnswers(t *testing.T, f *farmtest.Farm) {
	target, err := url.Parse(f.URL)
	require.NoError(t, err)
	farm := httputil.NewSingleHostReverseProxy(target)
	var seen sync.Map
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// On a connection that was used before, Go's own client would repeat a GET.
		w.Header().Set("Connection", "close")
		if _, again := seen.LoadOrStore(r.Method+" "+r.URL.String(), true); again {
			farm.ServeHTTP(w, r)
			return
		}
		farm.ServeHTTP(httptest.NewRecorder(), r)
		panic(http.ErrAbortHandler)
	}))
	defer proxy.Close()

	checkout(t, f.Host).Commit(map[string]string{"kfarm.yaml": benchSuite, "bench": printing("# "+t.Name(), "k 1", "l 2")})
	output := f.Run("run", "kfarm.yaml", "--server", proxy.URL, "--project", "lossy", "--json").Expect(0, "trying again", "attached to run")
	require.Len(t, farmtest.Decode[farmtest.Outcome](output).Results, 2)
	require.Equal(t, 1, f.Count("runs where project = 'lossy'"))
}

func TestAWrongAddressIsGivenUp(t *testing.T) {
	t.Parallel()
	plain := httptest.NewServer(http.NotFoundHandler())
	defer plain.Close()
	farmtest.NewHost(t).Run("run", "smoke", "--server", strings.Replace(plain.URL, "http", "https", 1)).Expect(4, "kfarm: cannot reach the farm")
}

func testFailedReports(t *testing.T, f *farmtest.Farm) {
	folder := filepath.Join(farmtest.Shared(t), "reports")
	require.NoError(t, os.Mkdir(folder, 0o755))
	p := openPullRequest(t, printing("", "k 10"))
	p.push(printing("rm -r "+folder, "k 10"))
	runner, temp := p.githubJob(f.Host, mergeRef)
	withVariables(runner, "GITHUB_TOKEN="+githubtest.ReadToken, "GITHUB_STEP_SUMMARY="+temp).
		Run("run", "kfarm.yaml", "--github", "summary,status,comment", "--report", "junit="+folder+"/junit.xml", "--report", "json="+temp+"/report.json").
		Expect(0, "pass: 1 ok", "statuses: write", "pull-requests: write", "warning: the job summary", "the junit report could not be written")
	require.Contains(t, contentOf(t, temp+"/report.json"), `"verdict": "pass"`)
	withVariables(runner, "GITHUB_TOKEN=").Run("run", "kfarm.yaml", "--github", "comment").Expect(0, "GITHUB_TOKEN is not set")

	before := f.Count("runs")
	for refusal, args := range map[string][]string{
		`unknown format "xml"`:      {"--report", "xml=a"},
		"is a directory":            {"--report", "junit=" + temp},
		"both want standard output": {"--report", "junit", "--json"},
		"already goes to that file": {"--report", "junit=a", "--report", "json=./a"},
		"leaves nothing to report":  {"--report", "junit=a", "--detach"},
		`not "coment"`:              {"--github", "coment"},
	} {
		f.Run(append([]string{"run", "smoke"}, args...)...).Expect(2, refusal)
	}
	require.Equal(t, before, f.Count("runs"))
}

func testWorkflowCommands(t *testing.T, f *farmtest.Farm) {
	p := openPullRequest(t, "")
	p.Git("switch", "fix")
	p.Write(map[string]string{"kfarm.yaml": "suite: mine\nbenchmarks:\n  - {name: '::error::a ##[error]b', command: ./bench, format: csv}\n"})
	require.NoError(t, os.Remove(filepath.Join(p.Dir, "bench")))
	p.push(printing("echo ' ::add-mask::pass' >&2; exit 1"))
	runner, _ := p.githubJob(f.Host, mergeRef)
	run := runner.Run("run", "kfarm.yaml", "--json").Expect(3)
	outcome := farmtest.Decode[farmtest.Outcome](run)
	require.Equal(t, "::error::a ##[error]b", outcome.Results[0].Name)
	for _, output := range []farmtest.Output{
		run,
		runner.Run("bench", "kfarm.yaml").Expect(3, `\::error::a ##\[error]b`, `\::add-mask`),
		runner.Run("bench", "kfarm.yaml", "--report", "markdown").Expect(3, "**crashed**"),
		runner.Run("runs", "logs", fmt.Sprint(outcome.ID)).Expect(0, `\::add-mask`),
		runner.Run("run", "kfarm.yaml", "--case", "##[error]").Expect(2),
	} {
		require.NotRegexp(t, `(?m)^\s*::|##\[`, output.Stdout+output.Stderr)
	}
}

func testMisusedKeys(t *testing.T, f *farmtest.Farm) {
	submit := []string{"run", "smoke", "--select", "name=nobody", "--idempotency-key", "once"}
	first := farmtest.JSON[api.Run](f.Host, 4, submit...)
	f.Run(submit...).Expect(4, fmt.Sprintf("attached to run %d, which has ended without an answer", first.ID))
	f.Run(append(submit, "--variant", "tuned")...).Expect(2, fmt.Sprintf(`"once" started run %d, with a different request`, first.ID))
	f.Run("run", "smoke", "--idempotency-key", strings.Repeat("k", 256)).Expect(2, "at most 255 characters")
	f.Run("run", "smoke", "--push-group", "fix").Expect(2, "needs --push-order")
	status, body := request(t, f, newToken(f, api.RoleCI), "POST", "/api/v1/runs", `{"suite": "smoke", "idempotency_key": "a\u0000"}`)
	require.Equal(t, http.StatusUnprocessableEntity, status)
	require.Contains(t, body, "control characters")
}

func testCancelledAction(t *testing.T, f *farmtest.Farm) {
	p := openPullRequest(t, printing("", "k 10"))
	p.push(gatedBench(filepath.Join(t.TempDir(), "never"), "10"))
	runner, temp := p.githubJob(f.Host, mergeRef)
	step := startAction(t, onPath(t, runner), map[string]string{"inputs.command": "run"})
	farmtest.Await(t, "the pending status", func() bool { return step.Exited() || len(p.Statuses()) > 0 })
	// The runner signals the step's own process, and not its group.
	require.NoError(t, syscall.Kill(step.PID(), syscall.SIGTERM))
	step.Wait().Expect(4, "cancelling run")
	require.Contains(t, contentOf(t, temp+"/output"), "verdict=incomplete\n")
	states := p.states(p.head)
	require.Equal(t, "error", states[len(states)-1])
}

func TestTheHostsOwnCIStaysOutOfTests(t *testing.T) {
	summary := filepath.Join(t.TempDir(), "summary")
	t.Setenv("GITHUB_ACTIONS", "true")
	t.Setenv("GITHUB_STEP_SUMMARY", summary)
	h := farmtest.NewHost(t)
	checkout(t, h).Commit(map[string]string{"kfarm.yaml": benchSuite, "bench": printing("", "k 1")})
	h.Run("bench", "kfarm.yaml").Expect(0)
	require.NoFileExists(t, summary)
	withVariables(h, "GITHUB_ACTIONS=true", "GITHUB_STEP_SUMMARY="+summary).Run("bench", "kfarm.yaml").Expect(0)
	require.Contains(t, contentOf(t, summary), "### pass: 1 ok")
}
