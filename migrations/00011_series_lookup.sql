-- +goose Up

-- The lookup is a walk along the unique index, which no other plan can serve. By equalities, the planner takes
-- another index or a scan while the table seems small, and keeps that plan for all of a large run or import.
-- +goose StatementBegin
CREATE FUNCTION kfarm.series_of(of_project text, of_suite text, spec jsonb, machine uuid) RETURNS bigint
LANGUAGE plpgsql SET enable_sort = off AS $$
DECLARE
    found_id bigint;
BEGIN
    LOOP
        SELECT id INTO found_id FROM (
            SELECT * FROM kfarm.series
            WHERE (project, suite, name, variant, dtype, backend, machine_id, timer, definition) >=
                (of_project, of_suite, spec->>'name', spec->>'variant', spec->>'dtype', spec->>'backend', machine, spec->>'timer', spec->>'definition')
            ORDER BY project, suite, name, variant, dtype, backend, machine_id, timer, definition LIMIT 1) nearest
        WHERE (project, suite, name, variant, dtype, backend, machine_id, timer, definition) =
            (of_project, of_suite, spec->>'name', spec->>'variant', spec->>'dtype', spec->>'backend', machine, spec->>'timer', spec->>'definition');
        IF NOT FOUND THEN
            INSERT INTO kfarm.series (project, suite, name, variant, dtype, backend, machine_id, timer, definition, op, params, flops, bytes)
            VALUES (of_project, of_suite, spec->>'name', spec->>'variant', spec->>'dtype', spec->>'backend', machine, spec->>'timer', spec->>'definition',
                spec->>'op', spec->'params', (spec->'work'->>'flops')::float8, (spec->'work'->>'bytes')::float8)
            ON CONFLICT DO NOTHING RETURNING id INTO found_id;
        END IF;
        IF FOUND THEN
            RETURN found_id;
        END IF;
    END LOOP;
END $$;
-- +goose StatementEnd

-- An orchestrator of the first release calls this one until it is upgraded too. It unpacks the run's whole suite file for each result.
CREATE OR REPLACE FUNCTION kfarm.series_of(run kfarm.runs, spec jsonb, machine uuid) RETURNS bigint LANGUAGE sql
RETURN kfarm.series_of(run.project, run.suite, spec, machine);
