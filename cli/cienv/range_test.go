package cienv_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/cli/cienv"
	"github.com/kernelfarm/kernelfarm/internal/testenv"
)

func TestARangeIsFiledWhereItsBranchesStood(t *testing.T) {
	repo := testenv.NewRepo(t, t.TempDir())
	t.Chdir(repo.Dir)
	commit := func(name string) string { return repo.Commit(map[string]string{name: ""}) }
	root := commit("root")
	repo.Git("checkout", "-qb", "side")
	side := commit("side")
	repo.Git("checkout", "-q", "trunk")
	first := commit("first")
	repo.Git("merge", "-q", "--no-edit", "side")
	merge := repo.Git("rev-parse", "HEAD")
	repo.Git("checkout", "-qb", "topic")
	topic := commit("topic")
	repo.Git("checkout", "-q", "--detach", root)

	rangeOf := func(spelled, branch string, firstParent bool) []api.OldCommit {
		commits, err := cienv.Env{}.Range(t.Context(), spelled, branch, firstParent)
		require.NoError(t, err)
		return commits
	}
	line := []api.OldCommit{{SHA: first, Branch: "trunk"}, {SHA: merge, Branch: "trunk"}, {SHA: topic, Branch: "topic"}}
	require.Equal(t, line, rangeOf("HEAD..topic", "", true))
	require.ElementsMatch(t, append(line, api.OldCommit{SHA: side}), rangeOf(root+"..topic", "", false))
	require.Equal(t, []api.OldCommit{{SHA: topic, Branch: "given"}}, rangeOf("trunk..topic", "given", false))
	require.Empty(t, rangeOf("trunk..", "", false))
	for _, bad := range []string{"trunk", "..trunk", "HEAD...trunk", "nowhere..trunk"} {
		_, err := cienv.Env{}.Range(t.Context(), bad, "", false)
		require.Error(t, err, bad)
	}
}
