package changes_test

import (
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/orchestrator/changes"
	"github.com/kernelfarm/kernelfarm/orchestrator/history"
	"github.com/kernelfarm/kernelfarm/report"
)

func testStepsAgreeWithTheirAlert(f *fixture) {
	f.add("a", "main", 0, levels(20, 1, 20, 3))
	// The second series skips the commit that made both slow, and so first shows it two commits later.
	f.add("b", "main", 0, levels(19, 1))
	f.add("b", "main", 22, levels(18, 2))
	require.Equal(f.t, []string{"1 open main c20 200%"}, f.alerts())
	require.Equal(f.t, []string{"a c20 c19..c20 c20", "b c20 c18..c22 c22"}, f.texts(`
		SELECT format('%s %s %s..%s %s', c.name, c.commit_sha, c.good_commit, c.bad_commit, c.own_commit)
		FROM public.change_points c JOIN public.alerts USING (alert_id, commit_time) ORDER BY 1`))
	require.Equal(f.t, []string{"c20", "c22"}, f.texts(`SELECT commit_sha FROM kfarm.change_points ORDER BY 1`), "what is stored stays")

	_, err := history.RecordCommits(f.t.Context(), f.DB, api.Ancestry{Project: "p", Commits: []api.Commit{
		{SHA: "c20", CommittedAt: f.start.Add(20 * time.Minute), Subject: "Unroll\x1b[2J less", Author: "Kernel team"},
	}})
	require.NoError(f.t, err)
	alert, err := changes.Alert(f.t.Context(), f.DB, 1)
	require.NoError(f.t, err)
	require.Equal(f.t, []string{"c20", "c22"}, []string{alert.Steps[1].Commit, alert.Steps[1].OwnCommit})
	for _, text := range []string{report.Alert(alert), report.Alerts([]api.Alert{alert})} {
		require.Regexp(f.t, `\+100\.0% +c18 +c22`, text)
	}
	require.Regexp(f.t, `\nUnroll[^\x1b]* less, by Kernel team\n`, report.Alert(alert))
}
