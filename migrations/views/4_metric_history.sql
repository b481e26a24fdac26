CREATE OR REPLACE VIEW public.metric_history AS
SELECT
    commit_time, measured_at, project, branch, commit_sha, dirty, mainline, run_id, machine, chip, backend, suite, name, variant, dtype,
    metric.key AS metric, metric.value::float8 AS value,
    metric_units->metric.key->>'unit' AS unit, metric_units->metric.key->>'better' AS better, series_id, result_id
FROM public.all_results, jsonb_each(CASE WHEN jsonb_typeof(metrics) = 'object' THEN metrics END) metric
WHERE status = 'ok' AND NOT emulated AND NOT excluded;

COMMENT ON VIEW public.metric_history IS 'Each further figure, such as tokens a second, of every right answer on a real device, but for those of excluded runs.';
CALL kfarm.inherit_comments('public.metric_history');
COMMENT ON COLUMN public.metric_history.metric IS 'The figure''s name.';
COMMENT ON COLUMN public.metric_history.value IS 'The figure.';
COMMENT ON COLUMN public.metric_history.unit IS 'Its unit, if stated.';
COMMENT ON COLUMN public.metric_history.better IS 'lower or higher, if stated.';
