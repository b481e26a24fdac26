package migrations_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/db/dbtest"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
)

func TestSchema(t *testing.T) {
	dbtest.Run(t, map[string]func(*dbtest.Farm){
		"every view and column has a comment": testComments,
		"impossible rows are rejected":        testConstraints,
	})
}

func testComments(f *dbtest.Farm) {
	const columns = `
		SELECT relname || '.' || attname FROM pg_class c JOIN pg_attribute a ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped
		WHERE relnamespace::regnamespace::text IN ('public', 'kfarm') AND relkind IN ('r', 'v') AND relname <> 'migrations'`
	require.Contains(f.T, f.Texts(columns), "tflops_history.pct_of_peak")
	require.Empty(f.T, f.Texts(columns+` AND (col_description(c.oid, attnum) IS NULL OR obj_description(c.oid, 'pg_class') IS NULL)`))
}

func testConstraints(f *dbtest.Farm) {
	machine := f.AddMachine("a")
	runID, tasks := f.StartRun("smoke", machine)
	f.Store(runID, tasks[0], machine, dbtest.Timed(1))
	for _, change := range []string{
		"results SET status = 'incorrect', reason = 'wrong'",
		"results SET status = 'fine'",
		"results SET seconds = 0",
		"results SET seconds = 'NaN'",
		"results SET samples = '{1, NaN}'",
		"results SET samples = NULL",
		"results SET max_error = NULL",
		"results SET fault = 'no-device'",
		"runs SET state = 'finished'",
		"runs SET state = 'finished', verdict = 'pass', finished_at = now()",
		"runs SET finished_jobs = 99",
		"machines SET hold = 'reserved'",
		"machines SET quarantined = true",
		"lanes SET pool = '{}'",
	} {
		_, err := f.Conn.Exec(f.T.Context(), "UPDATE kfarm."+change)
		require.ErrorContains(f.T, err, "SQLSTATE 23514", change)
	}
	_, err := runs.StoreResults(f.T.Context(), f.DB, runID, tasks[1].JobID, machine, dbtest.Timed(-1))
	require.ErrorIs(f.T, err, db.ErrInvalid)
}
