CREATE OR REPLACE VIEW public.series AS
SELECT
    s.id AS series_id, s.project, s.suite, s.name, s.variant, s.dtype, s.backend, m.name AS machine,
    s.op, s.params, s.flops::float8 AS flops, s.bytes::float8 AS bytes, s.definition,
    CASE WHEN s.definition LIKE '%+%' THEN (SELECT conditions->>'settings' FROM kfarm.results WHERE series_id = s.id LIMIT 1) END AS settings
FROM kfarm.series s
JOIN kfarm.machines m ON m.id = s.machine_id
-- One that was renamed or deleted stays behind, empty.
WHERE EXISTS (SELECT FROM kfarm.results WHERE series_id = s.id);

COMMENT ON VIEW public.series IS 'Every series: the results that can be compared over time.';
CALL kfarm.inherit_comments('public.series');
COMMENT ON COLUMN public.series.flops IS 'Floating-point operations in one iteration.';
COMMENT ON COLUMN public.series.bytes IS 'Bytes that one iteration must move.';
COMMENT ON COLUMN public.series.definition IS 'Hash of the operation, its formula''s version and its parameters; then, after a plus sign, that of any settings.';
