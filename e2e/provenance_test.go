package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/e2e/planted"
)

func TestAResultIsACommitsOnlyIfItsFilesMadeIt(t *testing.T) {
	t.Parallel()
	f := farmtest.Serve(t)
	steady(t, f.NewMachine()).StartWorker("a")
	repo := checkout(t, f.Host)
	suite := func(file string) string {
		return "suite: mine\nbenchmarks:\n  - {name: k, format: csv, command: cat " + file + "}\n"
	}
	times := func(ms int) string { return fmt.Sprintf("name,ms\nrow,%d\n", ms) }
	old := repo.Commit(map[string]string{".gitignore": "built", "kfarm.yaml": suite("first"), "first": times(1)})
	repo.Git("checkout", "-b", "side")
	side := repo.Commit(map[string]string{"first": times(2)})
	repo.Git("checkout", "trunk")
	head := repo.Commit(map[string]string{"kfarm.yaml": suite("bin/*"), "bin/times": times(3)})

	// filed is the commit, branch, mark and milliseconds of what a run has stored.
	filed := func(args ...string) string {
		t.Helper()
		run := farmtest.JSON[farmtest.Outcome](f.Host, 0, append([]string{"run"}, args...)...)
		return f.SQL(fmt.Sprint(`select concat_ws(' ', commit_sha, branch, case when dirty then 'dirty' when mainline then 'mainline' end, round(seconds * 1e3)) as filed
			from tflops_history where run_id = `, run.ID))[0]["filed"].(string)
	}
	require.Equal(t, head+" trunk mainline 3", filed("kfarm.yaml"))
	require.Equal(t, old+" trunk mainline 1", filed("kfarm.yaml", "--commit", "HEAD~1"), "with the suite as it was then")
	require.Equal(t, side+" 2", filed("kfarm.yaml", "--commit", "side"))
	require.Equal(t, head+" trunk mainline 3", filed("kfarm.yaml", "--files", "bin"))
	f.Run("run", "kfarm.yaml", "--commit", "HAED").Expect(2, `"HAED" is no commit`)
	f.Run("run", "kfarm.yaml", "--commit", "HAED", "--files", "bin").Expect(2, `"HAED" is no commit`)
	f.Run("schedule", "create", "nightly", "kfarm.yaml", "--every", "6h", "--commit", "HAED").Expect(2, `"HAED" is no commit`)

	repo.Write(map[string]string{"kfarm.yaml": suite("first")})
	require.Equal(t, head+" trunk dirty 1", filed("kfarm.yaml", "--commit", "HEAD"))
	repo.Git("checkout", "kfarm.yaml")
	repo.Write(map[string]string{"experiment.yaml": suite("first")})
	require.Equal(t, head+" trunk dirty 1", filed("experiment.yaml"))
	require.NoError(t, os.Remove(filepath.Join(repo.Dir, "experiment.yaml")))
	repo.Write(map[string]string{"bin/times": times(4)})
	require.Equal(t, head+" trunk dirty 4", filed("kfarm.yaml", "--files", "bin", "--commit", "HEAD"))

	repo.Git("rm", "--force", "bin/times")
	head = repo.Commit(nil)
	repo.Write(map[string]string{"bin/built": times(5)})
	require.Equal(t, head+" trunk dirty 5", filed("kfarm.yaml", "--files", "bin"))
	require.Equal(t, head+" trunk mainline 5", filed("kfarm.yaml", "--files", "bin", "--commit", "HEAD"))
	person := f.Host
	f.Host = withVariables(person, "GITLAB_CI=true", "CI_COMMIT_SHA="+head, "CI_COMMIT_BRANCH=trunk")
	require.Equal(t, head+" trunk mainline 5", filed("kfarm.yaml", "--files", "bin"))
	f.Host = person

	repo.Commit(map[string]string{"kfarm.yaml": suite("first") + planted.Benchmark("none")})
	mixed := farmtest.JSON[farmtest.Outcome](f.Host, 0, "run", "kfarm.yaml")
	require.Equal(t, []map[string]any{{"name": "k/row", "mainline": true}, {"name": "none", "mainline": false}},
		f.SQL(fmt.Sprint("select name, mainline from tflops_history where run_id = ", mixed.ID, " order by name")))

	head = repo.Commit(map[string]string{"kfarm.yaml": suite("first")})
	repo.Git("remote", "add", "origin", repo.Dir)
	repo.Git("update-ref", "refs/remotes/origin/side", side)
	repo.Git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/side")
	require.Equal(t, head+" trunk 1", filed("kfarm.yaml"))
	require.Equal(t, side+" side mainline 2", filed("kfarm.yaml", "--commit", "side"))
	f.Must("import", "first", "--format", "csv", "--project", "other", "--commit", side, "--branch", "side")
	require.Equal(t, 1, f.Count("tflops_history where project = 'other' and mainline"))
}
