-- +goose Up

-- Commit order

CREATE TABLE kfarm.commits (
    project text NOT NULL CHECK (project <> ''),
    sha text NOT NULL CHECK (sha <> ''),
    committed_at timestamptz,
    parents text[] NOT NULL DEFAULT '{}',
    same_as text CHECK (same_as IS NULL OR committed_at IS NULL),
    commit_time timestamptz NOT NULL,
    PRIMARY KEY (sha, project)
);
CREATE INDEX ON kfarm.commits (commit_time);
CREATE INDEX ON kfarm.commits (same_as) WHERE same_as IS NOT NULL;
CREATE INDEX ON kfarm.commits USING gin (parents) WITH (fastupdate = off);
COMMENT ON TABLE kfarm.commits IS 'The commits that runs name, and those of their ancestors that clients have described.';
COMMENT ON COLUMN kfarm.commits.project IS 'The project.';
COMMENT ON COLUMN kfarm.commits.sha IS 'The commit, as runs name it.';
COMMENT ON COLUMN kfarm.commits.committed_at IS 'The committer''s date, once a client has described the commit.';
COMMENT ON COLUMN kfarm.commits.parents IS 'Its parents, likewise.';
COMMENT ON COLUMN kfarm.commits.same_as IS 'The commit that this tag or abbreviation stands for.';
COMMENT ON COLUMN kfarm.commits.commit_time IS 'Its place in history: committed_at, moved past its parents; failing that, the time of its earliest run.';

ALTER TABLE kfarm.runs
    ADD commit_time timestamptz,
    ADD mainline boolean NOT NULL GENERATED ALWAYS AS (NOT dirty AND coalesce(branch, '') IN ('main', 'master', 'trunk')) STORED,
    ADD excluded_at timestamptz,
    ADD excluded_reason text CHECK (excluded_reason <> ''),
    ADD CONSTRAINT exclusions_say_why CHECK ((excluded_at IS NULL) = (excluded_reason IS NULL));
CREATE INDEX ON kfarm.runs (commit_sha);
COMMENT ON COLUMN kfarm.runs.commit_time IS 'The commit''s place in history, or created_at if there is no commit.';
COMMENT ON COLUMN kfarm.runs.mainline IS 'Whether it measured a clean tree on main, master or trunk.';
COMMENT ON COLUMN kfarm.runs.excluded_at IS 'When it was excluded from history.';
COMMENT ON COLUMN kfarm.runs.excluded_reason IS 'Why.';

-- Results repeat three facts of their run, so that the latest of a series is one step into an index.
ALTER TABLE kfarm.results
    ADD commit_time timestamptz,
    ADD mainline boolean NOT NULL DEFAULT false,
    ADD excluded boolean NOT NULL DEFAULT false,
    ADD counts boolean NOT NULL GENERATED ALWAYS AS (
        NOT excluded AND status IN ('ok', 'incorrect', 'crashed', 'timeout') AND NOT conditions @> '{"emulated": true}') STORED;
COMMENT ON COLUMN kfarm.results.commit_time IS 'The run''s, kept so by triggers.';
COMMENT ON COLUMN kfarm.results.mainline IS 'The run''s, kept so by triggers.';
COMMENT ON COLUMN kfarm.results.excluded IS 'Whether the run is excluded, kept so by triggers.';
COMMENT ON COLUMN kfarm.results.counts IS 'Whether it says something of the code on a real device, and is not excluded.';

INSERT INTO kfarm.commits (project, sha, commit_time)
SELECT project, commit_sha,
    min(created_at) + (row_number() OVER (PARTITION BY project, min(created_at) ORDER BY min(id)) - 1) * interval '1 microsecond'
FROM kfarm.runs WHERE commit_sha IS NOT NULL GROUP BY project, commit_sha;
UPDATE kfarm.runs run SET commit_time = coalesce(
    (SELECT commit_time FROM kfarm.commits WHERE (project, sha) = (run.project, run.commit_sha)), created_at);
UPDATE kfarm.results r SET commit_time = run.commit_time, mainline = run.mainline FROM kfarm.runs run WHERE run.id = r.run_id;
ALTER TABLE kfarm.runs ALTER commit_time SET NOT NULL;
ALTER TABLE kfarm.results ALTER commit_time SET NOT NULL;

