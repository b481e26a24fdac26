package gitinfo_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/cli/gitinfo"
	"github.com/kernelfarm/kernelfarm/internal/testenv"
)

func TestAncestry(t *testing.T) {
	repo := testenv.NewRepo(t, t.TempDir())
	var history []api.Commit
	var parents []string
	for _, day := range []int{1, 2, 3} {
		date := time.Date(2020, 1, day, 0, 0, 0, 0, time.UTC)
		t.Setenv("GIT_COMMITTER_DATE", date.In(time.FixedZone("", 3600)).Format(time.RFC3339))
		repo.Git("commit", "--allow-empty", "--author", "Kernel tëam <team@example.com>", "--message", "Change\nthe <b>tile</b>\n\nauthor x <y>\nparent misleading\ncommitter a 1 +0000")
		sha := repo.Git("rev-parse", "HEAD")
		history, parents = append(history, api.Commit{SHA: sha, CommittedAt: date, Parents: parents, Subject: "Change the <b>tile</b>", Author: "Kernel tëam"}), []string{sha}
	}
	first, last := history[0].SHA, history[2].SHA
	repo.Git("tag", "--annotate", "--message", "One", "v1", first)
	ctx := t.Context()

	require.Equal(t, history, gitinfo.Ancestry(ctx, repo.Dir, 10, last))
	require.Equal(t, history[1:], gitinfo.Ancestry(ctx, repo.Dir, 2, last, last))
	require.Equal(t, []api.Commit{history[0], history[2]}, gitinfo.Ancestry(ctx, repo.Dir, 1, first, last), "a named commit is described however old")

	named := history[0]
	named.Aliases = []string{first[:9], "v1"}
	require.Equal(t, []api.Commit{named}, gitinfo.Ancestry(ctx, repo.Dir, 10, "v1", "unknown", first[:9]))
	require.Empty(t, gitinfo.Ancestry(ctx, repo.Dir, 10, "trunk", "HEAD", "HEAD~1", "--all", "", "a\nb"))
	require.Empty(t, gitinfo.Ancestry(ctx, t.TempDir(), 10, last))

	shallow := filepath.Join(t.TempDir(), "shallow")
	repo.Git("clone", "--depth", "1", "file://"+repo.Dir, shallow)
	require.Equal(t, history[2:], gitinfo.Ancestry(ctx, shallow, 10, last), "it still names its parent")

	repo.Git("commit", "--allow-empty", "--message", strings.Repeat("é", 500))
	require.Equal(t, strings.Repeat("é", api.MaxSubject), gitinfo.Ancestry(ctx, repo.Dir, 1, repo.Git("rev-parse", "HEAD"))[0].Subject)
}
