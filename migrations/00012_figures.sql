-- +goose Up

ALTER TABLE kfarm.results
    ADD tflops kfarm.non_negative,
    ADD gbps kfarm.non_negative,
    ADD CONSTRAINT only_right_answers_of_commands_state_rates CHECK (external AND status = 'ok' OR num_nonnulls(tflops, gbps) = 0);
COMMENT ON COLUMN kfarm.results.tflops IS 'The rate of arithmetic that a command printed. Null if a formula gives it.';
COMMENT ON COLUMN kfarm.results.gbps IS 'The rate of bytes that a command printed. Null if a formula gives it.';
COMMENT ON COLUMN kfarm.results.metric_units IS 'Unit and direction of each metric that has them, and whether it is a side figure.';

-- Rates and cycles that were stored as metrics move to their columns, so that their history goes on. The metric stays, as a side figure.
UPDATE kfarm.results r SET (tflops, gbps, cycles, metric_units) = (
    SELECT
        min(value) FILTER (WHERE moves AND unit = 'FLOP/s') / 1e12,
        min(value) FILTER (WHERE moves AND unit = 'B/s') / 1e9,
        min(value) FILTER (WHERE moves AND unit = 'cycles'),
        jsonb_object_agg(name, CASE
            WHEN moves OR r.seconds IS NOT NULL AND name IN ('cpu_time', 'user', 'system') OR unit IS NULL AND r.metrics ? 'passed'
            THEN described || '{"side": true}' ELSE described END)
    FROM jsonb_each(r.metric_units) AS metric (name, described),
        LATERAL (SELECT (r.metrics->>name)::float8 AS value, described->>'unit' AS unit) figure,
        LATERAL (SELECT name = 'value' AND value > 0 AND unit IN ('FLOP/s', 'B/s', 'cycles') AS moves) main)
WHERE r.external AND r.status = 'ok' AND jsonb_typeof(r.metric_units) = 'object' AND r.metric_units <> '{}';

-- +goose StatementBegin
CREATE FUNCTION kfarm.figures_of(r kfarm.results) RETURNS TABLE (figure text, value float8, unit text, better text)
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    WITH own (figure, value, unit, better) AS NOT MATERIALIZED (
        SELECT 'seconds', r.seconds::float8, 's', 'lower' WHERE r.seconds IS NOT NULL AND NOT (r.external AND r.timer = 'cycles')
        UNION ALL SELECT 'cycles', r.cycles::float8, 'cycles', 'lower' WHERE r.cycles IS NOT NULL AND r.external
        UNION ALL SELECT 'tflops', r.tflops::float8, 'TFLOP/s', 'higher' WHERE r.tflops IS NOT NULL
        UNION ALL SELECT 'gbps', r.gbps::float8, 'GB/s', 'higher' WHERE r.gbps IS NOT NULL)
    SELECT * FROM own
    UNION ALL
    SELECT name, (r.metrics->>name)::float8, coalesce(described->>'unit', ''), described->>'better'
    FROM jsonb_each(CASE WHEN r.external AND r.status = 'ok' AND jsonb_typeof(r.metric_units) = 'object' THEN r.metric_units END) AS metric (name, described)
    WHERE described ? 'better' AND NOT described ? 'side' AND r.metrics ? name AND name NOT IN (SELECT own.figure FROM own)
$$;
-- +goose StatementEnd
COMMENT ON FUNCTION kfarm.figures_of IS 'The figures that a result is judged by, as job.Result.Figures gives them.';