-- Each result of a series lies on another page of the table. With these columns, its times and rates need none of them.
CREATE INDEX results_in_commit_order ON kfarm.results (series_id, commit_time, measured_at, id)
    INCLUDE (run_id, mainline, seconds, flops, bytes) WHERE counts;
CREATE INDEX results_mainline_last ON kfarm.results (series_id, mainline, commit_time, measured_at, id) WHERE counts;
CREATE INDEX failed_results ON kfarm.results (measured_at) WHERE status <> 'ok';
CREATE INDEX ON kfarm.series (name);
CREATE INDEX ON kfarm.series (machine_id, backend);
CREATE INDEX rows_of_a_command ON kfarm.series (machine_id, name text_pattern_ops) WHERE op = 'command';

-- These functions turn sequential scans off: a plan made while a table seems small would be kept for all of a large import.
-- +goose StatementBegin

-- Commits that want the same time are placed a microsecond apart, in order of arrival.
CREATE FUNCTION kfarm.free_commit_time(of_project text, of_sha text, wanted timestamptz) RETURNS timestamptz
LANGUAGE plpgsql STABLE SET enable_seqscan = off SET enable_sort = off AS $$
BEGIN
    PERFORM FROM (SELECT * FROM kfarm.commits WHERE commit_time = wanted OFFSET 0) rival
    WHERE project = of_project AND sha <> of_sha AND same_as IS NULL;
    IF NOT FOUND THEN
        RETURN wanted;
    END IF;
    RETURN (SELECT commit_time + interval '1 microsecond' FROM kfarm.commits
        WHERE project = of_project AND commit_time >= wanted AND commit_time < wanted + interval '0.5 seconds' ORDER BY commit_time DESC LIMIT 1);
END $$;

CREATE FUNCTION kfarm.place_run() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
    NEW.commit_time := NEW.created_at;
    IF NEW.commit_sha IS NOT NULL THEN
        -- The conflict locks the row, so the commit cannot move before this run is there to move with it.
        INSERT INTO kfarm.commits AS c (project, sha, commit_time)
        VALUES (NEW.project, NEW.commit_sha, kfarm.free_commit_time(NEW.project, NEW.commit_sha, NEW.created_at))
        ON CONFLICT (project, sha) DO UPDATE SET commit_time = excluded.commit_time
        WHERE c.committed_at IS NULL AND c.same_as IS NULL AND excluded.commit_time < c.commit_time;
        SELECT commit_time INTO NEW.commit_time FROM kfarm.commits WHERE (project, sha) = (NEW.project, NEW.commit_sha);
    END IF;
    RETURN NEW;
END $$;

CREATE FUNCTION kfarm.move_with_commit() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
    UPDATE kfarm.commits SET commit_time = NEW.commit_time WHERE (project, same_as) = (NEW.project, NEW.sha);
    UPDATE kfarm.runs SET commit_time = NEW.commit_time WHERE (project, commit_sha) = (NEW.project, NEW.sha);
    RETURN NULL;
END $$;

CREATE FUNCTION kfarm.place_result() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
    SELECT commit_time, mainline, excluded_at IS NOT NULL INTO NEW.commit_time, NEW.mainline, NEW.excluded
    FROM kfarm.runs WHERE id = NEW.run_id;
    RETURN NEW;
END $$;

CREATE FUNCTION kfarm.move_with_run() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
    UPDATE kfarm.results SET commit_time = NEW.commit_time, mainline = NEW.mainline, excluded = NEW.excluded_at IS NOT NULL
    WHERE run_id = NEW.id;
    RETURN NULL;
END $$;
-- +goose StatementEnd

CREATE TRIGGER place BEFORE INSERT ON kfarm.runs FOR EACH ROW EXECUTE FUNCTION kfarm.place_run();
CREATE TRIGGER place BEFORE INSERT ON kfarm.results FOR EACH ROW EXECUTE FUNCTION kfarm.place_result();
CREATE TRIGGER move_runs AFTER UPDATE ON kfarm.commits FOR EACH ROW
WHEN (OLD.commit_time <> NEW.commit_time) EXECUTE FUNCTION kfarm.move_with_commit();
CREATE TRIGGER move_results AFTER UPDATE ON kfarm.runs FOR EACH ROW
WHEN ((OLD.commit_time, OLD.mainline, OLD.excluded_at IS NULL) <> (NEW.commit_time, NEW.mainline, NEW.excluded_at IS NULL))
EXECUTE FUNCTION kfarm.move_with_run();

