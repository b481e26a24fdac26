package cienv

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/internal/testenv"
)

func TestBranchHolding(t *testing.T) {
	repo := testenv.NewRepo(t, t.TempDir())
	t.Chdir(repo.Dir)
	commitOn := func(branch string) string {
		repo.Git("checkout", "-B", branch)
		return repo.Commit(map[string]string{branch: repo.Git("rev-parse", "HEAD")})
	}
	root := repo.Commit(nil)
	merged := commitOn("side")
	repo.Git("checkout", "trunk")
	old := commitOn("trunk")
	repo.Git("merge", "--no-ff", "--message", "Merge", "side")
	tip := repo.Git("rev-parse", "HEAD")
	other := commitOn("other")
	repo.Git("checkout", old)
	own := commitOn("feature")
	commitOn("feature")

	require.Empty(t, Env{}.MainLine(t.Context()))
	for commit, want := range map[string]string{root: "trunk", old: "trunk", tip: "trunk", own: "feature", other: "", merged: ""} {
		require.Equal(t, want, Env{}.BranchHolding(t.Context(), commit))
	}

	repo.Git("remote", "add", "origin", repo.Dir)
	repo.Git("update-ref", "refs/remotes/origin/develop", other)
	repo.Git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/develop")
	require.Equal(t, "develop", Env{}.MainLine(t.Context()))
	require.Equal(t, "develop", Env{}.BranchHolding(t.Context(), old))
	require.Equal(t, "side", Env{DefaultBranch: "side"}.BranchHolding(t.Context(), merged))
}
