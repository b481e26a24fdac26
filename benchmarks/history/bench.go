package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/kernelfarm/kernelfarm/internal/stats"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/report"
)

// selectSubjects gives each turn another series to ask about, so that its rows are not left over in Postgres's own cache.
const selectSubjects = `
	SELECT jsonb_build_object(
		'project', project, 'suite', suite, 'name', name, 'variant', variant, 'dtype', dtype, 'backend', backend, 'machine', machine,
		'series', series_id::text, 'result', result_id::text, 'limit', '1000', 'figure', 'seconds', 'unit', 's', 'run', newest.run::text,
		'alert', coalesce((SELECT alert_id FROM alerts ORDER BY slower + faster DESC LIMIT 1), 0)::text,
		'mainline', 'true,false', 'commits', jsonb_build_array(jsonb_build_object('project', project, 'sha', commit_sha))::text,
		'old', (SELECT left(commit_sha, 10) FROM commits ORDER BY commit_time OFFSET 10 LIMIT 1),
		'job', (SELECT max(job_id)::text FROM run_jobs WHERE run_id = newest.run AND log IS NOT NULL))
	FROM mainline_results, (SELECT max(run_id) AS run FROM runs) newest
	WHERE suite = 'training' AND variant = 'tuned' AND backend <> 'cpu' AND series_id IN (SELECT series_id FROM change_points)
	ORDER BY md5(series_id::text)`

const selectSize = `
	SELECT format('%s results in %s series on %s machines, %s; Postgres %s, shared_buffers %s',
		(SELECT sum(result_count) FROM kfarm.runs), (SELECT count(*) FROM kfarm.series), (SELECT count(*) FROM kfarm.machines),
		pg_size_pretty(pg_database_size(current_database())), current_setting('server_version'), current_setting('shared_buffers'))`

func (b *bench) run(ctx context.Context, rounds int, only string, out io.Writer) error {
	size, err := firstColumn[string](ctx, b.owner, selectSize)
	if err != nil {
		return err
	}
	all := slices.DeleteFunc(slices.Concat(viewQueries, dashboardQueries(), diffQueries), func(q query) bool { return !strings.Contains(q.name, only) })
	subjects, err := firstColumn[map[string]string](ctx, b.user, selectSubjects)
	if err != nil {
		return err
	}
	if len(subjects) == 0 {
		return errors.New("the database is not this benchmark's: it has no series with a step")
	}
	// The queries take turns, so that whatever else the machine does falls on all alike.
	ways := []func(context.Context, query, []string) (time.Duration, int, error){b.onOpenConnection, b.asRequest}
	milliseconds, mostRows := make([][2][]float64, len(all)), make([]int, len(all))
	for turn := range rounds * len(ways) * len(all) {
		i, way := turn%len(all), turn/len(all)%len(ways)
		values, err := all[i].values(subjects[turn%len(subjects)])
		if err != nil {
			return err
		}
		ask := ways[way]
		if all[i].diff {
			ask = b.asDiff
		}
		took, rows, err := ask(ctx, all[i], values)
		if err != nil {
			return fmt.Errorf("%s: %w", all[i].name, err)
		}
		milliseconds[i][way], mostRows[i] = append(milliseconds[i][way], took.Seconds()*1e3), max(mostRows[i], rows)
	}
	table := report.Table{Header: []string{"QUERY", "ROWS", "OPEN CONNECTION, MS", "SLOWEST", "REQUEST, MS", "SLOWEST"}}
	for i, q := range all {
		row := []string{q.name, fmt.Sprint(mostRows[i])}
		for _, times := range milliseconds[i] {
			row = append(row, fmt.Sprintf("%.1f", stats.Median(times)), fmt.Sprintf("%.1f", slices.Max(times)))
		}
		table.Add(row...)
	}
	_, err = fmt.Fprintf(out, "%s\n\n%s", size[0], table.String())
	return err
}

func firstColumn[T any](ctx context.Context, reader db.Reader, sql string) ([]T, error) {
	result, err := reader.Query(ctx, sql)
	if err != nil {
		return nil, err
	}
	column := make([]T, len(result.Rows))
	for i, row := range result.Rows {
		if err := json.Unmarshal(row[0], &column[i]); err != nil {
			return nil, err
		}
	}
	return column, nil
}