-- What the views share

CREATE FUNCTION kfarm.peak_flops(backend text, dtype text, f32_flops float8, f16_flops float8) RETURNS float8
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN dtype = 'f16' AND backend <> 'cpu' THEN f16_flops ELSE f32_flops END;

-- A column without a comment takes that of its namesake in another view: tflops_history or all_results first, then the oldest.
-- +goose StatementBegin
CREATE PROCEDURE kfarm.inherit_comments(target regclass) LANGUAGE plpgsql AS $$
DECLARE
    namesake record;
BEGIN
    FOR namesake IN
        SELECT DISTINCT ON (bare.attname) bare.attname, col_description(other.attrelid, other.attnum) AS comment
        FROM pg_attribute bare JOIN pg_attribute other USING (attname) JOIN pg_class c ON c.oid = other.attrelid
        WHERE bare.attrelid = target AND col_description(target, bare.attnum) IS NULL
            AND c.relkind = 'v' AND c.relnamespace = 'public'::regnamespace AND col_description(other.attrelid, other.attnum) IS NOT NULL
        ORDER BY bare.attname, c.relname NOT IN ('tflops_history', 'all_results'), c.oid
    LOOP
        EXECUTE format('COMMENT ON COLUMN %s.%I IS %L', target, namesake.attname, namesake.comment);
    END LOOP;
END $$;
-- +goose StatementEnd

-- Views of earlier releases

CREATE OR REPLACE VIEW public.tflops_history AS
SELECT
    r.measured_at, run.project, run.branch, run.commit_sha, run.dirty, r.run_id,
    m.name AS machine, r.conditions->>'device' AS chip, s.backend, s.suite, s.name, s.variant, s.dtype,
    r.seconds::float8 AS seconds,
    coalesce(r.flops, s.flops) / r.seconds / 1e12 AS tflops,
    coalesce(r.bytes, s.bytes) / r.seconds / 1e9 AS gbps,
    100 * greatest(
        coalesce(r.flops, s.flops) / kfarm.peak_flops(s.backend, s.dtype, c.f32_flops, c.f16_flops),
        coalesce(r.bytes, s.bytes) / c.bytes_per_second) / r.seconds AS pct_of_peak,
    r.spread::float8 AS spread, r.timer, r.cycles::float8 AS cycles, (r.conditions->>'clock_mhz')::float8 AS clock_mhz,
    r.max_error::float8 AS max_error, r.conditions @> '{"throttled": true}' AS throttled, r.suspect,
    r.conditions->>'path' AS code_path, r.conditions->>'os' AS os, r.conditions->>'driver' AS driver,
    r.series_id, r.id AS result_id, r.commit_time, r.mainline
FROM kfarm.results r
JOIN kfarm.series s ON s.id = r.series_id
JOIN kfarm.runs run ON run.id = r.run_id
JOIN kfarm.machines m ON m.id = s.machine_id
-- An auto result may have been routed to another device than its back end's.
LEFT JOIN kfarm.ceilings c ON (c.machine_id, c.backend) = (s.machine_id, s.backend) AND s.variant <> 'auto'
WHERE r.counts AND r.seconds IS NOT NULL;
COMMENT ON VIEW public.tflops_history IS 'Every right answer that was timed on a real device, but for those of excluded runs.';
COMMENT ON COLUMN public.tflops_history.commit_time IS 'Sorts history in commit order: the commit''s date, moved past its parents''. For a commit that git did not describe, the time of its earliest run.';
COMMENT ON COLUMN public.tflops_history.mainline IS 'Whether it measured a clean tree on main, master or trunk.';

