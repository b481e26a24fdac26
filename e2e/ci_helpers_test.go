package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/cli/github/githubtest"
	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/internal/testenv"
)

// withVariables is the same machine with more variables, each NAME=VALUE.
func withVariables(h *farmtest.Host, variables ...string) *farmtest.Host {
	other := *h
	other.Env = slices.Concat(h.Env, variables)
	return &other
}

func contentOf(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

// pullRequest is a repository whose branch fix has been proposed for main, and a GitHub that knows of it.
type pullRequest struct {
	testenv.Repo
	*githubtest.Server
	t                 *testing.T
	base, head, merge string
	pushes            int
}

const benchSuite = "suite: mine\nbenchmarks:\n  - {name: b, command: ./bench, format: csv}\n"

func openPullRequest(t *testing.T, bench string) *pullRequest {
	p := &pullRequest{Repo: testenv.NewRepo(t, t.TempDir()), Server: githubtest.Start(t), t: t}
	p.Commit(map[string]string{"kfarm.yaml": benchSuite, "bench": bench})
	p.Git("branch", "--move", "main")
	p.Git("branch", "fix")
	// The name keeps two tests within one second from making the same commits.
	p.base = p.Commit(map[string]string{"README": t.Name()})
	return p
}

// push changes the branch, and makes its merge commit as the services do.
func (p *pullRequest) push(bench string) {
	p.Git("switch", "fix")
	p.head = p.Commit(map[string]string{"bench": bench})
	p.Git("switch", "--detach", "main")
	p.Git("merge", "--no-ff", "--message", "Merge", "fix")
	p.merge, p.pushes = p.Git("rev-parse", "HEAD"), p.pushes+1
	p.Git("update-ref", "refs/pull/7/merge", p.merge)
}

// runner is a machine with one commit of a ref checked out, on no branch.
func (p *pullRequest) runner(h *farmtest.Host, ref string, variables ...string) *farmtest.Host {
	h = withVariables(h, append(variables, "GIT_CONFIG_GLOBAL="+os.DevNull)...)
	clone := checkout(p.t, h)
	clone.Git("remote", "add", "origin", "file://"+p.Dir)
	clone.Git("fetch", "--depth", "1", "origin", ref)
	clone.Git("checkout", "--detach", "FETCH_HEAD")
	return h
}

// githubJob is a runner with the variables of a job for the last push, and the folder of its files.
func (p *pullRequest) githubJob(h *farmtest.Host, ref string) (runner *farmtest.Host, temp string) {
	temp = p.t.TempDir()
	event := fmt.Sprintf(`{"pull_request": {"number": 7, "head": {"ref": "fix", "sha": %q, "repo": {"full_name": %q}},
		"base": {"ref": "main", "repo": {"full_name": %[2]q}}}, "repository": {"default_branch": "main"}}`, p.head, githubtest.Repository)
	require.NoError(p.t, os.WriteFile(filepath.Join(temp, "event"), []byte(event), 0o644))
	return p.runner(h, ref,
		"GITHUB_ACTIONS=true", "GITHUB_EVENT_NAME=pull_request", "GITHUB_REF=refs/pull/7/merge", "GITHUB_SHA="+p.merge,
		"GITHUB_REPOSITORY="+githubtest.Repository, "GITHUB_API_URL="+p.URL, "GITHUB_TOKEN="+githubtest.WorkflowToken,
		"GITHUB_WORKFLOW=Kernels", "GITHUB_JOB=gate", "GITHUB_RUN_ATTEMPT=1", "GITHUB_RUN_ID="+p.merge[:8], fmt.Sprint("GITHUB_RUN_NUMBER=", p.pushes),
		"GITHUB_EVENT_PATH="+temp+"/event", "GITHUB_STEP_SUMMARY="+temp+"/summary", "GITHUB_OUTPUT="+temp+"/output", "RUNNER_TEMP="+temp), temp
}

// states lists the statuses that a commit was given.
func (p *pullRequest) states(commit string) (states []string) {
	for _, status := range p.Statuses() {
		if status.Commit == commit {
			states = append(states, status.State)
		}
	}
	return states
}

// gatedBench is a program that prints a time once the file gate is there.
func gatedBench(gate, time string) string {
	return printing("until [ -e "+gate+" ]; do sleep 0.05; done", "k "+time)
}
