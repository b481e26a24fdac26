package runs_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/postgres/postgrestest"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
)

func TestSubmissions(t *testing.T) {
	s, err := db.Open(t.Context(), postgrestest.Start(t).NewDatabase(t))
	require.NoError(t, err)
	defer s.Close()
	plain := api.RunRequest{Project: "p", Suite: "smoke", Seed: 1, Priority: 3}

	t.Run("racing requests with one key share a run", func(t *testing.T) {
		race := func(attempt string) int64 {
			request := plain
			request.IdempotencyKey, request.Attempt = "k", attempt
			var racers errgroup.Group
			ids := make([]int64, 12)
			for i := range ids {
				racers.Go(func() error {
					run, _, err := runs.Enqueue(t.Context(), s, request, request.Fingerprint())
					ids[i] = run.ID
					return err
				})
			}
			require.NoError(t, racers.Wait())
			require.Len(t, slices.Compact(ids), 1)
			return ids[0]
		}
		first := race("1")
		require.NoError(t, runs.RequestCancel(t.Context(), s, first))
		second := race("2")
		require.Greater(t, second, first, "a run that is stopping is not attached to")
		require.Equal(t, first, race("1"))
		require.NoError(t, runs.Finish(t.Context(), s, second, job.Lost, "no machine"))
		require.Equal(t, second, race(""), "without an attempt, a key is never used again")
	})

	t.Run("a push supersedes only older open runs of its own line", func(t *testing.T) {
		push := func(project, group, commit string, order int64) (int64, []int64) {
			request := plain
			request.Project, request.Commit, request.Push = project, commit, &api.Push{Group: group, Order: order}
			run, superseded, err := runs.Enqueue(t.Context(), s, request, "")
			require.NoError(t, err)
			return run.ID, superseded
		}
		ended, _ := push("p", "fix", "a", 1)
		require.NoError(t, runs.Finish(t.Context(), s, ended, job.Lost, "no machine"))
		push("p", "fix", "e", 20)
		push("p", "fix", "d", 10)
		push("p", "fix", "c", 9)
		old, superseded := push("p", "fix", "b", 2)
		require.Empty(t, superseded)
		push("q", "fix", "b", 2)
		push("p", "other", "b", 2)
		newer, superseded := push("p", "fix", "c", 10)
		require.Equal(t, []int64{old}, superseded)

		require.NoError(t, runs.Finish(t.Context(), s, old, job.Cancelled, "the run was cancelled"))
		run, err := runs.Get(t.Context(), s, old)
		require.NoError(t, err)
		require.Equal(t, []string{fmt.Sprint("cancelled, because a newer push superseded it with run ", newer)}, run.Notes)
	})
}
