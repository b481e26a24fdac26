package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/api/bisection"
	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
)

const bisectedSuite = `project: demo
suite: mine
build: sh build.sh
benchmarks:
  - {name: kernels, command: cat times, check: sh check.sh}
`

// plantedCommit is the files of a program that prints its times: one that a commit sets, and one that never changes.
func plantedCommit(milliseconds float64, build, check string) map[string]string {
	const row = `{"name": %q, "seconds": %g}` + "\n"
	return map[string]string{
		"kfarm.yaml": bisectedSuite, "build.sh": build + "\ncp source times\n", "check.sh": check,
		"source": fmt.Sprintf(row+row, "attention", milliseconds/1e3, "softmax", 1e-3),
	}
}

// steady gives a machine the scripted canary, so that a busy host cannot get it quarantined.
func steady(t *testing.T, h *farmtest.Host) *farmtest.Host {
	h.Setenv("KFARM_RUNNER", plantedRunner(t))
	return h
}

// heldBuild is a build that says when it has begun, and then waits to be released.
type heldBuild struct {
	t   *testing.T
	dir string
}

func (b heldBuild) script() string {
	return fmt.Sprintf("touch '%[1]s/begun'; until [ -e '%[1]s/released' ]; do sleep 0.1; done", b.dir)
}

func (b heldBuild) awaitBegun() {
	farmtest.Await(b.t, "the held build", func() bool {
		_, err := os.Stat(filepath.Join(b.dir, "begun"))
		return err == nil
	})
}

func (b heldBuild) release() {
	require.NoError(b.t, os.WriteFile(filepath.Join(b.dir, "released"), nil, 0o644))
}

// trail spells a bisection's steps with the commits' positions, less any that a restart made void.
func trail(b api.Bisection, commits []string) (steps []string) {
	positions := map[string]int{}
	for i, sha := range commits {
		positions[sha] = i
	}
	for _, step := range b.Steps {
		if step.Finding == bisection.Void {
			continue
		}
		steps = append(steps, fmt.Sprint(step.Phase, " ", positions[step.Base.SHA], " ", positions[step.Head.SHA], " ", step.Finding))
	}
	return steps
}

func TestBisectionFindsAPlantedSlowCommitAcrossRestarts(t *testing.T) {
	t.Parallel()
	f := farmtest.Serve(t)
	steady(t, f.NewMachine()).StartWorker("a")
	steady(t, f.NewMachine()).StartWorker("b")
	repo, first, second := checkout(t, f.Host), heldBuild{t, farmtest.Shared(t)}, heldBuild{t, farmtest.Shared(t)}
	var commits []string
	for i, build := range []string{"", "", first.script(), "", "exit 1", second.script(), "", "", ""} {
		milliseconds := 10.0
		if i >= 6 {
			milliseconds = 12
		}
		commits = append(commits, repo.Commit(plantedCommit(milliseconds, fmt.Sprint(build, " # ", i), "")))
	}

	client := f.Start("bisect", "--good", commits[0], "--bad", "trunk", "--case", "kernels/*n", "--grace", "1h")
	first.awaitBegun()
	client.AwaitLog("untestable (the build failed")
	client.Signal(syscall.SIGINT)
	client.Wait().Expect(4, "bisection 1 goes on")
	// From here on the farm has only what it was sent.
	require.NoError(t, os.RemoveAll(filepath.Join(repo.Dir, ".git")))
	watcher := f.Start("bisect", "watch", "1", "--json")
	watcher.AwaitLog("untestable")

	f.Process.Kill()
	f.Restart()
	first.release()
	second.awaitBegun()
	f.Process.Kill()
	require.NoError(t, os.RemoveAll(filepath.Join(f.Server.DataDir, "temporal")))
	f.Restart()
	second.release()

	b := farmtest.Decode[api.Bisection](watcher.Wait().Expect(1))
	require.Equal(t, []string{
		"confirm 0 8 slower", "halve 0 4 untestable", "halve 0 2 same", "halve 0 6 slower", "halve 0 3 same", "halve 0 5 same", "verify 5 6 slower",
	}, trail(b, commits))
	require.Equal(t, []any{bisection.Found, commits[6], "kernels/attention"}, []any{b.Outcome, b.Culprit.SHA, b.Result.Name})
	require.Equal(t, []api.Revision{{SHA: commits[4], Subject: "Change"}}, b.Skipped)
	require.InDelta(t, 1.2, b.Steps[len(b.Steps)-1].Ratio, 1e-9)
	require.Equal(t, len(b.Steps), f.Count("runs where gate = 'paired' and branch is null"), "a run for each step, and no more")
	require.Equal(t, []map[string]any{{"machine": b.Machine}}, f.SQL("select distinct machine from all_results"))
	f.Run("bisect", "show", "1").Expect(0, "found: "+commits[6][:12]+" (Change) against its parent "+commits[5][:12]+": slower, +20.0%")
	f.Run("bisect", "list").Expect(0, "found", commits[6][:12])
}

