package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/internal/testenv"
)

var oneSmokeJob = []string{"run", "smoke", "--backend", "cpu", "--variant", "tuned", "--case", "odd-length/*"}

func TestHistoryFollowsCommitsAndLeavesOutBadRuns(t *testing.T) {
	t.Parallel()
	f := farmtest.Serve(t)
	f.AddWorker("a")
	repo := testenv.NewRepo(t, f.WorkDir)
	// They are made within a second or so, which is all that git's dates can tell apart.
	commits := []string{repo.Commit(nil), repo.Commit(nil), repo.Commit(nil), repo.Commit(nil)}
	f.Must(append(slices.Clone(oneSmokeJob), "--commit", commits[3])...)
	f.Must(append(slices.Clone(oneSmokeJob), "--commit", commits[1])...)
	f.Must("import", f.WriteFile("old.csv", fmt.Sprintf("name,ms,commit\n=1+1,2,%s\n=1+1,3,%s\n", commits[2][:10], commits[0])))
	order := func() []string {
		return strings.Fields(f.Must("sql", "--csv", "select left(commit_sha, 10) as commit from tflops_history order by commit_time"))[1:]
	}
	want := []string{commits[0][:10], commits[1][:10], commits[2][:10], commits[3][:10]}
	require.Equal(t, want, order())
	require.Equal(t, "name\n'=1+1", f.Must("sql", "--csv", "select name from latest_results where suite = 'imported'"))

	f.Run("runs", "exclude", "1").Expect(2, "--reason")
	f.Run("runs", "exclude", "99", "--reason", "typo").Expect(2, "there is no run 99")
	require.True(t, farmtest.JSON[api.Exclusion](f.Host, 0, "runs", "exclude", "1", "--reason", "a backup was running").Excluded)
	require.Equal(t, want[:3], order())
	f.Run("runs", "show", "1").Expect(0, "excluded from history: a backup was running", "odd-length")
	f.Run("runs", "include", "1").Expect(0, "is part of history")
	require.Equal(t, want, order())
}

func TestBackupAndRestoreOfTheEmbeddedFarm(t *testing.T) {
	t.Parallel()
	f := farmtest.Serve(t, "--local-worker")
	f.Process.AwaitLog("worker online")
	f.Must(oneSmokeJob...)
	token, results := newToken(f, api.RoleRead), f.SQL("select * from all_results")
	require.Len(t, results, 1)

	file := filepath.Join(f.Server.WorkDir, "farm.zip")
	f.Server.Run("backup", file, "--server", f.URL).Expect(2, "works on the database itself")
	f.Server.Run("backup", file).Expect(0, "saved 1 result of 1 run,")
	f.Server.Run("backup", file).Expect(2, "never overwrites a file")
	f.Server.Run("restore", file).Expect(2, "already holds a farm")
	info, err := os.Stat(file)
	require.NoError(t, err)
	require.EqualValues(t, 0o600, info.Mode().Perm())

	fresh := farmtest.NewHost(t)
	fresh.Run("backup", "none.zip").Expect(2, "holds no embedded database")
	fresh.Run("restore", fresh.WriteFile("notes.txt", "not a backup")).Expect(2, "it is not a backup")
	fresh.Run("restore", file).Expect(0, "restored 1 result of 1 run,")
	fresh.Run("restore", file).Expect(2, "already holds a farm")
	fresh.Run("backup", "stopped.zip").Expect(0, "saved 1 result of 1 run,")
	require.Equal(t, results, farmtest.JSON[[]map[string]any](fresh, 0, "sql", "select * from all_results", "--token", token))

	// The new host's worker takes over the machine of its name, and so continues the series.
	require.EqualValues(t, 2, farmtest.JSON[farmtest.Outcome](fresh, 0, oneSmokeJob...).ID)
	require.Equal(t, []map[string]any{{"count": 2.0}}, fresh.SQL("select count(*) from tflops_history group by series_id"))
}
