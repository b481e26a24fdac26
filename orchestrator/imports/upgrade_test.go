package imports_test

import (
	"crypto/sha256"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/orchestrator/db/dbtest"
	"github.com/kernelfarm/kernelfarm/orchestrator/embedded/postgres/postgrestest"
)

const earlyMachine = "00000000-0000-0000-0000-000000000001"

// earlyImport stores a result of gemm as schema 11's importer did. columns and values are the result's own.
func earlyImport(f *dbtest.Farm, suite, commit, date, verdict, columns, values string) {
	stated := "null"
	if date != "" {
		stated = `"` + date + `"`
	}
	key := sha256.Sum256(fmt.Appendf(nil, `["p",%q,%q,%q,"",%s]`, suite, earlyMachine, commit, stated))
	f.Texts(`
		INSERT INTO kfarm.runs (project, suite, commit_sha, dirty, priority, attended, request, import_key, created_at, finished_at, state, verdict, result_count)
		SELECT 'p', $1, nullif($2, ''), false, 3, false, '{}', $3, date, date, 'finished', $5, 1 FROM coalesce(nullif($4, '')::timestamptz, now()) AS date
		ON CONFLICT (import_key) DO UPDATE SET result_count = runs.result_count + 1`, suite, commit, key[:], date, verdict)
	f.Texts(`
		INSERT INTO kfarm.results (run_id, import_key, arrival, measured_at, external, series_id, `+columns+`)
		SELECT id, uuid_send(gen_random_uuid()), result_count, created_at, true, kfarm.series_of(project, suite, '{"name": "gemm", "variant": "v",
			"dtype": "f32", "backend": "cpu", "timer": "harness", "definition": "external", "op": "command", "params": {}}', $2::uuid), `+values+`
		FROM kfarm.runs WHERE import_key = $1`, key[:], earlyMachine)
}

func TestImportsOfSchema11(t *testing.T) {
	f := dbtest.AtSchema(t, postgrestest.Start(t).NewDatabase(t), 11)
	f.Texts(`INSERT INTO kfarm.machines (id, name, protocol, canary_due_at) VALUES ($1, 'm', 1, now())`, earlyMachine)

	const withMetrics = "status, seconds, metrics, metric_units"
	earlyImport(f, "timed", "abc", "", "pass", withMetrics, `'ok', 0.25, '{"cpu_time": 0.2}', '{"cpu_time": {"unit": "s", "better": "lower"}}'`)
	earlyImport(f, "rate", "", "2020-01-02T00:00:00Z", "pass", withMetrics, `'ok', NULL, '{"value": 150e12}', '{"value": {"unit": "FLOP/s", "better": "higher"}}'`)
	earlyImport(f, "dropped rate", "abc", "", "pass", "status", `'ok'`)
	earlyImport(f, "skipped", "abc", "", "incomplete", "status, reason", `'unsupported', 'skipped'`)
	earlyImport(f, "skipped", "abc", "", "incomplete", "status, seconds", `'ok', 1`)
	earlyImport(f, "future", "", "2099-01-01T00:00:00Z", "pass", "status, seconds", `'ok', 1`)
	earlyImport(f, "future", "def", "2098-01-01T00:00:00Z", "pass", "status, seconds", `'ok', 2`)
	time.Sleep(time.Millisecond)
	earlyImport(f, "future", "", "", "pass", "status, seconds", `'ok', 3`)

	f = dbtest.Open(t, f.URL)
	require.Equal(t, []string{"pass"}, verdicts(f, "skipped"))
	require.Equal(t, []string{"2", "1", "3"}, f.Texts(`SELECT seconds::text FROM all_results WHERE suite = 'future' ORDER BY commit_time`))
	require.Empty(t, f.Texts(`SELECT suite FROM all_results WHERE greatest(measured_at, commit_time) > now()`))

	timed := took("gemm", 0.25)
	timed.Metrics = map[string]float64{"cpu_time": 0.2, "iterations": 100}
	timed.Units = map[string]job.Unit{"cpu_time": {Unit: "s", Better: job.Lower, Side: true}}
	rate := job.Part{Name: "gemm", Status: job.OK, Stated: job.Rates{TFLOPs: new(150.0)}}
	atCommit := api.ImportedRun{Commit: "abc"}
	withHeader := api.ImportedRun{Commit: "abc", Date: new(dbtest.DayOf2020(5)), WithoutHeader: &api.ImportOrigin{Machine: "m", Commit: "abc"}}
	require.Zero(t, countAdded(f, importOf("timed", atCommit, timed)))
	require.Zero(t, countAdded(f, importOf("timed", withHeader, timed)), "the harness's date now counts")
	require.Zero(t, countAdded(f, importOf("rate", api.ImportedRun{Date: new(time.Date(2020, 1, 2, 0, 0, 0, 0, time.UTC))}, rate)))
	require.Zero(t, countAdded(f, importOf("future", api.ImportedRun{Date: new(time.Date(2099, 1, 1, 0, 0, 0, 0, time.UTC))}, took("gemm", 1))))
	require.Equal(t, 1, countAdded(f, importOf("timed", withHeader, took("gemm", 0.26))))
	require.Equal(t, 1, countAdded(f, importOf("dropped rate", atCommit, rate)), "importing again recovers a figure that was lost")
}
