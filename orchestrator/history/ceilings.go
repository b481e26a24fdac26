package history

import (
	"context"
	"slices"
	"sync"

	"github.com/jackc/pgx/v5"

	"github.com/kernelfarm/kernelfarm/job"
	"github.com/kernelfarm/kernelfarm/suite"
)

// ceilingDefinitions are the built-in ones. An edited copy that fits a cache must not rewrite every pct_of_peak.
var ceilingDefinitions = sync.OnceValue(func() (definitions []string) {
	if suite, err := suite.Builtin("ceilings"); err == nil {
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
		SELECT min(seconds) AS seconds FROM kfarm.results WHERE series_id = s.id AND counts AND trusted
			AND conditions->'notes'->'` + job.NoteNotPeak + `' IS NULL AND ` + whichResults + `) r
	WHERE ` + whichSeries + ` AND r.seconds IS NOT NULL
	GROUP BY s.machine_id, s.backend
	ON CONFLICT (machine_id, backend) DO UPDATE SET
		f32_flops = greatest(c.f32_flops, excluded.f32_flops),
		f16_flops = greatest(c.f16_flops, excluded.f16_flops),
		bytes_per_second = greatest(c.bytes_per_second, excluded.bytes_per_second)`
}

var raiseCeilingByJob = raiseCeilings(`s.id IN (SELECT series_id FROM kfarm.results WHERE job_id = $1)`, `job_id = $1`)

// isCeiling says whether the series s has one of the definitions $1, under any settings.
const isCeiling = `split_part(s.definition, '+', 1) = ANY ($1)`

// QueueNewCeilings works out anew the ceilings of the devices that a query lists. Its arguments start at $2.
func QueueNewCeilings(batch *pgx.Batch, devices string, args ...any) {
	args = append([]any{ceilingDefinitions()}, args...)
	batch.Queue(`DELETE FROM kfarm.ceilings WHERE (machine_id, backend) IN (
		SELECT machine_id, backend FROM kfarm.series s WHERE `+isCeiling+` AND (machine_id, backend) IN (`+devices+`))`, args...)
	batch.Queue(raiseCeilings(isCeiling+` AND (s.machine_id, s.backend) IN (`+devices+`)`, `true`), args...)
}

// QueueCeilingRaise lets a job's results raise their device's ceiling, if the job measures one.
func QueueCeilingRaise(batch *pgx.Batch, jobID int64, spec job.Spec) {
	if slices.Contains(ceilingDefinitions(), spec.Definition) {
		batch.Queue(raiseCeilingByJob, jobID)
	}
}

// rebuildCeilings works out anew the ceilings of each device on which a run has measured one.
func rebuildCeilings(ctx context.Context, tx pgx.Tx, runID int64) error {
	batch := new(pgx.Batch)
	QueueNewCeilings(batch, `
		SELECT s.machine_id, s.backend FROM kfarm.results r JOIN kfarm.series s ON s.id = r.series_id WHERE r.run_id = $2 AND `+isCeiling, runID)
	return tx.SendBatch(ctx, batch).Close()
}
