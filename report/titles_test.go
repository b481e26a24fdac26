package report

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
)

func TestUncommittedChangesAreNoCommitAgainstItself(t *testing.T) {
	run := api.Run{ID: 3, Suite: "s", Commit: "abc", BaseCommit: "abc", Branch: "main", Dirty: true}
	require.Equal(t, "run 3: s with uncommitted changes on main, against abc", RunTitle(run))
	require.Contains(t, markdownHeader(Document{Run: run}, nil), "Run 3 of `s` with uncommitted changes on `main`, against `abc`")

	run.BaseCommit = "def"
	require.Equal(t, "run 3: s at abc+dirty on main, against def", RunTitle(run))
	require.Contains(t, markdownHeader(Document{Run: run}, nil), "at `abc` with uncommitted changes on `main`, against `def`")
}
