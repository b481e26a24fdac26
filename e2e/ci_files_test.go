package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/cli/github/githubtest"
	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/internal/testenv"
)

func readYAML[T any](t *testing.T, name string) (document T) {
	require.NoError(t, yaml.Unmarshal([]byte(contentOf(t, filepath.Join(testenv.Root(t), name))), &document))
	return document
}

type actionFile struct {
	Inputs map[string]struct{ Default string }
	Runs   struct {
		Steps []struct {
			Env map[string]string
			Run string
		}
	}
}

func startScript(t *testing.T, h *farmtest.Host, script string, variables ...string) *farmtest.Process {
	shell := withVariables(h, variables...)
	shell.Program = testenv.Tool(t, "bash")
	return shell.Start("--noprofile", "--norc", "-eo", "pipefail", "-c", script)
}

func onPath(t *testing.T, h *farmtest.Host) *farmtest.Host {
	dir := t.TempDir()
	require.NoError(t, os.Symlink(h.Program, filepath.Join(dir, "kfarm")))
	return withVariables(h, "PATH="+dir+":"+os.Getenv("PATH"))
}

// startAction runs the step of action.yml as a runner does, with these values of its expressions.
func startAction(t *testing.T, h *farmtest.Host, given map[string]string) *farmtest.Process {
	action := readYAML[actionFile](t, "action.yml")
	values := map[string]string{
		"strategy.job-index": "0", "strategy.job-total": "1",
		"github.event.pull_request.number": "7", "github.event.pull_request.head.repo.full_name": githubtest.Repository,
	}
	for name, input := range action.Inputs {
		values["inputs."+name] = strings.ReplaceAll(input.Default, "${{ github.token }}", githubtest.WorkflowToken)
	}
	maps.Copy(values, given)
	require.Len(t, action.Runs.Steps, 1)
	step, variables := action.Runs.Steps[0], []string{"GITHUB_ACTION_PATH=" + testenv.Root(t)}
	require.NotContains(t, step.Run, "${{")
	for name, expression := range step.Env {
		value, known := values[strings.Trim(expression, "${} ")]
		require.True(t, known, expression)
		variables = append(variables, name+"="+value)
	}
	return startScript(t, h, step.Run, variables...)
}

func testAction(t *testing.T, f *farmtest.Farm) {
	p := openPullRequest(t, printing("", "k 10"))
	p.push(printing("", "k 12"))
	runner, temp := p.githubJob(f.Host, mergeRef)
	installed := onPath(t, runner)

	t.Run("builds kfarm, and gates as the example has it", func(t *testing.T) {
		type workflow struct {
			Jobs map[string]struct {
				Steps []struct{ With map[string]string }
			}
		}
		given := map[string]string{"strategy.job-index": "1", "strategy.job-total": "2"}
		secrets := strings.NewReplacer("${{ vars.KFARM_SERVER }}", f.URL, "${{ secrets.KFARM_TOKEN }}", newToken(f, api.RoleCI))
		for name, value := range readYAML[workflow](t, "examples/ci/github.yml").Jobs["compare"].Steps[1].With {
			require.Contains(t, readYAML[actionFile](t, "action.yml").Inputs, name)
			given["inputs."+name] = secrets.Replace(value)
		}
		// With the tests' own setting, the packages are already compiled.
		cgo, err := exec.Command("go", "env", "CGO_ENABLED").Output()
		require.NoError(t, err)
		bare := withVariables(runner, "KFARM_SERVER=", "KFARM_TOKEN=", "CGO_ENABLED="+strings.TrimSpace(string(cgo)))
		startAction(t, bare, given).Wait().Expect(1, "1 slower")
		if _, err := exec.LookPath("kfarm"); err != nil {
			require.FileExists(t, temp+"/kfarm-slim")
		}

		outputs := regexp.MustCompile(`^reports=(.+)\nverdict=regressed\nrun-id=\d+\n$`).FindStringSubmatch(contentOf(t, temp+"/output"))
		require.NotNil(t, outputs)
		for _, name := range []string{"report.json", "junit.xml", "report.md", "benchstat.txt"} {
			require.Contains(t, contentOf(t, filepath.Join(outputs[1], name)), "slower")
		}
		require.Equal(t, []string{"pending", "failure"}, p.states(p.head))
		require.Contains(t, p.Comments()[0].Body, "gate / mine paired / leg 2")
	})

	t.Run("a merge queue's commit gets the status of a pull request", func(t *testing.T) {
		example := readYAML[struct {
			On   map[string]any
			Jobs map[string]struct{ If string }
		}](t, "examples/ci/github.yml")
		require.Contains(t, example.On, "merge_group")
		require.Equal(t, "github.event_name == 'pull_request' || github.event_name == 'merge_group'", example.Jobs["compare"].If, "a skipped gate passes")

		// The entry ahead has the slowdown, which main lacks.
		entry, ref := p.Commit(map[string]string{"README": "queued"}), "refs/heads/gh-readonly-queue/main/pr-8-"+p.merge
		p.Git("update-ref", ref, entry)
		job, temp := p.githubJob(f.Host, ref)
		event := fmt.Sprintf(`{"merge_group": {"base_ref": "refs/heads/main", "base_sha": %q}, "repository": {"default_branch": "main"}}`, p.merge)
		require.NoError(t, os.WriteFile(temp+"/event", []byte(event), 0o644))
		job = withVariables(onPath(t, job), "GITHUB_EVENT_NAME=merge_group", "GITHUB_REF="+ref, "GITHUB_SHA="+entry)
		startAction(t, job, map[string]string{
			"inputs.name": "leg 2", "github.event.pull_request.number": "", "github.event.pull_request.head.repo.full_name": "",
		}).Wait().Expect(0, fmt.Sprintf("at %.12s on queue:main, against %.12s", entry, p.merge))
		require.Equal(t, []string{"pending", "success"}, p.states(entry))
		statuses := p.Statuses()
		require.Equal(t, statuses[0].Context, statuses[len(statuses)-1].Context)
	})

	t.Run("Dependabot is told where its token goes", func(t *testing.T) {
		startAction(t, withVariables(installed, "GITHUB_ACTOR=dependabot[bot]", "KFARM_TOKEN="), nil).Wait().Expect(2, "nothing was measured", "--app dependabot")
	})

	t.Run("inputs stay text", func(t *testing.T) {
		const text = `a "b' $(touch ran) ;touch ran; ` + "`touch ran` *"
		startAction(t, installed, map[string]string{"inputs.command": "run", "inputs.name": text, "inputs.args": "\n  --project=" + text + "\n--json\n"}).
			Wait().Expect(0, fmt.Sprintf(`"project": %q`, text))
		startAction(t, installed, map[string]string{"inputs.suite": "--help"}).Wait().Expect(2)
		startAction(t, installed, map[string]string{"inputs.suite": text}).Wait().Expect(2, "touch ran")
		startAction(t, installed, map[string]string{"inputs.command": text}).Wait().Expect(2, "compare, run or bench")
		require.NoFileExists(t, filepath.Join(runner.WorkDir, "ran"))
	})

	t.Run("a fork has to be allowed", func(t *testing.T) {
		before, fork := f.Count("runs"), map[string]string{"inputs.command": "run", "github.event.pull_request.head.repo.full_name": "eve/kernels"}
		startAction(t, installed, fork).Wait().Expect(2, "from a fork")
		require.Equal(t, before, f.Count("runs"))
		fork["inputs.allow-forks"] = "true"
		startAction(t, installed, fork).Wait().Expect(0, "pass: 1 ok")
	})
}

