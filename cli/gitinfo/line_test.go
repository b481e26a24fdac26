package gitinfo

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/internal/testenv"
)

func TestLine(t *testing.T) {
	repo := testenv.NewRepo(t, t.TempDir())
	t.Chdir(repo.Dir)
	root := repo.Commit(nil)
	repo.Git("checkout", "-b", "side")
	side, sideTip := repo.Commit(map[string]string{"side": "1"}), repo.Commit(map[string]string{"side": "2"})
	repo.Git("checkout", "trunk")
	trunk := repo.Commit(map[string]string{"trunk": "1"})
	repo.Git("merge", "--no-ff", "--message", strings.Repeat("é", 300), "side")
	merge := repo.Git("rev-parse", "HEAD")
	merged := api.Revision{SHA: merge, Subject: strings.Repeat("é", api.MaxSubject), Merge: true}
	plain := func(sha string) api.Revision { return api.Revision{SHA: sha, Subject: "Change"} }

	for first, want := range map[string][]api.Revision{
		root:  {plain(root), plain(trunk), merged},
		side:  {plain(side), plain(sideTip), merged},
		merge: {merged},
	} {
		line, err := Line(t.Context(), first, merge)
		require.NoError(t, err)
		require.Equal(t, want, line)
	}
	for _, ends := range [][2]string{{merge, root}, {side, trunk}} {
		_, err := Line(t.Context(), ends[0], ends[1])
		require.ErrorContains(t, err, "no ancestor")
	}
}
