package runs

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/api"
	"github.com/kernelfarm/kernelfarm/orchestrator/db"
)

// Comparisons lists a run's comparisons in order of arrival, after skipping so many. A limit of 0 is none.
func Comparisons(ctx context.Context, pool *db.Pool, runID int64, after, limit int) ([]api.Comparison, error) {
	return db.AllByName[api.Comparison](ctx, pool, `
		SELECT c.name, c.variant, c.dtype, c.backend, m.name AS machine,
			coalesce(c.figure, '') AS figure, coalesce(c.unit, '') AS unit, coalesce(c.better, '') AS better,
			c.change, coalesce(c.reason, '') AS reason, c.base_unbuilt, c.dropped,
			c.ratio, c.ratio_low AS low, c.ratio_high AS high, c.base_value, c.head_value,
			CASE WHEN c.figure = 'seconds' THEN c.base_value END AS base_seconds, CASE WHEN c.figure = 'seconds' THEN c.head_value END AS head_seconds,
			c.rounds, c.min_effect, c.detectable, c.base_samples, c.head_samples, coalesce(c.planted, '') AS planted, c.explanation
		FROM kfarm.comparisons c JOIN kfarm.machines m ON m.id = c.machine_id
		WHERE c.run_id = $1 ORDER BY c.id OFFSET $2 LIMIT nullif($3::integer, 0)`, runID, after, limit)
}

// queueComparisons relies on the JSON of a comparison having the names of the table's columns.
func queueComparisons(batch *pgx.Batch, runID int64, machineID string, comparisons []api.Comparison) {
	const columns = `name, variant, dtype, backend, figure, unit, better, change, reason, ratio, ratio_low, ratio_high,
		base_value, head_value, rounds, min_effect, detectable, base_samples, head_samples, planted, explanation`
	for some := range slices.Chunk(comparisons, 1000) {
		batch.Queue(`
			INSERT INTO kfarm.comparisons (run_id, machine_id, base_unbuilt, dropped, `+columns+`)
			SELECT $1, $2, coalesce(base_unbuilt, false), coalesce(dropped, false), `+columns+`
			FROM jsonb_populate_recordset(NULL::kfarm.comparisons, $3)`, runID, machineID, some)
	}
}