func testGitLabExample(t *testing.T, f *farmtest.Farm) {
	p := openPullRequest(t, printing("", "k 10"))
	p.push(printing("", "k 12"))
	jobs := readYAML[map[string]struct{ Script []string }](t, "examples/ci/gitlab.yml")
	run := func(name, ref string, variables ...string) (farmtest.Output, string) {
		runner := onPath(t, p.runner(f.Host, ref, append(variables, "GITLAB_CI=true", "CI_DEFAULT_BRANCH=main", "CI_PIPELINE_ID=1", "CI_JOB_NAME="+name)...))
		return startScript(t, runner, strings.Join(jobs[name].Script, "\n")).Wait(), filepath.Join(runner.WorkDir, "kfarm-reports/junit.xml")
	}
	output, junit := run("compare", mergeRef, "CI_COMMIT_SHA="+p.merge, "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA="+p.head,
		"CI_MERGE_REQUEST_IID=7", "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME=fix", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME=main")
	output.Expect(1, fmt.Sprintf("at %.12s on fix (#7), against %.12s", p.merge, p.base))
	require.Contains(t, contentOf(t, junit), `failures="1"`)
	output, junit = run("history", "main", "CI_COMMIT_SHA="+p.base, "CI_COMMIT_BRANCH=main")
	output.Expect(0, fmt.Sprintf("at %.12s on main\n", p.base))
	require.Contains(t, contentOf(t, junit), `tests="1" failures="0"`)
}

func testAPIPage(t *testing.T, f *farmtest.Farm) {
	testenv.Tool(t, "curl")
	testenv.Tool(t, "sha256sum")
	var script string
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(contentOf(t, filepath.Join(testenv.Root(t), "docs/kernels/api.md")), -1) {
		script += block[1]
	}
	// The second time, the key has the page attach to its first run.
	for range 2 {
		startScript(t, f.Host, script+`farm "runs/$mine?wait=60" >mine.json`, "KFARM_TOKEN="+newToken(f, api.RoleCI), "no_proxy=127.0.0.1").Wait().Expect(0, `"verdict":"pass"`)
		require.Contains(t, contentOf(t, filepath.Join(f.WorkDir, "mine.json")), `"verdict":"pass"`)
	}
	require.Equal(t, 1, f.Count("runs where commit_sha = 'abc123'"))
	require.Positive(t, f.Count("tflops_history where commit_sha = 'abc123' and variant = 'tuned'"))
	pages := contentOf(t, filepath.Join(f.WorkDir, "results.jsonl"))
	require.Equal(t, 2*f.Count("all_results where commit_sha = 'abc123'"), strings.Count(pages, `"status":`))

	var document struct {
		Paths map[string]map[string]struct{ Parameters []struct{ Name, In string } }
	}
	require.NoError(t, json.Unmarshal([]byte(contentOf(t, filepath.Join(f.WorkDir, "openapi.json"))), &document))
	require.Equal(t, []struct{ Name, In string }{{"Idempotency-Key", "header"}}, document.Paths["/api/v1/runs"]["post"].Parameters)
}