CREATE OR REPLACE VIEW public.all_results AS
SELECT
    r.measured_at, run.project, run.branch, run.commit_sha, run.dirty, r.run_id,
    m.name AS machine, r.conditions->>'device' AS chip, s.backend, s.suite, s.name, s.variant, s.dtype,
    r.status, r.reason, r.emulated, r.seconds::float8 AS seconds,
    coalesce(r.flops, s.flops) / r.seconds / 1e12 AS tflops,
    coalesce(r.bytes, s.bytes) / r.seconds / 1e9 AS gbps,
    r.spread::float8 AS spread, r.timer, r.cycles::float8 AS cycles, (r.conditions->>'clock_mhz')::float8 AS clock_mhz,
    r.max_error::float8 AS max_error, r.conditions @> '{"throttled": true}' AS throttled, r.suspect,
    r.worst_row_error::float8 AS worst_row_error, r.wall_seconds::float8 AS wall_seconds,
    r.device_seconds::float8 AS device_seconds, r.build_seconds::float8 AS build_seconds,
    r.samples, r.batch, r.stop, run.seed, s.op, s.params, r.twin, r.metrics, r.metric_units, r.regression, r.conditions,
    r.series_id, r.id AS result_id, r.commit_time, r.mainline, r.excluded
FROM kfarm.results r
JOIN kfarm.series s ON s.id = r.series_id
JOIN kfarm.runs run ON run.id = r.run_id
JOIN kfarm.machines m ON m.id = s.machine_id;
COMMENT ON VIEW public.all_results IS 'Every outcome of every job, with its samples, seed and conditions: failed, untimed, emulated and excluded ones too.';
COMMENT ON COLUMN public.all_results.excluded IS 'Whether its run is excluded from history.';
CALL kfarm.inherit_comments('public.all_results');

CREATE OR REPLACE VIEW public.runs AS
SELECT
    id AS run_id, created_at, finished_at, project, suite, branch, commit_sha, dirty, state, verdict, priority, seed,
    planned_jobs, finished_jobs, notes, commit_time, mainline, excluded_at, excluded_reason,
    pull_request, superseded_by, gate, base_commit
FROM kfarm.runs;
COMMENT ON COLUMN public.runs.pull_request IS 'The pull or merge request that it measured.';
COMMENT ON COLUMN public.runs.superseded_by IS 'The newer run that cancelled it.';
COMMENT ON COLUMN public.runs.excluded_at IS 'When it was excluded from history.';
COMMENT ON COLUMN public.runs.excluded_reason IS 'Why it was excluded.';
CALL kfarm.inherit_comments('public.runs');

-- Series are paired first, so that only those with a counterpart are looked up.
CREATE OR REPLACE VIEW public.baseline_ratios AS
SELECT DISTINCT ON (s.id, other.variant)
    m.name AS machine, s.backend, s.project, s.suite, s.name, s.dtype, s.variant, other.variant AS baseline,
    ours.seconds::float8 AS seconds, theirs.seconds::float8 AS baseline_seconds, theirs.seconds / ours.seconds AS ratio,
    ours.measured_at, ours.run_id = theirs.run_id AS same_run
FROM kfarm.series s
JOIN kfarm.series other USING (machine_id, backend, name, dtype)
JOIN kfarm.machines m ON m.id = s.machine_id,
LATERAL (SELECT * FROM kfarm.results WHERE series_id = s.id AND counts AND seconds IS NOT NULL
    ORDER BY commit_time DESC, measured_at DESC, id DESC LIMIT 1) ours,
LATERAL (SELECT * FROM kfarm.results WHERE series_id = other.id AND counts AND seconds IS NOT NULL
    ORDER BY commit_time DESC, measured_at DESC, id DESC LIMIT 1) theirs
WHERE s.op <> 'command' AND other.op = 'command'
ORDER BY s.id, other.variant, theirs.measured_at DESC;

-- What there is

CREATE VIEW public.series AS
SELECT
    s.id AS series_id, s.project, s.suite, s.name, s.variant, s.dtype, s.backend, m.name AS machine,
    s.op, s.params, s.flops::float8 AS flops, s.bytes::float8 AS bytes, s.definition
FROM kfarm.series s
JOIN kfarm.machines m ON m.id = s.machine_id;
COMMENT ON VIEW public.series IS 'Every series: the results that can be compared over time.';
COMMENT ON COLUMN public.series.flops IS 'Floating-point operations in one iteration.';
COMMENT ON COLUMN public.series.bytes IS 'Bytes that one iteration must move.';
COMMENT ON COLUMN public.series.definition IS 'Hash of the operation, its formula''s version and its parameters.';
CALL kfarm.inherit_comments('public.series');

