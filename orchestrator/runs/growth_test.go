package runs_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/analysis/planner"
	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/e2e/farmtest"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/db/dbtest"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/postgres/postgrestest"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
)

// Postgres's plans for a small farm must not make its first large run quadratic. This counts rows, not time.
func TestEndingALargeRunReadsFewRowsForEachJob(t *testing.T) {
	const jobs, mostRowsAJob = 3000, 50
	server, ctx := postgrestest.Start(t), t.Context()
	for _, analyzed := range []bool{false, true} {
		// With one connection, the small runs' plans are there for the large one.
		f := dbtest.Open(t, server.NewDatabase(t)+"&pool_max_conns=1")
		machine := f.AddMachine("a")
		var spec job.Spec
		for i := range 4 {
			id, tasks := f.StartRun("smoke", machine)
			require.NoError(t, runs.Finish(ctx, f.DB, id, job.Cancelled, "small"))
			if spec = tasks[0].Spec; analyzed && i == 0 {
				f.Texts(`ANALYZE`)
			}
		}

		lane := planner.Lane{MachineID: machine, Pool: []string{machine}}
		for i := range jobs {
			spec.Name = fmt.Sprint("job", i)
			lane.Jobs = append(lane.Jobs, spec)
		}
		run, err := runs.Insert(ctx, f.DB, api.RunRequest{Project: "p", Suite: "large", Seed: 1, Priority: 3})
		require.NoError(t, err)
		_, err = runs.Start(ctx, f.DB, run.ID, []planner.Lane{lane}, nil)
		require.NoError(t, err)
		require.NoError(t, runs.Finish(ctx, f.DB, run.ID, job.Cancelled, "large"))
		f.DB.Close()

		var added, read int
		farmtest.Await(t, "the statistics", func() bool {
			require.NoError(t, f.Conn.QueryRow(ctx, `
				SELECT sum(n_tup_ins), sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_user_tables WHERE relname IN ('jobs', 'series', 'results')`).Scan(&added, &read))
			return added > 3*jobs
		})
		require.Less(t, read, jobs*mostRowsAJob, "analyzed: %t", analyzed)
		require.NoError(t, f.Conn.Close(ctx))
	}
}
