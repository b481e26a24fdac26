package runs_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/db/dbtest"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/postgres/postgrestest"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
)

func TestFindingRuns(t *testing.T) {
	f := dbtest.Open(t, postgrestest.Start(t).NewDatabase(t))
	f.Observe(dbtest.Observation{Branch: "main", Day: 1, Seconds: 1})
	f.Observe(dbtest.Observation{Branch: "topic", Day: 2, Status: job.Incorrect})
	f.Observe(dbtest.Observation{Branch: "topic", Day: 3, Seconds: 1})
	f.Observe(dbtest.Observation{Project: "other", Branch: "topic", Day: 4, Status: job.Incorrect})
	_, err := runs.Insert(t.Context(), f.DB, dbtest.PlainRun)
	require.NoError(t, err)

	for _, c := range []struct {
		filter api.RunFilter
		want   []int64
	}{
		{api.RunFilter{}, []int64{5, 4, 3, 2, 1}},
		{api.RunFilter{Project: "p", Branch: "topic"}, []int64{3, 2}},
		{api.RunFilter{Branch: "topic", Verdicts: []string{"incorrect", "regressed"}}, []int64{4, 2}},
		{api.RunFilter{Verdicts: []string{"pass"}, Limit: 1}, []int64{3}},
		{api.RunFilter{Verdicts: []string{"pass"}, Before: 3}, []int64{1}},
		{api.RunFilter{States: []string{"queued", "running"}}, []int64{5}},
		{api.RunFilter{Open: true}, []int64{5}},
		{api.RunFilter{Since: dbtest.DayOf2020(2), Until: dbtest.DayOf2020(4)}, []int64{3, 2}},
		{api.RunFilter{Suite: "none"}, []int64{}},
	} {
		found, err := runs.Find(t.Context(), f.DB, c.filter)
		require.NoError(t, err)
		require.Equal(t, c.want, db.Array(found, func(r api.Run) int64 { return r.ID }), "%+v", c.filter)
	}
}
