-- +goose Up

-- The main line

CREATE TABLE kfarm.projects (
    project text PRIMARY KEY CHECK (project <> ''),
    default_branch text NOT NULL CHECK (default_branch <> '')
);
COMMENT ON TABLE kfarm.projects IS 'The projects whose default branch a client has named.';
COMMENT ON COLUMN kfarm.projects.project IS 'The project.';
COMMENT ON COLUMN kfarm.projects.default_branch IS 'The last one named. It holds for runs that name none.';

ALTER TABLE kfarm.runs ALTER mainline DROP EXPRESSION, ALTER mainline SET DEFAULT false;
COMMENT ON COLUMN kfarm.runs.mainline IS 'Whether it measured a clean tree on what was then the project''s default branch.';

-- +goose StatementBegin
CREATE FUNCTION kfarm.mark_mainline() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    named constant text := nullif(NEW.request->>'default_branch', '');
    known constant text := (SELECT default_branch FROM kfarm.projects WHERE project = NEW.project);
BEGIN
    IF TG_OP = 'INSERT' AND named IS NOT NULL AND named IS DISTINCT FROM known THEN
        INSERT INTO kfarm.projects VALUES (NEW.project, named) ON CONFLICT (project) DO UPDATE SET default_branch = named;
    END IF;
    NEW.mainline := NOT NEW.dirty AND coalesce(NEW.branch = coalesce(named, known), NEW.branch IN ('main', 'master', 'trunk'), false);
    RETURN NEW;
END $$;
-- +goose StatementEnd
CREATE TRIGGER mark_mainline BEFORE INSERT OR UPDATE OF branch, dirty ON kfarm.runs FOR EACH ROW EXECUTE FUNCTION kfarm.mark_mainline();

-- Results that can be relied on

ALTER TABLE kfarm.results ADD trusted boolean NOT NULL GENERATED ALWAYS AS (
    NOT excluded AND status IN ('ok', 'incorrect', 'crashed', 'timeout') AND NOT conditions @> '{"emulated": true}'
    AND NOT suspect AND NOT conditions @> '{"throttled": true}') STORED;
COMMENT ON COLUMN kfarm.results.trusted IS 'Whether it counts, and is neither throttled nor suspect. Only then do its figures rank, serve as a baseline or raise an alert.';

-- Each result of a series lies on another page of the table. With these columns, its times and rates need none of them.
DROP INDEX kfarm.results_in_commit_order;
CREATE INDEX results_in_commit_order ON kfarm.results (series_id, commit_time, measured_at, id)
    INCLUDE (run_id, seconds, flops, bytes, cycles, tflops, gbps, mainline, trusted) WHERE counts;

-- What the views share

