package history_test

import (
	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/db/dbtest"
	"github.com/kernelfarm/kernelfarm/orchestrator/history"
)

func testCommitDetails(f *dbtest.Farm) {
	details := func() []string {
		return f.Texts(`SELECT concat_ws(' | ', commit_sha, subject, author, url) FROM public.commits WHERE project = 'p' ORDER BY commit_sha`)
	}
	setForge := func(forge api.Forge) error {
		_, err := history.RecordCommits(f.T.Context(), f.DB, api.Ancestry{Project: "p", Forge: &forge})
		return err
	}
	commit := dbtest.CommitOn(1, "abc1234")
	f.Describe("p", commit)
	f.Observe(dbtest.Observation{Commit: "../nightly", Day: 2, Seconds: 1})
	commit.Subject, commit.Author, commit.Aliases = "Tile <b>twice</b>", "Kernel team", []string{"v1"}
	require.Zero(f.T, f.Describe("p", commit), "a commit that was described without details gains them")
	commit.Subject = "Something else"
	f.Describe("p", commit)

	require.NoError(f.T, setForge(api.Forge{CommitURL: "https://example.com/fork/commit/"}))
	require.NoError(f.T, setForge(api.Forge{CommitURL: "https://example.com/ours/commit/", FromCI: true}))
	require.NoError(f.T, setForge(api.Forge{CommitURL: "https://example.com/fork/commit/"}))
	for _, refused := range []string{"javascript:alert(1)//", "https://me:secret@example.com/a/", "https://example.com/?secret=/", "//example.com/", ""} {
		err := setForge(api.Forge{CommitURL: refused, FromCI: true})
		require.ErrorIs(f.T, err, db.ErrInvalid, refused)
		require.NotContains(f.T, err.Error(), "secret")
	}
	const described = " | Tile <b>twice</b> | Kernel team | https://example.com/ours/commit/abc1234"
	require.ElementsMatch(f.T, []string{"../nightly", "abc1234" + described, "v1" + described}, details())

	f.Observe(dbtest.Observation{Commit: "abc1234", Branch: "main", Day: 3, Seconds: 1})
	require.Equal(f.T, []string{"abc1234"}, f.Texts(`SELECT commit_sha FROM public.runs WHERE mainline AND commit_sha = 'abc1234'`),
		"a project with a forge and no default branch keeps the usual ones")
}
