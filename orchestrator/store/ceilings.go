package store

import (
	"context"
	"sync"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/kernels/suites"
)

// ceilingDefinitions are the built-in ones. An edited copy that fits a cache must not rewrite every pct_of_peak.
var ceilingDefinitions = sync.OnceValue(func() (definitions []string) {
	if suite, err := suites.Builtin("ceilings"); err == nil {
		for _, t := range suite.Jobs {
			definitions = append(definitions, t.Definition)
		}
	}
	return definitions
})

// raiseCeilings keeps the best of some results of some series, since noise only ever lowers a measured ceiling.
func raiseCeilings(whichSeries, whichResults string) string {
	return `
	INSERT INTO kfarm.ceilings AS c
	SELECT s.machine_id, s.backend,
		max(s.flops / r.seconds) FILTER (WHERE s.op = 'peak-flops'),
		max(s.flops / r.seconds) FILTER (WHERE s.op = 'peak-matrix-flops'),
		max(s.bytes / r.seconds) FILTER (WHERE s.op = 'read-bandwidth')
	FROM kfarm.series s, LATERAL (
		SELECT min(seconds) AS seconds FROM kfarm.results WHERE series_id = s.id AND counts AND NOT suspect AND ` + whichResults + `) r
	WHERE ` + whichSeries + ` AND r.seconds IS NOT NULL
	GROUP BY s.machine_id, s.backend
	ON CONFLICT (machine_id, backend) DO UPDATE SET
		f32_flops = greatest(c.f32_flops, excluded.f32_flops),
		f16_flops = greatest(c.f16_flops, excluded.f16_flops),
		bytes_per_second = greatest(c.bytes_per_second, excluded.bytes_per_second)`
}

var raiseCeilingByJob = raiseCeilings(`s.id IN (SELECT series_id FROM kfarm.results WHERE job_id = $1)`, `job_id = $1`)

// rebuildCeilings works out anew the ceilings of each device on which a run has measured one.
func rebuildCeilings(ctx context.Context, tx pgx.Tx, runID int64) error {
	const devices = `(
		SELECT s.machine_id, s.backend FROM kfarm.results r JOIN kfarm.series s ON s.id = r.series_id
		WHERE r.run_id = $1 AND s.definition = ANY ($2))`
	batch := new(pgx.Batch)
	batch.Queue(`DELETE FROM kfarm.ceilings WHERE (machine_id, backend) IN `+devices, runID, ceilingDefinitions())
	batch.Queue(raiseCeilings(`s.definition = ANY ($2) AND (s.machine_id, s.backend) IN `+devices, `true`), runID, ceilingDefinitions())
	return tx.SendBatch(ctx, batch).Close()
}
