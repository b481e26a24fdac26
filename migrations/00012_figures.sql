-- +goose Up

DROP FUNCTION kfarm.series_of(kfarm.runs, jsonb, uuid);

-- +goose StatementBegin
CREATE FUNCTION kfarm.refuse_during_upgrade() RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    RAISE 'the upgrade of this database has not finished: wait for "kfarm serve", or start it again';
END $$;

-- A migration calls this before it drops or retypes a column that a view reads. The view keeps its columns, its grants
-- and the views that users have built on it, and refuses queries until its file in views/ is applied.
CREATE PROCEDURE kfarm.detach_view(target regclass) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('CREATE OR REPLACE VIEW %s AS SELECT %s WHERE kfarm.refuse_during_upgrade()', target, (
        SELECT string_agg(format('NULL::%s AS %I', format_type(atttypid, atttypmod), attname), ', ' ORDER BY attnum)
        FROM pg_attribute WHERE attrelid = target AND attnum > 0));
END $$;
-- +goose StatementEnd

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
