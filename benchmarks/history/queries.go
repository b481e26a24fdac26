package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kernelfarm/kernelfarm/dashboards/queries"
)

// query is one line of the report. In its SQL, $n stands for the subject's value of params[n-1].
type query struct {
	name, sql string
	params    []string
	// fixed has values that replace the subject's.
	fixed map[string]string
	// dashboard names the dashboard's query that this is, if any.
	dashboard string
	// floor marks a query of the tables, which only their owner can read.
	floor bool
	// diff marks a request for a diff, which is timed as a request in both columns.
	diff bool
}

const oneSeries = `project = $1 AND suite = $2 AND name = $3 AND variant = $4 AND dtype = $5 AND backend = $6 AND machine = $7`

var seriesParams = []string{"project", "suite", "name", "variant", "dtype", "backend", "machine"}

var viewQueries = []query{
	{name: "floor: select 1", floor: true, sql: `SELECT 1`},
	{name: "floor: a year of one series, bare table", floor: true, params: []string{"series"},
		sql: `SELECT measured_at, seconds FROM kfarm.results WHERE series_id = $1::bigint AND measured_at > now() - interval '1 year' ORDER BY measured_at`},
	{name: "a year of one series", params: seriesParams,
		sql: `SELECT commit_time, commit_sha, tflops, pct_of_peak FROM tflops_history WHERE ` + oneSeries + `
			AND measured_at > now() - interval '1 year' ORDER BY commit_time`},
	{name: "a year of one series, by name and machine", params: seriesParams[2:],
		sql: `SELECT commit_time, commit_sha, tflops FROM tflops_history WHERE name = $1 AND variant = $2 AND dtype = $3 AND backend = $4 AND machine = $5
			AND branch = 'main' AND commit_time > now() - interval '1 year' ORDER BY commit_time`},
	{name: "a year of one series, every column", params: seriesParams,
		sql: `SELECT * FROM tflops_history WHERE ` + oneSeries + ` AND measured_at > now() - interval '1 year' ORDER BY commit_time`},
	{name: "a year of one series' figures", params: seriesParams,
		sql: `SELECT commit_time, figure, value FROM figure_history WHERE ` + oneSeries + ` ORDER BY commit_time`},
	{name: "a year of one series' errors", params: seriesParams,
		sql: `SELECT commit_time, status, max_error FROM correctness_history WHERE ` + oneSeries + ` ORDER BY commit_time`},
	{name: "floor: the latest of each series, bare table", floor: true,
		sql: `SELECT s.id, r.seconds FROM kfarm.series s, LATERAL (
			SELECT seconds FROM kfarm.results WHERE series_id = s.id ORDER BY measured_at DESC LIMIT 1) r`},
	{name: "the whole leaderboard", sql: `SELECT * FROM leaderboard`},
	{name: "the leaderboard of one case", params: []string{"name"}, sql: `SELECT * FROM leaderboard WHERE name = $1 ORDER BY dtype, rank`},
	{name: "the latest of each series", sql: `SELECT machine, name, variant, dtype, backend, status, tflops FROM latest_results`},
	{name: "tuned against scalar, everywhere", sql: `SELECT * FROM variant_speedups WHERE variant = 'tuned' AND baseline = 'scalar'`},
	{name: "all baseline ratios", sql: `SELECT * FROM baseline_ratios`},
	{name: "a week of failures", sql: `SELECT * FROM correctness_history WHERE status <> 'ok' AND measured_at > now() - interval '7 days'`},
	{name: "the samples of one result", params: []string{"result"}, sql: `SELECT * FROM samples WHERE result_id = $1::bigint`},
	{name: "machine health", sql: `SELECT * FROM machine_health`},
}

// dashboardQueries has each of the dashboard's queries with no filter, and those that can search also with a search in vain.
func dashboardQueries() (all []query) {
	for _, q := range queries.All() {
		widest := query{name: "dashboard: " + q.Name, dashboard: q.Name, sql: q.SQL, params: q.Params, fixed: map[string]string{}}
		for i, param := range q.Params {
			if strings.Contains(q.SQL, fmt.Sprintf("($%d = '' OR ", i+1)) {
				widest.fixed[param] = ""
			}
		}
		if all = append(all, widest); slices.Contains(q.Params, "words") {
			inVain := query{name: widest.name + ", searched in vain", dashboard: q.Name, sql: q.SQL, params: q.Params, fixed: maps.Clone(widest.fixed)}
			inVain.fixed["words"], all = "no such text", append(all, inVain)
		}
	}
	return all
}

func (q query) values(subject map[string]string) ([]string, error) {
	values := make([]string, len(q.params))
	for i, param := range q.params {
		value, known := q.fixed[param]
		if !known {
			value, known = subject[param]
		}
		if values[i] = value; !known {
			return nil, fmt.Errorf("the benchmark has no value for the parameter %s", param)
		}
	}
	return values, nil
}
