CREATE OR REPLACE VIEW public.figure_history AS
SELECT
    r.commit_time, r.measured_at, run.project, run.branch, run.commit_sha, run.dirty, r.mainline, r.run_id,
    m.name AS machine, r.conditions->>'device' AS chip, s.backend, s.suite, s.name, s.variant, s.dtype,
    f.figure, f.value, f.unit, f.better, f.source = 1 AS judged,
    r.conditions @> '{"throttled": true}' AS throttled, r.suspect, r.trusted,
    r.conditions->>'os' AS os, r.conditions->>'driver' AS driver,
    r.conditions->>'toolchain' AS toolchain, r.conditions->>'version' AS version, r.conditions->>'settings' AS settings,
    r.series_id, r.id AS result_id,
    r.conditions->'defines' AS defines
FROM kfarm.results r
JOIN kfarm.series s ON s.id = r.series_id
JOIN kfarm.runs run ON run.id = r.run_id
JOIN kfarm.machines m ON m.id = s.machine_id,
LATERAL (
    SELECT DISTINCT ON (figure) * FROM (
        SELECT 1 AS source, * FROM kfarm.figures_of(r)
        UNION ALL VALUES
            (2, 'seconds', r.seconds::float8, 's', 'lower'), (2, 'cycles', r.cycles::float8, 'cycles', 'lower'),
            (2, 'tflops', coalesce(r.flops, s.flops) / r.seconds / 1e12, 'TFLOP/s', 'higher'),
            (2, 'gbps', coalesce(r.bytes, s.bytes) / r.seconds / 1e9, 'GB/s', 'higher')
        UNION ALL
        SELECT 3, key, value::float8, coalesce(r.metric_units->key->>'unit', ''), r.metric_units->key->>'better'
        FROM jsonb_each(CASE WHEN jsonb_typeof(r.metrics) = 'object' THEN r.metrics END)) every
    WHERE value IS NOT NULL ORDER BY figure, source) f
WHERE r.counts AND r.status = 'ok';

COMMENT ON VIEW public.figure_history IS 'Each figure of every right answer on a real device, but for those of excluded runs.';
CALL kfarm.inherit_comments('public.figure_history');
COMMENT ON COLUMN public.figure_history.figure IS 'seconds, cycles, tflops, gbps or the name of a metric.';
COMMENT ON COLUMN public.figure_history.better IS 'Which way the figure improves: lower or higher. Null if nothing tells.';
COMMENT ON COLUMN public.figure_history.judged IS 'Whether it is compared and watched for steps. A side figure is not, nor one without a direction, nor one that a formula or a clock rate makes from another.';
