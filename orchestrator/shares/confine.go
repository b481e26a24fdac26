package shares

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

// The dashboard's queries that each kind of link may run. They choose the columns that its holder sees, and Confine the rows.
var (
	runQueries   = []string{"commits", "job-log", "result", "run-comparisons", "run-exclusion", "run-grid", "run-logs"}
	chartQueries = []string{
		"benchmark-series", "branches", "commits", "figure-history", "history", "history-after", "history-checks", "history-failures",
		"history-steps", "series-figures", "suites",
	}
)

// Allows reports whether a link's page has use for one of the dashboard's queries.
func Allows(share api.Share, query string) bool {
	if share.RunID != 0 {
		return slices.Contains(runQueries, query)
	}
	return slices.Contains(chartQueries, query)
}

// ShowsArtifact reports whether a file is of a link's run.
func ShowsArtifact(ctx context.Context, pool *db.Pool, share api.Share, id int64) (shown bool, err error) {
	err = pool.QueryRow(ctx, `
		SELECT EXISTS (
			SELECT FROM kfarm.artifacts a JOIN kfarm.jobs j ON j.id = a.job_id JOIN kfarm.lanes l ON l.id = j.lane_id
			WHERE a.id = $1 AND l.run_id = $2)`, id, share.RunID).Scan(&shown)
	return shown, err
}

// Confine rewrites one of the dashboard's queries so that each view's name stands for just the rows that the link shows, or for
// none. No value of a parameter can then reach another row. The query must name its views without a schema.
func Confine(ctx context.Context, pool *db.Pool, share api.Share, sql string) (string, error) {
	views, err := db.Column[string](ctx, pool, `
		SELECT quote_ident(relname) FROM pg_class WHERE relnamespace = 'public'::regnamespace AND strpos(lower($1), relname) > 0`, sql)
	if err != nil {
		return "", err
	}
	shown := chartRows(share)
	if share.RunID != 0 {
		shown = runRows(share.RunID)
	}
	definitions := db.Array(views, func(view string) string {
		rows, found := shown[view]
		if !found {
			rows = rowsOf(view, "false")
		}
		return view + " AS NOT MATERIALIZED (" + rows + ")"
	})
	return "WITH " + strings.Join(definitions, ",\n") + "\nSELECT * FROM (\n" + sql + "\n) shown", nil
}

func rowsOf(view, condition string) string {
	return "SELECT * FROM public." + view + " v WHERE " + condition
}

func runRows(id int64) map[string]string {
	ofRun := fmt.Sprint("run_id = ", id)
	rows := map[string]string{
		"commits": rowsOf("commits", `(project, commit_sha) IN (SELECT project, unnest(ARRAY[commit_sha, base_commit]) FROM public.runs WHERE `+ofRun+`)`),
	}
	for _, view := range []string{"all_results", "comparisons", "run_jobs", "runs", "tflops_history"} {
		rows[view] = rowsOf(view, ofRun)
	}
	return rows
}

func chartRows(share api.Share) map[string]string {
	ofSeries := "series_id = ANY (" + array(share.SeriesIDs, "bigint") + ")"
	onBranch := "(mainline OR branch = ANY (" + array(share.Branches, "text") + "))"
	if slices.Contains(share.Branches, api.AllBranches) {
		onBranch = "true"
	}
	drawn := ofSeries + " AND " + onBranch
	// A command that fails as a whole does so in a series of its own, and the chart marks that failure too.
	withCommands := `series_id = ANY (` + array(share.SeriesIDs, "bigint") + ` || ARRAY (
		SELECT whole.series_id FROM (SELECT * FROM public.series WHERE ` + ofSeries + ` AND op = 'command') s
		JOIN public.series whole USING (op, project, suite, backend, machine)
		WHERE starts_with(s.name || '/', whole.name || '/') AND whole.variant IN (s.variant, 'default') AND whole.dtype IN (s.dtype, 'none')
			AND (whole.name, whole.variant, whole.dtype) <> (s.name, s.variant, s.dtype)))`
	marked := withCommands + " AND " + onBranch + " AND (status <> 'ok' OR " + ofSeries + ")"
	rows := map[string]string{
		"series":        rowsOf("series", withCommands),
		"all_results":   rowsOf("all_results", marked),
		"commits":       rowsOf("commits", "(project, commit_sha) IN (SELECT project, commit_sha FROM public.all_results WHERE "+marked+")"),
		"runs":          rowsOf("runs", "run_id IN (SELECT run_id FROM public.all_results WHERE "+drawn+")"),
		"change_points": rowsOf("change_points", ofSeries+" AND EXISTS (SELECT FROM public.all_results WHERE result_id = v.result_id AND "+onBranch+")"),
		// The page finds its series here. One that the main line lacks has its latest result, which may be of another branch.
		"mainline_results": `
			SELECT series_id, project, suite, name, variant, dtype, backend, machine, chip, settings, mainline, commit_time,
				CASE WHEN shown THEN status ELSE 'ok' END AS status, CASE WHEN shown THEN reason END AS reason,
				CASE WHEN shown THEN seconds END AS seconds, CASE WHEN shown THEN result_id END AS result_id
			FROM public.mainline_results, LATERAL (SELECT ` + onBranch + ` AS shown) visibility WHERE ` + ofSeries,
	}
	for _, view := range []string{"correctness_history", "figure_history", "tflops_history"} {
		rows[view] = rowsOf(view, drawn)
	}
	return rows
}

// array writes values into a statement.
func array[T any](values []T, elementType string) string {
	literals := db.Array(values, func(value T) string { return db.Literal(fmt.Sprint(value)) })
	return "ARRAY[" + strings.Join(literals, ", ") + "]::" + elementType + "[]"
}
