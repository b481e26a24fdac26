package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/kernelfarm/kernelfarm/cli/github/githubtest"
	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/internal/testenv"
)

// shellBlock matches a page's commands, and the output that the page shows straight below them.
var shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```\n(?:\n```text\n(.*?)```)?")

// ghStandIn does the three things that the tutorial asks of gh. The folder $HUB is all that GitHub knows.
const ghStandIn = `#!/bin/sh -e
case "$1 $2" in
"repo create") git remote add origin "$HUB" && git push --quiet --set-upstream origin HEAD ;;
"secret set") cat >"$HUB/.git/$3" ;;
"pr create") git branch --show-current >"$HUB/.git/proposed" ;;
*) exit 1 ;;
esac
`

func TestTheTutorial(t *testing.T) {
	t.Parallel()
	h := farmtest.NewHost(t)
	testenv.Tool(t, "cc")
	testenv.Tool(t, "python3")
	hub := &pullRequest{Repo: testenv.NewRepo(t, t.TempDir()), Server: githubtest.Start(t), t: t, pushes: 1}
	address := farmtest.FreeAddress(t)
	page := strings.ReplaceAll(contentOf(t, filepath.Join(testenv.Root(t), "docs/tutorial.md")), "127.0.0.1:7480", address)

	// Given the tests' own build and its flags, "go install" need not link the program again.
	bin := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(bin, "kfarm"), []byte(contentOf(t, h.Program)), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(bin, "gh"), []byte(ghStandIn), 0o755))
	h = withVariables(h, "GOBIN="+bin, "GOFLAGS='-ldflags=-s -w'", "PATH="+bin+":"+os.Getenv("PATH"))
	terminal := withVariables(h, "HUB="+hub.Dir, "GIT_CONFIG_GLOBAL="+h.WriteFile("gitconfig", "[user]\nname = test\nemail = test@example.invalid\n"))
	terminal.WorkDir = testenv.Root(t)

	lastDir, shown := filepath.Join(h.WorkDir, "last-dir"), 0
	for _, block := range shellBlock.FindAllStringSubmatch(page, -1) {
		commands, sample := block[1], block[2]
		if strings.HasPrefix(commands, "kfarm serve") {
			startScript(t, h, "exec "+commands, "KFARM_LISTEN="+address).AwaitLog("listening")
			continue
		}
		output := startScript(t, terminal, commands+"pwd >"+lastDir, "TMPDIR="+h.WorkDir).Wait().Expect(0)
		terminal.WorkDir = strings.TrimSpace(contentOf(t, lastDir))
		if sample != "" {
			require.Equal(t, verdictOf(sample), verdictOf(output.Stdout), output)
			shown++
		}
	}
	require.Equal(t, strings.Count(page, "```text"), shown)

	runWorkflow(t, hub, h).Expect(1)
	require.Equal(t, []string{"pending", "failure"}, hub.states(hub.head))
	require.Len(t, hub.Comments(), 1)
	require.Regexp(t, "`wide`.*\\*\\*slower\\*\\*", hub.Comments()[0].Body)
}

// verdictOf is the last paragraph of a command's output, which has the verdict and the counts, and no figure.
func verdictOf(output string) string {
	return output[strings.LastIndex(output, "\n\n")+1:]
}

// runWorkflow does what GitHub does for the pull request: it merges the branch, and runs the step of the workflow that it finds there.
func runWorkflow(t *testing.T, hub *pullRequest, h *farmtest.Host) farmtest.Output {
	known := func(name string) string { return strings.TrimSpace(contentOf(t, filepath.Join(hub.Dir, ".git", name))) }
	hub.head = hub.Git("rev-parse", known("proposed"))
	hub.Git("switch", "--detach", "main")
	hub.Git("merge", "--no-ff", "--message", "Merge", hub.head)
	hub.merge = hub.Git("rev-parse", "HEAD")
	hub.Git("update-ref", mergeRef, hub.merge)

	var workflow struct {
		Jobs map[string]struct {
			Steps []struct {
				Run string
				Env map[string]string
			}
		}
	}
	require.NoError(t, yaml.Unmarshal([]byte(hub.Git("show", "HEAD:.github/workflows/kernels.yml")), &workflow))
	step := workflow.Jobs["gate"].Steps[1]
	expressions := strings.NewReplacer("${{ secrets.KFARM_TOKEN }}", known("KFARM_TOKEN"), "${{ github.token }}", githubtest.WorkflowToken)
	// The step must pass the token itself. One case keeps the test short.
	variables := []string{"GITHUB_TOKEN=", "KFARM_CASE=wide"}
	for name, value := range step.Env {
		variables = append(variables, name+"="+expressions.Replace(value))
	}
	runner, _ := hub.githubJob(h, mergeRef)
	return startScript(t, runner, step.Run, variables...).Wait()
}
