package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/internal/api"
)

// Comparisons lists a run's comparisons in order of arrival, after skipping so many. A limit of 0 is none.
func (s *Store) Comparisons(ctx context.Context, runID int64, after, limit int) ([]api.Comparison, error) {
	return all[api.Comparison](ctx, s.pool, `
		SELECT c.name, c.variant, c.dtype, c.backend, m.name, c.change, coalesce(c.reason, ''), c.ratio, c.ratio_low, c.ratio_high,
			c.base_seconds, c.head_seconds, c.rounds, c.min_effect, c.detectable, c.base_samples, c.head_samples, coalesce(c.planted, '')
		FROM kfarm.comparisons c JOIN kfarm.machines m ON m.id = c.machine_id
		WHERE c.run_id = $1 ORDER BY c.id OFFSET $2 LIMIT nullif($3::integer, 0)`, runID, after, limit)
}

func queueComparison(batch *pgx.Batch, runID int64, machineID string, c api.Comparison) {
	batch.Queue(`
		INSERT INTO kfarm.comparisons (run_id, machine_id, name, variant, dtype, backend, change, reason, ratio, ratio_low, ratio_high,
			base_seconds, head_seconds, rounds, min_effect, detectable, base_samples, head_samples, planted)
		VALUES ($1, $2, $3, $4, $5, $6, $7, nullif($8, ''), $9::float8, $10::float8, $11::float8,
			$12::float8, $13::float8, $14, $15::float8, $16::float8, $17, $18, nullif($19, ''))`,
		runID, machineID, c.Name, c.Variant, c.DType, c.Backend, c.Change, c.Reason, c.Ratio, c.Low, c.High,
		c.BaseSeconds, c.HeadSeconds, c.Rounds, c.MinEffect, c.Detectable, c.BaseSamples, c.HeadSamples, c.Planted)
}