CREATE VIEW public.commits AS
SELECT project, sha AS commit_sha, commit_time, committed_at, parents, same_as FROM kfarm.commits;
COMMENT ON VIEW public.commits IS 'The commits that runs name, and those of their ancestors that clients have described.';
COMMENT ON COLUMN public.commits.committed_at IS 'The committer''s date, as git has it. Null until a client has described the commit.';
COMMENT ON COLUMN public.commits.parents IS 'Its parents, once a client has described it.';
COMMENT ON COLUMN public.commits.same_as IS 'The commit that this tag or abbreviation stands for.';
CALL kfarm.inherit_comments('public.commits');

CREATE VIEW public.ceilings AS
SELECT
    m.name AS machine, c.backend,
    c.f32_flops / 1e12 AS f32_tflops, c.f16_flops / 1e12 AS f16_tflops, c.bytes_per_second / 1e9 AS read_gbps
FROM kfarm.ceilings c
JOIN kfarm.machines m ON m.id = c.machine_id;
COMMENT ON VIEW public.ceilings IS 'The best that the ceilings suite has measured on each device, which pct_of_peak is a percent of.';
COMMENT ON COLUMN public.ceilings.f32_tflops IS 'Peak of the FMA units.';
COMMENT ON COLUMN public.ceilings.f16_tflops IS 'Peak of the matrix units.';
COMMENT ON COLUMN public.ceilings.read_gbps IS 'Read bandwidth, in 10^9 bytes a second.';
CALL kfarm.inherit_comments('public.ceilings');

-- How things stand. Two views differ only in which result of a series they take.

-- +goose StatementBegin
DO $$
DECLARE
    definition constant text := $view$
        CREATE VIEW public.%1$I AS
        SELECT
            s.project, s.suite, s.name, s.variant, s.dtype, s.backend, m.name AS machine, r.conditions->>'device' AS chip,
            r.status, r.reason, r.seconds::float8 AS seconds,
            coalesce(r.flops, s.flops) / r.seconds / 1e12 AS tflops,
            coalesce(r.bytes, s.bytes) / r.seconds / 1e9 AS gbps,
            100 * greatest(
                coalesce(r.flops, s.flops) / kfarm.peak_flops(s.backend, s.dtype, c.f32_flops, c.f16_flops),
                coalesce(r.bytes, s.bytes) / c.bytes_per_second) / r.seconds AS pct_of_peak,
            r.spread::float8 AS spread, r.max_error::float8 AS max_error,
            r.conditions @> '{"throttled": true}' AS throttled, r.suspect,
            r.conditions->>'os' AS os, r.conditions->>'driver' AS driver,
            coalesce(r.flops, s.flops)::float8 AS flops, coalesce(r.bytes, s.bytes)::float8 AS bytes,
            s.op, s.params, r.metrics, r.twin, r.conditions,
            run.branch, run.commit_sha, run.dirty, r.mainline, r.commit_time, r.measured_at, r.run_id, s.id AS series_id, r.id AS result_id,
            -- A command that fails as a whole leaves one result under its job's name, and none under those of its rows.
            s.op = 'command' AND EXISTS (
                SELECT FROM kfarm.series whole, LATERAL (
                    SELECT * FROM kfarm.results WHERE series_id = whole.id AND counts ORDER BY %2$s LIMIT 1) other
                WHERE (whole.project, whole.suite, whole.name, whole.variant, whole.dtype, whole.backend, whole.machine_id) = (
                    s.project, s.suite, (SELECT spec->>'name' FROM kfarm.jobs WHERE id = r.job_id), s.variant, s.dtype, s.backend, s.machine_id)
                    AND other.status <> 'ok' AND %3$s
            ) AS failed_since
        FROM kfarm.series s
        JOIN kfarm.machines m ON m.id = s.machine_id
        LEFT JOIN kfarm.ceilings c ON (c.machine_id, c.backend) = (s.machine_id, s.backend) AND s.variant <> 'auto'
        CROSS JOIN LATERAL (SELECT * FROM kfarm.results WHERE series_id = s.id AND counts ORDER BY %2$s LIMIT 1) r
        -- Every result has a run. An outer join lets Postgres leave it out when no column needs it.
        LEFT JOIN kfarm.runs run ON run.id = r.run_id
        -- Nor does a command that is mended leave a result under its job's name.
        WHERE r.status = 'ok' OR s.op <> 'command' OR NOT EXISTS (
            SELECT FROM kfarm.series part, LATERAL (SELECT * FROM kfarm.results WHERE series_id = part.id AND counts ORDER BY %2$s LIMIT 1) other
            WHERE (part.project, part.suite, part.variant, part.dtype, part.backend, part.machine_id) =
                    (s.project, s.suite, s.variant, s.dtype, s.backend, s.machine_id)
                -- The names that start with the job's and a slash, which 0 follows.
                AND part.op = 'command' AND part.name ~>=~ (s.name || '/') AND part.name ~<~ (s.name || '0')
                AND %3$s AND (SELECT spec->>'name' FROM kfarm.jobs WHERE id = other.job_id) = s.name)
    $view$;
    latest_first constant text := 'commit_time DESC, measured_at DESC, id DESC';
