package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/internal/testenv"
)

func TestDiffOfStoredResults(t *testing.T) {
	t.Parallel()
	f := farmtest.Serve(t)
	f.AddWorker("a")
	repo := testenv.NewRepo(t, f.WorkDir)
	measure := func(code int, keys, rows string) string {
		commit := repo.Commit(map[string]string{"rows.csv": "name,ms\n" + rows, "bench.yaml": "project: p\nsuite: s\n" + keys +
			"\nbenchmarks: [{name: k, check: '! grep -q wrong rows.csv', command: cat rows.csv}]"})
		f.Run("run", "bench.yaml").Expect(code)
		return commit
	}
	measure(0, "", "slowed,1\nsteady,1\nold,1\ndropped,1\n")
	repo.Git("tag", "v1")
	second := measure(0, "retired: [k/dropped]\nrenamed: {k/old: k/new}", "slowed,2\nsteady,1\nnew,0.5\n")
	require.Equal(t, []map[string]any{{"names": "k/new k/slowed k/steady", "commit_sha": second}},
		f.SQL(`select string_agg(name, ' ' order by name) as names, commit_sha from leaderboard group by commit_sha`))

	answer := farmtest.JSON[api.Diff](f.Host, 0, "diff", "v1", "HEAD", "--project", "p")
	var changes []string
	for _, c := range answer.Comparisons {
		changes = append(changes, c.Name+" "+string(c.Change))
	}
	require.Equal(t, []string{"k/dropped vanished", "k/slowed slower", "k/steady inconclusive", "k/new faster"}, changes)
	t.Log(f.Run("diff", "HEAD~1", "trunk").Expect(0, "+100.0%", "retired", "weak evidence", answer.Suites[0].Settle))
	f.Run(strings.Fields(answer.Suites[0].Settle)[1:]...).Expect(1, "1 slower")

	measure(3, "", "wrong,1\n")
	t.Log(f.Run("diff", second[:7], "HEAD", "--case", "k/slow*").Expect(0, "1 incorrect, 1 vanished"))
	repo.Commit(nil)
	f.Run("diff", "v1", "HEAD").Expect(2, "which has no results")
	f.Run("diff", "v1", "").Expect(2, "a side is empty")
}