CREATE FUNCTION kfarm.pct_of_peak(
    stated_tflops float8, stated_gbps float8, flops float8, bytes float8, seconds float8, peak_flops float8, peak_bytes float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN greatest(
    coalesce(stated_tflops / peak_flops * 1e14, 100 * (flops / peak_flops) / seconds),
    coalesce(stated_gbps / peak_bytes * 1e11, 100 * (bytes / peak_bytes) / seconds));

-- +goose StatementBegin

-- The first of job.Result.Figures. Most results are a plain time, and are spared the sort.
CREATE FUNCTION kfarm.main_figure_of(r kfarm.results) RETURNS TABLE (figure text, value float8, unit text, better text)
LANGUAGE sql IMMUTABLE PARALLEL SAFE BEGIN ATOMIC
    SELECT 'seconds', r.seconds::float8, 's', 'lower' WHERE r.seconds IS NOT NULL AND NOT r.external
    UNION ALL (
        SELECT * FROM kfarm.figures_of(r) f WHERE r.external
        ORDER BY array_position('{seconds,cycles,tflops,gbps}', f.figure), f.figure COLLATE "C" LIMIT 1);
END;

-- The first figure that two results share, and how many times as good ours is. Each array holds the seconds, cycles,
-- TFLOP/s, GB/s and main figure. The bounds leave out zero, and what would overflow.
CREATE FUNCTION kfarm.speedup(ours float8[], theirs float8[], main_figure text, main_unit text, main_better text)
RETURNS TABLE (figure text, unit text, value float8, baseline_value float8, speedup float8)
LANGUAGE sql IMMUTABLE PARALLEL SAFE BEGIN ATOMIC
    SELECT f.name, f.unit, ours[i], theirs[i], CASE f.better WHEN 'lower' THEN theirs[i] / ours[i] ELSE ours[i] / theirs[i] END
    FROM (VALUES (1, 'seconds', 's', 'lower'), (2, 'cycles', 'cycles', 'lower'), (3, 'tflops', 'TFLOP/s', 'higher'), (4, 'gbps', 'GB/s', 'higher'),
        (5, main_figure, main_unit, main_better)) AS f (i, name, unit, better)
    WHERE ours[i] BETWEEN 1e-100 AND 1e100 AND theirs[i] BETWEEN 1e-100 AND 1e100 ORDER BY i LIMIT 1;
END;
-- +goose StatementEnd

-- Over time

CREATE OR REPLACE VIEW public.tflops_history AS
SELECT
    r.measured_at, run.project, run.branch, run.commit_sha, run.dirty, r.run_id,
    m.name AS machine, r.conditions->>'device' AS chip, s.backend, s.suite, s.name, s.variant, s.dtype,
    r.seconds::float8 AS seconds,
    coalesce(r.tflops, coalesce(r.flops, s.flops) / r.seconds / 1e12) AS tflops,
    coalesce(r.gbps, coalesce(r.bytes, s.bytes) / r.seconds / 1e9) AS gbps,
    kfarm.pct_of_peak(r.tflops, r.gbps, coalesce(r.flops, s.flops), coalesce(r.bytes, s.bytes), r.seconds,
        kfarm.peak_flops(s.backend, s.dtype, c.f32_flops, c.f16_flops), c.bytes_per_second) AS pct_of_peak,
    r.spread::float8 AS spread, r.timer, r.cycles::float8 AS cycles, (r.conditions->>'clock_mhz')::float8 AS clock_mhz,
    r.max_error::float8 AS max_error, r.conditions @> '{"throttled": true}' AS throttled, r.suspect,
    r.conditions->>'path' AS code_path, r.conditions->>'os' AS os, r.conditions->>'driver' AS driver,
    r.series_id, r.id AS result_id, r.commit_time, r.mainline,
    r.trusted, r.conditions->>'toolchain' AS toolchain, r.conditions->>'version' AS version, r.conditions->>'settings' AS settings
FROM kfarm.results r
JOIN kfarm.series s ON s.id = r.series_id
JOIN kfarm.runs run ON run.id = r.run_id
JOIN kfarm.machines m ON m.id = s.machine_id
-- An auto result may have been routed to another device than its back end's.
LEFT JOIN kfarm.ceilings c ON (c.machine_id, c.backend) = (s.machine_id, s.backend) AND s.variant <> 'auto'
WHERE r.counts AND coalesce(r.seconds::float8, r.cycles, r.tflops, r.gbps) IS NOT NULL;
COMMENT ON VIEW public.tflops_history IS 'Every right answer on a real device that has a time, cycles, TFLOP/s or GB/s, but for those of excluded runs.';
COMMENT ON COLUMN public.tflops_history.trusted IS 'Whether it ran on a real device and is not throttled, suspect or excluded. Only then does it rank, serve as a baseline or raise an alert.';
COMMENT ON COLUMN public.tflops_history.toolchain IS 'The compilers and interpreters that a user''s program was built and run with.';
COMMENT ON COLUMN public.tflops_history.version IS 'The version of kfarm whose built-in kernel ran.';
COMMENT ON COLUMN public.tflops_history.settings IS 'The settings that affect speed and were not at their defaults. They make a series of their own.';

-- The main figure is in subqueries, which cost nothing unless a query asks for them.
CREATE OR REPLACE VIEW public.all_results AS
SELECT
    r.measured_at, run.project, run.branch, run.commit_sha, run.dirty, r.run_id,
    m.name AS machine, r.conditions->>'device' AS chip, s.backend, s.suite, s.name, s.variant, s.dtype,
    r.status, r.reason, r.emulated, r.seconds::float8 AS seconds,
    coalesce(r.tflops, coalesce(r.flops, s.flops) / r.seconds / 1e12) AS tflops,
    coalesce(r.gbps, coalesce(r.bytes, s.bytes) / r.seconds / 1e9) AS gbps,
    r.spread::float8 AS spread, r.timer, r.cycles::float8 AS cycles, (r.conditions->>'clock_mhz')::float8 AS clock_mhz,
    r.max_error::float8 AS max_error, r.conditions @> '{"throttled": true}' AS throttled, r.suspect,
    r.worst_row_error::float8 AS worst_row_error, r.wall_seconds::float8 AS wall_seconds,
    r.device_seconds::float8 AS device_seconds, r.build_seconds::float8 AS build_seconds,
    r.samples, r.batch, r.stop, run.seed, s.op, s.params, r.twin, r.metrics, r.metric_units, r.regression, r.conditions,
    r.series_id, r.id AS result_id, r.commit_time, r.mainline, r.excluded,
    r.trusted, r.conditions->>'toolchain' AS toolchain, r.conditions->>'version' AS version, r.conditions->>'settings' AS settings,
    (SELECT figure FROM kfarm.main_figure_of(r)), (SELECT value FROM kfarm.main_figure_of(r)),
    (SELECT unit FROM kfarm.main_figure_of(r)), (SELECT better FROM kfarm.main_figure_of(r))
FROM kfarm.results r
JOIN kfarm.series s ON s.id = r.series_id
JOIN kfarm.runs run ON run.id = r.run_id
JOIN kfarm.machines m ON m.id = s.machine_id;
COMMENT ON COLUMN public.all_results.figure IS 'The main figure: the first that it is judged by of seconds, cycles, tflops, gbps and its metrics in order of name.';
COMMENT ON COLUMN public.all_results.value IS 'The figure''s value.';
COMMENT ON COLUMN public.all_results.unit IS 'The figure''s unit.';
COMMENT ON COLUMN public.all_results.better IS 'Which way the figure improves: lower or higher.';
CALL kfarm.inherit_comments('public.all_results');

CREATE VIEW public.figure_history AS
SELECT
    r.commit_time, r.measured_at, run.project, run.branch, run.commit_sha, run.dirty, r.mainline, r.run_id,
    m.name AS machine, r.conditions->>'device' AS chip, s.backend, s.suite, s.name, s.variant, s.dtype,
    f.figure, f.value, f.unit, f.better, f.source = 1 AS judged,
    r.conditions @> '{"throttled": true}' AS throttled, r.suspect, r.trusted,
    r.conditions->>'os' AS os, r.conditions->>'driver' AS driver,
    r.conditions->>'toolchain' AS toolchain, r.conditions->>'version' AS version, r.conditions->>'settings' AS settings,
    r.series_id, r.id AS result_id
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
COMMENT ON COLUMN public.figure_history.figure IS 'seconds, cycles, tflops, gbps or the name of a metric.';
COMMENT ON COLUMN public.figure_history.better IS 'Which way the figure improves: lower or higher. Null if nothing tells.';
COMMENT ON COLUMN public.figure_history.judged IS 'Whether it is compared and watched for steps. A side figure is not, nor one without a direction, nor one that a formula or a clock rate makes from another.';
CALL kfarm.inherit_comments('public.figure_history');

CREATE OR REPLACE VIEW public.series AS
SELECT
    s.id AS series_id, s.project, s.suite, s.name, s.variant, s.dtype, s.backend, m.name AS machine,
    s.op, s.params, s.flops::float8 AS flops, s.bytes::float8 AS bytes, s.definition,
    CASE WHEN s.definition LIKE '%+%' THEN (SELECT conditions->>'settings' FROM kfarm.results WHERE series_id = s.id LIMIT 1) END AS settings
FROM kfarm.series s
JOIN kfarm.machines m ON m.id = s.machine_id;
COMMENT ON COLUMN public.series.definition IS 'Hash of the operation, its formula''s version and its parameters; then, after a plus sign, that of any settings.';
CALL kfarm.inherit_comments('public.series');

-- How things stand. Two views differ only in which result of a series they take.

-- +goose StatementBegin
DO $$
DECLARE
    definition constant text := $view$
        CREATE OR REPLACE VIEW public.%1$I AS
        SELECT
            s.project, s.suite, s.name, s.variant, s.dtype, s.backend, m.name AS machine, r.conditions->>'device' AS chip,
            r.status, r.reason, r.seconds::float8 AS seconds,
            coalesce(r.tflops, coalesce(r.flops, s.flops) / r.seconds / 1e12) AS tflops,
            coalesce(r.gbps, coalesce(r.bytes, s.bytes) / r.seconds / 1e9) AS gbps,
            kfarm.pct_of_peak(r.tflops, r.gbps, coalesce(r.flops, s.flops), coalesce(r.bytes, s.bytes), r.seconds,
                kfarm.peak_flops(s.backend, s.dtype, c.f32_flops, c.f16_flops), c.bytes_per_second) AS pct_of_peak,
            r.spread::float8 AS spread, r.max_error::float8 AS max_error,
            r.conditions @> '{"throttled": true}' AS throttled, r.suspect,
            r.conditions->>'os' AS os, r.conditions->>'driver' AS driver,
            coalesce(r.flops, s.flops)::float8 AS flops, coalesce(r.bytes, s.bytes)::float8 AS bytes,
            s.op, s.params, r.metrics, r.twin, r.conditions,
            run.branch, run.commit_sha, run.dirty, r.mainline, r.commit_time, r.measured_at, r.run_id, s.id AS series_id, r.id AS result_id,
            -- A command that fails as a whole leaves one result under its job's name, and none under those of its rows,
            -- which may have variants and data types of their own.
            s.op = 'command' AND EXISTS (
                SELECT FROM kfarm.jobs j, kfarm.series whole, LATERAL (
                    SELECT * FROM kfarm.results WHERE series_id = whole.id AND counts ORDER BY %2$s LIMIT 1) other
                WHERE j.id = r.job_id AND (whole.project, whole.suite, whole.name, whole.variant, whole.dtype, whole.backend, whole.machine_id) =
                        (s.project, s.suite, j.spec->>'name', j.spec->>'variant', j.spec->>'dtype', s.backend, s.machine_id)
                    AND other.status <> 'ok' AND %3$s
            ) AS failed_since,
            r.trusted, r.conditions->>'toolchain' AS toolchain, r.conditions->>'version' AS version, r.conditions->>'settings' AS settings,
            r.cycles::float8 AS cycles,
            (SELECT figure FROM kfarm.results own, kfarm.main_figure_of(own) WHERE own.id = r.id),
            (SELECT value FROM kfarm.results own, kfarm.main_figure_of(own) WHERE own.id = r.id),
            (SELECT unit FROM kfarm.results own, kfarm.main_figure_of(own) WHERE own.id = r.id),
            (SELECT better FROM kfarm.results own, kfarm.main_figure_of(own) WHERE own.id = r.id)
        FROM kfarm.series s
        JOIN kfarm.machines m ON m.id = s.machine_id
        LEFT JOIN kfarm.ceilings c ON (c.machine_id, c.backend) = (s.machine_id, s.backend) AND s.variant <> 'auto'
        CROSS JOIN LATERAL (SELECT * FROM kfarm.results WHERE series_id = s.id AND counts ORDER BY %2$s LIMIT 1) r
        -- Every result has a run. An outer join lets Postgres leave it out when no column needs it.
        LEFT JOIN kfarm.runs run ON run.id = r.run_id
        -- Nor does a command that is mended leave a result under its job's name.
        WHERE r.status = 'ok' OR s.op <> 'command' OR NOT EXISTS (
            SELECT FROM kfarm.series part, LATERAL (SELECT * FROM kfarm.results WHERE series_id = part.id AND counts ORDER BY %2$s LIMIT 1) other
            WHERE (part.project, part.suite, part.backend, part.machine_id) = (s.project, s.suite, s.backend, s.machine_id)
                -- The job's name, and those that start with it and a slash, which 0 follows.
                AND part.op = 'command' AND part.name ~>=~ s.name AND part.name ~<~ (s.name || '0') AND %3$s
                AND (SELECT (spec->>'name', spec->>'variant', spec->>'dtype') = (s.name, s.variant, s.dtype) FROM kfarm.jobs WHERE id = other.job_id)
                -- A row that failed beside others of the same job is not mended by them.
                AND other.job_id IS DISTINCT FROM r.job_id)
    $view$;
    latest_first constant text := 'commit_time DESC, measured_at DESC, id DESC';
BEGIN
    EXECUTE format(definition, 'latest_results', latest_first,
        '(other.commit_time, other.measured_at, other.id) > (r.commit_time, r.measured_at, r.id)');
    EXECUTE format(definition, 'mainline_results', 'mainline DESC, ' || latest_first,
        '(other.mainline, other.commit_time, other.measured_at, other.id) > (r.mainline, r.commit_time, r.measured_at, r.id)');
END $$;
-- +goose StatementEnd
COMMENT ON VIEW public.mainline_results IS 'Like latest_results, but of the main line wherever the series has such a result.';
CALL kfarm.inherit_comments('public.latest_results');
CALL kfarm.inherit_comments('public.mainline_results');

-- The planner expects one row from DISTINCT ON, so whatever is joined to it is a lateral look-up.
CREATE VIEW kfarm.ranked_results AS
SELECT p.project, p.suite, p.name, p.dtype, p.backend, p.variant, p.machine, p.settings, p.op, p.params, p.series_id, p.mainline, r.*
FROM (
    -- Editing a case starts a new series, which replaces the old one. Other settings do not.
    SELECT DISTINCT ON (project, suite, name, dtype, backend, variant, machine, settings)
        project, suite, name, dtype, backend, variant, machine, settings, op, params, series_id, mainline, failed_since,
        trusted AND op <> 'command' AS plain, chip, seconds, cycles, tflops, gbps, pct_of_peak, flops, bytes, commit_time, measured_at, run_id, result_id
    FROM public.mainline_results
    ORDER BY project, suite, name, dtype, backend, variant, machine, settings, mainline DESC, commit_time DESC, result_id DESC) p,
LATERAL (
    -- Most series end in a trusted time, and need no second look.
    SELECT p.chip, p.seconds, p.cycles, p.tflops, p.gbps, p.pct_of_peak, p.flops, p.bytes,
        'seconds' AS figure, p.seconds AS value, 's' AS unit, 'lower' AS better, p.commit_time, p.measured_at, p.run_id, p.result_id
    WHERE p.plain AND p.seconds IS NOT NULL
    UNION ALL
    SELECT r.conditions->>'device', r.seconds, r.cycles,
        coalesce(r.tflops, coalesce(r.flops, s.flops) / r.seconds / 1e12), coalesce(r.gbps, coalesce(r.bytes, s.bytes) / r.seconds / 1e9),
        (SELECT kfarm.pct_of_peak(r.tflops, r.gbps, coalesce(r.flops, s.flops), coalesce(r.bytes, s.bytes), r.seconds,
            kfarm.peak_flops(s.backend, s.dtype, c.f32_flops, c.f16_flops), c.bytes_per_second)
        FROM kfarm.ceilings c WHERE (c.machine_id, c.backend) = (s.machine_id, s.backend) AND s.variant <> 'auto'),
        coalesce(r.flops, s.flops), coalesce(r.bytes, s.bytes), main.*, r.commit_time, r.measured_at, r.run_id, r.id
    FROM kfarm.series s, kfarm.results r, kfarm.main_figure_of(r) main
    WHERE NOT p.plain AND s.id = p.series_id AND r.id = (
        SELECT id FROM kfarm.results WHERE series_id = p.series_id AND counts AND mainline = p.mainline AND (trusted OR status <> 'ok')
        ORDER BY commit_time DESC, measured_at DESC, id DESC LIMIT 1)) r
WHERE NOT p.failed_since;
COMMENT ON VIEW kfarm.ranked_results IS 'What each series of mainline_results ranks with: its last trusted result, unless it has failed since, even on a throttled machine.';
CALL kfarm.inherit_comments('kfarm.ranked_results');

CREATE OR REPLACE VIEW public.leaderboard AS
SELECT
    project, suite, name, dtype,
    rank() OVER (PARTITION BY project, suite, name, dtype ORDER BY shared_cost, tflops DESC NULLS LAST, gbps DESC NULLS LAST, seconds, cycles, figure, unit, cost) AS rank,
    chip, backend, variant, machine, seconds, tflops, gbps, pct_of_peak, flops, bytes, false AS throttled, false AS suspect,
    (SELECT commit_sha FROM kfarm.runs WHERE id = run_id), commit_time, measured_at, run_id, series_id, result_id, settings, cycles, figure, value, unit, better
FROM (
    SELECT DISTINCT ON (project, suite, name, dtype, chip, backend, settings) *
    FROM (
        SELECT
            project, suite, name, dtype, coalesce(chip, machine) AS chip, backend, variant, machine, seconds, tflops, gbps, pct_of_peak, flops, bytes,
            commit_time, measured_at, run_id, series_id, result_id, settings, cycles, figure, value, unit, better,
            -- A figure that all of a case's rivals have decides before one that only some state.
            CASE WHEN bool_and(tflops IS NOT NULL) OVER rivals THEN -tflops WHEN bool_and(gbps IS NOT NULL) OVER rivals THEN -gbps
                WHEN bool_and(seconds IS NOT NULL) OVER rivals THEN seconds WHEN bool_and(cycles IS NOT NULL) OVER rivals THEN cycles END AS shared_cost,
            CASE better WHEN 'higher' THEN -value ELSE value END AS cost
        FROM (
            SELECT *, bool_or(mainline) OVER (PARTITION BY project, suite, name, dtype) AS case_on_main_line
            FROM kfarm.ranked_results WHERE variant <> 'auto') ranked
        -- A variant that only a branch or a dirty tree has is no rival of the main line's. Imports and the workers' own kernels are.
        WHERE mainline OR NOT case_on_main_line OR NOT coalesce((
            SELECT j.spec ? 'workspace' AND (run.dirty OR run.branch IS NOT NULL)
            FROM kfarm.results r JOIN kfarm.jobs j ON j.id = r.job_id JOIN kfarm.runs run ON run.id = r.run_id WHERE r.id = ranked.result_id), false)
        WINDOW rivals AS (PARTITION BY project, suite, name, dtype)
    ) present
    ORDER BY project, suite, name, dtype, chip, backend, settings,
        shared_cost, tflops DESC NULLS LAST, gbps DESC NULLS LAST, seconds, cycles, figure, unit, cost, series_id
) best;
COMMENT ON VIEW public.leaderboard IS 'For each case, chip, back end and settings, the best variant and machine on the main line, by its last trusted result. A kernel that is wrong now has no place, nor has the variant auto, which chooses its own device.';
COMMENT ON COLUMN public.leaderboard.rank IS 'Place among the rows of this project, suite, name and dtype. 1 is the best.';
CALL kfarm.inherit_comments('public.leaderboard');

CREATE OR REPLACE VIEW public.variant_speedups AS
SELECT
    ours.project, ours.suite, ours.name, ours.dtype, ours.backend, ours.machine, ours.chip, ours.variant, theirs.variant AS baseline,
    ours.seconds, theirs.seconds AS baseline_seconds, f.speedup,
    ours.run_id = theirs.run_id AS same_run, (SELECT commit_sha FROM kfarm.runs WHERE id = ours.run_id), ours.commit_time, ours.measured_at, ours.series_id,
    ours.settings, f.figure, f.unit, f.value, f.baseline_value
FROM kfarm.ranked_results ours
JOIN kfarm.ranked_results theirs USING (project, suite, name, dtype, backend, machine, op, params),
LATERAL kfarm.speedup(
    ARRAY[ours.seconds, ours.cycles, ours.tflops, ours.gbps, ours.value],
    ARRAY[theirs.seconds, theirs.cycles, theirs.tflops, theirs.gbps,
        CASE WHEN (theirs.figure, theirs.unit, theirs.better) = (ours.figure, ours.unit, ours.better) THEN theirs.value END],
    ours.figure, ours.unit, ours.better) f
WHERE ours.variant <> theirs.variant AND ours.settings IS NOT DISTINCT FROM theirs.settings;
COMMENT ON VIEW public.variant_speedups IS 'Each variant beside each other variant of the same case, back end, machine and settings, by the results that the leaderboard takes.';
COMMENT ON COLUMN public.variant_speedups.speedup IS 'How many times as good as the baseline the variant is, by the figure. Above 1 is better.';
COMMENT ON COLUMN public.variant_speedups.figure IS 'What they are compared by: the first that both have of seconds, cycles, tflops, gbps and their main figure.';
COMMENT ON COLUMN public.variant_speedups.baseline_value IS 'The baseline''s value of the figure.';
CALL kfarm.inherit_comments('public.variant_speedups');

-- Series are paired first, so that only those with a counterpart are looked up.
CREATE OR REPLACE VIEW public.baseline_ratios AS
SELECT DISTINCT ON (s.id, other.variant)
    m.name AS machine, s.backend, s.project, s.suite, s.name, s.dtype, s.variant, other.variant AS baseline,
    ours.seconds::float8 AS seconds, theirs.seconds::float8 AS baseline_seconds, f.speedup AS ratio,
    ours.measured_at, ours.run_id = theirs.run_id AS same_run,
    ours.conditions->>'settings' AS settings, f.figure, f.unit, f.value, f.baseline_value
FROM kfarm.series s
JOIN kfarm.series other USING (machine_id, backend, name, dtype)
JOIN kfarm.machines m ON m.id = s.machine_id,
LATERAL (SELECT * FROM kfarm.results WHERE series_id = s.id AND counts AND trusted AND seconds IS NOT NULL
    ORDER BY commit_time DESC, measured_at DESC, id DESC LIMIT 1) ours,
LATERAL (SELECT * FROM kfarm.results WHERE series_id = other.id AND counts AND trusted AND coalesce(seconds::float8, cycles, tflops, gbps) IS NOT NULL
    ORDER BY commit_time DESC, measured_at DESC, id DESC LIMIT 1) theirs,
LATERAL kfarm.speedup(
    ARRAY[ours.seconds, ours.cycles, s.flops / ours.seconds / 1e12, s.bytes / ours.seconds / 1e9]::float8[],
    ARRAY[theirs.seconds, theirs.cycles, theirs.tflops, theirs.gbps]::float8[], NULL, NULL, NULL) f
WHERE s.op <> 'command' AND other.op = 'command'
ORDER BY s.id, other.variant, theirs.measured_at DESC;
COMMENT ON VIEW public.baseline_ratios IS 'The latest trusted result of each built-in kernel beside that of each other program with the same name, dtype, back end and machine.';
COMMENT ON COLUMN public.baseline_ratios.figure IS 'What they are compared by: the first that both have of seconds, cycles, tflops and gbps.';
CALL kfarm.inherit_comments('public.baseline_ratios');

-- Steps in any figure

ALTER TABLE kfarm.change_points
    ADD figure text NOT NULL DEFAULT 'seconds',
    ADD unit text NOT NULL DEFAULT 's',
    ADD better text NOT NULL DEFAULT 'lower' CHECK (better IN ('lower', 'higher')),
    ADD before_value float8,
    ADD after_value float8,
    ADD ratio kfarm.positive;
UPDATE kfarm.change_points SET before_value = before_seconds, after_value = after_seconds, ratio = after_seconds / before_seconds;
COMMENT ON TABLE kfarm.change_points IS 'Lasting steps in a figure of a series on a branch.';
COMMENT ON COLUMN kfarm.change_points.figure IS 'The figure''s name.';
COMMENT ON COLUMN kfarm.change_points.unit IS 'The unit of both values.';
COMMENT ON COLUMN kfarm.change_points.better IS 'Which way the figure improves.';
COMMENT ON COLUMN kfarm.change_points.before_value IS 'The typical value before.';
COMMENT ON COLUMN kfarm.change_points.after_value IS 'The typical value after.';
COMMENT ON COLUMN kfarm.change_points.ratio IS 'The cost after over the cost before, by job.Scale. Above 1 is worse.';

CREATE OR REPLACE VIEW public.change_points AS
SELECT
    r.measured_at, s.project, nullif(c.branch, '') AS branch, nullif(c.commit_sha, '') AS commit_sha,
    m.name AS machine, r.conditions->>'device' AS chip, s.backend, s.suite, s.name, s.variant, s.dtype,
    CASE WHEN (c.figure, c.unit) = ('seconds', 's') THEN c.before_value END AS before_seconds,
    CASE WHEN (c.figure, c.unit) = ('seconds', 's') THEN c.after_value END AS after_seconds,
    100 * (c.ratio - 1) AS change_pct, nullif(c.good_commit, '') AS good_commit, nullif(c.bad_commit, '') AS bad_commit,
    a.cause, a.state, c.detected_at, c.alert_id, r.run_id, c.series_id, c.result_id, c.id AS change_point_id,
    c.figure, c.unit, c.better, c.before_value, c.after_value, r.conditions->>'settings' AS settings
FROM kfarm.change_points c
JOIN kfarm.alerts a ON a.id = c.alert_id
JOIN kfarm.results r ON r.id = c.result_id
JOIN kfarm.series s ON s.id = c.series_id
JOIN kfarm.machines m ON m.id = s.machine_id
WHERE NOT c.withdrawn;
COMMENT ON VIEW public.change_points IS 'Every lasting step in a figure of a series, branch by branch.';
COMMENT ON COLUMN public.change_points.before_seconds IS 'before_value, if the figure is seconds.';
COMMENT ON COLUMN public.change_points.after_seconds IS 'after_value, if the figure is seconds.';
COMMENT ON COLUMN public.change_points.change_pct IS 'The change in cost, in percent. Above 0 is worse: twice the time and half the rate are both 100.';
COMMENT ON COLUMN public.change_points.figure IS 'What stepped: seconds, cycles, tflops, gbps or the name of a metric.';
COMMENT ON COLUMN public.change_points.before_value IS 'The figure''s typical value before the step.';
COMMENT ON COLUMN public.change_points.after_value IS 'Its typical value after the step.';
CALL kfarm.inherit_comments('public.change_points');

CREATE OR REPLACE VIEW public.alerts AS
SELECT
    a.id AS alert_id, a.state, a.place AS commit_time, a.project, nullif(a.branch, '') AS branch, nullif(a.commit_sha, '') AS commit_sha,
    nullif(a.good_commit, '') AS good_commit, nullif(a.bad_commit, '') AS bad_commit, a.slower, a.faster,
    m.name AS machine, s.suite, s.name, s.variant, 100 * (c.ratio - 1) AS change_pct, c.series_id,
    a.cause, a.reason, nullif(a.bisect_command, '') AS bisect_command,
    a.created_at, a.acknowledged_at, a.acknowledged_by, nullif(a.note, '') AS note, a.withdrawn_at, a.notified_at,
    c.figure, c.unit, c.better, c.before_value, c.after_value
FROM kfarm.alerts a
JOIN kfarm.change_points c ON c.id = a.lead_id
JOIN kfarm.series s ON s.id = c.series_id
JOIN kfarm.machines m ON m.id = s.machine_id;
COMMENT ON COLUMN public.alerts.slower IS 'How many steps made a figure worse.';
COMMENT ON COLUMN public.alerts.faster IS 'How many made one better.';
COMMENT ON COLUMN public.alerts.change_pct IS 'The leading step''s change in cost, in percent. Above 0 is worse.';
COMMENT ON COLUMN public.alerts.figure IS 'The leading step''s figure: seconds, cycles, tflops, gbps or the name of a metric.';
CALL kfarm.inherit_comments('public.alerts');

ALTER TABLE kfarm.change_points
    DROP before_seconds, DROP after_seconds, ALTER figure DROP DEFAULT, ALTER unit DROP DEFAULT, ALTER better DROP DEFAULT,
    ALTER before_value SET NOT NULL, ALTER after_value SET NOT NULL, ALTER ratio SET NOT NULL;

-- +goose StatementBegin
CREATE FUNCTION kfarm.queue_suspect_result() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO kfarm.unexamined_results (run_id, after_arrival) VALUES (NEW.run_id, NEW.arrival - 1);
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER queue_suspect_result AFTER UPDATE OF suspect ON kfarm.results FOR EACH ROW
WHEN (OLD.trusted <> NEW.trusted) EXECUTE FUNCTION kfarm.queue_suspect_result();

-- Stored figures other than times have never been examined.
INSERT INTO kfarm.unexamined_results (run_id)
SELECT DISTINCT run_id FROM kfarm.results r WHERE external AND trusted AND EXISTS (SELECT FROM kfarm.figures_of(r) WHERE figure <> 'seconds') ORDER BY 1;

-- Columns that mean something new, in every view that has them

-- +goose StatementBegin
DO $$
DECLARE
    outdated record;
BEGIN
    FOR outdated IN
        SELECT attrelid::regclass AS view, attname, comment
        FROM pg_attribute JOIN pg_class c ON c.oid = attrelid JOIN (VALUES
            ('mainline', 'Whether it measured a clean tree on what was then the project''s default branch.'),
            ('throttled', 'Whether heat or a fault of the power supply held the device back.'),
            ('tflops', '10^12 floating-point operations a second, by the formula or as the program stated them.'),
            ('gbps', '10^9 bytes a second, counting each input and output once, or as the program stated them.')
        ) AS meaning (attname, comment) USING (attname)
        WHERE c.relkind = 'v' AND c.relnamespace = 'public'::regnamespace
    LOOP
        EXECUTE format('COMMENT ON COLUMN %s.%I IS %L', outdated.view, outdated.attname, outdated.comment);
    END LOOP;
END $$;
-- +goose StatementEnd
COMMENT ON COLUMN public.leaderboard.throttled IS 'Always false: a throttled result does not rank.';
COMMENT ON COLUMN public.leaderboard.suspect IS 'Always false: a suspect result does not rank.';