BEGIN
    EXECUTE format(definition, 'latest_results', latest_first,
        '(other.commit_time, other.measured_at, other.id) > (r.commit_time, r.measured_at, r.id)');
    EXECUTE format(definition, 'mainline_results', 'mainline DESC, ' || latest_first,
        '(other.mainline, other.commit_time, other.measured_at, other.id) > (r.mainline, r.commit_time, r.measured_at, r.id)');
END $$;
-- +goose StatementEnd
COMMENT ON VIEW public.latest_results IS 'The last result of each series in commit order, on any branch, right or wrong. Lost, cancelled, unsupported, emulated and excluded results are passed over.';
COMMENT ON VIEW public.mainline_results IS 'Like latest_results, but of a clean tree on main, master or trunk wherever the series has such a result.';
COMMENT ON COLUMN public.latest_results.status IS 'ok, incorrect, crashed or timeout.';
COMMENT ON COLUMN public.mainline_results.status IS 'ok, incorrect, crashed or timeout.';
COMMENT ON COLUMN public.latest_results.failed_since IS 'Whether the command that printed it has since failed its build or its check, crashed or timed out.';
CALL kfarm.inherit_comments('public.latest_results');
CALL kfarm.inherit_comments('public.mainline_results');

CREATE VIEW public.leaderboard AS
SELECT
    project, suite, name, dtype,
    rank() OVER (PARTITION BY project, suite, name, dtype ORDER BY tflops DESC NULLS LAST, gbps DESC NULLS LAST, seconds) AS rank,
    chip, backend, variant, machine, seconds, tflops, gbps, pct_of_peak, flops, bytes, throttled, suspect,
    commit_sha, commit_time, measured_at, run_id, series_id, result_id
FROM (
    SELECT DISTINCT ON (project, suite, name, dtype, chip, backend) *
    FROM (
        -- Editing a case starts a new series, which replaces the old one.
        SELECT DISTINCT ON (project, suite, name, dtype, backend, variant, machine)
            project, suite, name, dtype, coalesce(chip, machine) AS chip, backend, variant, machine, seconds, tflops, gbps, pct_of_peak,
            flops, bytes, throttled, suspect, commit_sha, commit_time, measured_at, run_id, series_id, result_id, failed_since
        FROM public.mainline_results WHERE variant <> 'auto'
        ORDER BY project, suite, name, dtype, backend, variant, machine, mainline DESC, commit_time DESC, result_id DESC
    ) present
    WHERE seconds IS NOT NULL AND NOT failed_since
    ORDER BY project, suite, name, dtype, chip, backend, tflops DESC NULLS LAST, gbps DESC NULLS LAST, seconds, series_id
) best;
COMMENT ON VIEW public.leaderboard IS 'For each case, chip and back end, the fastest variant and machine among mainline_results. A kernel that is wrong now has no place, nor has the variant auto, which chooses its own device.';
COMMENT ON COLUMN public.leaderboard.rank IS 'Place among the rows of this project, suite, name and dtype. 1 is the fastest.';
COMMENT ON COLUMN public.leaderboard.chip IS 'The device''s hardware class, or the machine''s name where that is unknown.';
CALL kfarm.inherit_comments('public.leaderboard');

