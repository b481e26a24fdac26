-- The lookup is a walk along the unique index, which no other plan can serve. By equalities, the planner takes
-- another index or a scan while the table seems small, and keeps that plan for all of a large run or import.
CREATE OR REPLACE FUNCTION kfarm.series_of(of_project text, of_suite text, spec jsonb, machine uuid) RETURNS bigint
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

-- As in series_of, each lookup is a walk along the unique index, which no other plan can serve.
-- It ends with the name, or it would cross all the dead entries of an import that was rolled back.
CREATE OR REPLACE FUNCTION kfarm.find_series(
    of_project text, of_suite text, of_backend text, of_timer text, names text[], variants text[], dtypes text[], machines uuid[], definitions text[])
RETURNS SETOF kfarm.series LANGUAGE plpgsql STABLE SET enable_sort = off SET jit = off AS $$
BEGIN
    RETURN QUERY
    SELECT nearest.* FROM unnest(names, variants, dtypes, machines, definitions) AS wanted (name, variant, dtype, machine_id, definition), LATERAL (
        SELECT * FROM kfarm.series s
        WHERE s.project = of_project AND s.suite = of_suite AND s.name = wanted.name
            AND (s.variant, s.dtype, s.backend, s.machine_id, s.timer, s.definition) >=
                (wanted.variant, wanted.dtype, of_backend, wanted.machine_id, of_timer, wanted.definition)
        ORDER BY s.project, s.suite, s.name, s.variant, s.dtype, s.backend, s.machine_id, s.timer, s.definition LIMIT 1) nearest
    WHERE (nearest.project, nearest.suite, nearest.name, nearest.variant, nearest.dtype, nearest.backend, nearest.machine_id, nearest.timer, nearest.definition) =
        (of_project, of_suite, wanted.name, wanted.variant, wanted.dtype, of_backend, wanted.machine_id, of_timer, wanted.definition);
END $$;