func TestBisectionSaysWhatItCannotKnow(t *testing.T) {
	t.Parallel()
	f := farmtest.Serve(t)
	steady(t, f.NewMachine()).StartWorker("a")
	repo, held := checkout(t, f.Host), heldBuild{t, farmtest.Shared(t)}
	var commits []string
	for _, files := range []map[string]string{
		plantedCommit(10, "", ""), plantedCommit(10, "exit 1", ""), plantedCommit(15, "", ""),
		plantedCommit(15, "", "exit 1"), plantedCommit(15, "", "exit 2"), plantedCommit(15, held.script(), ""),
	} {
		commits = append(commits, repo.Commit(files))
	}
	search := func(good, bad int, name string, more ...string) []string {
		return append([]string{"bisect", "kfarm.yaml", "--good", commits[good], "--bad", commits[bad], "--case", name}, more...)
	}

	several := farmtest.JSON[api.Bisection](f.Host, 1, search(0, 2, "kernels")...)
	require.Equal(t, []any{bisection.OneOfSeveral, (*api.Revision)(nil)}, []any{several.Outcome, several.Culprit})
	require.Equal(t, []api.Revision{{SHA: commits[1], Subject: "Change"}, {SHA: commits[2], Subject: "Change"}}, several.Suspects)

	wrong := farmtest.JSON[api.Bisection](f.Host, 3, search(2, 4, "kernels/attention")...)
	require.Equal(t, []string{"confirm 2 4 wrong", "confirm 2 2 right", "halve 2 3 wrong", "verify 2 3 wrong"}, trail(wrong, commits))
	for _, step := range wrong.Steps[1:] {
		require.True(t, step.Alone)
		require.Equal(t, 1, f.Count(fmt.Sprint("runs where gate is null and run_id = ", step.RunID)), "one check a step")
	}
	require.Equal(t, commits[3], wrong.Culprit.SHA)

	f.Run(search(0, 2, "kernels/softmax")...).Expect(0, "no-difference: "+commits[2][:12])
	f.Run(search(3, 4, "kernels")...).Expect(4, "the good commit "+commits[3][:12]+" fails too")
	f.Run(search(0, 1, "kernels")...).Expect(4, "cannot be tested: the build failed")
	f.Run(search(0, 2, "kernels/typo")...).Expect(4, "no such result, only kernels/attention, kernels/softmax")

	id := f.Must(search(2, 5, "kernels", "--detach")...)
	held.awaitBegun()
	require.Len(t, farmtest.JSON[[]api.Bisection](f.Host, 0, "bisect", "list", "--open"), 1)
	cancelled := farmtest.JSON[api.Bisection](f.Host, 0, "bisect", "cancel", id)
	require.Equal(t, bisection.Cancelled, cancelled.Outcome)
	f.Run("runs", "watch", fmt.Sprint(cancelled.Steps[0].RunID)).Expect(4, "cancelled")
	f.Run("bisect", "watch", id).Expect(4, "cancelled: it was stopped")
	f.Run("bisect", "cancel", fmt.Sprint(several.ID)).Expect(0, "one-of-several")

	for complaint, args := range map[string][]string{
		"--good must come before --bad":     search(2, 0, "kernels"),
		"the same commit":                   search(2, 2, "kernels"),
		"the choices are kernels":           search(0, 2, "typo"),
		"no machine in service matches":     search(0, 2, "kernels", "--select", "name=b"),
		"--max-rounds must be":              search(0, 2, "kernels", "--max-rounds", "1"),
		`"nowhere" is no commit`:            search(0, 2, "kernels", "--good", "nowhere"),
		"bisect needs --good":               {"bisect", "--case", "kernels"},
		"the worker's own kernels":          {"bisect", "--good", commits[0], "--case", "gpt-10m/forward"},
		"all have the case \"*\"; name one": {"bisect", "--good", commits[0], "--case", "*", "--backend", "cuda"},
		"there is no bisection 99":          {"bisect", "show", "99"},
	} {
		f.Run(args...).Expect(2, complaint)
	}
}

func TestAnOnDemandFarmStaysUpForABisection(t *testing.T) {
	t.Parallel()
	h := steady(t, farmtest.NewHost(t))
	repo, held := checkout(t, h), heldBuild{t, farmtest.Shared(t)}
	good := repo.Commit(plantedCommit(10, "", ""))
	faster := repo.Commit(plantedCommit(5, held.script(), ""))
	repo.Commit(plantedCommit(5, "", ""))
	h.Must("bisect", "--good", good, "--case", "kernels", "--detach")
	// This is the second step, which no command is there to see.
	held.awaitBegun()
	held.release()
	farmtest.Await(t, "the farm to end", func() bool { return len(h.Leftovers()) == 0 })
	b := farmtest.JSON[api.Bisection](h, 0, "bisect", "show", "1")
	require.Equal(t, []any{bisection.Found, faster}, []any{b.Outcome, b.Culprit.SHA})
}