CREATE VIEW public.variant_speedups AS
WITH present AS NOT MATERIALIZED (
    SELECT DISTINCT ON (project, suite, name, dtype, backend, variant, machine)
        project, suite, name, dtype, backend, variant, machine, chip, op, params, seconds, failed_since,
        run_id, commit_sha, commit_time, measured_at, series_id
    FROM public.mainline_results
    ORDER BY project, suite, name, dtype, backend, variant, machine, mainline DESC, commit_time DESC, result_id DESC)
SELECT
    ours.project, ours.suite, ours.name, ours.dtype, ours.backend, ours.machine, ours.chip, ours.variant, theirs.variant AS baseline,
    ours.seconds, theirs.seconds AS baseline_seconds, theirs.seconds / ours.seconds AS speedup,
    ours.run_id = theirs.run_id AS same_run, ours.commit_sha, ours.commit_time, ours.measured_at, ours.series_id
FROM present ours
JOIN present theirs USING (project, suite, name, dtype, backend, machine, op, params)
WHERE ours.variant <> theirs.variant AND ours.seconds IS NOT NULL AND theirs.seconds IS NOT NULL
    AND NOT ours.failed_since AND NOT theirs.failed_since;
COMMENT ON VIEW public.variant_speedups IS 'Each variant in mainline_results beside each other variant of the same case, back end and machine. A series that an edit of its case has replaced is left out.';
COMMENT ON COLUMN public.variant_speedups.baseline IS 'The variant that it is compared with.';
COMMENT ON COLUMN public.variant_speedups.baseline_seconds IS 'That variant''s time.';
COMMENT ON COLUMN public.variant_speedups.speedup IS 'How many times as fast as the baseline the variant is.';
CALL kfarm.inherit_comments('public.variant_speedups');

-- Over time

CREATE VIEW public.correctness_history AS
SELECT
    commit_time, measured_at, project, branch, commit_sha, dirty, mainline, run_id, machine, chip, backend, suite, name, variant, dtype,
    status = 'ok' AS correct, status, reason, max_error, worst_row_error, emulated, seed, series_id, result_id
FROM public.all_results
WHERE status IN ('ok', 'incorrect', 'crashed', 'timeout') AND NOT excluded;
COMMENT ON VIEW public.correctness_history IS 'Every right or wrong answer, crash and time-out, emulated ones too, but for those of excluded runs.';
COMMENT ON COLUMN public.correctness_history.correct IS 'Whether the status is ok.';
COMMENT ON COLUMN public.correctness_history.status IS 'ok, incorrect, crashed or timeout.';
CALL kfarm.inherit_comments('public.correctness_history');

CREATE VIEW public.metric_history AS
SELECT
    commit_time, measured_at, project, branch, commit_sha, dirty, mainline, run_id, machine, chip, backend, suite, name, variant, dtype,
    metric.key AS metric, metric.value::float8 AS value,
    metric_units->metric.key->>'unit' AS unit, metric_units->metric.key->>'better' AS better, series_id, result_id
FROM public.all_results, jsonb_each(CASE WHEN jsonb_typeof(metrics) = 'object' THEN metrics END) metric
WHERE status = 'ok' AND NOT emulated AND NOT excluded;
COMMENT ON VIEW public.metric_history IS 'Each further figure, such as tokens a second, of every right answer on a real device, but for those of excluded runs.';
COMMENT ON COLUMN public.metric_history.metric IS 'The figure''s name.';
COMMENT ON COLUMN public.metric_history.value IS 'The figure.';
COMMENT ON COLUMN public.metric_history.unit IS 'Its unit, if stated.';
COMMENT ON COLUMN public.metric_history.better IS 'lower or higher, if stated.';
CALL kfarm.inherit_comments('public.metric_history');

CREATE VIEW public.samples AS
SELECT
    result_id, sample.position::integer AS sample, sample.seconds, batch,
    commit_time, measured_at, project, branch, commit_sha, run_id, machine, chip, backend, suite, name, variant, dtype, series_id
