package changes_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/postgres/postgrestest"
)

func TestWhatABackfillFindsIsNotSent(t *testing.T) {
	f := newFixture(t, postgrestest.Start(t).NewDatabase(t))
	webhook, slack := f.newWebhook(0)
	f.add("a", "main", 0, levels(20, 1, 10, 2))
	f.exec(`
		INSERT INTO kfarm.backfills (project, suite, request, history) VALUES ('p', 's', '{}', '');
		INSERT INTO kfarm.backfill_commits (backfill_id, turn, position, sha, branch, run_id) SELECT 1, id, id, commit_sha, branch, id FROM kfarm.runs`)
	require.NoError(t, f.deliver(webhook))
	require.Equal(t, []string{"1 open main c20 100%"}, f.alerts())
	require.Empty(t, slack.received())

	f.add("a", "main", 30, levels(10, 4))
	require.NoError(t, f.deliver(webhook))
	require.Len(t, slack.received(), 1, "the first commit after it is news")
}
