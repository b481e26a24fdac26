package schedules_test

import (
	"fmt"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/content"
	"github.com/kernelfarm/kernelfarm/orchestrator/db/dbtest"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
	"github.com/kernelfarm/kernelfarm/orchestrator/schedules"
)

func testFollowing(f *dbtest.Farm) {
	ctx := f.T.Context()
	commitOf := func(day int) api.RunRequest {
		request := dbtest.PlainRun
		request.Commit, request.Branch, request.Bundle = fmt.Sprint("c", day), "main", fmt.Sprintf("%064d", day)
		f.Describe("p", dbtest.CommitOn(day, request.Commit))
		require.NoError(f.T, content.AddBundle(ctx, f.DB, content.Bundle{Digest: request.Bundle}, nil))
		return request
	}
	followed := func() string {
		request, follows, err := schedules.ScheduledRequest(ctx, f.DB, "key")
		require.NoError(f.T, err)
		shown, err := schedules.Find(ctx, f.DB, "nightly")
		require.NoError(f.T, err)
		require.Equal(f.T, []any{true, "main", request.Commit, request.Bundle}, []any{follows, shown.Follows, shown.Commit, shown.Bundle})
		return request.Commit
	}
	send := func(day int, change func(*api.RunRequest)) string {
		request := commitOf(day)
		change(&request)
		run, err := runs.Insert(ctx, f.DB, request)
		require.NoError(f.T, err)
		require.NoError(f.T, runs.Finish(ctx, f.DB, run.ID, job.Lost, ""))
		return followed()
	}
	_, err := schedules.Put(ctx, f.DB, "key", "s", api.ScheduleRequest{Name: "nightly", Cadence: api.Cadence{Every: 60}, Follow: true, Run: commitOf(2)})
	require.NoError(f.T, err)

	require.Equal(f.T, "c2", send(1, func(*api.RunRequest) {}))
	require.Equal(f.T, "c4", send(4, func(r *api.RunRequest) { r.SomeFiles = true }))
	require.Equal(f.T, "c6", send(6, func(r *api.RunRequest) { r.Suite = "another" }))
	require.Equal(f.T, "c6", send(5, func(*api.RunRequest) {}), "an older commit that is sent later")
	for i, change := range []func(*api.RunRequest){
		func(r *api.RunRequest) { r.PullRequest = 7 },
		func(r *api.RunRequest) { r.Branch = "fork:main" },
		func(r *api.RunRequest) { r.Dirty = true },
		func(r *api.RunRequest) { r.Project = "another" },
		func(r *api.RunRequest) { r.Bundle = "" },
		func(r *api.RunRequest) { r.Suite, r.SomeFiles = "another", true },
	} {
		require.Equal(f.T, "c6", send(10+i, change), i)
	}

	require.NoError(f.T, content.DropUnusedFiles(ctx, f.DB, 0))
	require.Equal(f.T, []string{"2", "6"}, f.Texts(`SELECT ltrim(digest, '0') FROM kfarm.bundles ORDER BY 1`))
	require.Equal(f.T, "c6", followed())
}