FROM public.all_results, unnest(samples) WITH ORDINALITY AS sample (seconds, position)
WHERE status = 'ok' AND NOT emulated AND NOT excluded;
COMMENT ON VIEW public.samples IS 'Each timed sample of the results in tflops_history.';
COMMENT ON COLUMN public.samples.sample IS 'Its position in the result, from 1.';
COMMENT ON COLUMN public.samples.seconds IS 'Time of one iteration in this sample.';
CALL kfarm.inherit_comments('public.samples');

-- Machines

CREATE INDEX latest_canaries ON kfarm.canaries (machine_id, measured_at);

CREATE OR REPLACE VIEW public.canary_history AS
SELECT c.measured_at, m.name AS machine, c.backend, c.grade, c.seconds::float8 AS seconds, c.usual_seconds::float8 AS usual_seconds, c.machine_id
FROM kfarm.canaries c
JOIN kfarm.machines m ON m.id = c.machine_id;
CALL kfarm.inherit_comments('public.canary_history');

CREATE VIEW public.incidents AS
SELECT m.name AS machine, i.backend, i.reason, i.began_at, i.ended_at
FROM kfarm.incidents i
JOIN kfarm.machines m ON m.id = i.machine_id;
COMMENT ON VIEW public.incidents IS 'Spans in which a back end''s canary was slow or wrong.';
COMMENT ON COLUMN public.incidents.reason IS 'What the canary did.';
COMMENT ON COLUMN public.incidents.began_at IS 'The last reading before the trouble.';
COMMENT ON COLUMN public.incidents.ended_at IS 'When it recovered. Null while it lasts.';
CALL kfarm.inherit_comments('public.incidents');

CREATE VIEW public.machine_health AS
SELECT
    m.name AS machine, m.labels->>'chip' AS chip, b.backend, m.state, m.state_since, m.reason, m.ailment, m.last_seen,
    canary.grade AS canary_grade, canary.seconds / canary.usual_seconds AS canary_ratio, canary.measured_at AS canary_at,
    (SELECT count(*) FROM kfarm.incidents WHERE (machine_id, backend) = (m.id, b.backend)
        AND coalesce(ended_at, now()) > now() - interval '30 days') AS incidents_30d,
    coalesce(recent.failed, 0) AS failed_7d, coalesce(recent.lost, 0) AS lost_7d
FROM kfarm.machines m
LEFT JOIN LATERAL unnest(m.backends) AS b (backend) ON true
LEFT JOIN LATERAL (SELECT * FROM kfarm.canaries WHERE (machine_id, backend) = (m.id, b.backend) ORDER BY id DESC LIMIT 1) canary ON true
LEFT JOIN (
    SELECT s.machine_id, s.backend,
        count(*) FILTER (WHERE r.status IN ('incorrect', 'crashed', 'timeout')) AS failed, count(*) FILTER (WHERE r.status = 'lost') AS lost
    FROM kfarm.results r JOIN kfarm.series s ON s.id = r.series_id
    WHERE r.status <> 'ok' AND r.measured_at > now() - interval '7 days' AND NOT r.excluded
    GROUP BY s.machine_id, s.backend
) recent ON (recent.machine_id, recent.backend) = (m.id, b.backend)
WHERE m.state <> 'retired';
COMMENT ON VIEW public.machine_health IS 'Each back end of each machine that is not retired: its state, its last canary and its recent trouble.';
COMMENT ON COLUMN public.machine_health.reason IS 'Why the machine is not online.';
COMMENT ON COLUMN public.machine_health.canary_grade IS 'good, unsure, slow, failed or wrong.';
COMMENT ON COLUMN public.machine_health.canary_ratio IS 'The last canary''s time over its usual time. Above 1 is slower.';
COMMENT ON COLUMN public.machine_health.canary_at IS 'When that canary ran.';
COMMENT ON COLUMN public.machine_health.incidents_30d IS 'Incidents that were open in the last 30 days.';
COMMENT ON COLUMN public.machine_health.failed_7d IS 'Wrong answers, crashes and time-outs in the last 7 days.';
COMMENT ON COLUMN public.machine_health.lost_7d IS 'Jobs lost in the last 7 days.';
CALL kfarm.inherit_comments('public.machine_health');
