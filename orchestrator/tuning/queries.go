package tuning

import (
	"context"
	"fmt"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
	"github.com/kernelfarm/kernelfarm/orchestrator/runs"
)

const selectTunings = `
	SELECT id, project, suite, coalesce(request->>'suite_file', '') AS suite_file, coalesce(request->>'commit', '') AS commit,
		attended, state, notes, created_at, finished_at,
		ARRAY(SELECT waiting_for FROM kfarm.lanes WHERE run_id = run.id AND waiting_for IS NOT NULL ORDER BY id) AS waiting,
		(SELECT coalesce(jsonb_agg(summary ORDER BY id), '[]') FROM kfarm.tuning_tasks WHERE run_id = run.id) AS tasks
	FROM kfarm.runs run WHERE tuning `

// Get finds a tuning.
func Get(ctx context.Context, q db.Querier, id int64) (api.Tuning, error) {
	t, err := db.OneByName[api.Tuning](ctx, q, fmt.Sprint("tuning ", id), selectTunings+`AND id = $1`, id)
	t.Conclude()
	return t, err
}

// List lists tunings, newest first.
func List(ctx context.Context, q db.Querier, page runs.Page) ([]api.Tuning, error) {
	tunings, err := db.AllByName[api.Tuning](ctx, q, selectTunings+`AND (NOT $1 OR finished_at IS NULL) AND ($2::bigint = 0 OR id < $2)
		ORDER BY id DESC LIMIT nullif($3::integer, 0)`, page.OpenOnly, page.Before, page.Limit)
	for i := range tunings {
		tunings[i].Conclude()
	}
	return tunings, err
}

// Detail gives one of a tuning's tasks, counted from 0.
func Detail(ctx context.Context, q db.Querier, id int64, position int) (detail api.TuningDetail, err error) {
	task, err := db.One[struct {
		ID      int64
		Summary api.TuningTask
	}](ctx, q, fmt.Sprintf("task %d of tuning %d", position, id), `
		SELECT id, summary FROM kfarm.tuning_tasks WHERE run_id = $1 ORDER BY id OFFSET $2 LIMIT 1`, id, position)
	if err != nil {
		return detail, err
	}
	t, err := loadTuner(ctx, q, task.ID)
	if err != nil {
		return detail, err
	}
	trials, err := trialsOf(ctx, q, task.ID)
	detail.TuningTask = task.Summary
	detail.Trials, detail.Effects = t.Detail(trials)
	return detail, err
}
